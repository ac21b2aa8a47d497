//! Warm interpreters, each of which takes one call at a time and is kept for the next.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::Duration;

use churten_value::{Map, Value, json, map};
use rustix::process::{Pid, Signal, kill_process_group};

use super::invocation::{to_json, words_of};
use crate::host::program::{ProgramOutput, detach, runs_package_manager};
use crate::module_utils::{ModuleCall, ModuleResult, fail};
use crate::mutex::lock;

/// The variables that an interpreter reads as it starts, so that it cannot serve a task which sets them otherwise.
/// Each is the start of a name. The last two are read by the `distro` package, which every module imports.
const READ_AT_START: &[&str] = &[
    "PYTHON",
    "LD_",
    "GLIBC_TUNABLES",
    "LANG",
    "LC_",
    "LOCPATH",
    "HOME",
    "OPENSSL_",
    "ANSIBLE_",
    "_ANSIBLE_",
    "UNIXCONFDIR",
    "UNIXUSRLIBDIR",
];

/// The interpreter's program, by module. Each imports only those before it.
const SOURCES: &[(&str, &str)] = &[
    ("churten_server", include_str!("churten_server/__init__.py")),
    ("churten_server.bundle", include_str!("churten_server/bundle.py")),
    ("churten_server.watched_paths", include_str!("churten_server/watched_paths.py")),
    ("churten_server.module_process", include_str!("churten_server/module_process.py")),
    ("churten_server.import_observer", include_str!("churten_server/import_observer.py")),
    ("churten_server.preloading", include_str!("churten_server/preloading.py")),
    ("__main__", include_str!("server.py")),
];

/// It imports nothing from the folder that it starts in, which others may be able to write to.
const PROLOGUE: &str = "import sys; sys.path[:] = [p for p in sys.path if p]";

/// The status with which an interpreter ends if it is too old for `server.py`.
const TOO_OLD: i32 = 36;

/// A loop over users may give each call another `HOME`, and so another interpreter.
const MOST_IDLE: usize = 8;

/// The one that has waited longest comes first.
static IDLE: Mutex<Vec<Server>> = Mutex::new(Vec::new());

type Key = (String, Vec<(String, String)>);

struct Server {
    key: Key,
    child: Child,
    socket: BufReader<UnixStream>,
    /// All that it printed that was no message.
    noise: String,
}

impl Drop for Server {
    /// The forks that hold a module's imports are in the interpreter's process group, and share its end of the socket.
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            kill_process_group(Pid::from_child(&self.child), Signal::KILL).ok();
            self.child.kill().and_then(|()| self.child.wait()).ok();
        }
        self.socket.get_ref().shutdown(Shutdown::Write).ok();
        if self.socket.get_ref().set_read_timeout(Some(Duration::from_secs(1))).is_ok() {
            io::copy(&mut self.socket.by_ref().take(1 << 20), &mut io::sink()).ok();
        }
    }
}

/// Waits for them, since an account cannot be removed while it has a process.
pub(crate) fn stop_idle_interpreters() {
    lock(&IDLE).clear();
}

pub(super) fn run(
    call: &ModuleCall<'_>,
    interpreter: &str,
    name: &str,
    bundle: &str,
    arguments: &str,
) -> ModuleResult<ProgramOutput> {
    let is_read_at_start = |(name, _): &&(String, String)| READ_AT_START.iter().any(|prefix| name.starts_with(prefix));
    let is_searched =
        |(name, _): &&(String, String)| name == "PATH" && (!interpreter.starts_with('/') || interpreter.contains(' '));
    let own = call.environment.iter().filter(|variable| is_read_at_start(variable) || is_searched(variable));
    let key: Key = (interpreter.into(), own.cloned().collect());
    let environment: Map = call.environment.iter().map(|(name, value)| (name, value)).collect();
    let call_text = to_json(&map! {
        "name" => name, "bundle" => bundle, "arguments" => arguments, "environment" => environment,
        "secrets" => call.request.secrets.clone(), "open_files_limit" => call.open_files_limit,
        "prints_traceback" => call.request.release.rules().python_modules_crash_with_module_failure,
    })?;
    loop {
        let kept = lock(&IDLE).extract_if(.., |server| server.key == key).next();
        let is_fresh = kept.is_none();
        let mut server = kept.map_or_else(|| Server::start(key.clone()), Ok)?;
        writeln!(server.socket.get_mut(), "{call_text}").ok();
        // One that has loaded something out of date exits before it says that it starts.
        match server.message(call, None)? {
            None if !is_fresh => continue,
            None => {
                let ended = server.status_and_output();
                return if ended.rc == TOO_OLD {
                    run_once(call, interpreter, name, bundle, arguments)
                } else {
                    Ok(ended)
                };
            }
            Some(_) => {}
        }
        let module = server.message(call, Some(0))?.and_then(|pid| u32::try_from(pid.as_i64()?).ok());
        let Some(Value::Map(ended)) = server.message(call, module)? else { return Ok(server.status_and_output()) };
        keep(server);
        let text = |name| ended.get_str(name).unwrap_or_default().to_owned();
        return Ok(ProgramOutput {
            rc: ended.get("rc").and_then(Value::as_i64).unwrap_or(1) as i32,
            stdout: text("stdout"),
            stderr: text("stderr"),
        });
    }
}

