//! `unarchive`: attaches an archive that is on the controller. It travels only if the host needs it.

use churten_protocol::Source;
use churten_value::{Result, path};

use super::context::{ActionContext, argument_error};
use super::host_plan::HostPlan;
use super::request::plan_request_with_source;
use super::source_files;

pub(super) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    if context.args().contains_key("copy") && context.args().contains_key("remote_src") {
        return Err(argument_error("parameters are mutually exclusive: ('copy', 'remote_src')"));
    }
    let (Some(source), Some(_)) = (context.argument("src").map(|source| source.to_text()), context.argument("dest"))
    else {
        return Err(argument_error("src (or content) and dest are required"));
    };
    let is_remote = context.flag_argument("remote_src", !context.flag_argument("copy", true)?)?;
    let mut args = context.args_without(&["copy", "decrypt"]);
    let mut attachments = Vec::new();
    let mut archive = Source::Unnamed;
    args.insert("remote_src", is_remote);
    if !is_remote {
        let found = if source.contains("://") {
            Err(argument_error("Unsupported option, an URI src is only supported when remote_src is True"))
        } else {
            source_files::find(context, "files", &path::expand_user(&source))
        };
        match found {
            Ok(path) => {
                attachments.push(source_files::attach(context, &path, context.flag_argument("decrypt", true)?)?)
            }
            Err(error) if context.argument("creates").is_some() => archive = Source::Missing(error.to_string()),
            Err(error) => return Err(error),
        }
    }
    plan_request_with_source(context, "unarchive", args, attachments, archive)
}
