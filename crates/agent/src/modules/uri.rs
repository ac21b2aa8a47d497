//! `uri`: makes one HTTP request, and returns the answer or saves it.
//!
//! Declined: `src` on the controller, multipart bodies, `unix_socket`, URLs other than HTTP's, logins other than
//! Basic, `ciphers`, a TLS handshake that needs OpenSSL, and text in other charsets than UTF-8 and Latin-1.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use churten_http::{FollowRedirects, HttpRequest, HttpResponse, decode_url, join_url, mask_url, url_path};
use churten_value::{Map, Value, json, map};

use super::stat::{Algorithm, digest};
use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::replace::{Replacement, Writing};
use crate::files::{lookup, temporary};
use crate::host::web::{self, Options};
use crate::module_utils::{
    Context, ModuleCall, ModuleResult, arguments, choices, decline, default, fail, optional, required, shared, text,
};

choices!(
    enum Format {
        Form = "form-urlencoded",
        Json = "json",
        Raw = "raw",
        Multipart = "form-multipart",
    }
);

choices!(
    enum Redirects {
        All = "all",
        None = "none",
        Safe = "safe",
        Urllib2 = "urllib2",
    }
);

arguments! {
    struct Args {
        url: String = required(),
        method: String = default("GET"),
        body: Value = optional(),
        body_format: Format = default("raw"),
        src: Option<PathBuf> = optional(),
        remote_src: bool = default(false),
        dest: Option<PathBuf> = optional(),
        return_content: bool = default(false),
        status_code: Vec<i64> = default("200"),
        follow_redirects: Redirects = default("safe"),
        force: bool = default(false),
        timeout: i64 = default(30),
        creates: Option<PathBuf> = optional(),
        removes: Option<PathBuf> = optional(),
        url_username: String = optional().aliases(&["user"]),
        url_password: String = optional().aliases(&["password"]).secret(),
        ca_path: Option<PathBuf> = optional(),
        unix_socket: Option<PathBuf> = optional(),
        options: Options = shared(),
        attributes: Attributes = shared(),
    }
    exclusive(&["body", "src"]);
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let follows = match call.args.get("follow_redirects") {
        Some(Value::Bool(follows)) => Some(*follows),
        Some(Value::Str(word)) if matches!(word.as_str(), "yes" | "no" | "True" | "False") => {
            Value::from(word).to_flag()
        }
        _ => None,
    };
    if let Some(follows) = follows
        && call.rules().uri_takes_yes_and_no_for_redirects
    {
        let mut args = call.args.clone();
        args.insert("follow_redirects", if follows { "all" } else { "none" });
        return call.with_arguments(args, run);
    }
    if call.check_mode {
        let message = if call.rules().unsupported_check_mode_names_no_action {
            "remote module (ansible.legacy.uri) does not support check mode"
        } else {
            "This action (uri) does not support check mode."
        };
        return Ok(map! { "changed" => false, "skipped" => true, "msg" => message });
    }
    let args: Args = call.arguments()?;
    let skipped = |path: &PathBuf, how| {
        Ok(map! { "changed" => false, "stdout" => format!("skipped, since '{}' {how}", path.display()) })
    };
    match (&args.creates, &args.removes) {
        (Some(path), _) if lookup::is_visible(path)? => return skipped(path, "exists"),
        (_, Some(path)) if !lookup::is_visible(path)? => return skipped(path, "does not exist"),
        _ => {}
    }
    let started = Instant::now();
    let url = mask_url(&args.url);
    let mut result = map! { "changed" => false, "redirected" => false, "url" => &url, "status" => -1 };
    let request = request(&args)?;
    match web::send(call, &request)? {
        Ok(mut response) => {
            result.update(&describe(&response, &url));
            result.update(&take_body(call, &args, &request, &mut response)?);
        }
        Err(why) => result.update(
            &[("msg", why)].into_iter().chain(args.return_content.then(|| ("content", String::new()))).collect(),
        ),
    }
    result.insert("elapsed", started.elapsed().as_secs());
    match result.get("status").and_then(Value::as_i64).filter(|status| !args.status_code.contains(status)) {
        Some(status) => {
            let message = result.get_str("msg").unwrap_or_default();
            Err(fail(format!("Status code was {status} and not {}: {message}", Value::from(args.status_code.clone())))
                .over(&result))
        }
        None => Ok(result),
    }
}