fn keep(server: Server) {
    let mut idle = lock(&IDLE);
    idle.push(server);
    if idle.len() > MOST_IDLE {
        idle.remove(0);
    }
}

/// Older releases of ansible-core manage hosts with Python 2.7 or 3.5, where each call gets a new interpreter.
fn run_once(
    call: &ModuleCall<'_>,
    interpreter: &str,
    name: &str,
    bundle: &str,
    arguments: &str,
) -> ModuleResult<ProgramOutput> {
    let words = words_of(interpreter)?;
    let (program, options) = words.split_first().ok_or_else(|| fail("The module's interpreter has no name."))?;
    let source = format!("{PROLOGUE}\n{}", include_str!("one_call.py"));
    call.program(program).args(options).args(["-c", &source, name, bundle]).input(arguments.into()).run()
}

impl Server {
    fn start(key: Key) -> ModuleResult<Self> {
        let source: String = SOURCES.iter().map(|(_, source)| *source).collect();
        let sizes: Vec<_> = SOURCES.iter().map(|(name, source)| (name, source.len())).collect();
        // Python 2 has to parse this line too, and has no `exec` function.
        let loader = format!(
            "{PROLOGUE}; sys.version_info >= (3, 6) or sys.exit({TOO_OLD}); \
             [eval(compile(sys.stdin.buffer.read(size), '<%s>' % name, 'exec'), \
             vars(sys.modules.setdefault(name, type(sys)(name)))) for name, size in {sizes:?}]"
        );
        let words = words_of(&key.0)?;
        let start = || {
            let (program, options) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
            let (mut ours, theirs) = UnixStream::pair()?;
            let mut command = Command::new(program);
            let theirs = OwnedFd::from(theirs);
            command.args(options).args(["-c", &loader]).envs(key.1.iter().cloned());
            detach(command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs));
            let child = command.spawn()?;
            ours.write_all(source.as_bytes()).ok();
            ours.set_read_timeout(Some(Duration::from_millis(50)))?;
            Ok(Self { key: key.clone(), child, socket: BufReader::with_capacity(64 << 10, ours), noise: String::new() })
        };
        start().map_err(|error: io::Error| super::result::no_interpreter(&key.0, &error))
    }

    /// `None` if the interpreter has ended. `module` is the process to end if the task is cancelled: 0 for one that is
    /// about to be named, and so must be waited for.
    fn message(&mut self, call: &ModuleCall<'_>, module: Option<u32>) -> ModuleResult<Option<Value>> {
        let mut line = Vec::new();
        loop {
            match self.socket.by_ref().take(1 << 30).read_until(b'\n', &mut line) {
                Ok(1..) => {
                    let text = String::from_utf8_lossy(&std::mem::take(&mut line)).into_owned();
                    match text.strip_prefix("churten ") {
                        Some(message) => {
                            return Ok(Some(json::parse(message).map_err(|error| fail(error.to_string()))?));
                        }
                        None if self.noise.len() < 1 << 16 && text != "\n" => self.noise.push_str(&text),
                        None => {}
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                _ => return Ok(None),
            }
            match (call.check(), module) {
                (Ok(()), _) | (_, Some(0)) => {}
                (_, Some(module)) if runs_package_manager(module) => call.request_link.finishing(),
                (Err(stop), _) => {
                    module
                        .and_then(|module| Pid::from_raw(module as i32))
                        .map(|group| kill_process_group(group, Signal::KILL));
                    return Err(stop);
                }
            }
        }
    }

    fn status_and_output(mut self) -> ProgramOutput {
        let rc = self.child.wait().ok().and_then(|status| status.code()).unwrap_or(1);
        ProgramOutput { rc, stdout: String::new(), stderr: std::mem::take(&mut self.noise) }
    }
}
