//! A child process whose output is watched for password prompts and markers: `ssh` for the controller, `sudo` and its
//! kin for the agent. A password is written only in answer to a prompt, and never to arguments or the environment.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

/// How much unread noise is kept from each stream, for error messages.
const KEPT: usize = 16 << 10;
const TICK: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
    Terminal,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// The process ended or closed its output.
    Ended,
    Silent,
    Cancelled,
    MissingPassword(String),
    WrongPassword(String),
    /// `ssh` asked whether to trust a host's key, and nobody is there to say.
    UnknownHostKey,
    /// The host cannot run the agent, for the reason given.
    NoAgent(String),
}

/// How a program asks for a password, and what it is given.
pub struct PasswordPrompt {
    pub(crate) program: String,
    pub(crate) password: Option<String>,
    pub(crate) prompt: PromptText,
    pub(crate) streams: &'static [Stream],
    pub(crate) answered: Vec<String>,
}

/// How a request for a password is recognised.
pub(crate) enum PromptText {
    Usual,
    Containing(String),
    /// One of these, in any case, and then a colon.
    Words(Vec<String>),
}

impl PromptText {
    fn matches(&self, line: &str) -> bool {
        match self {
            Self::Usual => asks_for_password(line),
            Self::Containing(text) => line.contains(text),
            Self::Words(words) => {
                let line = line.to_lowercase();
                let before_colons: Vec<_> = line.split([':', '：']).rev().skip(1).map(str::trim_end).collect();
                words.iter().any(|word| before_colons.iter().any(|text| text.ends_with(&word.to_lowercase())))
            }
        }
    }
}

impl PasswordPrompt {
    /// `prompt` is the text that `sshpass_prompt` says to look for.
    pub fn ssh(password: &str, prompt: Option<&str>) -> Self {
        let prompt = prompt.map_or(PromptText::Usual, |text| PromptText::Containing(text.into()));
        let password = Some(password.into());
        Self { program: "ssh".into(), password, prompt, streams: &[Stream::Terminal], answered: Vec::new() }
    }

    /// What to type, if the unfinished line is a prompt.
    fn answer(&mut self, line: &str) -> Result<Option<String>, Failure> {
        if self.program == "ssh" && line.contains("(yes/no") {
            return Err(Failure::UnknownHostKey);
        }
        let is_asked = self.prompt.matches(line);
        let is_named = is_asked && matches!(self.prompt, PromptText::Containing(_));
        if self.program == "ssh" && line.contains("passphrase for key") && !is_named {
            return Ok(Some("\n".into()));
        }
        if !is_asked {
            return Ok(None);
        }
        let password = self.password.as_ref().ok_or_else(|| Failure::MissingPassword(self.program.clone()))?;
        // A jump host asks in other words than the host behind it. Any other second prompt means a refusal.
        let again = self.answered.iter().any(|earlier| self.program != "ssh" || earlier == line);
        if again || self.answered.len() >= 3 {
            return Err(Failure::WrongPassword(self.program.clone()));
        }
        self.answered.push(line.into());
        Ok(Some(format!("{password}\n")))
    }
}

/// `su` and PAM ask in the host's language.
fn asks_for_password(line: &str) -> bool {
    const STEMS: [&str; 11] = [
        "pass",
        "pasahitz",
        "contras",
        "senha",
        "wachtwoord",
        "paro",
        "heslo",
        "salasana",
        "adgang",
        "sandi",
        "lozinka",
    ];
    let line = line.trim_end().to_lowercase();
    line.ends_with([':', '：']) && (!line.is_ascii() || STEMS.iter().any(|stem| line.contains(stem)))
}

/// A word that no login script will print by chance.
pub fn nonce() -> String {
    format!("churten-{:016x}", RandomState::new().hash_one(Instant::now()))
}

pub struct WatchedProcess {
    pub child: Child,
    /// Does not block: write to it with [`write_or_give_up`].
    pub input: Option<File>,
    pub password_prompts: Vec<PasswordPrompt>,
    streams: [Option<File>; 3],
    heard: [Vec<u8>; 3],
    /// Held so that the terminal stays readable when the child closes its own copy.
    _terminal: Option<OwnedFd>,
    /// Held so that the child can still write to an output that nobody reads any more.
    _replaced_output: Option<File>,
}

