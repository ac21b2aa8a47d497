//! One forked process, which takes one call at a time. What it prints goes to a file, apart from its messages.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use churten_value::{Error, MAX_TEXT, Result, Value, json, map};
use churten_vault::secrets;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::parent::ParentProcess;

/// How often a wait looks whether it should go on.
const TICK: Duration = Duration::from_millis(100);

/// The process ends when its socket closes.
pub(crate) struct Worker {
    socket: BufReader<UnixStream>,
    output: File,
    pid: Option<Pid>,
    /// Whether it has loaded a filter, test or lookup from outside ansible-core.
    pub has_template_plugins: bool,
    /// Whether any message to it has held the character that starts a terminal's escape sequences.
    pub has_been_sent_escapes: bool,
    /// How many of the registry's secrets it has been told.
    secrets_sent: usize,
}

impl Drop for Worker {
    /// Unlike a closed socket, which ends it at once, this lets it close its connections first.
    fn drop(&mut self) {
        if self.socket.get_mut().write_all(b"null\n").is_ok() {
            let start = std::time::Instant::now();
            while start.elapsed() < 10 * TICK
                && self.socket.fill_buf().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
            {}
        }
    }
}

impl Worker {
    pub fn fork(parent: &ParentProcess, fork_requests: Option<&UnixStream>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let output = tempfile::tempfile()?;
        parent.fork(&theirs, &output, fork_requests)?;
        drop(theirs);
        ours.set_read_timeout(Some(TICK))?;
        let mut worker = Self {
            socket: BufReader::with_capacity(64 << 10, ours),
            output,
            pid: None,
            has_template_plugins: false,
            has_been_sent_escapes: false,
            secrets_sent: 0,
        };
        let pid = worker.receive(&|| Ok(())).map_err(io::Error::other)?;
        worker.pid = pid.as_i64().and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
        Ok(worker)
    }

    /// The secrets that are new to the worker go ahead of the message.
    pub fn send(&mut self, message: &Value) -> Result<()> {
        let new_secrets = secrets::after(self.secrets_sent);
        if !new_secrets.is_empty() {
            self.secrets_sent += new_secrets.len();
            self.send_line(&map! { "secrets" => new_secrets }.into())?;
        }
        self.send_line(message)
    }

    fn send_line(&mut self, message: &Value) -> Result<()> {
        let line = json::to_string(message, &json::Style { allow_nan: true, ..json::Style::default() })? + "\n";
        self.has_been_sent_escapes |= line.contains("\\u001b");
        self.socket.get_mut().write_all(line.as_bytes()).map_err(|_| self.death())
    }

    /// An error from `may_wait` ends the wait.
    pub fn receive(&mut self, may_wait: &dyn Fn() -> Result<()>) -> Result<Value> {
        let mut line = Vec::new();
        while line.last() != Some(&b'\n') {
            may_wait()?;
            match self.socket.by_ref().take((2 * MAX_TEXT - line.len()) as u64).read_until(b'\n', &mut line) {
                Ok(1..) => {}
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                _ => return Err(self.death()),
            }
        }
        json::parse(&String::from_utf8_lossy(&line))
    }

    /// What it has printed since this was last asked.
    pub fn printed(&mut self) -> String {
        let mut bytes = Vec::new();
        if self.output.stream_position().is_ok_and(|end| end > 0) {
            let file = &mut self.output;
            let _ = file.rewind().and_then(|()| file.take(1 << 24).read_to_end(&mut bytes));
            let _ = file.set_len(0).and_then(|()| file.rewind());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn death(&mut self) -> Error {
        Error::failed(format!("The plugin ended its Python process. {}", self.printed()).trim_end())
    }

    /// Ends it at once, with the programs that it started.
    pub fn kill(self) {
        self.pid.map(|pid| kill_process_group(pid, Signal::KILL));
    }
}
