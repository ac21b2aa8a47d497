//! One request with its redirects and its login. Each step has a connection of its own, as under Python.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use rustls::ClientConfig;

use crate::address::{Address, Parts, decode_login, decode_url, join_url};
use crate::body::Body;
use crate::connection::Connection;
use crate::cookies::CookieJar;
use crate::error::{HttpError, Result};
use crate::head::{Headers, ResponseHead, write_request_head};
use crate::login::{asks_for_basic, basic_authorization, may_answer_challenge, may_forward_credentials};
use crate::netrc;
use crate::proxy::Proxy;
use crate::request::{Caller, FollowRedirects, HttpRequest, Login};
use crate::response::HttpResponse;
use crate::tls::{self, TlsStream};

const MOST_REDIRECT_TARGETS: usize = 10;
const MOST_VISITS_TO_ONE_TARGET: usize = 4;

pub fn send<'a>(caller: &'a dyn Caller, request: &HttpRequest) -> Result<HttpResponse<'a>> {
    let parts = Parts::of(request.url.trim());
    if parts.scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("file")) {
        return open_file(request.url.trim(), &parts);
    }
    let mut exchange = Exchange::new(caller, request)?;
    match exchange.run() {
        Err(HttpError::Declined(what)) if exchange.may_have_changed_server => Err(HttpError::not_sent(format!(
            "{what} needs Python, which would send the {} request a second time",
            request.method
        ))),
        outcome => outcome,
    }
}

fn open_file<'a>(url: &str, parts: &Parts<'_>) -> Result<HttpResponse<'a>> {
    if !matches!(parts.authority, None | Some("" | "localhost")) || !parts.query.is_empty() {
        return Err(HttpError::Declined("A file URL with a host or a query".into()));
    }
    let file = File::open(decode_url(parts.path)).map_err(HttpError::while_sending)?;
    let mut headers = Headers::default();
    headers.set("Content-Length", file.metadata().map_err(HttpError::while_sending)?.len().to_string());
    Ok(HttpResponse::new(url, ResponseHead { status: 200, reason: "OK".into(), headers }, file))
}

struct Exchange<'a, 'r> {
    caller: &'a dyn Caller,
    request: &'r HttpRequest,
    first_address: Address,
    /// The login that is sent only when a server asks for it.
    login: Option<Login>,
    tls_config: Option<Arc<ClientConfig>>,
    cookies: CookieJar,
    visits: HashMap<String, usize>,
    may_have_changed_server: bool,

    // A redirect changes these.
    address: Address,
    method: &'r str,
    body: Option<&'r [u8]>,
    headers: Headers,
    is_challenged: bool,
}

impl<'a, 'r> Exchange<'a, 'r> {
    fn new(caller: &'a dyn Caller, request: &'r HttpRequest) -> Result<Self> {
        let url = request.url.trim();
        let address = Address::parse(url)?;
        let mut headers = task_headers(request)?;
        let mut login = request.login.clone().or_else(|| Parts::of(url).login.map(decode_login));
        login.take_if(|login| login.username.is_empty());
        let unasked_login = match &login {
            Some(_) if request.force_basic_auth => login.take(),
            None if request.use_netrc => netrc::login_for(caller, &address.host())?,
            _ => None,
        };
        if let Some(login) = &unasked_login {
            headers.set("Authorization", basic_authorization(login));
        }
        Ok(Self {
            caller,
            request,
            first_address: address.clone(),
            login,
            tls_config: None,
            cookies: CookieJar::default(),
            visits: HashMap::new(),
            may_have_changed_server: false,
            address,
            method: &request.method,
            body: request.body.as_deref(),
            headers,
            is_challenged: false,
        })
    }

