//! The head of a request or a response, as bytes on the wire. Python reads and writes both as Latin-1.

use std::io::{self, BufRead, Read};

use crate::error::{HttpError, Result};

const LARGEST_HEAD: u64 = 1 << 20;

/// Names are compared without regard to case.
#[derive(Clone, Default)]
pub(crate) struct Headers(pub(crate) Vec<(String, String)>);

impl Headers {
    pub(crate) fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub(crate) fn first(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<String>) {
        match self.0.iter_mut().find(|(own, _)| own.eq_ignore_ascii_case(name)) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((name.into(), value.into())),
        }
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.0.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
    }
}

/// An error names a header but never shows its value, which may be a secret.
pub(crate) fn write_request_head(method: &str, target: &str, headers: &Headers) -> Result<Vec<u8>> {
    let mut head = format!("{method} {target} HTTP/1.1\r\n").into_bytes();
    for (name, value) in &headers.0 {
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b':') {
            return Err(HttpError::Invalid(format!("Invalid header name {name:?}")));
        }
        let invalid = |fault: &str| HttpError::Invalid(format!("Invalid header value for '{name}': it holds {fault}."));
        if value.contains(['\r', '\n']) {
            return Err(invalid("a line break"));
        }
        for letter in format!("{}: {value}\r\n", title_case(name)).chars() {
            head.push(u8::try_from(letter).map_err(|_| invalid("a character outside Latin-1"))?);
        }
    }
    head.extend(b"\r\n");
    Ok(head)
}

/// As Python's `str.title`, under which a letter after a digit is a capital too.
fn title_case(name: &str) -> String {
    let mut titled = String::new();
    for letter in name.chars() {
        let is_in_word = titled.ends_with(|last: char| last.is_ascii_alphabetic());
        titled.push(if is_in_word { letter.to_ascii_lowercase() } else { letter.to_ascii_uppercase() });
    }
    titled
}

pub(crate) struct ResponseHead {
    pub(crate) status: u16,
    pub(crate) reason: String,
    pub(crate) headers: Headers,
}

impl ResponseHead {
    /// Passes over interim responses, such as `100 Continue`.
    pub(crate) fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let mut limited = stream.take(LARGEST_HEAD);
        loop {
            let head = Self::parse(&read_to_blank_line(&mut limited)?)?;
            if head.status >= 200 || head.status == 101 {
                return Ok(head);
            }
        }
    }

    fn parse(bytes: &[u8]) -> io::Result<Self> {
        let mut room = [httparse::EMPTY_HEADER; 256];
        let mut response = httparse::Response::new(&mut room);
        httparse::ParserConfig::default()
            .allow_multiple_spaces_in_response_status_delimiters(true)
            .allow_obsolete_multiline_headers_in_responses(true)
            .allow_spaces_after_header_name_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .parse_response(&mut response, bytes)
            .map_err(|error| not_http(&error.to_string()))?;
        let status = response.code.ok_or_else(|| not_http("no status"))?;
        // The parser gives no phrase that is not ASCII.
        let status_line = latin1(bytes.split(|byte| *byte == b'\n').next().unwrap_or_default());
        let reason = status_line.split_once(&format!(" {status}")).map_or("", |(_, reason)| reason.trim());
        let headers = response.headers.iter().map(|header| (header.name.into(), latin1(header.value)));
        Ok(Self { status, reason: reason.into(), headers: Headers(headers.collect()) })
    }
}

fn read_to_blank_line(stream: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(b"\n\r\n") && !bytes.ends_with(b"\n\n") {
        let count = stream.read_until(b'\n', &mut bytes)?;
        if bytes.is_empty() {
            return Err(io::Error::other("Remote end closed connection without response"));
        }
        if !bytes.starts_with(b"HTTP/") {
            return Err(not_http("no status line"));
        }
        if count == 0 {
            return Err(not_http("the headers have no end"));
        }
    }
    Ok(bytes)
}

fn not_http(fault: &str) -> io::Error {
    io::Error::other(format!("connection was closed before a valid response was received: {fault}"))
}

fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
