//! `fetch`: brings a file from the host, unless the controller has the same one.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use churten_value::{Error, Result, Value, map, path};
use sha1::Digest;

use super::context::{ActionContext, argument_error};
use super::host_plan::ActionError;
use super::request::{foreground_request, send};
use crate::connection::HostConnection;
use crate::result::ActionResult;

/// What one reply can carry.
const LARGEST: i64 = 180 << 20;

/// Comes before the choice between this action and Ansible's, which would write wherever `src` leads, and to which a
/// host can force the task.
pub(super) fn confine(context: &ActionContext<'_>) -> Result<()> {
    match (context.argument("src").and_then(Value::as_str), context.argument("dest").and_then(Value::as_str)) {
        (Some(source), Some(dest)) if !context.rendered.check_mode => destination(context, source, dest).map(drop),
        _ => Ok(()),
    }
}

pub(super) fn fetch(context: &ActionContext<'_>, connection: &HostConnection<'_>) -> Result<ActionResult, ActionError> {
    if context.rendered.check_mode {
        return Ok(ActionResult::of(
            map! { "changed" => false, "skipped" => true, "msg" => "check mode not (yet) supported for this module" },
        ));
    }
    context.check_argument_names(&["dest", "fail_on_missing", "flat", "src", "validate_checksum", "validate_md5"])?;
    let (Some(source), Some(dest)) =
        (context.argument("src").and_then(Value::as_str), context.argument("dest").and_then(Value::as_str))
    else {
        return Err(argument_error("src and dest are required, and must be strings").into());
    };
    let looked = send(
        context,
        connection,
        foreground_request(
            context,
            "stat",
            map! { "path" => source, "follow" => true, "get_mime" => false, "get_attributes" => false },
        )?,
    )?;
    let stat = looked.data.get("stat").and_then(Value::as_map).cloned();
    let obstacle = match &stat {
        None if looked.data.is_set("unreachable") => return Ok(looked),
        None => looked.data.get_str("msg"),
        Some(stat) if !stat.is_set("exists") => Some("the remote file does not exist, not transferring, ignored"),
        Some(stat) if stat.is_set("isdir") => Some("remote file is a directory, fetch cannot work on directories"),
        Some(stat) => (!stat.is_set("readable")).then_some("the remote file is not readable"),
    };
    if let Some(message) = obstacle {
        let fails = context.flag_argument("fail_on_missing", true)?;
        return Ok(if fails {
            ActionResult::failure(message)
        } else {
            ActionResult::of(map! { "changed" => false, "file" => source, "msg" => message })
        });
    }
    let stat = stat.unwrap_or_default();
    if stat.get("size").and_then(Value::as_i64).is_some_and(|size| size > LARGEST) {
        return Err(ActionError::Declined(format!("Fetching more than {} MiB is not covered natively", LARGEST >> 20)));
    }
    let source = with_home(source, stat.get_str("path").unwrap_or(source));
    let dest = destination(context, source, dest)?;
    let describe = |bytes: &[u8]| {
        let sha1 = hex::encode(sha1::Sha1::digest(bytes));
        let md5 = hex::encode(md5::Md5::digest(bytes));
        map! { "changed" => false, "file" => source, "dest" => dest.as_path(), "checksum" => sha1, "md5sum" => md5 }
    };
    let old = fs::read(&dest).ok().map(|bytes| describe(&bytes));
    if let Some(old) = old.clone().filter(|old| old.get("checksum") == stat.get("checksum")) {
        return Ok(ActionResult::of(old));
    }
    let read = send(context, connection, foreground_request(context, "slurp", map! { "src" => source })?)?;
    let Some(content) = read.data.get_str("content") else { return Ok(read) };
    let bytes = BASE64_STANDARD
        .decode(content)
        .map_err(|error| Error::failed(format!("The host sent a damaged file: {error}")))?;
    let mut result = describe(&bytes);
    if old.as_ref() != Some(&result) {
        save(&path::real(&dest), &bytes)
            .map_err(|error| Error::failed(format!("Could not write {}: {error}", dest.display())))?;
        result.update(
            &map! { "changed" => true, "remote_checksum" => result.get("checksum"), "remote_md5sum" => Value::None },
        );
        if context.run().config.rules().fetch_lacks_file_when_changed {
            result.remove("file");
        }
    }
    Ok(ActionResult::of(result))
}

/// The host has a say in where a home is, and in no other part of the name.
fn with_home<'a>(source: &'a str, reported: &'a str) -> &'a str {
    let below_home = source.find('/').filter(|_| source.starts_with('~')).map(|slash| &source[slash..]);
    if below_home.is_some_and(|below| reported.ends_with(below)) { reported } else { source }
}

/// An earlier copy stays whole until the new one is, and hands on its mode and owner.
fn save(dest: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = dest.parent().unwrap_or(dest);
    let old = dest.metadata().ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(dest, bytes);
    }
    fs::create_dir_all(folder)?;
    let mode = Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 });
    let mut file = tempfile::Builder::new().prefix(".churten-").permissions(mode).tempfile_in(folder)?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        // Only root may give a file away. Anyone else writes into the old one, as Ansible does.
        if fchown(&file, Some(old.uid()), Some(old.gid())).is_err() {
            return fs::write(dest, bytes);
        }
        file.as_file().set_permissions(Permissions::from_mode(old.mode() & 0o777))?;
        file.as_file().sync_data()?;
    }
    Ok(file.persist(dest).map(drop)?)
}

/// A source's name may come from the host, so it never leads out of that host's folder. Nor does a host's name, which
/// may be a path, lead out of `dest`.
fn destination(context: &ActionContext<'_>, source: &str, dest: &str) -> Result<PathBuf> {
    let base = context.host_task.play.playbook_dir.join(path::expand_user(dest));
    let host = context.host_task.host.name.as_str();
    let is_flat = context.flag_argument("flat", false)?;
    if !is_flat && host.split('/').any(|part| part == "..") {
        return Err(argument_error(format!(
            "Detected directory traversal: the host's name '{host}' leads out of '{dest}'"
        )));
    }
    if is_flat && !dest.ends_with('/') {
        if base.is_dir() {
            return Err(argument_error(
                "dest is an existing directory, use a trailing slash if you want to fetch src into that directory",
            ));
        }
        return Ok(path::normalize(&base));
    }
    let folder = if is_flat { base } else { base.join(host.trim_start_matches('/')) };
    let below =
        Path::new(if is_flat { source.rsplit('/').next().unwrap_or(source) } else { source.trim_start_matches('/') });
    let file = path::normalize(&folder.join(below));
    if file.starts_with(path::normalize(&folder)) {
        Ok(file)
    } else {
        Err(argument_error(format!("Detected directory traversal: '{source}' leads out of '{}'", folder.display())))
    }
}

#[cfg(test)]
mod tests {
    use super::with_home;

    #[test]
    fn a_host_names_its_home_and_nothing_else() {
        assert_eq!(with_home("~/logs/a", "/home/me/logs/a"), "/home/me/logs/a");
        assert_eq!(with_home("~/logs/a", "/site.yml"), "~/logs/a");
        assert_eq!(with_home("~me", "/site.yml"), "~me");
        assert_eq!(with_home("/logs/a", "/other/logs/a"), "/logs/a");
    }
}
