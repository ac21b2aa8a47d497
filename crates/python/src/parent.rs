//! The process that has loaded ansible-core, and from which workers are forked.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use churten_value::{Map, Value, json};
use parking_lot::Mutex;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

pub(crate) struct ParentProcess {
    /// The process ends when this closes.
    pub socket: Mutex<UnixStream>,
    /// What it has been asked to load.
    pub prepared: Mutex<HashSet<Value>>,
}

impl ParentProcess {
    /// Has a worker forked that talks on `socket` and prints to `output`. With `fork_requests` it is a parent itself.
    pub fn fork(&self, socket: &UnixStream, output: &File, fork_requests: Option<&UnixStream>) -> io::Result<()> {
        let mut descriptors = vec![socket.as_fd(), output.as_fd()];
        descriptors.extend(fork_requests.map(AsFd::as_fd));
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut passed = SendAncillaryBuffer::new(&mut space);
        passed.push(SendAncillaryMessage::ScmRights(&descriptors));
        Ok(sendmsg(&*self.socket.lock(), &[IoSlice::new(b"w")], &mut passed, SendFlags::empty()).map(drop)?)
    }

    /// Has it load what each worker would otherwise load again. `request` holds the arguments of a function in `preload.py`.
    pub fn prepare(&self, mut request: Map, folders: &[PathBuf]) -> io::Result<()> {
        // The lock is held until the request is sent, so that no other thread asks for a worker ahead of it.
        let mut prepared = self.prepared.lock();
        if !prepared.insert(request.clone().into()) {
            return Ok(());
        }
        request.insert("folders", folders.iter().map(PathBuf::as_path).collect::<Value>());
        let request = json::to_string(&request.into(), &json::Style::default()).map_err(io::Error::other)?;
        self.socket.lock().write_all(format!("p{request}\n").as_bytes())
    }
}
