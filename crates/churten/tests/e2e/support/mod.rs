//! What the tests share: a scratch project, and commands that run in it with a clean environment.

mod sshd;
mod terminal;

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

pub use sshd::Sshd;
use tempfile::TempDir;
pub use terminal::Terminal;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_churten");

pub const NEWEST_RELEASE: &str = "2.22";

/// How long anything is waited for before a test fails.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A path from the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The `bin` folder of the ansible-core that `tools/reference` installs.
/// Without one, the test that asks says that it was skipped.
pub fn reference(test: &str) -> Option<PathBuf> {
    reference_of_release(test, NEWEST_RELEASE)
}

/// The same for the release that `REFERENCE=2.16 tools/reference` installs.
pub fn reference_of_release(test: &str, release: &str) -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let home = variable("CHURTEN_REFERENCE").or_else(|| Some(cache?.join("churten-reference")));
    let suffix = if release == NEWEST_RELEASE { String::new() } else { format!("-{release}") };
    let home = home.map(|home| PathBuf::from(format!("{}{suffix}", home.display())));
    let folder = home.filter(|home| home.join(".complete").exists()).map(|home| home.join("bin"));
    if folder.is_none() {
        skip(test, &format!("`REFERENCE={release} tools/reference` has not been run"));
    }
    folder
}

/// Says so past the harness, which hides what a passing test prints. If the environment has `EXPECTED_SKIPS`, a list
/// of names with commas between them, a test that is not in the list fails instead.
pub fn skip(test: &str, reason: &str) {
    if let Ok(expected) = std::env::var("EXPECTED_SKIPS") {
        let is_expected = expected.split(',').any(|name| name == test);
        assert!(is_expected, "'{test}' cannot run, and is not in EXPECTED_SKIPS: {reason}");
    }
    std::io::stderr().write_all(format!("skipped {test}: {reason}\n").as_bytes()).unwrap();
}

/// A folder to work in, with a home of its own. `churten` and its Ansible names come first on the path.
pub struct Project {
    scratch: TempDir,
    folder: PathBuf,
}

impl Project {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().canonicalize().unwrap().join("project");
        for name in ["project", "home", "bin"] {
            fs::create_dir(scratch.path().join(name)).unwrap();
        }
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        for name in [
            "churten",
            "ansible",
            "ansible-config",
            "ansible-inventory",
            "ansible-playbook",
            "ansible-pull",
            "ansible-vault",
        ] {
            symlink(PROGRAM, scratch.path().join("bin").join(name)).unwrap();
        }
        Self { scratch, folder }
    }

    /// `inventory` names these local hosts, and `play.yml` runs the tasks on all of them without gathering facts.
    pub fn with_tasks(hosts: &str, tasks: &str) -> Self {
        let project = Self::new();
        let hosts: String = hosts.split(' ').map(|host| format!("{host} ansible_connection=local\n")).collect();
        let tasks: String = tasks.lines().map(|line| format!("    {line}\n")).collect();
        project
            .write("inventory", hosts)
            .write("play.yml", format!("- hosts: all\n  gather_facts: false\n  tasks:\n{tasks}"));
        project
    }

    pub fn copy_of(source: &Path) -> Self {
        let project = Self::new();
        assert!(Command::new("cp").arg("-R").arg(source.join(".")).arg(&project.folder).status().unwrap().success());
        project
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// A file that starts with `#!` is made executable.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &content).unwrap();
        if content.as_ref().starts_with(b"#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A line for `sh`, with nothing on its standard input.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        let search =
            format!("{}:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", self.scratch.path().join("bin").display());
        command.args(["-c", line]).current_dir(&self.folder).stdin(Stdio::null()).env_clear();
        command.env("PATH", search).env("HOME", self.scratch.path().join("home"));
        command.env("LC_ALL", "C.UTF-8").env("CHURTEN_PYTHON", "none");
        command.envs(["USER", "LOGNAME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    /// Runs `play.yml` on `inventory`.
    pub fn play(&self, flags: &str) -> Ran {
        self.run(&format!("churten playbook -i inventory play.yml {flags}"))
    }
}

/// A command that has ended. Each check gives it back, so that they chain.
pub struct Ran {
    /// -1 if a signal ended it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    fn check(self, holds: bool, claim: String) -> Self {
        assert!(
            holds,
            "expected {claim}\n--- status {}\n--- stdout\n{}--- stderr\n{}",
            self.status, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        let holds = self.status == status;
        self.check(holds, format!("the status {status}"))
    }

    /// On standard output.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout.contains(text);
        self.check(holds, format!("{text:?} on standard output"))
    }

    /// On standard error.
    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        let holds = self.stderr.contains(text);
        self.check(holds, format!("{text:?} on standard error"))
    }

    /// On neither stream.
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.check(holds, format!("no {text:?}"))
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// `None` if the two are the same.
pub fn difference(expected: &str, actual: &str) -> Option<String> {
    let diff = similar::TextDiff::from_lines(expected, actual);
    (expected != actual).then(|| diff.unified_diff().header("expected", "actual").to_string())
}

/// Checks every entry of a folder, a few at a time, and fails with all that `check` reports.
/// `ONLY=prefix` in the environment narrows them.
pub fn check_each(folder: &str, check: impl Fn(&Path, &str) -> Option<String> + Sync) {
    let mut names: Vec<_> = fs::read_dir(repository(folder))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(!names.is_empty(), "{folder} is empty");
    let only = std::env::var("ONLY").unwrap_or_default();
    names.retain(|name| name.starts_with(&only) && name != "README.md");
    names.sort();
    let queue = Mutex::new(names.iter());
    let reports = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(2, usize::from) {
            scope.spawn(|| {
                let next = || queue.lock().unwrap().next();
                while let Some(name) = next() {
                    let report = check(&repository(folder).join(name), name);
                    reports.lock().unwrap().extend(report.map(|report| format!("FAIL {name}\n{report}")));
                }
            });
        }
    });
    let reports = reports.into_inner().unwrap();
    assert!(reports.is_empty(), "{}\n{} of {} failed", reports.join("\n"), reports.len(), names.len());
}

/// Compares a generated page with the file. With `UPDATE_DOCS=1` in the environment it writes the file instead.
#[track_caller]
pub fn check_page(path: &str, page: &str) {
    let file = repository(path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(&file, page)).unwrap();
    }
    if let Some(difference) = difference(&fs::read_to_string(file).unwrap_or_default(), page) {
        panic!("{path} is out of date: run the test with UPDATE_DOCS=1\n{difference}");
    }
}
