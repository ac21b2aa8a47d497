//! The arguments that `get_url` and `uri` have in common, and the request that they describe.

use std::path::{Path, PathBuf};
use std::time::Duration;

use churten_http::{HttpRequest, Login, TlsOptions};
use churten_value::{Map, Value};

use crate::module_utils::{Context, ModuleResult, arguments, decline, default, optional};

arguments! {
    pub(crate) struct Options {
        headers: Map = optional(),
        unredirected_headers: Vec<String> = optional(),
        http_agent: String = default("ansible-httpget"),
        force_basic_auth: bool = default(false),
        use_netrc: bool = default(true),
        decompress: bool = default(true),
        use_proxy: bool = default(true),
        validate_certs: bool = default(true),
        client_cert: Option<PathBuf> = optional(),
        client_key: Option<PathBuf> = optional(),
        use_gssapi: bool = default(false),
        ciphers: Vec<String> = optional(),
    }
}

impl Options {
    /// With `newer_than`, the request asks only for what has changed since that file did.
    pub(crate) fn request(&self, url: &str, timeout: i64, newer_than: Option<&Path>) -> ModuleResult<HttpRequest> {
        if self.use_gssapi {
            return Err(decline("'use_gssapi'"));
        }
        if !self.ciphers.is_empty() {
            return Err(decline("'ciphers'"));
        }
        let mut headers = Vec::new();
        for (name, value) in &self.headers {
            if !matches!(value, Value::Str(_) | Value::Int(_) | Value::BigInt(_) | Value::Bool(_)) {
                return Err(decline(format!("The header '{name}', whose value is of type {},", value.type_name())));
            }
            headers.push((name.to_string(), value.to_string()));
        }
        let given = |path: &Option<PathBuf>| path.clone().filter(|path| !path.as_os_str().is_empty());
        Ok(HttpRequest {
            headers,
            unredirected_headers: self.unredirected_headers.clone(),
            http_agent: self.http_agent.clone(),
            force_basic_auth: self.force_basic_auth,
            use_netrc: self.use_netrc,
            use_proxy: self.use_proxy,
            if_modified_since: newer_than.map(modification_date).transpose()?,
            decompress: self.decompress,
            timeout: Duration::from_secs(timeout.max(1).unsigned_abs()),
            tls: TlsOptions {
                validate_certs: self.validate_certs,
                ca_path: None,
                client_cert: given(&self.client_cert),
                client_key: given(&self.client_key),
            },
            ..HttpRequest::get(url)
        })
    }
}

pub(crate) fn login(username: &str, password: &str) -> Option<Login> {
    if username.is_empty() { None } else { Some(Login { username: username.into(), password: password.into() }) }
}

fn modification_date(file: &Path) -> ModuleResult<String> {
    let time = file.metadata().and_then(|about| about.modified()).cannot("read", file)?;
    let time = jiff::Timestamp::try_from(time).cannot("read the time of", file)?;
    Ok(time.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string())
}
