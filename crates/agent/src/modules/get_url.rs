//! `get_url`: downloads a file, unless a checksum or the server shows that the host has it.
//!
//! Declined: FTP, logins other than Basic, `ciphers`, a TLS handshake that needs OpenSSL, and checksums other than MD5,
//! SHA-1 and SHA-2.

use std::io::Seek;
use std::path::{Path, PathBuf};
use std::time::Instant;

use churten_http::{HttpRequest, mask_url};
use churten_value::{Value, map};
use rustix::fs::{Access, access};

use super::stat::{Algorithm, digest};
use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::lookup;
use crate::files::paths::folder_of;
use crate::files::replace::{Replacement, Writing};
use crate::host::web::{self, Options};
use crate::module_utils::convert::Choice;
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, decline, default, fail, optional, required, shared, text,
};

arguments! {
    struct Args {
        url: String = required(),
        dest: PathBuf = required(),
        checksum: String = default(""),
        force: bool = default(false),
        backup: bool = default(false),
        timeout: i64 = default(10),
        tmp_dest: Option<PathBuf> = optional(),
        url_username: String = optional().aliases(&["username"]),
        url_password: String = optional().aliases(&["password"]).secret(),
        options: Options = shared(),
        attributes: Attributes = shared(),
    }
}

impl Args {
    fn request(&self, url: &str, newer_than: Option<&Path>) -> ModuleResult<HttpRequest> {
        Ok(HttpRequest {
            login: web::login(&self.url_username, &self.url_password),
            force: self.force,
            ..self.options.request(url, self.timeout, newer_than)?
        })
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let args: Args = call.arguments()?;
    let started = Instant::now();
    let wanted = checksum(call, &args)?;
    let mut result =
        map! { "changed" => false, "url" => mask_url(&args.url), "dest" => text(&args.dest), "elapsed" => 0 };
    let sum = |path: &Path, algorithm| digest(path, algorithm).cannot("read", path);
    let apply = |path: &Path| args.attributes.apply(call, path, &mut Changes::default());
    let is_folder = lookup::is_folder(&args.dest)?;
    let is_there = !is_folder && lookup::exists(&args.dest)?;
    if let Some((algorithm, wanted)) = wanted.as_ref().filter(|_| is_there && !args.force)
        && sum(&args.dest, *algorithm)? == *wanted
    {
        let is_changed = apply(&args.dest)?;
        let message = format!("file already exists{}", if is_changed { " but file attributes changed" } else { "" });
        result.update(&map! { "changed" => is_changed, "msg" => message, "checksum_src" => Value::None, "checksum_dest" => Value::None });
        return Ok(result);
    }
    let request = HttpRequest {
        method: if call.check_mode { "HEAD" } else { "GET" }.into(),
        force: args.force || is_there && wanted.is_some(),
        ..args.request(&args.url, if is_there { Some(&args.dest) } else { None })?
    };
    let refused = |status: i64, why: String| {
        fail(format!("Request failed with msg {why}")).with("status_code", status).with("response", why).over(&result)
    };
    let mut response = web::send(call, &request)?.map_err(|why| refused(-1, why))?;
    match response.status {
        200 => result.insert("msg", response.message()),
        304 => return Ok(result.iter().chain(&map! { "msg" => response.message(), "status_code" => 304 }).collect()),
        status => return Err(refused(status.into(), response.message())),
    };
    let folder =
        args.tmp_dest.clone().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or_else(std::env::temp_dir);
    let mut download = crate::files::temporary::file_in(&folder).cannot("write in", &folder)?;
    web::save_body(call, &mut response, &mut download)?;
    let dest = if is_folder {
        args.dest.join(web::suggested_name(&response).unwrap_or_else(|| web::file_name(&response.url).into()))
    } else {
        args.dest.clone()
    };
    let new = sum(download.path(), Algorithm::Sha1)?;
    let old = if lookup::exists(&dest)? { Some(sum(&dest, Algorithm::Sha1)?) } else { None };
    if old.is_some() && access(&dest, Access::WRITE_OK).is_err() {
        return Err(fail(format!("Destination {} is not writable", dest.display())).over(&result));
    }
    let is_new = old.as_ref() != Some(&new);
    result.update(&map! { "dest" => text(&dest), "src" => text(&download), "checksum_src" => new, "checksum_dest" => old, "elapsed" => started.elapsed().as_secs() });
    if !lookup::exists(folder_of(&dest))? {
        return Err(fail(format!("Destination {} does not exist", folder_of(&dest).display())).over(&result));
    }
    if call.check_mode {
        result.insert("changed", is_new);
        return Ok(result);
    }
    if let Some((algorithm, wanted)) = &wanted
        && let found = sum(download.path(), *algorithm)?
        && found != *wanted
    {
        return Err(fail(format!("The checksum for {} did not match {wanted}; it was {found}.", mask_url(&args.url)))
            .over(&result));
    }
    if is_new {
        let writing = Writing::plain(args.attributes.clone()).with_backup(args.backup);
        let mut replacement = Replacement::begin(call, &writing, &dest)?;
        download
            .rewind()
            .and_then(|()| std::io::copy(download.as_file_mut(), &mut replacement.file))
            .cannot("write", &dest)?;
        replacement.finish(&mut Changes::default())?.map(|backup| result.insert("backup_file", text(backup)));
    }
    let status = (!args.url.starts_with("file:")).then_some(200);
    result.update(&map! { "changed" => is_new || apply(&dest)?, "md5sum" => sum(&dest, Algorithm::Md5)?, "status_code" => status });
    Ok(result)
}

fn checksum(call: &ModuleCall<'_>, args: &Args) -> ModuleResult<Option<(Algorithm, String)>> {
    if args.checksum.is_empty() {
        return Ok(None);
    }
    let (name, given) = args
        .checksum
        .split_once(':')
        .ok_or_else(|| fail("The checksum parameter has to be in format <algorithm>:<checksum>"))?;
    let (algorithm, _) = Algorithm::ALL
        .iter()
        .find(|(_, known)| *known == name)
        .ok_or_else(|| decline(format!("The checksum '{name}'")))?;
    let mut digits = given.to_owned();
    if given.contains(":/") {
        let lost = |why: String| {
            fail(format!(
                "Unable to find a checksum for file '{}' in '{}'{why}",
                web::file_name(&args.url),
                mask_url(given)
            ))
        };
        let mut response = web::send(call, &args.request(given, None)?)?.map_err(|why| lost(format!(": {why}")))?;
        let list = if response.status == 200 {
            web::read_body(call, &mut response)?
        } else {
            return Err(lost(format!(": {}", response.message())));
        };
        digits = listed(&String::from_utf8_lossy(&list), web::file_name(&args.url))
            .ok_or_else(|| lost(String::new()))?
            .into();
    }
    digits.retain(char::is_alphanumeric);
    let is_valid = !digits.is_empty() && digits.chars().all(|digit| digit.is_ascii_hexdigit());
    if is_valid { Ok(Some((*algorithm, digits.to_lowercase()))) } else { Err(fail("The checksum format is invalid")) }
}

/// A file's checksum in a list in GNU's form or BSD's, or the only word there is.
fn listed<'a>(list: &'a str, file: &str) -> Option<&'a str> {
    let list = list.trim_start_matches('\u{feff}').trim();
    let entry = |line: &'a str| {
        let bsd = line
            .rsplit_once('=')
            .and_then(|(head, digits)| Some((digits.trim(), head.trim_end().strip_suffix(')')?.split_once('(')?.1)));
        bsd.or_else(|| {
            line.split_once(char::is_whitespace)
                .map(|(digits, name)| (digits, name.trim().trim_start_matches(['*', '.', '/'])))
        })
    };
    if list.contains(char::is_whitespace) {
        list.lines().filter_map(entry).find(|(_, name)| *name == file).map(|(digits, _)| digits)
    } else {
        Some(list)
    }
}