fn request(args: &Args) -> ModuleResult<HttpRequest> {
    let uncovered = [
        (args.unix_socket.is_some(), "'unix_socket'"),
        (args.src.is_some() && !args.remote_src, "'src' on the controller"),
        (args.body_format == Format::Multipart, "A multipart body"),
        (args.url.starts_with("file:"), "A file URL"),
    ];
    uncovered.iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, what)| Err(decline(what)))?;
    if args.method.is_empty() || !args.method.chars().all(|letter| letter.is_ascii_alphabetic()) {
        return Err(fail("Parameter 'method' needs to be a single word in uppercase, like GET or POST."));
    }
    let body = match (&args.src, &args.body, args.body_format) {
        (Some(path), ..) => Some(std::fs::read(path).cannot("read", path)?),
        (_, Value::Str(text), _) => Some(text.as_bytes().into()),
        (_, Value::Bytes(bytes), _) => Some(bytes.to_vec()),
        (_, value, Format::Json) => Some(json::to_string(value, &json::Style::default())?.into()),
        (_, Value::None, _) => None,
        (_, value, Format::Form) => Some(
            form(value)
                .ok_or_else(|| {
                    fail("failed to parse body as form_urlencoded: it must be a mapping or a list of pairs")
                })?
                .into(),
        ),
        (_, value, _) => {
            return Err(fail(format!("A body of type {} needs a body_format other than raw.", value.type_name())));
        }
    };
    let newer_than = match &args.dest {
        Some(dest) if lookup::is_file(dest)? => Some(dest.as_path()),
        _ => None,
    };
    let mut request = HttpRequest {
        method: args.method.to_uppercase(),
        body,
        login: web::login(&args.url_username, &args.url_password),
        follow_redirects: match args.follow_redirects {
            Redirects::Safe => FollowRedirects::Safe,
            Redirects::All => FollowRedirects::All,
            Redirects::None => FollowRedirects::None,
            Redirects::Urllib2 => FollowRedirects::Urllib2,
        },
        force: args.force,
        ..args.options.request(&args.url, args.timeout, newer_than)?
    };
    request.tls.ca_path = args.ca_path.clone().filter(|path| !path.as_os_str().is_empty());
    let content_type = match args.body_format {
        Format::Json => "application/json",
        Format::Form => "application/x-www-form-urlencoded",
        Format::Raw | Format::Multipart => return Ok(request),
    };
    request.headers.insert(0, ("Content-Type".into(), content_type.into()));
    Ok(request)
}

fn form(body: &Value) -> Option<String> {
    let pairs: Vec<_> = match body {
        Value::Map(fields) => fields.iter().collect(),
        _ => body
            .as_list()?
            .iter()
            .map(|pair| if let [name, value] = &pair.as_list()?[..] { Some((name, value)) } else { None })
            .collect::<Option<_>>()?,
    };
    let mut encoded = form_urlencoded::Serializer::new(String::new());
    for (name, values) in pairs {
        let values: Vec<_> = match values {
            Value::Map(fields) => fields.iter().map(|(key, _)| key).collect(),
            _ => values.as_list().map_or(vec![values], |values| values.iter().collect()),
        };
        for value in values.into_iter().filter(|value| !value.is_none()) {
            encoded.append_pair(&name.to_string(), &value.to_string());
        }
    }
    // Python escapes these two the other way round.
    Some(encoded.finish().replace('*', "%2A").replace("%7E", "~"))
}

/// Each header becomes a key. None may pass for one by which the controller judges a result.
fn describe(response: &HttpResponse<'_>, task_url: &str) -> Map {
    let mut result = Map::new();
    for (name, value) in response.headers() {
        let key = name.to_lowercase().replace('-', "_");
        let is_reserved = key.starts_with('_')
            || key.starts_with("ansible_")
            || ["changed", "failed", "skipped", "unreachable", "rc"].contains(&key.as_str());
        if is_reserved {
            continue;
        }
        // Of an error's repeated header, Ansible keeps only the last.
        let value = match result.get_str(&key) {
            Some(earlier) if response.is_success() => format!("{earlier}, {value}"),
            _ => value.clone(),
        };
        result.insert(key, value);
    }
    if let Some(location) = result.get_str("location") {
        result.insert("location", join_url(task_url, location));
    }
    // An error has the task's own URL, even at the end of redirects.
    let url = if response.is_success() { &response.url } else { task_url };
    result.update(&map! { "status" => response.status, "msg" => response.message(), "url" => url, "redirected" => url != task_url });
    if response.is_success() {
        let pairs: Vec<_> = response.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        result.insert("cookies", response.cookies.iter().cloned().collect::<Map>());
        result.insert("cookies_string", pairs.join("; "));
    }
    result
}

