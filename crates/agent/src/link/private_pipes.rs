//! Gives a become agent two pipes that do not lead through `sudo`, which may log all that crosses its standard streams.
//!
//! `sudo` closes every other descriptor, so the pipes are sent over a pair of datagram sockets with abstract names. Anyone
//! can see those names, but a connected datagram socket hears only its peer. Each side also waits for the other's word on
//! the standard streams, which shows that the name was still held by that process and by no impostor.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::Duration;

use churten_protocol::{Failure, WatchedProcess};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    SocketAddrUnix, bind, recvmsg, sendmsg,
};

fn unavailable(error: impl std::fmt::Display) -> Failure {
    Failure::NoAgent(format!("The become user's agent cannot be given a private connection: {error}."))
}

/// The parent's socket. It has its name before the name can be read from the become command's arguments.
pub(super) fn listen(nonce: &str) -> Result<UnixDatagram, Failure> {
    SocketAddr::from_abstract_name(nonce).and_then(|name| UnixDatagram::bind_addr(&name)).map_err(unavailable)
}

/// The parent's side. Gives the pipe to the become agent, and makes the one from it the output of `process`.
pub(super) fn send(
    socket: &UnixDatagram,
    process: &mut WatchedProcess,
    nonce: &str,
    time_limit: Duration,
    cancelled: &dyn Fn() -> bool,
) -> Result<File, Failure> {
    let words = process.marker(nonce, time_limit, cancelled)?;
    let name = words.strip_prefix("socket ").ok_or_else(|| unavailable(&words))?;
    let (input, output) = send_pipes(socket, name).map_err(unavailable)?;
    process.say(format!("{nonce}\n").as_bytes(), time_limit, cancelled)?;
    let words = process.marker(nonce, time_limit, cancelled)?;
    if words != "connected" {
        return Err(unavailable(words));
    }
    process.replace_output(output);
    Ok(input)
}

fn send_pipes(socket: &UnixDatagram, name: &str) -> io::Result<(File, File)> {
    socket.connect_addr(&SocketAddr::from_abstract_name(name)?)?;
    let (their_input, input) = io::pipe()?;
    let (output, their_output) = io::pipe()?;
    fcntl_setfl(&input, OFlags::NONBLOCK)?;
    let theirs = [their_input.as_fd(), their_output.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(&theirs));
    sendmsg(socket, &[IoSlice::new(b".")], &mut attached, SendFlags::DONTWAIT)?;
    Ok((OwnedFd::from(input).into(), OwnedFd::from(output).into()))
}

/// The become agent's side. Gives its input and its output.
pub(super) fn receive(nonce: &str) -> io::Result<(File, File)> {
    let pipes = receive_pipes(nonce);
    let words = pipes.as_ref().map_or_else(ToString::to_string, |_| "connected".into());
    writeln!(io::stdout(), "{nonce} {words}")?;
    pipes
}

fn receive_pipes(nonce: &str) -> io::Result<(File, File)> {
    let socket = UnixDatagram::unbound()?;
    // It gets a name only once it has its peer, so that nobody else can have sent it anything.
    socket.connect_addr(&SocketAddr::from_abstract_name(nonce)?)?;
    let name = churten_protocol::nonce();
    bind(&socket, &SocketAddrUnix::new_abstract_name(name.as_bytes())?)?;
    writeln!(io::stdout(), "{nonce} socket {name}")?;
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    if line.trim_end() != nonce {
        return Err(io::Error::other("its parent did not answer"));
    }
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    recvmsg(&socket, &mut [IoSliceMut::new(&mut [0])], &mut attached, RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC)?;
    if let Some(RecvAncillaryMessage::ScmRights(mut pipes)) = attached.drain().next()
        && let (Some(input), Some(output)) = (pipes.next(), pipes.next())
    {
        return Ok((input.into(), output.into()));
    }
    Err(io::Error::other("the pipes did not arrive"))
}
