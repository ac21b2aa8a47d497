//! `uri`: makes one HTTP request, and returns the answer or saves it.
//!
//! Declined: `src` on the controller, multipart bodies, `unix_socket`, URLs other than HTTP's, Digest and GSSAPI
//! logins, `.netrc`, `ciphers`, and text in other charsets than UTF-8 and Latin-1.

use std::path::PathBuf;
use std::time::Instant;

use churten_value::{Map, Value, json, map};

use crate::files::attributes::Attributes;
use crate::files::diff::Changes;
use crate::files::replace::{Replacement, Writing};
use crate::host::web::{self, Answer, Options, Question, Redirects};
use crate::module_utils::{
    Call, Context, Outcome, arguments, choices, decline, default, fail, optional, required, shared, text,
};

choices!(
    enum Format {
        Form = "form-urlencoded",
        Json = "json",
        Raw = "raw",
        Multipart = "form-multipart",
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

pub(super) fn run(call: &Call<'_>) -> Outcome {
    if call.check_mode {
        return Ok(
            map! { "changed" => false, "skipped" => true, "msg" => "This action (uri) does not support check mode." },
        );
    }
    let args: Args = call.arguments()?;
    let skipped = |path: &PathBuf, how| {
        Ok(map! { "changed" => false, "stdout" => format!("skipped, since '{}' {how}", path.display()) })
    };
    match (&args.creates, &args.removes) {
        (Some(path), _) if path.exists() => return skipped(path, "exists"),
        (_, Some(path)) if !path.exists() => return skipped(path, "does not exist"),
        _ => {}
    }
    let (started, url) = (Instant::now(), web::shown(&args.url));
    let mut result = map! { "changed" => false, "redirected" => false, "url" => &url, "status" => -1 };
    match question(&args)?.ask(call, &args.options)? {
        Ok(mut answer) => {
            result.update(&describe(&answer));
            result.insert("redirected", answer.url != url);
            result.update(&take_body(call, &args, &mut answer)?);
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

fn question(args: &Args) -> Outcome<Question> {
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
    Ok(Question {
        url: args.url.clone(),
        method: args.method.to_uppercase(),
        body,
        content_type: (args.body_format == Format::Json).then_some("application/json"),
        login: (!args.url_username.is_empty()).then(|| (args.url_username.clone(), args.url_password.clone())),
        redirects: args.follow_redirects,
        newer_than: args.dest.clone().filter(|path| path.is_file()),
        is_forced: args.force,
        authority: args.ca_path.clone(),
        seconds: args.timeout,
    })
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
        let values = values.as_list().map_or(std::slice::from_ref(values), |values| values);
        encoded.extend_pairs(
            values.iter().filter(|value| !value.is_none()).map(|value| (name.to_string(), value.to_string())),
        );
    }
    Some(encoded.finish())
}

/// Each header becomes a key. None may pass for one by which the controller judges a result.
fn describe(answer: &Answer) -> Map {
    let is_reserved = |key: &String| {
        key.starts_with('_')
            || key.starts_with("ansible_")
            || ["changed", "failed", "skipped", "unreachable", "rc"].contains(&key.as_str())
    };
    let headers = answer.headers.keys().map(|name| (name.as_str().replace('-', "_"), answer.header(name.as_str())));
    let mut result: Map = headers.filter(|(key, _)| !is_reserved(key)).collect();
    result.update(&map! { "status" => answer.status, "url" => &answer.url, "msg" => answer.message() });
    if answer.is_success() {
        result.update(&map! { "cookies" => answer.cookies.clone(), "cookies_string" => answer.cookie_line() });
    }
    answer.location().map(|location| result.insert("location", location));
    result
}

fn take_body(call: &Call<'_>, args: &Args, answer: &mut Answer) -> Outcome {
    let kind = answer.header("content-type").unwrap_or_default().to_lowercase();
    let is_json = kind
        .split(';')
        .next()
        .and_then(|kind| kind.trim().rsplit(['/', '+']).next())
        .is_some_and(|kind| matches!(kind, "json" | "javascript"));
    let bytes = (is_json || args.return_content).then(|| answer.bytes(call)).transpose()?;
    let mut result = Map::new();
    if let Some(dest) = args.dest.as_deref().map(|dest| answer.place(dest)) {
        if args.status_code.contains(&answer.status.into()) && answer.status != 304 {
            let writing = Writing::plain(args.attributes.clone());
            let mut replacement = Replacement::begin(call, &writing, &dest)?;
            match &bytes {
                Some(bytes) => std::io::Write::write_all(&mut replacement.file, bytes).cannot("write", &dest)?,
                None => answer.copy_to(call, &mut replacement.file, usize::MAX)?,
            }
            replacement.finish(&mut Changes::default())?;
            result.insert("changed", true);
        }
        result.insert("path", text(dest));
    }
    // An error that the task expects has its text in `body`, unless the task asked for it as `content`.
    if bytes.is_none() && !answer.is_success() && args.status_code.contains(&answer.status.into()) {
        result.insert("body", String::from_utf8_lossy(&answer.bytes(call)?));
    }
    let Some(bytes) = bytes else { return Ok(result) };
    let content: String = match kind.split_once("charset=").map(|(_, name)| name.trim_matches(['"', ' ', ';'])) {
        Some("iso-8859-1" | "latin1" | "latin-1") => bytes.iter().copied().map(char::from).collect(),
        None | Some("utf-8" | "utf8") => String::from_utf8_lossy(&bytes).into(),
        Some(other) if !bytes.is_ascii() && result.is_empty() && args.method == "GET" => {
            return Err(decline(format!("The charset '{other}'")));
        }
        Some(other) => {
            (!bytes.is_ascii()).then(|| call.warn(format!("The answer is in {other}, and was read as UTF-8.")));
            String::from_utf8_lossy(&bytes).into()
        }
    };
    json::parse(&content).ok().filter(|_| is_json).map(|parsed| result.insert("json", parsed));
    args.return_content.then(|| result.insert("content", content));
    Ok(result)
}
