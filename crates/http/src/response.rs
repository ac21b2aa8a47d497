//! The last response to a request, once redirects and logins are behind it.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use crate::head::{Headers, ResponseHead};

pub struct HttpResponse<'a> {
    pub status: u16,
    /// The server's own phrase for the status.
    pub reason: String,
    /// Where the response came from, with no login.
    pub url: String,
    /// Every cookie that was set on the way here.
    pub cookies: Vec<(String, String)>,
    pub(crate) headers: Headers,
    pub(crate) decompress: bool,
    body: Box<dyn Read + 'a>,
}

impl<'a> HttpResponse<'a> {
    pub(crate) fn new(url: &str, head: ResponseHead, body: impl Read + 'a) -> Self {
        let ResponseHead { status, reason, headers } = head;
        Self { status, reason, url: url.into(), cookies: Vec::new(), headers, decompress: false, body: Box::new(body) }
    }

    pub fn headers(&self) -> &[(String, String)] {
        &self.headers.0
    }

    /// The first header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.first(name)
    }

    /// A parameter of a header, such as `filename` of `Content-Disposition`.
    pub fn header_parameter(&self, header: &str, name: &str) -> Option<String> {
        parameter(self.header(header)?, name)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// What Ansible puts in `msg`.
    pub fn message(&self) -> String {
        if self.is_success() {
            format!("OK ({} bytes)", self.header("content-length").unwrap_or("unknown"))
        } else {
            format!("HTTP Error {}: {}", self.status, self.reason)
        }
    }

    /// The body can be read once. An empty one is empty whatever its `Content-Encoding` says.
    pub fn body(&mut self) -> io::Result<Box<dyn Read + '_>> {
        let is_gzip = self.header("content-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("gzip"));
        let is_decompressed = is_gzip && self.decompress && self.is_success();
        let mut body = BufReader::new(&mut self.body);
        if is_decompressed && !body.fill_buf()?.is_empty() {
            return Ok(Box::new(MultiGzDecoder::new(body)));
        }
        Ok(Box::new(body))
    }

    /// The whole body, if it has no more than `limit` bytes.
    pub fn bytes(&mut self, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.body()?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > limit {
            return Err(io::Error::other("it is too large to hold in memory"));
        }
        Ok(bytes)
    }
}

/// Servers send bare spaces and much else that a strict parser refuses, and that Python takes.
fn parameter(header: &str, wanted: &str) -> Option<String> {
    let mut is_quoted = false;
    let mut previous = ' ';
    let is_separator = |letter: char| {
        if letter == '"' && previous != '\\' {
            is_quoted = !is_quoted;
        }
        previous = letter;
        letter == ';' && !is_quoted
    };
    let mut pairs = header.split(is_separator).filter_map(|field| field.split_once('='));
    let value = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?.1.trim();
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => Some(quoted.replace("\\\\", "\\").replace("\\\"", "\"")),
        None => Some(value.into()),
    }
}
