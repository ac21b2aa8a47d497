//! `copy`: finds the source on the controller, and attaches it to one request.

use std::fs;
use std::path::{Path, PathBuf};

use churten_protocol::{Attachment, Content, Source};
use churten_value::{Error, Result, Value, json, stray_bytes};

use super::context::ActionContext;
use super::host_plan::HostPlan;
use super::request::plan_request_with_source;
use super::source_files;

pub(super) fn plan(context: &ActionContext<'_>) -> Result<HostPlan> {
    source_files::refuse_internal_arguments(context)?;
    let source = context.argument("src").filter(|source| source.is_truthy());
    let content = context.argument("content");
    let mut args = context.args_without(&["src", "content", "decrypt", "local_follow"]);
    let destination = context.argument("dest").filter(|destination| destination.is_truthy());
    let mut found = Source::Unnamed;
    let attachments = match (source, content, destination) {
        (None, None, _) => return Ok(HostPlan::Failure("src (or content) is required".into())),
        (_, _, None) => return Ok(HostPlan::Failure("dest is required".into())),
        (Some(_), Some(_), _) => return Ok(HostPlan::Failure("src and content are mutually exclusive".into())),
        (None, Some(_), Some(folder)) if folder.to_text().ends_with('/') => {
            return Ok(HostPlan::Failure("can not use content with a dir as dest".into()));
        }
        (None, Some(content), _) => {
            args.remove("remote_src");
            vec![Attachment { name: String::new(), mode: 0o600, content: Content::Bytes(bytes_of(content)?.into()) }]
        }
        (Some(source), None, _) if context.flag_argument("remote_src", false)? => {
            args.insert("src", source);
            Vec::new()
        }
        (Some(source), None, _) => {
            let name = source.to_text();
            let decrypt = context.flag_argument("decrypt", true)?;
            let is_excusable = context.run().config.rules().copy_lets_failed_when_excuse_missing_sources;
            let path: PathBuf = match source_files::find(context, "files", &name) {
                Err(error) if is_excusable && error.interruption().is_none() => {
                    return Ok(HostPlan::Failure(error.to_string()));
                }
                found => found?.components().collect(),
            };
            if path.is_dir() {
                let base = if name.ends_with('/') { &path } else { path.parent().unwrap_or(&path) };
                found = Source::Tree(base.to_string_lossy().into_owned());
                tree(context, &path, base, decrypt)?
            } else {
                found = Source::File(path.to_string_lossy().into_owned());
                vec![source_files::attach(context, &path, decrypt)?]
            }
        }
    };
    plan_request_with_source(context, "copy", args, attachments, found)
}

fn bytes_of(content: &Value) -> Result<Vec<u8>> {
    Ok(match content {
        Value::Bytes(bytes) => bytes.to_vec(),
        Value::List(_) | Value::Tuple(_) | Value::Map(_) => {
            json::to_string(content, &json::Style::default())?.into_bytes()
        }
        text => stray_bytes::encode(&text.to_text()),
    })
}

/// A folder's entries, parents first, named from `base`.
fn tree(context: &ActionContext<'_>, root: &Path, base: &Path, decrypt: bool) -> Result<Vec<Attachment>> {
    let walk =
        walkdir::WalkDir::new(root).follow_links(context.flag_argument("local_follow", true)?).sort_by_file_name();
    let mut attachments = Vec::new();
    for entry in walk {
        let (path, is_link) = match entry {
            Ok(entry) => (entry.path().to_owned(), entry.file_type().is_symlink()),
            // A link that leads nowhere, or back up the tree, is copied as a link.
            Err(error) => match error.path().filter(|path| path.is_symlink()) {
                Some(link) => (link.to_owned(), true),
                None => return Err(Error::failed(format!("Could not read the source folder: {error}"))),
            },
        };
        let below = path.strip_prefix(base).unwrap_or(&path);
        let name = below
            .to_str()
            .ok_or_else(|| Error::unsupported(format!("The name of {} is not UTF-8.", path.display())))?
            .to_owned();
        attachments.push(match fs::read_link(&path) {
            _ if name.is_empty() => continue,
            Ok(target) if is_link => Attachment { name, mode: 0o777, content: Content::Link(target) },
            _ if path.is_dir() => Attachment { name, mode: source_files::mode_of(&path)?, content: Content::Folder },
            _ => Attachment { name, ..source_files::attach(context, &path, decrypt)? },
        });
    }
    Ok(attachments)
}