    fn run(&mut self) -> Result<HttpResponse<'a>> {
        loop {
            let mut response = self.send_once()?;
            self.cookies.store(&self.address, &response.headers);
            let is_refused = matches!(response.status, 401 | 403);
            if !self.request.is_read_only() && !is_refused {
                self.may_have_changed_server = true;
            }
            // A server may ask for the certificate only once it knows the path, which rustls does not allow.
            let has_certificate = self.address.is_https() && self.request.tls.client_cert.is_some();
            if response.status == 403 && has_certificate && self.request.is_read_only() {
                return Err(HttpError::Declined("A client certificate that is answered with 403".into()));
            }
            if !self.accept_challenge(&response)? && !self.follow_redirect(&mut response)? {
                response.cookies = self.cookies.names_and_values();
                response.decompress = self.request.decompress;
                return Ok(response);
            }
        }
    }

    /// Whether the request is to be sent again, with the login.
    fn accept_challenge(&mut self, response: &HttpResponse<'_>) -> Result<bool> {
        let has_login = self.login.is_some() && may_answer_challenge(&self.first_address, &self.address);
        if response.status != 401 || !has_login || self.is_challenged {
            return Ok(false);
        }
        self.is_challenged = asks_for_basic(response.header("www-authenticate").unwrap_or_default())?;
        Ok(self.is_challenged)
    }

    fn allows_redirect(&self, status: u16) -> bool {
        let is_safe = matches!(self.method, "GET" | "HEAD");
        let is_allowed = match self.request.follow_redirects {
            FollowRedirects::All => true,
            FollowRedirects::None => false,
            FollowRedirects::Safe => is_safe,
            FollowRedirects::Urllib2 => is_safe || (self.method == "POST" && status < 307),
        };
        is_allowed && matches!(status, 301 | 302 | 303 | 307 | 308)
    }

    /// Whether there is another address to ask. A redirect that must not be followed gets the cause in its phrase.
    fn follow_redirect(&mut self, response: &mut HttpResponse<'_>) -> Result<bool> {
        let status = response.status;
        let Some(location) = response.header("location").or(response.header("uri")) else { return Ok(false) };
        if !self.allows_redirect(status) {
            return Ok(false);
        }
        let url = join_url(&self.address.text, &escape_location(location));
        let scheme = Parts::of(&url).scheme.unwrap_or_default().to_ascii_lowercase();
        if !matches!(scheme.as_str(), "http" | "https" | "ftp") {
            response.reason += &format!(" - Redirection to url '{url}' is not allowed");
            return Ok(false);
        }
        let targets = self.visits.len();
        let visits = self.visits.entry(url.clone()).or_default();
        if *visits >= MOST_VISITS_TO_ONE_TARGET || targets >= MOST_REDIRECT_TARGETS {
            response.reason += " - The redirects would lead to an infinite loop";
            return Ok(false);
        }
        *visits += 1;

        self.address = Address::parse(&url)?;
        self.is_challenged = false;
        for name in &self.request.unredirected_headers {
            self.headers.remove(name);
        }
        if !may_forward_credentials(&self.first_address, &self.address) {
            self.headers.remove("Authorization");
            self.headers.remove("Cookie");
        }
        if status < 307 || self.request.follow_redirects == FollowRedirects::Urllib2 {
            self.body = None;
            self.headers.remove("Content-Length");
            self.headers.remove("Content-Type");
        }
        if matches!((status, self.method), (301, "POST") | (302 | 303, _)) && self.method != "HEAD" {
            self.method = "GET";
        }
        Ok(true)
    }

    /// The task's own headers replace those that are added here, but for the answer to a challenge.
    fn headers_to_send(&self) -> Headers {
        let mut headers = Headers::default();
        headers.set("Accept-Encoding", "identity");
        if let Some(body) = self.body {
            headers.set("Content-Type", "application/x-www-form-urlencoded");
            headers.set("Content-Length", body.len().to_string());
        } else if matches!(self.method, "POST" | "PUT" | "PATCH") {
            headers.set("Content-Length", "0");
        }
        headers.set("Host", &self.address.authority);
        if let Some(cookies) = self.cookies.header_for(&self.address) {
            headers.set("Cookie", cookies);
        }
        for (name, value) in &self.headers.0 {
            headers.set(name, value);
        }
        if let Some(login) = &self.login
            && self.is_challenged
        {
            headers.set("Authorization", basic_authorization(login));
        }
        headers.set("Connection", "close");
        headers
    }

    fn tls_config(&mut self) -> Result<Arc<ClientConfig>> {
        let config = match self.tls_config.take() {
            Some(config) => config,
            None => tls::configure(self.caller, &self.request.tls)?,
        };
        Ok(self.tls_config.insert(config).clone())
    }

    fn send_once(&mut self) -> Result<HttpResponse<'a>> {
        let proxy = if self.request.use_proxy { Proxy::find(self.caller, &self.address)? } else { None };
        let mut headers = self.headers_to_send();
        if let Some(Proxy { login: Some(login), .. }) = &proxy {
            headers.set("Proxy-Authorization", basic_authorization(login));
        }
        let peer = proxy.as_ref().map_or(&self.address, |proxy| &proxy.address).clone();
        let target = match &self.address.target {
            target if proxy.is_some() && !self.address.is_https() => {
                format!("http://{}{target}", self.address.authority)
            }
            target if target.is_empty() => "/".into(),
            target => target.clone(),
        };
        if !self.address.is_https() {
            let head = write_request_head(self.method, &target, &headers)?;
            return self.transfer(Connection::open(self.caller, &peer, self.request.timeout)?, &head);
        }

        let proxy_authorization = headers.first("Proxy-Authorization").map(String::from);
        if proxy.is_some() {
            headers.remove("Proxy-Authorization");
        }
        let head = write_request_head(self.method, &target, &headers)?;
        let config = self.tls_config()?;
        let mut connection = Connection::open(self.caller, &peer, self.request.timeout)?;
        if proxy.is_some() {
            connection.tunnel(&self.address, proxy_authorization.as_deref())?;
        }
        self.transfer(TlsStream::handshake(config, self.address.host(), connection)?, &head)
    }

    fn transfer(&self, mut stream: impl Read + Write + 'a, head: &[u8]) -> Result<HttpResponse<'a>> {
        stream.write_all(head).map_err(HttpError::while_sending)?;
        stream.write_all(self.body.unwrap_or_default()).map_err(HttpError::while_sending)?;
        stream.flush().map_err(HttpError::while_sending)?;
        let mut stream = BufReader::with_capacity(64 << 10, stream);
        let head = ResponseHead::read(&mut stream).map_err(HttpError::while_receiving)?;
        let body = Body::new(stream, self.method, &head);
        Ok(HttpResponse::new(&self.address.text, head, body))
    }
}

/// The headers that follow from the task's options.
fn task_headers(request: &HttpRequest) -> Result<Headers> {
    let mut headers = Headers::default();
    if !request.http_agent.is_empty() {
        headers.set("User-Agent", &request.http_agent);
    }
    if request.force {
        headers.set("Cache-Control", "no-cache");
    } else if let Some(date) = &request.if_modified_since {
        headers.set("If-Modified-Since", date);
    }
    for (name, value) in &request.headers {
        headers.set(name, value);
    }
    if headers.first("Transfer-Encoding").is_some() {
        return Err(HttpError::Declined("The header 'Transfer-Encoding'".into()));
    }
    Ok(headers)
}

/// Escapes spaces and the bytes outside ASCII, which the header's text holds as Latin-1, and nothing else.
fn escape_location(location: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ');
    let bytes: Vec<u8> = location.chars().flat_map(u8::try_from).collect();
    percent_encode(&bytes, ESCAPED).to_string()
}
