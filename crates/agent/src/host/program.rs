//! Runs a program for a module: in the task's environment, in a session of its own, and only while the task may run.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use churten_value::{Map, map, shell};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::process::{Pid, Signal, kill_process_group};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::module_utils::{ModuleCall, ModuleError, ModuleResult, fail, text};

/// For each stream. Two of them must fit in a frame.
const MOST_OUTPUT: usize = 100 << 20;

const TICK: Duration = Duration::from_millis(50);

/// How long the pipes of a program that has exited may stay silent. A daemon that it left may hold them for good.
const LINGER: Duration = Duration::from_secs(1);

/// Programs that a signal could leave with a broken database, when a task runs one itself.
const PACKAGE_MANAGERS: [&str; 11] =
    ["apt", "apt-get", "aptitude", "dpkg", "dnf", "dnf5", "yum", "rpm", "zypper", "apk", "pacman"];

pub(crate) struct Program<'a> {
    call: &'a ModuleCall<'a>,
    command: Command,
    input: Vec<u8>,
    input_file: Option<File>,
    expands_arguments: bool,
    is_protected: bool,
    is_streamed: bool,
    only_reads: bool,
}

#[derive(Default)]
pub(crate) struct ProgramOutput {
    /// Negative for a signal.
    pub(crate) rc: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl ProgramOutput {
    pub(crate) fn succeeded(&self) -> bool {
        self.rc == 0
    }

    pub(crate) fn to_map(&self) -> Map {
        map! { "rc" => self.rc, "stdout" => self.stdout.as_str(), "stderr" => self.stderr.as_str() }
    }

    /// `stdout` and `stderr`, each only if it has something.
    pub(crate) fn printed(&self) -> Map {
        [("stdout", &self.stdout), ("stderr", &self.stderr)].into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }

    /// A failure that carries the status and the output.
    pub(crate) fn failure(&self, message: impl Into<String>) -> ModuleError {
        fail(message).over(&self.to_map())
    }
}

impl ModuleCall<'_> {
    /// A program that gets its arguments as they are.
    pub(crate) fn program(&self, path: impl AsRef<OsStr>) -> Program<'_> {
        let mut command = Command::new(path);
        command.envs(self.environment.iter().map(|(name, value)| (name, value)));
        if let Some(limit) = self.open_files_limit {
            limit_open_files(&mut command, limit);
        }
        Program {
            call: self,
            command,
            input: Vec::new(),
            input_file: None,
            expands_arguments: false,
            is_protected: false,
            is_streamed: false,
            only_reads: false,
        }
    }

    /// A program that does a module's work. As under Ansible, `$NAME` and a leading `~` are expanded in its arguments.
    pub(crate) fn tool(&self, path: impl AsRef<OsStr>) -> Program<'_> {
        Program { expands_arguments: true, ..self.program(self.expand_word(path.as_ref())) }
    }

    fn expand_word(&self, word: &OsStr) -> OsString {
        match word.to_str() {
            Some(word) => self.expand(word).into(),
            None => word.into(),
        }
    }
}

/// Sets the soft limit, as far as the hard one allows.
#[expect(unsafe_code)]
fn limit_open_files(command: &mut Command, limit: u64) {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let current = Some(limit.min(maximum.unwrap_or(u64::MAX)));
    // SAFETY: the closure makes one system call, which neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(move || Ok(setrlimit(Resource::Nofile, Rlimit { current, maximum })?));
    }
}