impl WatchedProcess {
    /// Data goes through pipes. With `terminal`, the child also gets a controlling terminal of its own, if the system
    /// has one to give.
    pub fn start(mut command: Command, terminal: bool, password_prompts: Vec<PasswordPrompt>) -> io::Result<Self> {
        let needs_terminal = password_prompts.iter().any(|prompt| prompt.streams == [Stream::Terminal]);
        let (master, slave) = match terminal.then(open_terminal) {
            Some(Ok((master, slave))) => (Some(master), Some(slave)),
            Some(Err(error)) if needs_terminal => {
                return Err(io::Error::new(
                    error.kind(),
                    format!("there is no terminal to type the password on: {error}"),
                ));
            }
            _ => (None, None),
        };
        if let Some(slave) = &slave {
            control_with(&mut command, slave.try_clone()?);
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = [
            child.stdin.take().map(OwnedFd::from),
            child.stdout.take().map(Into::into),
            child.stderr.take().map(Into::into),
        ];
        let [input, output, errors] = pipes.map(|pipe| pipe.map(File::from));
        if let Some(input) = &input {
            rustix::fs::fcntl_setfl(input, OFlags::NONBLOCK)?;
        }
        Ok(Self {
            child,
            input,
            password_prompts,
            streams: [output, errors, master],
            heard: Default::default(),
            _terminal: slave,
            _replaced_output: None,
        })
    }

    /// Waits for any stream to say something or to close, and tells whether one did.
    pub fn listen(&mut self, wait: Duration) -> bool {
        let mut watched: Vec<_> = self.streams.iter().flatten().map(|file| PollFd::new(file, PollFlags::IN)).collect();
        if !poll(&mut watched, Timespec::try_from(wait).ok().as_ref()).is_ok_and(|ready| ready > 0) {
            return false;
        }
        let ready: Vec<_> = watched.iter().map(|stream| !stream.revents().is_empty()).collect();
        let open = self.streams.iter_mut().zip(&mut self.heard).filter(|(stream, _)| stream.is_some());
        for ((stream, heard), _) in open.zip(ready).filter(|(_, ready)| *ready) {
            heard.reserve(if heard.is_empty() { 4096 } else { 64 << 10 });
            let read = stream.as_ref().map(|file| rustix::io::read(file, rustix::buffer::spare_capacity(heard)));
            if !matches!(read, Some(Ok(1..) | Err(rustix::io::Errno::INTR))) {
                *stream = None;
            }
        }
        true
    }

    /// From now on, what is read as the output comes from this pipe.
    pub fn replace_output(&mut self, pipe: File) {
        self._replaced_output = self.streams[Stream::Output as usize].replace(pipe);
        self.heard(Stream::Output).clear();
    }

    /// Whether a password was typed that has not led to a login. Another try could lock the account.
    pub fn has_typed_password(&self) -> bool {
        self.password_prompts.iter().any(|password_prompt| !password_prompt.answered.is_empty())
    }

    pub fn is_open(&self, stream: Stream) -> bool {
        self.streams[stream as usize].is_some()
    }

    /// What the stream has said that nobody has taken yet.
    pub fn heard(&mut self, stream: Stream) -> &mut Vec<u8> {
        &mut self.heard[stream as usize]
    }

    fn forget_old(&mut self, streams: &[Stream]) {
        for stream in streams {
            let heard = self.heard(*stream);
            heard.drain(..heard.len().saturating_sub(KEPT));
        }
    }

    pub fn answer_prompts(&mut self) -> Result<(), Failure> {
        for password_prompt in &mut self.password_prompts {
            for &stream in password_prompt.streams {
                let heard = &mut self.heard[stream as usize];
                let start = heard.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
                let Some(answer) = password_prompt.answer(&String::from_utf8_lossy(&heard[start..]))? else { continue };
                heard.truncate(start);
                let input = if stream == Stream::Terminal { &self.streams[stream as usize] } else { &self.input };
                input.as_ref().and_then(|mut file| file.write_all(answer.as_bytes()).ok()).ok_or(Failure::Ended)?;
            }
        }
        Ok(())
    }

    /// Discards output up to a line with the nonce, and gives the rest of that line. Prompts are answered meanwhile.
    pub fn marker(
        &mut self,
        nonce: &str,
        time_limit: Duration,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<String, Failure> {
        let started = Instant::now();
        loop {
            if let Some(words) = take_marker(self.heard(Stream::Output), nonce) {
                return Ok(words);
            }
            self.forget_old(&[Stream::Output, Stream::Errors, Stream::Terminal]);
            self.answer_prompts()?;
            if cancelled() {
                return Err(Failure::Cancelled);
            }
            if started.elapsed() > time_limit {
                return Err(Failure::Silent);
            }
            if !self.is_open(Stream::Output) || !self.listen(TICK) && self.has_exited() {
                return Err(Failure::Ended);
            }
        }
    }

    pub fn say(&mut self, bytes: &[u8], time_limit: Duration, cancelled: &dyn Fn() -> bool) -> Result<(), Failure> {
        let input = self.input.as_ref().ok_or(Failure::Ended)?;
        write_or_give_up(input, bytes, &|stalled| stalled > time_limit || cancelled())
            .map_err(|error| if error.kind() == io::ErrorKind::TimedOut { Failure::Silent } else { Failure::Ended })
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Reads the output, waiting until there is some. `waiting` is called about once a second while there is none.
    pub fn read_output(&mut self, buffer: &mut [u8], waiting: &mut dyn FnMut() -> io::Result<()>) -> io::Result<usize> {
        let mut since = Instant::now();
        while self.heard(Stream::Output).is_empty() && self.is_open(Stream::Output) {
            if !self.listen(Duration::from_secs(1)) && self.has_exited() {
                break;
            }
            self.forget_old(&[Stream::Errors, Stream::Terminal]);
            if self.heard(Stream::Output).is_empty() && since.elapsed() >= Duration::from_secs(1) {
                waiting()?;
                since = Instant::now();
            }
        }
        let heard = self.heard(Stream::Output);
        let count = heard.as_slice().read(buffer)?;
        heard.drain(..count);
        Ok(count)
    }

    /// Closes the input, gives the process `grace` to end, and kills it otherwise. Gives its status if it ended itself.
    pub fn finish(&mut self, grace: Duration) -> Option<ExitStatus> {
        self.input = None;
        let started = Instant::now();
        let mut pause = Duration::from_micros(200);
        while started.elapsed() < grace && !self.has_exited() {
            self.listen(pause);
            self.forget_old(&[Stream::Output, Stream::Errors, Stream::Terminal]);
            pause = TICK.min(pause * 2);
        }
        let status = self.child.try_wait().ok().flatten();
        if status.is_none() && self.child.kill().is_ok() {
            self.child.wait().ok();
        }
        self.listen(Duration::ZERO);
        status
    }

    /// What the process said on these streams, without any password.
    pub fn error_output(&mut self, streams: &[Stream]) -> String {
        self.forget_old(streams);
        let said: Vec<u8> = streams.iter().flat_map(|stream| &self.heard[*stream as usize]).copied().collect();
        let passwords = self
            .password_prompts
            .iter()
            .filter_map(|password_prompt| password_prompt.password.as_deref())
            .filter(|text| text.len() > 3);
        let said = String::from_utf8_lossy(&said).trim().replace("\r\n", "\n");
        passwords.fold(said, |text, password| text.replace(password, "$REDACTED$"))
    }
}

impl Read for WatchedProcess {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_output(buffer, &mut || Ok(()))
    }
}

fn take_marker(heard: &mut Vec<u8>, nonce: &str) -> Option<String> {
    let marker = format!("{nonce} ");
    let start = heard.windows(marker.len()).position(|window| window == marker.as_bytes())? + marker.len();
    let end = start + heard[start..].iter().position(|byte| *byte == b'\n')?;
    let words = String::from_utf8_lossy(&heard[start..end]).trim_end().into();
    heard.drain(..=end);
    Some(words)
}

/// Writes all of `bytes` to a pipe that does not block. `give_up` is told how long nothing has gone through.
pub fn write_or_give_up(mut pipe: &File, mut bytes: &[u8], give_up: &dyn Fn(Duration) -> bool) -> io::Result<()> {
    let mut progress = Instant::now();
    while !bytes.is_empty() {
        match pipe.write(bytes) {
            Ok(count) => {
                bytes = &bytes[count..];
                progress = Instant::now();
            }
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                poll(&mut [PollFd::new(pipe, PollFlags::OUT)], Timespec::try_from(TICK).ok().as_ref()).ok();
                if give_up(progress.elapsed()) {
                    return Err(io::ErrorKind::TimedOut.into());
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn open_terminal() -> io::Result<(File, OwnedFd)> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC)?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    Ok((master.into(), slave))
}

#[expect(unsafe_code)]
fn control_with(command: &mut Command, terminal: OwnedFd) {
    // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(move || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(&terminal)?)
        });
    }
}
