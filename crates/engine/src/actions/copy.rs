//! `copy`: finds the source on the controller, and attaches it to one request.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use churten_protocol::{Attachment, Content};
use churten_value::{Error, Result, Value, json};

use super::{Plan, given, request, switch};
use crate::task::Call;

pub(super) fn plan(call: &Call<'_>) -> Result<Plan> {
    if let Some(internal) = call.args.keys().map(Value::to_text).find(|name| name.starts_with('_')) {
        return Err(super::complaint(format!("Invalid parameter specified: \"{internal}\"")));
    }
    let (source, content) = (given(call, "src").filter(|source| source.is_truthy()), given(call, "content"));
    let mut args = call.args.clone();
    ["src", "content", "decrypt", "local_follow"].into_iter().for_each(|name| drop(args.remove(name)));
    let destination = given(call, "dest").filter(|destination| destination.is_truthy());
    let attachments = match (source, content, destination) {
        (None, None, _) => return Err(super::complaint("src (or content) is required")),
        (_, _, None) => return Err(super::complaint("dest is required")),
        (Some(_), Some(_), _) => return Err(super::complaint("src and content are mutually exclusive")),
        (None, Some(_), Some(folder)) if folder.to_text().ends_with('/') => {
            return Err(super::complaint("can not use content with a dir as dest"));
        }
        (None, Some(content), _) => {
            args.remove("remote_src");
            vec![Attachment { name: String::new(), mode: 0o600, content: Content::Bytes(bytes_of(content)?.into()) }]
        }
        (Some(source), None, _) if switch(call, "remote_src", false)? => {
            args.insert("src", source);
            Vec::new()
        }
        (Some(source), None, _) => {
            let (name, decrypt) = (source.to_text(), switch(call, "decrypt", true)?);
            let path: PathBuf = find(call, "files", &name)?.components().collect();
            if path.is_dir() {
                let base = if name.ends_with('/') { &path } else { path.parent().unwrap_or(&path) };
                args.update(&churten_value::map! { "_tree" => true, "_diff_header" => base });
                tree(call, &path, base, decrypt)?
            } else {
                args.insert("_diff_header", path.as_path());
                vec![file(call, &path, decrypt)?]
            }
        }
    };
    request(call, "copy", args, attachments)
}

fn bytes_of(content: &Value) -> Result<Vec<u8>> {
    Ok(match content {
        Value::Bytes(bytes) => bytes.to_vec(),
        Value::List(_) | Value::Tuple(_) | Value::Map(_) => {
            json::to_string(content, &json::Style::default())?.into_bytes()
        }
        text => text.to_string().into_bytes(),
    })
}

/// Looks for a source file, once no earlier item could still be making it.
pub(super) fn find(call: &Call<'_>, folder: &str, name: &str) -> Result<PathBuf> {
    call.scope.gate.file()?;
    call.templar.find_file(folder, name).map_err(|error| error.with_kind(churten_value::ErrorKind::Options))
}

pub(super) fn mode_of(path: &Path) -> Result<u32> {
    let metadata =
        fs::metadata(path).map_err(|error| Error::failed(format!("could not find src={}: {error}", path.display())))?;
    Ok(metadata.permissions().mode() & 0o7777)
}

pub(super) fn base_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn file(call: &Call<'_>, path: &Path, decrypt: bool) -> Result<Attachment> {
    let loader = &call.run().loader;
    let content = if decrypt && loader.is_encrypted(path) {
        Content::Bytes(loader.read(path)?.into())
    } else {
        Content::File(path.to_owned())
    };
    Ok(Attachment { name: base_name(path), mode: mode_of(path)?, content })
}

/// A folder's entries, parents first, named from `base`.
fn tree(call: &Call<'_>, root: &Path, base: &Path, decrypt: bool) -> Result<Vec<Attachment>> {
    let walk = walkdir::WalkDir::new(root).follow_links(switch(call, "local_follow", true)?).sort_by_file_name();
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
            _ if path.is_dir() => Attachment { name, mode: mode_of(&path)?, content: Content::Folder },
            _ => Attachment { name, ..file(call, &path, decrypt)? },
        });
    }
    Ok(attachments)
}