impl Program<'_> {
    pub(crate) fn args(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for word in words {
            if self.expands_arguments {
                self.command.arg(self.call.expand_word(word.as_ref()));
            } else {
                self.command.arg(word);
            }
        }
        self
    }

    pub(crate) fn arg(self, word: impl AsRef<OsStr>) -> Self {
        self.args([word])
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// For output that is parsed.
    pub(crate) fn untranslated(self) -> Self {
        ["LANG", "LC_ALL", "LC_MESSAGES", "LANGUAGE"].iter().fold(self, |program, name| program.env(name, "C.UTF-8"))
    }

    pub(crate) fn folder(mut self, folder: Option<&Path>) -> Self {
        folder.map(|folder| self.command.current_dir(folder));
        self
    }

    #[expect(unsafe_code)]
    pub(crate) fn umask(mut self, mask: Option<u32>) -> Self {
        if let Some(mask) = mask.map(rustix::fs::Mode::from_raw_mode) {
            // SAFETY: the closure makes one system call, which neither allocates nor takes a lock.
            unsafe {
                self.command.pre_exec(move || {
                    rustix::process::umask(mask);
                    Ok(())
                });
            }
        }
        self
    }

    pub(crate) fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    /// Unlike a pipe, a file cannot end early because the agent is killed.
    pub(crate) fn input_file(self, file: File) -> Self {
        Self { input_file: Some(file), ..self }
    }

    /// Left to finish, even when the task is cancelled or out of time.
    pub(crate) fn protected(self) -> Self {
        Self { is_protected: true, ..self }
    }

    /// Its output is shown as it appears, if the request asks for that.
    /// It only reads local files, so a probe may run it.
    pub(crate) fn only_reading(self) -> Self {
        Self { only_reads: true, ..self }
    }

    pub(crate) fn streamed(self) -> Self {
        Self { is_streamed: self.call.stream && !self.call.no_log, ..self }
    }

    /// The command, as a shell would be given it.
    pub(crate) fn line(&self) -> String {
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        words.map(|word| shell::quote(&text(word)).into_owned()).collect::<Vec<_>>().join(" ")
    }

    /// Fails the task, with the program's complaint, unless it succeeds.
    pub(crate) fn succeed(self) -> ModuleResult<ProgramOutput> {
        let line = without_url_passwords(&self.line());
        let ran = self.run()?;
        if ran.succeeded() { Ok(ran) } else { Err(ran.failure(ran.stderr.trim_end()).with("cmd", line)) }
    }

    pub(crate) fn run(self) -> ModuleResult<ProgramOutput> {
        let (rc, output) = self.run_for_bytes()?;
        let [stdout, stderr] = output.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(ProgramOutput { rc, stdout, stderr })
    }

    /// The status, then the output and the errors.
    pub(crate) fn run_for_bytes(mut self) -> ModuleResult<(i32, [Vec<u8>; 2])> {
        self.call.check()?;
        if !self.only_reads {
            super::probing::stop_if_probing()?;
        }
        let input = match self.input_file.take() {
            Some(file) => file.into(),
            None if self.input.is_empty() => null_device(),
            None => Stdio::piped(),
        };
        detach(self.command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let mut child = self.command.spawn().map_err(|error| self.unstartable(&error))?;
        let outcome = self.follow(&mut child);
        if outcome.is_err() {
            end(&mut child);
        }
        outcome
    }

    fn unstartable(&self, error: &io::Error) -> ModuleError {
        let program = text(self.command.get_program());
        let words: Vec<_> = [program.clone()].into_iter().chain(self.command.get_args().map(text)).collect();
        let ran = ProgramOutput { rc: error.raw_os_error().unwrap_or(257), ..ProgramOutput::default() };
        ran.failure("Error executing command.").with("cmd", words).because(format!("{program}: {error}"))
    }

    fn follow(&self, child: &mut Child) -> ModuleResult<(i32, [Vec<u8>; 2])> {
        let mut input = child.stdin.take().map(|pipe| File::from(OwnedFd::from(pipe)));
        input.iter().for_each(|pipe| _ = rustix::fs::fcntl_setfl(pipe, OFlags::NONBLOCK));
        let mut unsent = &self.input[..];
        let mut streams =
            [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(Into::into)].map(Capture::new);
        let mut last_heard = Instant::now();
        let mut pause = Duration::from_micros(50);
        let mut exited = None;
        let status = loop {
            let readable = streams.iter().flat_map(|stream| &stream.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN));
            let mut watched: Vec<_> =
                readable.chain(input.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT))).collect();
            if watched.is_empty() {
                pause = TICK.min(pause * 2);
            }
            let wait = if watched.is_empty() { pause } else { TICK };
            poll(&mut watched, Timespec::try_from(wait).ok().as_ref()).ok();
            match input.as_mut().map(|pipe| pipe.write(unsent)) {
                Some(Ok(count)) if count < unsent.len() => unsent = &unsent[count..],
                Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
                _ => input = None,
            }
            for (stream, is_errors) in streams.iter_mut().zip([false, true]) {
                if stream.read()? {
                    last_heard = Instant::now();
                    if self.is_streamed {
                        stream.fresh_text().into_iter().for_each(|text| self.call.request_link.output(is_errors, text));
                    }
                }
            }
            // What it printed last may have come after the reading above, so the silence counts from its exit.
            if exited.is_none() {
                exited = child.try_wait().map_err(|error| self.unstartable(&error))?;
                last_heard = Instant::now();
            }
            let is_done = streams.iter().all(|stream| stream.pipe.is_none()) || last_heard.elapsed() > LINGER;
            if is_done && let Some(status) = exited {
                break status;
            }
            match self.call.check() {
                Err(_) if self.is_protected || runs_package_manager(child.id()) => self.call.request_link.finishing(),
                checked => checked?,
            }
        };
        Ok((status.code().or(status.signal().map(|signal| -signal)).unwrap_or(-1), streams.map(|stream| stream.bytes)))
    }
}

struct Capture {
    pipe: Option<File>,
    bytes: Vec<u8>,
    shown: usize,
}

