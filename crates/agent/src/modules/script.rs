//! `script`: runs the attached file from a private folder. `cmd` is the rest of its command line, for a shell to read.

use std::path::PathBuf;

use churten_value::{map, shell};

use crate::files::lookup;
use crate::host::program;
use crate::module_utils::{ModuleCall, ModuleResult, arguments, fail, optional, text};

arguments! {
    struct Args {
        cmd: String = optional(),
        creates: PathBuf = optional(),
        removes: PathBuf = optional(),
        chdir: String = optional(),
        executable: String = optional(),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let Args { cmd, creates, removes, chdir, executable } = call.arguments()?;
    let skipped = |message: String| Ok(map! { "changed" => false, "skipped" => true, "msg" => message });
    let [has_creates, has_removes] = [&creates, &removes].map(|path| !path.as_os_str().is_empty());
    if has_creates && lookup::is_visible(&creates)? {
        return skipped(format!("{} exists, matching creates option", creates.display()));
    }
    if has_removes && !lookup::is_visible(&removes)? {
        return skipped(format!("{} does not exist, matching removes option", removes.display()));
    }
    if !chdir.is_empty() && !chdir.starts_with('/') {
        return Err(fail(format!("chdir {chdir} must be an absolute path for a Unix-aware remote node")));
    }
    if call.check_mode {
        return if has_creates || has_removes {
            Ok(map! { "changed" => true })
        } else {
            skipped("Check mode is not supported for this task.".into())
        };
    }
    let attachment = call.attachments.first().ok_or_else(|| fail("The task came without its script."))?;
    let (_folder, script, mut file) = program::create(&attachment.name)?;
    call.fetch(&[0])?.take(attachment, &mut file, &script)?;
    program::release(file, &script);
    let enter = if chdir.is_empty() { String::new() } else { format!("cd {} && ", shell::quote(&chdir)) };
    let line = format!("{enter}{executable} {} {cmd}", shell::quote(&text(script)));
    let ran = call.program("/bin/sh").args(["-c", &line]).streamed().run()?;
    let mut result = ran.to_map();
    result.insert("changed", true);
    if ran.succeeded() { Ok(result) } else { Err(fail("non-zero return code").over(&result)) }
}
