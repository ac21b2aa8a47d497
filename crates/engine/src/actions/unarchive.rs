//! `unarchive`: attaches an archive that is on the controller. It travels only if the host needs it.

use churten_value::{Result, path};

use super::{Plan, complaint, copy, given, request, switch};
use crate::task::Call;

pub(super) fn plan(call: &Call<'_>) -> Result<Plan> {
    if call.args.contains_key("copy") && call.args.contains_key("remote_src") {
        return Err(complaint("parameters are mutually exclusive: ('copy', 'remote_src')"));
    }
    let (Some(source), Some(_)) = (given(call, "src").map(|source| source.to_text()), given(call, "dest")) else {
        return Err(complaint("src (or content) and dest are required"));
    };
    let is_remote = switch(call, "remote_src", !switch(call, "copy", true)?)?;
    let (mut args, mut attachments) = (call.args.clone(), Vec::new());
    ["copy", "decrypt"].into_iter().for_each(|name| drop(args.remove(name)));
    args.insert("remote_src", is_remote);
    if !is_remote {
        let found = if source.contains("://") {
            Err(complaint("Unsupported option, an URI src is only supported when remote_src is True"))
        } else {
            copy::find(call, "files", &path::expand_user(&source))
        };
        match found {
            Ok(path) => attachments.push(copy::file(call, &path, switch(call, "decrypt", true)?)?),
            Err(error) if given(call, "creates").is_some() => drop(args.insert("_missing", error.to_string())),
            Err(error) => return Err(error),
        }
    }
    request(call, "unarchive", args, attachments)
}
