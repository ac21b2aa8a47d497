//! The arguments of `copy`, and the checks that sent and remote sources share.

use std::path::{Path, PathBuf};

use churten_value::Value;

use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::paths::folder_of;
use crate::files::replace::Writing;
use crate::files::{checksum, mode, tree};
use crate::host::program::ProgramOutput;
use crate::module_utils::{
    Context, ModuleCall, ModuleError, ModuleResult, arguments, default, fail, optional, required, shared,
};

arguments! {
    pub(super) struct Args {
        pub src: Option<PathBuf> = optional(),
        pub dest: PathBuf = required(),
        pub force: bool = default(true),
        pub follow: bool = default(false),
        pub local_follow: bool = optional(),
        pub remote_src: bool = default(false),
        pub directory_mode: Option<Value> = optional(),
        pub checksum: String = optional(),
        pub writing: Writing = shared(),
        // The controller has acted on these two.
        pub _content: Option<Value> = optional().named("content").secret(),
        pub _decrypt: bool = default(true).named("decrypt"),
    }
}

impl Args {
    /// With `mode: preserve` worked out.
    pub(super) fn attributes(&self, source_mode: u32) -> Attributes {
        let attributes = &self.writing.attributes;
        let is_preserved = attributes.mode.as_ref().and_then(Value::as_str) == Some("preserve");
        if is_preserved { attributes.with_mode(Some(mode::show(source_mode).into())) } else { attributes.clone() }
    }

    pub(super) fn folder_attributes(&self) -> Attributes {
        self.writing.attributes.with_mode(self.directory_mode.clone())
    }

    /// Tells whether any was missing. Folders that were there already keep their attributes.
    pub(super) fn make_folders(&self, call: &ModuleCall<'_>, folder: &Path) -> ModuleResult<bool> {
        let missing = tree::missing_folders(folder);
        for folder in missing.iter().filter(|_| !call.check_mode) {
            if tree::make_folder(folder).cannot("create", folder)? {
                self.folder_attributes().apply(call, folder, &mut Changes::default())?;
            }
        }
        Ok(!missing.is_empty())
    }

    pub(super) fn expect_checksum(&self, checksum: &str) -> ModuleResult<()> {
        if self.checksum.is_empty() || self.checksum == checksum {
            return Ok(());
        }
        let failure = fail("Copied file does not match the expected checksum. Transfer failed.");
        Err(failure.with("checksum", checksum).with("expected_checksum", &self.checksum))
    }
}

pub(super) fn expect_folder_of(path: &Path) -> ModuleResult<()> {
    folder_of(path).metadata().map(drop).map_err(|error| {
        let state =
            if error.kind() == std::io::ErrorKind::PermissionDenied { "is not accessible" } else { "does not exist" };
        fail(format!("Destination directory {} {state}", folder_of(path).display()))
    })
}

/// A destination that the user may replace but not read counts as different, as under Ansible.
pub(super) fn has_checksum(destination: &Path, wanted: &str) -> ModuleResult<bool> {
    match checksum::of_file::<sha1::Sha1>(destination) {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Ok(false),
        found => Ok(found.cannot("read", destination)? == wanted),
    }
}

pub(super) fn invalid(ran: &ProgramOutput) -> ModuleError {
    fail("failed to validate").with("exit_status", ran.rc).with("stdout", &ran.stdout).with("stderr", &ran.stderr)
}
