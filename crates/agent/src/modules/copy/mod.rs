//! `copy`, which also writes what `template` renders. It does in one call what Ansible's action does with `stat`,
//! `copy` and `file`, and gives that action's results.

mod sent;
mod within;

use std::path::{Path, PathBuf};

use churten_protocol::Source;
use churten_value::Value;

use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::replace::Writing;
use crate::files::{checksum, folder_of, mode, tree};
use crate::host::program::Ran;
use crate::module_utils::{Call, Context, Outcome, Stop, arguments, default, fail, optional, required, shared};

arguments! {
    struct Args {
        src: Option<PathBuf> = optional(),
        dest: PathBuf = required(),
        force: bool = default(true),
        follow: bool = default(false),
        local_follow: bool = optional(),
        remote_src: bool = default(false),
        directory_mode: Option<Value> = optional(),
        checksum: String = optional(),
        writing: Writing = shared(),
        // The controller has acted on these two.
        _content: Option<Value> = optional().named("content").secret(),
        _decrypt: bool = default(true).named("decrypt"),
    }
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let args: Args = call.arguments()?;
    if args.dest.as_os_str().is_empty() {
        return Err(fail("dest is required"));
    }
    if let Source::Tree(origin) = &call.source {
        return sent::folder(call, &args, Path::new(origin));
    }
    match (&args.src, &call.attachments[..]) {
        (_, [attachment]) => sent::file(call, &args, attachment),
        (Some(source), []) if args.remote_src => within::copy(call, &args, source),
        _ => Err(fail("src (or content) is required")),
    }
}

impl Args {
    /// With `mode: preserve` worked out.
    fn attributes(&self, source_mode: u32) -> Attributes {
        let attributes = &self.writing.attributes;
        let is_preserved = attributes.mode.as_ref().and_then(Value::as_str) == Some("preserve");
        if is_preserved { attributes.with_mode(Some(mode::show(source_mode).into())) } else { attributes.clone() }
    }

    fn folder_attributes(&self) -> Attributes {
        self.writing.attributes.with_mode(self.directory_mode.clone())
    }

    /// Tells whether any was missing. Folders that were there already keep their attributes.
    fn make_folders(&self, call: &Call<'_>, folder: &Path) -> Outcome<bool> {
        let missing = tree::missing_folders(folder);
        for folder in missing.iter().filter(|_| !call.check_mode) {
            if tree::make_folder(folder).cannot("create", folder)? {
                self.folder_attributes().apply(call, folder, &mut Changes::default())?;
            }
        }
        Ok(!missing.is_empty())
    }

    fn expect_checksum(&self, checksum: &str) -> Outcome<()> {
        if self.checksum.is_empty() || self.checksum == checksum {
            return Ok(());
        }
        let failure = fail("Copied file does not match the expected checksum. Transfer failed.");
        Err(failure.with("checksum", checksum).with("expected_checksum", &self.checksum))
    }
}

fn expect_folder_of(path: &Path) -> Outcome<()> {
    folder_of(path).metadata().map(drop).map_err(|error| {
        let state =
            if error.kind() == std::io::ErrorKind::PermissionDenied { "is not accessible" } else { "does not exist" };
        fail(format!("Destination directory {} {state}", folder_of(path).display()))
    })
}

/// A destination that the user may replace but not read counts as different, as under Ansible.
fn has_checksum(destination: &Path, wanted: &str) -> Outcome<bool> {
    match checksum::of_file::<sha1::Sha1>(destination) {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => Ok(false),
        found => Ok(found.cannot("read", destination)? == wanted),
    }
}

fn invalid(ran: &Ran) -> Stop {
    fail("failed to validate").with("exit_status", ran.rc).with("stdout", &ran.stdout).with("stderr", &ran.stderr)
}
