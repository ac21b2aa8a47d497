//! A socket to a server or a proxy, which gives up when the peer is silent for too long or the task is cancelled.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{IpAddr, TcpStream};
use std::time::{Duration, Instant};

use crate::address::Address;
use crate::error::{HttpError, Result};
use crate::head::{Headers, ResponseHead, write_request_head};
use crate::request::Caller;

const PAUSE_BETWEEN_CHECKS: Duration = Duration::from_millis(100);

pub(crate) struct Connection<'a> {
    socket: TcpStream,
    caller: &'a dyn Caller,
    timeout: Duration,
}

impl<'a> Connection<'a> {
    pub(crate) fn open(caller: &'a dyn Caller, address: &Address, timeout: Duration) -> Result<Self> {
        let socket = connect(caller, address, timeout).map_err(HttpError::while_sending)?;
        Ok(Self { socket, caller, timeout })
    }

    /// Asks the proxy at the other end to pass everything on to `destination`.
    pub(crate) fn tunnel(&mut self, destination: &Address, authorization: Option<&str>) -> Result<()> {
        let place = format!("{}:{}", destination.url.host_str().unwrap_or_default(), destination.port());
        let mut headers = Headers::default();
        headers.set("Host", &place);
        if let Some(authorization) = authorization {
            headers.set("Proxy-Authorization", authorization);
        }
        self.write_all(&write_request_head("CONNECT", &place, &headers)?).map_err(HttpError::while_sending)?;
        // In TLS the client speaks first, so the buffer takes nothing that belongs to the tunnel.
        let head = ResponseHead::read(&mut BufReader::new(self)).map_err(HttpError::while_sending)?;
        if head.status != 200 {
            return Err(HttpError::not_sent(format!("Tunnel connection failed: {} {}", head.status, head.reason)));
        }
        Ok(())
    }

    fn wait_for(&mut self, mut transfer: impl FnMut(&mut TcpStream) -> io::Result<usize>) -> io::Result<usize> {
        let started = Instant::now();
        while started.elapsed() < self.timeout {
            if self.caller.is_cancelled() {
                return Err(io::Error::other("the task was cancelled"));
            }
            match transfer(&mut self.socket) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                outcome => return outcome,
            }
        }
        Err(timed_out())
    }
}

fn timed_out() -> io::Error {
    io::Error::new(ErrorKind::TimedOut, "timed out")
}

/// Tries each of the host's addresses in turn.
fn connect(caller: &dyn Caller, address: &Address, timeout: Duration) -> io::Result<TcpStream> {
    let candidates = match address.host().parse::<IpAddr>() {
        Ok(literal) => vec![(literal, address.port()).into()],
        Err(_) => caller.resolve(&address.host(), address.port())?,
    };
    let mut last_error = io::Error::other("the host has no address");
    for candidate in candidates {
        match TcpStream::connect_timeout(&candidate, timeout) {
            Ok(socket) => {
                socket.set_nodelay(true)?;
                socket.set_read_timeout(Some(PAUSE_BETWEEN_CHECKS))?;
                socket.set_write_timeout(Some(PAUSE_BETWEEN_CHECKS))?;
                return Ok(socket);
            }
            Err(error) if error.kind() == ErrorKind::TimedOut => last_error = timed_out(),
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

impl Read for Connection<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for(|socket| socket.read(buffer))
    }
}

impl Write for Connection<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_for(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.socket.flush()
    }
}
