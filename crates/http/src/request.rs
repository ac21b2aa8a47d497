//! What a module or a lookup asks for.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

/// The task on whose behalf a request is made.
pub trait Caller {
    /// A variable of the environment, which names proxies, trusted certificates and the `.netrc` file.
    fn variable(&self, name: &str) -> Option<String>;

    /// Asked while the server is silent, and between the pieces of a transfer.
    fn is_cancelled(&self) -> bool;

    /// The addresses for a host's name, in the order in which to try them.
    fn resolve(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum FollowRedirects {
    Urllib2,
    All,
    None,
    Safe,
}

#[derive(Clone)]
pub struct Login {
    pub username: String,
    pub password: String,
}

#[derive(Clone)]
pub struct TlsOptions {
    pub validate_certs: bool,
    pub ca_path: Option<PathBuf>,
    pub client_cert: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
}

/// The fields are named after the options of `uri`.
pub struct HttpRequest {
    pub url: String,
    pub method: String,
    pub body: Option<Vec<u8>>,
    /// Of two headers with one name, the later is sent.
    pub headers: Vec<(String, String)>,
    pub unredirected_headers: Vec<String>,
    pub http_agent: String,
    pub login: Option<Login>,
    pub force_basic_auth: bool,
    pub use_netrc: bool,
    pub use_proxy: bool,
    pub follow_redirects: FollowRedirects,
    /// Asks caches to stand aside, whatever `if_modified_since` says.
    pub force: bool,
    pub if_modified_since: Option<String>,
    pub decompress: bool,
    /// The limit for each silence of the server, not for the whole transfer.
    pub timeout: Duration,
    pub tls: TlsOptions,
}

impl HttpRequest {
    pub fn get(url: &str) -> Self {
        Self {
            url: url.into(),
            method: "GET".into(),
            body: None,
            headers: Vec::new(),
            unredirected_headers: Vec::new(),
            http_agent: "ansible-httpget".into(),
            login: None,
            force_basic_auth: false,
            use_netrc: true,
            use_proxy: true,
            follow_redirects: FollowRedirects::Urllib2,
            force: false,
            if_modified_since: None,
            decompress: true,
            timeout: Duration::from_secs(10),
            tls: TlsOptions { validate_certs: true, ca_path: None, client_cert: None, client_key: None },
        }
    }

    /// Whether the method promises to change nothing on the server, so that the request may be sent again.
    pub fn is_read_only(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }
}
