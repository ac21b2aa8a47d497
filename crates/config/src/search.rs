//! Finds the one `ansible.cfg` that applies.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use churten_value::{Notice, Notices, path};

/// The first readable one of: `named` (a file or its folder), the working folder's, the user's and the system's.
pub(crate) fn find(named: Option<&str>, working: &Path, notices: &dyn Notices) -> Option<PathBuf> {
    let readable = |file: &PathBuf| File::open(file).is_ok();
    let named = named.map(|text| path::normalize(&working.join(path::expand(text))));
    let named = named.map(|file| if file.is_dir() { file.join("ansible.cfg") } else { file });
    named.filter(readable).or_else(|| {
        let local = Some(working.join("ansible.cfg")).filter(readable).filter(|_| is_private(working, notices));
        let others = [PathBuf::from(path::expand_user("~/.ansible.cfg")), PathBuf::from("/etc/ansible/ansible.cfg")];
        local.or_else(|| others.into_iter().find(readable))
    })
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
