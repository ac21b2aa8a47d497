//! The content at a URL, fetched by the controller.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use churten_http::{Caller, FollowRedirects, HttpError, HttpRequest, Login, TlsOptions, mask_url};
use churten_value::{Error, MAX_TEXT, Result, Value, literal, path, stray_bytes};

use super::commands::split_lines;
use super::lookup::LookupCall;
use super::options::Options;

pub(super) const OPTIONS: &[&str] = &[
    "validate_certs",
    "split_lines",
    "use_proxy",
    "username",
    "password",
    "headers",
    "force",
    "timeout",
    "http_agent",
    "force_basic_auth",
    "follow_redirects",
    "use_netrc",
    "ca_path",
    "unredirected_headers",
    "use_gssapi",
    "unix_socket",
    "ciphers",
];

/// The options from here on can also be set by a variable, the environment or `ansible.cfg`.
const FIRST_SETTING: usize = 6;

struct Controller;

impl Caller for Controller {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn is_cancelled(&self) -> bool {
        false
    }

    fn resolve(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        Ok((host, port).to_socket_addrs()?.collect())
    }
}

pub(super) fn run(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let options = with_settings(&query)?;
    options.text("password")?.inspect(|password| churten_vault::secrets::register(password));
    decline_uncovered(&options)?;
    let mut items = Vec::new();
    for term in query.texts()? {
        let text = stray_bytes::decode(&fetch(&request(&term, &options)?)?);
        if options.flag_or("split_lines", true)? { items.extend(split_lines(&text)) } else { items.push(text.into()) }
    }
    Ok(items)
}

fn decline_uncovered(options: &Options) -> Result<()> {
    for name in ["unix_socket", "ciphers"] {
        if options.raw(name).is_some_and(Value::is_truthy) {
            return Err(Error::declined(format!("The option '{name}'")));
        }
    }
    if options.flag_or("use_gssapi", false)? {
        return Err(Error::declined("The option 'use_gssapi'"));
    }
    Ok(())
}

fn with_settings(query: &LookupCall<'_>) -> Result<Options> {
    let mut options = query.options.clone();
    for name in OPTIONS[FIRST_SETTING..].iter().filter(|name| query.options.raw(name).is_none()) {
        let key = name.trim_start_matches("http_");
        let variable = format!("ansible_lookup_url_{}", key.replace("unredirected", "unredir"));
        let outside = || {
            std::env::var(variable.to_uppercase()).ok().or(query
                .templar
                .runtime()
                .config
                .ini("url_lookup", key)
                .map(str::to_owned))
        };
        options.set(name, query.templar.variable(&variable)?.unwrap_or_else(|| outside().into()))?;
    }
    Ok(options)
}

fn request(url: &str, options: &Options) -> Result<HttpRequest> {
    let mut request = HttpRequest::get(url);
    for (name, value) in &options.map("headers")? {
        let text = churten_jinja::access::text(value)?;
        if value.is_none() {
            return Err(Error::failed(format!("The header '{name}' has no value.")));
        }
        request.headers.push((name.to_string(), text.to_string()));
    }
    let username = options.text_or("username", "")?;
    if !username.is_empty() {
        let password = options.text_or("password", "")?;
        request.login = Some(Login { username: username.to_string(), password: password.to_string() });
    }
    let seconds = literal::float(&options.text_or("timeout", "10")?);
    let Some(Ok(timeout)) = seconds.map(Duration::try_from_secs_f64) else {
        return Err(Error::failed("The timeout must be a number of seconds."));
    };
    let unredirected_headers = options.texts("unredirected_headers")?.unwrap_or_default();
    let ca_path = options.text_or("ca_path", "")?;
    Ok(HttpRequest {
        unredirected_headers: unredirected_headers.iter().map(ToString::to_string).collect(),
        http_agent: options.text_or("http_agent", "ansible-httpget")?.to_string(),
        force_basic_auth: options.flag_or("force_basic_auth", false)?,
        use_netrc: options.flag_or("use_netrc", true)?,
        use_proxy: options.flag_or("use_proxy", true)?,
        follow_redirects: match &*options.text_or("follow_redirects", "urllib2")? {
            "urllib2" => FollowRedirects::Urllib2,
            "all" => FollowRedirects::All,
            "safe" => FollowRedirects::Safe,
            "none" => FollowRedirects::None,
            other => return Err(Error::declined(format!("'{other}' for the option 'follow_redirects'"))),
        },
        force: options.flag_or("force", false)?,
        timeout,
        tls: TlsOptions {
            validate_certs: options.flag_or("validate_certs", true)?,
            ca_path: if ca_path.is_empty() { None } else { Some(path::expand(&ca_path).into()) },
            client_cert: None,
            client_key: None,
        },
        ..request
    })
}

fn fetch(request: &HttpRequest) -> Result<Vec<u8>> {
    let url = mask_url(&request.url);
    let mut response = match churten_http::send(&Controller, request) {
        Ok(response) => response,
        Err(HttpError::Declined(what)) => return Err(Error::declined(what)),
        Err(error) => return Err(Error::failed(format!("Failed lookup url for {url}: {error}"))),
    };
    if !response.is_success() {
        return Err(Error::failed(format!("Received HTTP error for {url}: {}", response.message())));
    }
    response.bytes(MAX_TEXT).map_err(|error| Error::failed(format!("Failed lookup url for {url}: {error}")))
}
