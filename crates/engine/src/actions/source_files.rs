//! Finds a task's source files on the controller, and attaches them to a request.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use churten_protocol::{Attachment, Content};
use churten_value::{Error, Result};

use super::context::{ActionContext, argument_error};

/// Looks for a source file, once no earlier item could still be making it.
pub(super) fn find(context: &ActionContext<'_>, folder: &str, name: &str) -> Result<PathBuf> {
    context.vars.scope.barrier.read_file()?;
    context.templar().find_file(folder, name).map_err(|error| error.with_kind(churten_value::ErrorKind::Options))
}

pub(super) fn mode_of(path: &Path) -> Result<u32> {
    let metadata =
        fs::metadata(path).map_err(|error| Error::failed(format!("could not find src={}: {error}", path.display())))?;
    Ok(metadata.permissions().mode() & 0o7777)
}

pub(super) fn base_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn attach(context: &ActionContext<'_>, path: &Path, decrypt: bool) -> Result<Attachment> {
    context.vars.scope.reads.iter().for_each(|reads| reads.note_file(path));
    let loader = &context.run().loader;
    let content = if decrypt && loader.is_encrypted(path) {
        Content::Bytes(loader.read(path)?.into())
    } else {
        Content::File(path.to_owned())
    };
    Ok(Attachment { name: base_name(path), mode: mode_of(path)?, content })
}

/// Ansible's `copy`, which also writes what `template` renders, refuses two arguments in words of its own.
pub(super) fn refuse_internal_arguments(context: &ActionContext<'_>) -> Result<()> {
    match ["_original_basename", "_diff_peek"].into_iter().find(|name| context.argument(name).is_some()) {
        Some(internal) => Err(argument_error(format!("Invalid parameter specified: \"{internal}\""))),
        None => Ok(()),
    }
}