impl Capture {
    fn new(pipe: Option<OwnedFd>) -> Self {
        pipe.iter().for_each(|pipe| _ = rustix::fs::fcntl_setfl(pipe, OFlags::NONBLOCK));
        Self { pipe: pipe.map(File::from), bytes: Vec::new(), shown: 0 }
    }

    /// Takes what is waiting, and tells whether there was any.
    fn read(&mut self) -> ModuleResult<bool> {
        const AT_ONCE: usize = 1 << 20;
        let before = self.bytes.len();
        match self.pipe.as_ref().map(|pipe| pipe.take(AT_ONCE as u64).read_to_end(&mut self.bytes)) {
            Some(Ok(AT_ONCE)) => {}
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
            Some(Err(error)) => return Err(fail(format!("Could not read the command's output: {error}"))),
            _ => self.pipe = None,
        }
        if self.bytes.len() > MOST_OUTPUT {
            return Err(fail(format!(
                "The command printed more than the limit of {} MiB, and was ended.",
                MOST_OUTPUT >> 20
            )));
        }
        Ok(self.bytes.len() > before)
    }

    /// What has not been shown yet, short of a character that is only partly there.
    fn fresh_text(&mut self) -> Option<String> {
        let fresh = &self.bytes[self.shown..];
        let whole = &fresh[..fresh.len() - fresh.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len())];
        self.shown += whole.len();
        (!whole.is_empty()).then(|| String::from_utf8_lossy(whole).into_owned())
    }
}

/// Whether a package manager is running in the session that this process leads.
pub(crate) fn runs_package_manager(leader: u32) -> bool {
    let leader = leader.to_string();
    std::fs::read_dir("/proc").into_iter().flatten().flatten().any(|entry| {
        let status = std::fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        status.split_once('(').and_then(|(_, rest)| rest.rsplit_once(") ")).is_some_and(|(name, fields)| {
            PACKAGE_MANAGERS.contains(&name) && !fields.starts_with('Z') && fields.split(' ').nth(3) == Some(&leader)
        })
    })
}

/// Asks the program's whole group to end, then makes it.
fn end(child: &mut Child) {
    let group = Pid::from_child(child);
    let asked = Instant::now();
    kill_process_group(group, Signal::TERM).ok();
    while asked.elapsed() < 5 * TICK && matches!(child.try_wait(), Ok(None)) {
        std::thread::sleep(TICK / 10);
    }
    kill_process_group(group, Signal::KILL).ok();
    child.wait().ok();
}

/// Gives the program a session of its own, and so no terminal to stop on and no hangup when the link ends.
#[expect(unsafe_code)]
pub(crate) fn detach(command: &mut Command) {
    // SAFETY: the closure makes one system call, which neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}

/// An empty executable, in a private folder in the first place that allows programs to run.
pub(crate) fn create(name: &str) -> ModuleResult<(tempfile::TempDir, PathBuf, File)> {
    let name = Path::new(name).file_name().unwrap_or("script".as_ref());
    let beside_agent = std::env::current_exe().ok().and_then(|agent| Some(agent.parent()?.to_path_buf()));
    let create = |place: PathBuf| {
        let folder = crate::files::temporary::names_in(&place)
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir_in(place)
            .ok()?;
        let path = folder.path().join(name);
        let file = File::options().write(true).create_new(true).mode(0o700).open(&path).ok()?;
        rustix::fs::access(&path, rustix::fs::Access::EXEC_OK).ok().map(|()| (folder, path, file))
    };
    let mut places = [std::env::temp_dir()].into_iter().chain(beside_agent);
    places.find_map(create).ok_or_else(|| fail("There is no temporary folder in which a program could run."))
}

/// A chroot may have no `/dev/null`. A pipe whose other end is closed then does as well.
pub(crate) fn null_device() -> Stdio {
    File::options().read(true).write(true).open("/dev/null").map_or_else(|_| Stdio::piped(), Stdio::from)
}

/// Closes a file that was written, and gives it back for reading. A program cannot be run while it is open for
/// writing, as it is in any child that another thread has forked and not yet started. Such a child shares the lock.
pub(crate) fn release(written: File, path: &Path) -> File {
    let Ok(reading) = File::open(path) else { return written };
    let is_locked = written.try_lock().is_ok();
    drop(written);
    if is_locked {
        reading.lock_shared().and_then(|()| reading.unlock()).ok();
    }
    reading
}

/// As Ansible shows a command that has failed.
fn without_url_passwords(line: &str) -> String {
    let hide = |word: &str| {
        let (scheme, rest) = word.split_once("://")?;
        let (login, address) = rest.rsplit_once('@')?;
        let (user, _) = login.split_once(':')?;
        Some(format!("{scheme}://{user}:********@{address}"))
    };
    line.split(' ').map(|word| hide(word).unwrap_or_else(|| word.to_owned())).collect::<Vec<_>>().join(" ")
}
