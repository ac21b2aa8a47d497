//! The content at a URL, fetched by the controller.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use churten_value::{Error, MAX_TEXT, Result, Str, Value, literal, path, regex};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::Query;
use super::commands::split_lines;
use super::options::Options;
use crate::url::Url;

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

pub(super) fn run(query: Query<'_>) -> Result<Vec<Value>> {
    let options = with_settings(&query)?;
    options.text("password")?.inspect(|password| churten_vault::secrets::register(password));
    decline_uncovered(&options, &query.texts()?)?;
    let (agent, mut items) = (agent(&options)?, Vec::new());
    for term in query.texts()? {
        let url = Url::split(&term)?;
        let bare = url
            .authority
            .rsplit_once('@')
            .map_or(term.to_string(), |(login, _)| term.replacen(&format!("{login}@"), "", 1));
        let data = fetch(&agent, &url, &bare, &options)
            .map_err(|error| error.context(format!("Failed lookup url for {bare}")))?;
        let text = regex::decode(&data);
        if options.flag_or("split_lines", true)? { items.extend(split_lines(&text)) } else { items.push(text.into()) }
    }
    Ok(items)
}

fn decline_uncovered(options: &Options, terms: &[Str]) -> Result<()> {
    for name in ["unix_socket", "ciphers", "unredirected_headers"] {
        if options.raw(name).is_some_and(Value::is_truthy) {
            return Err(Error::declined(format!("The option '{name}'")));
        }
    }
    if options.flag_or("use_gssapi", false)? {
        return Err(Error::declined("The option 'use_gssapi'"));
    }
    for term in terms {
        let scheme = Url::split(term)?.scheme;
        if matches!(&*scheme, "ftp" | "data") {
            return Err(Error::declined(format!("The scheme '{scheme}'")));
        }
    }
    Ok(())
}

fn with_settings(query: &Query<'_>) -> Result<Options> {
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

fn failed(error: impl std::fmt::Display) -> Error {
    Error::failed(error.to_string())
}

#[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and is far lighter to build")]
fn agent(options: &Options) -> Result<ureq::Agent> {
    let roots = match options.text("ca_path")?.map(|name| std::path::PathBuf::from(path::expand(&name))) {
        Some(folder) if folder.is_dir() => rustls_native_certs::load_certs_from_paths(None, Some(&folder)),
        Some(file) => rustls_native_certs::load_certs_from_paths(Some(&file), None),
        None => rustls_native_certs::load_native_certs(),
    };
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::from(roots.certs.iter().map(|der| Certificate::from_der(der).to_owned())))
        .disable_verification(!options.flag_or("validate_certs", true)?);
    let seconds = literal::float(&options.text_or("timeout", "10")?).filter(|seconds| *seconds < 1e9);
    let wait = Some(
        seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .ok_or_else(|| failed("The timeout must be a number of seconds."))?,
    );
    let follows = !matches!(&*options.text_or("follow_redirects", "all")?.to_lowercase(), "no" | "none" | "false");
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .proxy(if options.flag_or("use_proxy", true)? { ureq::Proxy::try_from_env() } else { None })
        .user_agent(options.text_or("http_agent", "ansible-httpget")?.to_string())
        .max_redirects(if follows { 10 } else { 0 })
        .redirect_auth_headers(ureq::config::RedirectAuthHeaders::SameHost)
        .http_status_as_error(false)
        .timeout_connect(wait)
        .timeout_per_read(wait);
    Ok(config.build().new_agent())
}

/// A password goes out only when the server asks for it, unless it is forced or comes from `.netrc`.
fn fetch(agent: &ureq::Agent, url: &Url, address: &str, options: &Options) -> Result<Vec<u8>> {
    if url.scheme == "file" {
        return std::fs::read(&*percent_encoding::percent_decode_str(&url.path).decode_utf8_lossy()).map_err(failed);
    }
    let get = |login: Option<&String>| {
        let mut request = agent.get(address);
        if options.flag_or("force", false)? {
            request = request.header("Cache-Control", "no-cache");
        }
        for (name, value) in &options.map("headers")? {
            request = request.header(name.to_string(), churten_jinja::access::text(value)?.as_str());
        }
        if let Some(login) = login {
            request =
                request.header("Authorization", format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(login)));
        }
        request.call().map_err(failed)
    };
    let login = match (options.text("username")?, url.login()) {
        (Some(name), _) => Some(format!("{name}:{}", options.text_or("password", "")?)),
        (None, (name, password)) => name.map(|name| format!("{name}:{}", password.unwrap_or_default())),
    };
    let mut response = match &login {
        None if options.flag_or("use_netrc", true)? => get(netrc_login(url).as_ref())?,
        _ if options.flag_or("force_basic_auth", false)? => get(login.as_ref())?,
        _ => get(None)?,
    };
    // After a redirect the challenge may be another server's, but the answer goes only to the one that was named.
    if response.status() == 401 && login.is_some() {
        let mut challenges = response.headers().get_all("WWW-Authenticate").iter();
        if challenges.any(|challenge| challenge.as_bytes().to_ascii_lowercase().starts_with(b"digest")) {
            return Err(Error::declined("Digest authentication"));
        }
        response = get(login.as_ref())?;
    }
    if !response.status().is_success() {
        return Err(failed(format!("Received HTTP error {}", response.status())));
    }
    response.body_mut().with_config().limit(MAX_TEXT as u64).read_to_vec().map_err(failed)
}

fn netrc_login(url: &Url) -> Option<String> {
    let text =
        std::fs::read_to_string(std::env::var("NETRC").unwrap_or_else(|_| path::expand_user("~/.netrc"))).ok()?;
    let words: Vec<Str> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(str::split_whitespace)
        .map(Str::from)
        .collect();
    let host = url.host()?;
    let entries = || words.chunk_by(|_, next| !matches!(&**next, "machine" | "default"));
    let named = entries().find_map(|entry| entry.get(2..).filter(|_| entry[0] == "machine" && entry[1] == *host));
    let fields = named.or_else(|| entries().find_map(|entry| entry.get(1..).filter(|_| entry[0] == "default")))?;
    let field = |name: &str| {
        fields
            .as_chunks::<2>()
            .0
            .iter()
            .find(|[key, _]| key == name)
            .map(|[_, value]| churten_value::pairs::unquote(value))
    };
    Some(format!("{}:{}", field("login")?, field("password")?))
}
