//! `assemble`: fragments on the host are the agent's work. Those on the controller are joined here and copied.

use std::io;
use std::path::{Path, PathBuf};

use churten_protocol::{Attachment, Content};
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Result, Value, literal, map};

use super::context::{ActionContext, argument_error};
use super::host_plan::HostPlan;
use super::request::plan_request;
use super::source_files;
use crate::result::ActionResult;

pub(super) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    if context.rendered.check_mode && context.run().config.rules().assemble_skips_check_mode {
        return Ok(HostPlan::Conversation(|context, _| {
            let message = if context.run().config.rules().unsupported_check_mode_names_no_action {
                "check mode is not supported for this task."
            } else {
                "This action (assemble) does not support check mode."
            };
            Ok(ActionResult { is_final: true, ..ActionResult::of(map! { "skipped" => true, "msg" => message }) })
        }));
    }
    let (Some(source), Some(_)) = (context.argument("src"), context.argument("dest")) else {
        return Err(argument_error("src and dest are required"));
    };
    if context.flag_argument("remote_src", true)? {
        return plan_request(context, "assemble", context.args().clone(), Vec::new());
    }
    let folder = source_files::find(context, "files", &source.to_text())?;
    if !folder.is_dir() {
        return Err(argument_error(format!("Source ({}) is not a directory", folder.display())));
    }
    let mut paths = fragments_in(&folder)
        .map_err(|error| Error::failed(format!("Could not read {}: {error}", folder.display())))?;
    paths.sort();
    let setting = |name| context.argument(name).map(Value::to_string).unwrap_or_default();
    let wanted = Regex::new(&setting("regexp"), Flags::default())?;
    let delimiter = setting("delimiter");
    // Here, unlike on the host, Ansible ends a delimiter with a newline even if it has one.
    let delimiter =
        if delimiter.is_empty() { delimiter } else { literal::unescape(&delimiter).unwrap_or(delimiter) + "\n" };
    let hides = context.flag_argument("ignore_hidden", false)?;
    let decrypts = context.flag_argument("decrypt", true)?;
    let mut content = Vec::new();
    let mut between = String::new();
    for path in paths {
        let name = source_files::base_name(&path);
        if !wanted.is_match(&name)? || hides && name.starts_with('.') {
            continue;
        }
        let unreadable = |error| Error::failed(format!("Could not read {}: {error}", path.display()));
        let is_vaulted = decrypts && context.run().loader.is_encrypted(&path);
        let fragment: Vec<u8> =
            if is_vaulted { context.run().loader.read(&path)? } else { std::fs::read(&path).map_err(unreadable)? };
        content.extend(between.bytes().chain(fragment.iter().copied()));
        between = format!("{}{delimiter}", if fragment.ends_with(b"\n") { "" } else { "\n" });
    }
    let args = context.args_without(&["src", "remote_src", "regexp", "delimiter", "ignore_hidden", "decrypt"]);
    plan_request(
        context,
        "copy",
        args,
        vec![Attachment { name: String::new(), mode: 0o600, content: Content::Bytes(content.into()) }],
    )
}

fn fragments_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut fragments = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.try_exists()? && path.is_file() {
            fragments.push(path);
        }
    }
    Ok(fragments)
}
