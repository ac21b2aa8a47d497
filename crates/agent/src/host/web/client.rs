//! How a request is carried: trust, client certificates, proxies and patience.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use churten_value::Map;
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};

use super::shown;
use crate::module_utils::{Call, Context, Outcome, arguments, decline, default, optional};

arguments! {
    /// The arguments that `get_url` and `uri` have in common.
    #[derive(Default)]
    pub(crate) struct Options {
        pub(crate) headers: Map = optional(),
        pub(super) unredirected_headers: Vec<String> = optional(),
        pub(super) http_agent: String = default("ansible-httpget"),
        pub(super) force_basic_auth: bool = default(false),
        pub(super) use_netrc: bool = default(true),
        pub(super) decompress: bool = default(true),
        use_proxy: bool = default(true),
        validate_certs: bool = default(true),
        client_cert: Option<PathBuf> = optional(),
        client_key: Option<PathBuf> = optional(),
        use_gssapi: bool = default(false),
        ciphers: Vec<String> = optional(),
    }
}

impl Options {
    pub(super) fn usual(validate_certs: bool) -> Self {
        Self {
            http_agent: "ansible-httpget".into(),
            use_netrc: true,
            decompress: true,
            use_proxy: true,
            validate_certs,
            ..Self::default()
        }
    }

    pub(super) fn agent(
        &self,
        call: &Call<'_>,
        url: &str,
        patience: Duration,
        authority: Option<&Path>,
    ) -> Outcome<Agent> {
        if self.use_gssapi || !self.ciphers.is_empty() {
            return Err(decline(if self.use_gssapi { "'use_gssapi'" } else { "'ciphers'" }));
        }
        let config = Agent::config_builder()
            .user_agent(&self.http_agent)
            .accept("")
            .accept_encoding("identity")
            .max_redirects(0)
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .proxy(if self.use_proxy { proxy(call, url)? } else { None })
            .tls_config(self.tls(call, authority)?)
            .timeout_connect(Some(patience))
            .timeout_recv_response(Some(patience))
            // Otherwise the limit for the headers would go on counting. A stalled body is noticed by its reader.
            .timeout_recv_body(Some(Duration::from_secs(30 * 86_400)));
        Ok(config.build().new_agent())
    }

    #[expect(deprecated, reason = "the other provider is several times the size, and every host is sent a copy")]
    fn tls(&self, call: &Call<'_>, authority: Option<&Path>) -> Outcome<TlsConfig> {
        let [file, folder] = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| call.variable(name).map(PathBuf::from));
        let mut roots =
            rustls_native_certs::load_certs_from_paths(authority.or(file.as_deref()), folder.as_deref()).certs;
        roots.extend(authority.is_none().then(|| rustls_native_certs::load_native_certs().certs).into_iter().flatten());
        let identity = |path: &PathBuf| {
            let key = self.client_key.as_ref().unwrap_or(path);
            let chain = std::fs::read(path).cannot("read", path)?;
            let chain: Vec<_> = parse_pem(&chain)
                .filter_map(|item| if let Ok(PemItem::Certificate(one)) = item { Some(one) } else { None })
                .collect();
            Outcome::Ok(ClientCert::new_with_certs(
                &chain,
                PrivateKey::from_pem(&std::fs::read(key).cannot("read", key)?).cannot("read a key in", key)?,
            ))
        };
        Ok(TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
            .client_cert(
                self.client_cert.as_ref().filter(|path| !path.as_os_str().is_empty()).map(identity).transpose()?,
            )
            .disable_verification(!self.validate_certs)
            .build())
    }
}

fn proxy(call: &Call<'_>, url: &str) -> Outcome<Option<Proxy>> {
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