fn take_body(
    call: &ModuleCall<'_>,
    args: &Args,
    request: &HttpRequest,
    response: &mut HttpResponse<'_>,
) -> ModuleResult {
    let content_type = response.header("content-type").unwrap_or_default().to_lowercase();
    let media_type = content_type.split([';', ',']).next().unwrap_or_default().trim();
    let is_json = matches!(media_type.rsplit(['/', '+']).next(), Some("json" | "javascript"));
    let is_expected = args.status_code.contains(&response.status.into());
    let mut result = Map::new();
    let mut bytes = None;
    if is_json || args.return_content {
        let bytes = bytes.insert(web::read_body(call, response)?);
        let content = decode(call, request, response, bytes)?;
        // As under Ansible, a body that is not the JSON that it claims to be only lacks this key.
        if is_json && let Ok(parsed) = json::parse(&content) {
            result.insert("json", parsed);
        }
        if args.return_content {
            result.insert("content", content);
        }
    } else if is_expected && !response.is_success() {
        result.insert("body", String::from_utf8_lossy(bytes.insert(web::read_body(call, response)?)));
    }
    if let Some(dest) = &args.dest {
        let dest = if lookup::is_folder(dest)? { dest.join(file_name(response)) } else { dest.clone() };
        if is_expected && response.status != 304 {
            save(call, args, response, bytes.as_deref(), &dest)?;
            // Ansible reports a change even where it leaves the file alone.
            result.insert("changed", true);
        }
        result.insert("path", text(dest));
    }
    Ok(result)
}

/// Unlike `get_url`, this decodes the URL's last part, and looks past a final slash.
fn file_name(response: &HttpResponse<'_>) -> String {
    if let Some(name) = web::suggested_name(response) {
        return name;
    }
    let path = url_path(&response.url);
    let (folder, last) = path.rsplit_once('/').unwrap_or_default();
    let without_parameters = last.split_once(';').map_or(last, |(name, _)| name);
    let decoded = decode_url(&format!("{folder}/{without_parameters}"));
    Path::new(&decoded).file_name().map_or("index.html".into(), text)
}

/// `bytes` is the body, if it has been read already.
fn save(
    call: &ModuleCall<'_>,
    args: &Args,
    response: &mut HttpResponse<'_>,
    bytes: Option<&[u8]>,
    dest: &Path,
) -> ModuleResult<()> {
    let mut download = temporary::file().context(|| "Failed to create temporary content file".into())?;
    match bytes {
        Some(bytes) => download.write_all(bytes).cannot("write", download.path())?,
        None => web::save_body(call, response, &mut download)?,
    }
    let sum = |path: &Path| digest(path, Algorithm::Sha1).cannot("read", path);
    if lookup::exists(dest)? && sum(dest)? == sum(download.path())? {
        return args.attributes.apply(call, dest, &mut Changes::default()).map(drop);
    }
    let writing = Writing::plain(args.attributes.clone());
    let mut replacement = Replacement::begin(call, &writing, dest)?;
    download
        .rewind()
        .and_then(|()| std::io::copy(download.as_file_mut(), &mut replacement.file))
        .cannot("write", dest)?;
    replacement.finish(&mut Changes::default()).map(drop)
}

fn decode(
    call: &ModuleCall<'_>,
    request: &HttpRequest,
    response: &HttpResponse<'_>,
    bytes: &[u8],
) -> ModuleResult<String> {
    let charset = response.header_parameter("content-type", "charset").unwrap_or_default().to_lowercase();
    let is_plain_ascii = bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    match charset.split(',').next().unwrap_or_default() {
        "" | "utf-8" | "utf8" => Ok(String::from_utf8_lossy(bytes).into()),
        "iso-8859-1" | "latin1" | "latin-1" => Ok(bytes.iter().copied().map(char::from).collect()),
        _ if is_plain_ascii => Ok(String::from_utf8_lossy(bytes).into()),
        other if request.is_read_only() => Err(decline(format!("The charset '{other}'"))),
        // Python would send the request a second time.
        other => {
            let iconv = call.tool(call.require("iconv")?).args(["-f", other, "-t", "UTF-8"]);
            let ran = iconv.input(bytes.into()).run()?;
            if !ran.succeeded() {
                return Err(ran.failure(format!("The request was sent, but its response is not in '{other}'.")));
            }
            Ok(ran.stdout)
        }
    }
}
