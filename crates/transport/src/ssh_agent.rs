//! The SSH agent of a run, through which `ssh` gets the keys that are given as text. A private key travels only
//! through the agent's socket, so it is never in a file or on a command line.

use std::collections::HashMap;
use std::fs::Permissions;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use churten_value::{Error, Result, path};
use ssh_key::encoding::{Decode, Decoder, Encode};

use crate::PrivateKey;
use crate::mutex::lock;

/// The numbers of the SSH agent protocol.
const SUCCESS: u8 = 6;
const REQUEST_IDENTITIES: u8 = 11;
const IDENTITIES_ANSWER: u8 = 12;
const ADD_IDENTITY: u8 = 17;
const ADD_CONSTRAINED_IDENTITY: u8 = 25;
const CONSTRAIN_LIFETIME: u8 = 1;

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Its input ends when the controller does, however that comes about. It then ends the agent and removes the folder.
const CLEANER: &str = r#"read -r agent; read -r end; [ -z "$agent" ] || kill "$agent"; rm -rf "$1""#;

pub struct SshAgent {
    socket: PathBuf,
    /// In seconds.
    key_lifetime: Option<u32>,
    /// Holds the public keys, and the socket of an agent that we have started.
    folder: PathBuf,
    cleaner: Mutex<Child>,
    /// Each with the file of its public half. A passphrase takes long to check, so that is done once.
    keys: Mutex<HashMap<PrivateKey, Result<(ssh_key::PrivateKey, PathBuf)>>>,
}

impl SshAgent {
    pub fn existing(socket: &Path, key_lifetime: Option<u32>) -> Result<Self> {
        let agent = Self::with_folder(Some(socket), key_lifetime)?;
        agent.public_keys()?;
        Ok(agent)
    }

    /// Starts an agent that ends with the run.
    pub fn start(executable: &str, key_lifetime: Option<u32>) -> Result<Self> {
        let agent = Self::with_folder(None, key_lifetime)?;
        let cannot_start = |error: io::Error| Error::failed(format!("Could not run '{executable}': {error}."));
        let mut command = Command::new(executable);
        command.args(["-D", "-s", "-a"]).arg(&agent.socket).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.spawn().map_err(cannot_start)?;
        if let Some(input) = &mut lock(&agent.cleaner).stdin {
            writeln!(input, "{}", process.id()).map_err(cannot_start)?;
        }
        let started = Instant::now();
        while let Err(error) = agent.public_keys() {
            if let Some(status) = process.try_wait().map_err(cannot_start)? {
                let output = process.wait_with_output().map_err(cannot_start)?;
                let complaint = String::from_utf8_lossy(&output.stderr);
                return Err(Error::failed(format!(
                    "The ssh-agent terminated prematurely ({status}). {}",
                    complaint.trim()
                )));
            }
            if started.elapsed() > TIME_LIMIT {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        if let Some(mut errors) = process.stderr.take() {
            // An agent that could not write a complaint would wait or die.
            std::thread::Builder::new().spawn(move || io::copy(&mut errors, &mut io::sink())).map_err(cannot_start)?;
        }
        Ok(agent)
    }

    fn with_folder(socket: Option<&Path>, key_lifetime: Option<u32>) -> Result<Self> {
        let failed = |error: io::Error| Error::failed(format!("Could not make a folder for the ssh-agent: {error}."));
        let folder = tempfile::Builder::new().prefix("churten-").permissions(Permissions::from_mode(0o700)).tempdir();
        let folder = folder.map_err(failed)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", CLEANER, "sh"]).arg(folder.path()).process_group(0);
        let cleaner =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map_err(failed)?;
        let folder = folder.keep();
        let socket = socket.map_or_else(|| folder.join("agent"), path::absolute);
        Ok(Self { socket, key_lifetime, folder, cleaner: cleaner.into(), keys: Mutex::default() })
    }

    pub fn socket(&self) -> &Path {
        &self.socket
    }

    /// Adds the key unless the agent has it, and gives a file with its public half. It is called for each login, since
    /// the key's lifetime may have ended.
    pub(crate) fn add(&self, given: &PrivateKey) -> Result<PathBuf> {
        let mut keys = lock(&self.keys);
        let public_key_file = self.folder.join(format!("{}.pub", keys.len()));
        let known = keys.entry(given.clone()).or_insert_with(|| {
            let key = given.decrypt()?;
            let written = key.public_key().write_openssh_file(&public_key_file);
            written.map_err(|error| Error::failed(format!("Could not write the public key: {error}.")))?;
            Ok((key, public_key_file))
        });
        let (key, public_key_file) = known.as_ref().map_err(Error::clone)?;
        let public_key = key.public_key().to_bytes().map_err(|error| self.unusable(error))?;
        if !self.public_keys()?.contains(&public_key) {
            let request = self.request_to_add(key).map_err(|error| self.unusable(error))?;
            if self.exchange(&request).map_err(|error| self.unusable(error))? != [SUCCESS] {
                return Err(Error::failed("The ssh-agent refused the key."));
            }
        }
        Ok(public_key_file.clone())
    }

    fn request_to_add(&self, key: &ssh_key::PrivateKey) -> ssh_key::Result<Vec<u8>> {
        let mut request = vec![if self.key_lifetime.is_some() { ADD_CONSTRAINED_IDENTITY } else { ADD_IDENTITY }];
        key.key_data().encode(&mut request)?;
        format!("[added by churten: PID={}]", std::process::id()).encode(&mut request)?;
        if let Some(seconds) = self.key_lifetime {
            request.push(CONSTRAIN_LIFETIME);
            seconds.encode(&mut request)?;
        }
        Ok(request)
    }

    fn public_keys(&self) -> Result<Vec<Vec<u8>>> {
        let answer = self.exchange(&[REQUEST_IDENTITIES]).map_err(|error| self.unusable(error))?;
        let Some(rest) = answer.strip_prefix(&[IDENTITIES_ANSWER]) else {
            return Err(self.unusable("it does not list its keys"));
        };
        let mut rest = Decoder::from_bytes(rest).map_err(|error| self.unusable(error))?;
        let mut keys = Vec::new();
        for _ in 0..u32::decode(&mut rest).map_err(|error| self.unusable(error))? {
            keys.push(Vec::decode(&mut rest).map_err(|error| self.unusable(error))?);
            let _comment_length = rest.drain_prefixed().map_err(|error| self.unusable(error))?;
        }
        Ok(keys)
    }

    fn exchange(&self, request: &[u8]) -> io::Result<Vec<u8>> {
        let mut stream = UnixStream::connect(&self.socket)?;
        stream.set_read_timeout(Some(TIME_LIMIT))?;
        stream.write_all(&u32::try_from(request.len()).map_err(io::Error::other)?.to_be_bytes())?;
        stream.write_all(request)?;
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let mut answer = Vec::new();
        stream.take(u32::from_be_bytes(length).into()).read_to_end(&mut answer)?;
        Ok(answer)
    }

    fn unusable(&self, reason: impl std::fmt::Display) -> Error {
        Error::failed(format!("Could not communicate with ssh-agent at '{}': {reason}.", self.socket.display()))
    }

    /// Ends an agent that we have started, and removes the folder.
    pub(crate) fn close(&self) {
        // Waiting closes its input first. If that fails, the controller's end does the same.
        let _ = lock(&self.cleaner).wait();
    }
}
