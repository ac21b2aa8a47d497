//! `copy`, which also writes what `template` renders. It does in one call what Ansible's action does with `stat`,
//! `copy` and `file`, and gives that action's results.

mod arguments;
mod sent;
mod within;

use std::path::Path;

use churten_protocol::Source;

use arguments::Args;

use crate::module_utils::{ModuleCall, ModuleResult, fail};

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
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
