//! The body of a response. One that stops short of its announced end is an error, never a shorter body.

use std::io::{self, BufRead, Read};

use crate::head::ResponseHead;

const LONGEST_CHUNK_LINE: u64 = 4096;

enum Framing {
    Length {
        remaining: u64,
    },
    BeforeChunk,
    InChunk {
        remaining: u64,
    },
    UntilClosed,
    /// Only a caller that reads the body fails on it.
    Unreadable(&'static str),
}

pub(crate) struct Body<R> {
    stream: R,
    framing: Framing,
}

impl<R: BufRead> Body<R> {
    pub(crate) fn new(stream: R, method: &str, head: &ResponseHead) -> Self {
        Self { stream, framing: framing_of(method, head) }
    }

    fn read_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.stream.by_ref().take(LONGEST_CHUNK_LINE).read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Err(io::Error::other("Incomplete read: the server stopped before the last chunk"));
        }
        Ok(line.trim_ascii().into())
    }

    fn read_chunk_size(&mut self) -> io::Result<u64> {
        let line = self.read_line()?;
        match httparse::parse_chunk_size(&[&line[..], b"\r\n"].concat()) {
            Ok(httparse::Status::Complete((_, size))) if line.first().is_some_and(u8::is_ascii_hexdigit) => Ok(size),
            _ => Err(io::Error::other("the size of a chunk is not valid")),
        }
    }

    /// Gives the number of bytes read, which is at least one.
    fn read_announced(&mut self, buffer: &mut [u8], remaining: u64) -> io::Result<usize> {
        match self.stream.by_ref().take(remaining).read(buffer)? {
            0 => Err(io::Error::other(format!("Incomplete read: failed to read remaining {remaining} bytes"))),
            count => Ok(count),
        }
    }
}

fn framing_of(method: &str, head: &ResponseHead) -> Framing {
    if method == "HEAD" || matches!(head.status, 101 | 204 | 304) {
        return Framing::Length { remaining: 0 };
    }
    match head.headers.first("transfer-encoding").map(str::to_ascii_lowercase).as_deref() {
        Some("chunked") => return Framing::BeforeChunk,
        Some("identity") | None => {}
        Some(_) => return Framing::Unreadable("the server's Transfer-Encoding is not supported"),
    }
    let Some(length) = head.headers.first("content-length") else { return Framing::UntilClosed };
    match length.parse() {
        Ok(remaining) if head.headers.all("content-length").all(|other| other == length) => {
            Framing::Length { remaining }
        }
        _ => Framing::Unreadable("the server's Content-Length is not valid"),
    }
}

impl<R: BufRead> Read for Body<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        loop {
            match self.framing {
                Framing::Length { remaining: 0 } => return Ok(0),
                Framing::Length { remaining } => {
                    let count = self.read_announced(buffer, remaining)?;
                    self.framing = Framing::Length { remaining: remaining - count as u64 };
                    return Ok(count);
                }
                Framing::BeforeChunk => {
                    self.framing = match self.read_chunk_size()? {
                        0 => Framing::Length { remaining: 0 },
                        remaining => Framing::InChunk { remaining },
                    };
                }
                Framing::InChunk { remaining: 0 } => {
                    if !self.read_line()?.is_empty() {
                        return Err(io::Error::other("a chunk is longer than its size"));
                    }
                    self.framing = Framing::BeforeChunk;
                }
                Framing::InChunk { remaining } => {
                    let count = self.read_announced(buffer, remaining)?;
                    self.framing = Framing::InChunk { remaining: remaining - count as u64 };
                    return Ok(count);
                }
                Framing::UntilClosed => return self.stream.read(buffer),
                Framing::Unreadable(fault) => return Err(io::Error::other(fault)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(mut response: &[u8]) -> io::Result<String> {
        let head = ResponseHead::read(&mut response)?;
        io::read_to_string(Body::new(response, "GET", &head))
    }

    #[test]
    fn a_response_that_is_cut_anywhere_is_an_error() {
        for whole in [
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
            "HTTP/1.1 200\nTransfer-Encoding: Chunked\n\n2;a=b\r\nhe\r\n3\nllo\n0\r\n",
        ] {
            assert_eq!(read(whole.as_bytes()).unwrap(), "hello");
            for length in 0..whole.len() {
                assert!(read(&whole.as_bytes()[..length]).is_err(), "{:?}", &whole[..length]);
            }
        }
    }

    #[test]
    fn a_body_whose_end_is_in_doubt_is_an_error() {
        for rest in [
            "Content-Length: 2\r\nContent-Length: 5\r\n\r\nhello",
            "Content-Length: -1\r\n\r\nhello",
            "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
            "Transfer-Encoding: chunked\r\n\r\n2\r\nhello\r\n0\r\n\r\n",
            "Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n\r\n",
        ] {
            assert!(read(format!("HTTP/1.1 200 OK\r\n{rest}").as_bytes()).is_err(), "{rest:?}");
        }
    }
}
