//! Adds a file's owner, mode and state to a module's result.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use churten_value::{Map, map};

use super::kind::Kind;
use super::{label, mode};
use crate::host::accounts::{self, Key};

/// Marks a result that Ansible makes on the controller, where [`describe`] has no counterpart.
pub(crate) const UNDESCRIBED: &str = "_undescribed";

/// Adds the owner, mode and size of the file that a result's `path` or `dest` names, as Ansible does for any module.
/// The task is over by then, so what cannot be read is left out.
pub(crate) fn describe(result: &mut Map) {
    if result.remove(UNDESCRIBED).is_some() {
        return;
    }
    let Some(path) = result.get_str("path").or(result.get_str("dest")).map(Path::new) else { return };
    let Some(about) = path.symlink_metadata().ok().filter(|about| !about.is_symlink() || path.exists()) else { return };
    let label = label::of(path).unwrap_or_default();
    let owner = accounts::user(Key::Id(about.uid())).unwrap_or_default();
    let group = accounts::group(Key::Id(about.gid())).unwrap_or_default();
    result.update(&map! {
        "uid" => about.uid(),
        "gid" => about.gid(),
        "owner" => owner.map_or_else(|| about.uid().to_string(), |user| user.name),
        "group" => group.map_or_else(|| about.gid().to_string(), |group| group.name),
        "mode" => mode::show(about.mode()),
        "state" => Kind::of(&about).name(),
        "size" => about.len(),
    });
    if let Some(label) = label {
        result.insert("secontext", label.join(":"));
    }
}
