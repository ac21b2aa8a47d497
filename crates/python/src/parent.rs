//! The process that has loaded ansible-core, and from which workers are forked.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use churten_value::{Value, json, map};
use parking_lot::Mutex;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

pub(crate) struct ParentProcess {
    /// The process ends when this closes.
    pub socket: Mutex<UnixStream>,
    /// The collections that it has been asked to load.
    pub prepared: Mutex<HashSet<String>>,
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

    /// Has it load Ansible's templating and a collection's index, which each task's worker would otherwise load again.
    /// It loads no plugin of the user's.
    pub fn prepare(&self, collection: &str, folders: &[PathBuf]) -> io::Result<()> {
        if !self.prepared.lock().insert(collection.to_owned()) {
            return Ok(());
        }
        let folders: Value = folders.iter().map(PathBuf::as_path).collect();
        let request = map! { "collection" => collection, "folders" => folders };
        let request = json::to_string(&request.into(), &json::Style::default()).map_err(io::Error::other)?;
        self.socket.lock().write_all(format!("p{request}\n").as_bytes())
    }
}
