//! `tempfile`: makes a file or folder with a name of its own, which only its owner can use.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use churten_value::{map, path};

use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, choices, default, fail, optional, text};

choices!(
    enum State {
        File = "file",
        Directory = "directory",
    }
);

arguments! {
    struct Args {
        state: State = default("file"),
        path: Option<PathBuf> = optional(),
        prefix: String = default("ansible."),
        suffix: String = default(""),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    if call.check_mode {
        return Ok(
            map! { "skipped" => true, "changed" => false, "msg" => "remote module (tempfile) does not support check mode" },
        );
    }
    if let Some((name, part)) =
        [("prefix", &args.prefix), ("suffix", &args.suffix)].into_iter().find(|(_, part)| part.contains('/'))
    {
        return Err(fail(format!("{name} must be a valid file name component, got '{part}'")));
    }
    let named = ["TMPDIR", "TEMP", "TMP"]
        .iter()
        .filter_map(|name| call.variable(name))
        .map(PathBuf::from)
        .find(|folder| folder.is_dir());
    let folder = path::absolute(&args.path.or(named).unwrap_or_else(|| "/tmp".into()));
    let mut names = ::tempfile::Builder::new();
    names.prefix(&args.prefix).suffix(&args.suffix).rand_bytes(8).disable_cleanup(true);
    let made = match args.state {
        State::File => names.tempfile_in(&folder).map(|file| text(file.path())),
        State::Directory => {
            names.permissions(Permissions::from_mode(0o700)).tempdir_in(&folder).map(|made| text(made.path()))
        }
    };
    Ok(map! { "changed" => true, "path" => made.cannot("write in", &folder)? })
}
