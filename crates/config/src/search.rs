//! Finds the one `ansible.cfg` that applies.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use churten_value::{Notice, Notices, path};

/// The first of: `named` (a file or its folder), the working folder's, the user's and the system's.
/// The first two are meant for this run, so one that cannot be read is still the answer, and reading it fails.
pub(crate) fn find(named: Option<&str>, working: &Path, notices: &dyn Notices) -> Option<PathBuf> {
    if let Some(text) = named {
        let named = path::normalize(&working.join(path::expand(text)));
        let file = if named.is_dir() { named.join("ansible.cfg") } else { named };
        if !matches!(path::status(&file), Ok(None)) {
            return Some(file);
        }
    }
    let local = working.join("ansible.cfg");
    if is_present(&local) && is_private(working, notices) {
        return Some(local);
    }
    for file in [PathBuf::from(path::expand_user("~/.ansible.cfg")), PathBuf::from("/etc/ansible/ansible.cfg")] {
        match File::open(&file) {
            Ok(_) => return Some(file),
            Err(error) if is_present(&file) => {
                notices.notice(Notice::warning(format!("Skipping {}: {error}.", file.display())));
            }
            Err(_) => {}
        }
    }
    None
}

/// A link into a closed folder counts. Nothing in a closed folder does, since `sudo -u` often starts in one.
fn is_present(file: &Path) -> bool {
    file.symlink_metadata().is_ok() && !matches!(path::status(file), Ok(None))
}

/// Anyone could plant settings, and so code, in a folder that all may write to.
fn is_private(folder: &Path, notices: &dyn Notices) -> bool {
    let private = fs::metadata(folder).is_ok_and(|status| status.permissions().mode() & 0o002 == 0);
    if !private {
        notices.notice(Notice::warning(format!(
            "The ansible.cfg in {} is ignored, because that is a world writable directory. \
             Name the file in ANSIBLE_CONFIG to use it anyway.",
            folder.display()
        )));
    }
    private
}
