//! HTTP for modules: with the host's trust store, and the proxy that the task's environment names.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, TlsConfig};
use ureq::{Agent, Proxy};

use crate::module::{Call, Context, Outcome, decline, fail};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(10));
/// For keys and answers that are held in memory.
const LARGEST_DOCUMENT: usize = 32 << 20;

/// A URL without its user and password.
pub(crate) fn shown(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    authority.rfind('@').map_or(url.into(), |at| format!("{scheme}://{}", &rest[at + 1..]))
}

#[expect(deprecated, reason = "the other provider is several times the size, and every host is sent a copy")]
pub(crate) fn tls(call: &Call<'_>, validates: bool) -> TlsConfig {
    let [file, folder] = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| call.variable(name));
    let mut roots = rustls_native_certs::load_native_certs().certs;
    roots.extend(
        rustls_native_certs::load_certs_from_paths(file.as_deref().map(Path::new), folder.as_deref().map(Path::new))
            .certs,
    );
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
        .disable_verification(!validates)
        .build()
}

pub(crate) fn proxy(call: &Call<'_>, url: &str) -> Outcome<Option<Proxy>> {
    let setting = |name: &str| {
        call.variable(name).or_else(|| call.variable(&name.to_uppercase())).filter(|value| !value.is_empty())
    };
    let Some(address) = setting(if url.starts_with("https") { "https_proxy" } else { "http_proxy" }) else {
        return Ok(None);
    };
    let invalid = || format!("The proxy '{}' is not valid", shown(&address));
    let named = Proxy::new(&address).context(invalid)?;
    let mut proxy = Proxy::builder(named.protocol()).host(named.host()).port(named.port());
    if let Some(user) = named.username() {
        proxy = proxy.username(user).password(named.password().unwrap_or_default());
    }
    // A name in the list stands for the names below it too.
    for exception in setting("no_proxy").unwrap_or_default().split(',').map(|name| name.trim().trim_start_matches('.'))
    {
        if !exception.is_empty() {
            proxy = proxy.no_proxy(exception).no_proxy(&format!(".{exception}"));
        }
    }
    proxy.build().map(Some).context(invalid)
}

fn open(call: &Call<'_>, url: &str, validates: bool) -> Outcome<Box<dyn Read>> {
    let failed = || format!("Failed to download {}", shown(url));
    match url.split_once("://").unwrap_or_default() {
        ("file", path) => Ok(Box::new(std::fs::File::open(path).context(failed)?)),
        ("http" | "https", _) => {
            let config = Agent::config_builder()
                .user_agent("ansible-httpget")
                .tls_config(tls(call, validates))
                .proxy(proxy(call, url)?);
            let agent = config
                .timeout_connect(PATIENCE)
                .timeout_recv_response(PATIENCE)
                .timeout_recv_body(Some(Duration::from_secs(3600)))
                .build()
                .new_agent();
            Ok(Box::new(agent.get(url).call().context(failed)?.into_body().into_reader()))
        }
        ("ftp", _) => Err(decline("FTP")),
        _ => Err(fail(format!("{}: it is not an http, https or file URL", failed()))),
    }
}

pub(crate) fn download(call: &Call<'_>, url: &str, validates: bool, to: &mut impl Write) -> Outcome<()> {
    let mut body = open(call, url, validates)?;
    while std::io::copy(&mut body.by_ref().take(1 << 16), to)
        .context(|| format!("Failed to download {}", shown(url)))?
        > 0
    {
        call.check()?;
    }
    Ok(())
}

pub(crate) fn document(call: &Call<'_>, url: &str, validates: bool) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    open(call, url, validates)?
        .take(LARGEST_DOCUMENT as u64)
        .read_to_end(&mut bytes)
        .context(|| format!("Failed to download {}", shown(url)))?;
    if bytes.len() < LARGEST_DOCUMENT {
        Ok(bytes)
    } else {
        Err(fail(format!("{} is larger than {} MiB.", shown(url), LARGEST_DOCUMENT >> 20)))
    }
}
