//! `script`: runs the attached file from a private folder. `cmd` is the rest of its command line, for a shell to read.

use std::fs::OpenOptions;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use churten_value::{map, shell};
use rustix::fs::Access;
use tempfile::TempDir;

use crate::module::{Call, Outcome, arguments, fail, optional, text};

arguments! {
    struct Args {
        cmd: String = optional(),
        creates: PathBuf = optional(),
        removes: PathBuf = optional(),
        chdir: String = optional(),
        executable: String = optional(),
    }
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let Args { cmd, creates, removes, chdir, executable } = call.arguments()?;
    let skipped = |message: String| Ok(map! { "changed" => false, "skipped" => true, "msg" => message });
    let [has_creates, has_removes] = [&creates, &removes].map(|path| !path.as_os_str().is_empty());
    if has_creates && creates.exists() {
        return skipped(format!("{} exists, matching creates option", creates.display()));
    }
    if has_removes && !removes.exists() {
        return skipped(format!("{} does not exist, matching removes option", removes.display()));
    }
    if !chdir.is_empty() && !chdir.starts_with('/') {
        return Err(fail(format!("chdir {chdir} must be an absolute path for a Unix-aware remote node")));
    }
    if call.check_mode {
        return if has_creates || has_removes { Ok(map! { "changed" => true }) } else { skipped("Check mode is not supported for this task.".into()) };
    }
    let (_folder, script) = store(call)?;
    let enter = if chdir.is_empty() { String::new() } else { format!("cd {} && ", shell::quote(&chdir)) };
    let line = format!("{enter}{executable} {} {cmd}", shell::quote(&text(script)));
    let ran = call.program("/bin/sh").args(["-c", &line]).streamed().run()?;
    let mut result = ran.to_map();
    result.insert("changed", true);
    if ran.succeeded() { Ok(result) } else { Err(fail("non-zero return code").over(&result)) }
}

/// Writes the script to the first place that allows programs to run.
fn store(call: &Call<'_>) -> Outcome<(TempDir, PathBuf)> {
    let attachment = call.attachments.first().ok_or_else(|| fail("The task came without its script."))?;
    let name = Path::new(&attachment.name).file_name().unwrap_or("script".as_ref());
    let beside_agent = std::env::current_exe().ok().and_then(|agent| Some(agent.parent()?.to_path_buf()));
    let create = |place: PathBuf| {
        let folder = tempfile::Builder::new().prefix("churten-").permissions(PermissionsExt::from_mode(0o700)).tempdir_in(place).ok()?;
        let path = folder.path().join(name);
        let file = OpenOptions::new().write(true).create_new(true).mode(0o700).open(&path).ok()?;
        rustix::fs::access(&path, Access::EXEC_OK).ok().map(|()| (folder, path, file))
    };
    let mut places = [std::env::temp_dir()].into_iter().chain(beside_agent);
    let (folder, path, mut file) = places.find_map(create).ok_or_else(|| fail("There is no temporary folder in which the script could run."))?;
    call.fetch(&[0])?.take(attachment, &mut file, &path)?;
    Ok((folder, path))
}
