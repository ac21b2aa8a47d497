//! The two things besides modules that an action plugin does on a host.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use churten_value::{Map, Value, map};

use crate::module_utils::{Context, ModuleCall, ModuleResult, fail};

/// Runs a shell command, whose input and output are bytes.
pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let input = if let Some(Value::Bytes(input)) = call.args.get("input") { input.to_vec() } else { Vec::new() };
    let program = call.program("/bin/sh").args(["-c", call.args.get_str("command").unwrap_or_default()]);
    let (rc, [stdout, stderr]) = program.input(input).run_for_bytes()?;
    Ok(map! { "rc" => rc, "stdout" => Value::Bytes(stdout.into()), "stderr" => Value::Bytes(stderr.into()) })
}

pub(super) fn put(call: &ModuleCall<'_>) -> ModuleResult {
    let path = Path::new(call.args.get_str("destination").unwrap_or_default());
    let attachment = call.attachments.first().ok_or_else(|| fail("The file did not come with the request."))?;
    let mut file =
        OpenOptions::new().write(true).create(true).truncate(true).mode(0o666).open(path).cannot("write", path)?;
    call.fetch(&[0])?.take(attachment, &mut file, path)?;
    Ok(Map::new())
}
