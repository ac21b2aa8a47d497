//! The host as a collector sees it: files that may be missing, and programs that may not be installed. It owns its
//! data, so a collector that hangs can be left behind on its thread.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock, mpsc};
use std::time::{Duration, Instant};

use churten_value::Map;

use churten_release::Release;

use crate::host::search_path;
use crate::module_utils::{ModuleCall, text};
use crate::mutex::lock;

#[derive(Default)]
pub(crate) struct Machine {
    /// Empty, except in tests.
    root: PathBuf,
    pub(super) environment: Vec<(String, String)>,
    /// Of ansible-core, whose facts are to be given.
    pub(super) release: Release,
    /// For a mount.
    pub(crate) patience: Duration,
    pub(crate) interpreter: Option<PathBuf>,
    pub(super) python: OnceLock<Option<Map>>,
    pub(super) lsb: OnceLock<Option<String>>,
    warnings: Mutex<Vec<String>>,
}

impl Machine {
    pub(crate) fn of(call: &ModuleCall<'_>) -> Self {
        let own = std::env::vars_os().map(|(name, value)| (text(name), text(value)));
        Self {
            environment: own.chain(call.environment.iter().cloned()).collect(),
            release: call.release,
            patience: Duration::from_secs(10),
            ..Self::default()
        }
    }

    /// A machine that has only these files.
    #[cfg(test)]
    pub(super) fn with_files(files: &[(&str, &str)]) -> (tempfile::TempDir, Self) {
        let folder = tempfile::tempdir().unwrap();
        let machine = Self { root: folder.path().into(), patience: Duration::from_secs(10), ..Self::default() };
        for (path, content) in files {
            std::fs::create_dir_all(machine.path(path).parent().unwrap()).unwrap();
            std::fs::write(machine.path(path), content).unwrap();
        }
        (folder, machine)
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        if self.root.as_os_str().is_empty() { path.into() } else { self.root.join(path.trim_start_matches('/')) }
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Trimmed. `None` for a file that is missing, unreadable or blank.
    pub(super) fn read(&self, path: &str) -> Option<String> {
        let mut bytes = Vec::new();
        let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(self.path(path)).ok()?;
        file.read_to_end(&mut bytes).ok()?;
        let content = String::from_utf8_lossy(&bytes);
        let content = content.trim_start_matches('\u{feff}').trim();
        if content.is_empty() { None } else { Some(content.to_owned()) }
    }

    pub(super) fn text(&self, path: &str) -> String {
        self.read(path).unwrap_or_default()
    }

    pub(super) fn number(&self, path: &str) -> Option<i64> {
        self.read(path)?.parse().ok()
    }

    /// The names in a folder, in the folder's own order.
    pub(super) fn list(&self, path: &str) -> Vec<String> {
        self.path(path).read_dir().into_iter().flatten().flatten().map(|entry| text(entry.file_name())).collect()
    }

    /// The last part of a link's target.
    pub(super) fn link_name(&self, path: &str) -> Option<String> {
        self.path(path).read_link().ok()?.file_name().map(text)
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        let found = self.environment.iter().rfind(|(key, _)| key == name);
        found.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
    }

    pub(super) fn which(&self, name: &str) -> Option<PathBuf> {
        if self.root.as_os_str().is_empty() {
            search_path::which(self.variable("PATH").unwrap_or_default(), name)
        } else {
            None
        }
    }

    /// What a program prints, if it is installed and succeeds.
    pub(super) fn output(&self, name: &str, words: &[&str]) -> Option<String> {
        self.output_of(&self.which(name)?, words)
    }

    pub(super) fn output_of(&self, path: &Path, words: &[&str]) -> Option<String> {
        let mut command = Command::new(path);
        command.args(words).envs(self.environment.iter().cloned()).env("LC_ALL", "C.UTF-8");
        let ran = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
        ran.status.success().then(|| String::from_utf8_lossy(&ran.stdout).into_owned())
    }

    /// Starts work that the kernel may never finish.
    pub(super) fn begin<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> BackgroundRead<T> {
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new()
            .spawn(move || {
                let _ = sender.send(work());
            })
            .ok();
        BackgroundRead { receiver, started: Instant::now(), patience: self.patience }
    }

    pub(super) fn warn(&self, warning: impl Into<String>) {
        lock(&self.warnings).push(warning.into());
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }
}

pub(super) struct BackgroundRead<T> {
    receiver: mpsc::Receiver<T>,
    started: Instant,
    patience: Duration,
}

impl<T> BackgroundRead<T> {
    /// `None` once the machine's patience has run out.
    pub(super) fn wait(self) -> Option<T> {
        self.receiver.recv_timeout(self.patience.saturating_sub(self.started.elapsed())).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_hangs_costs_one_timeout_however_much_there_is() {
        let machine = Machine { patience: Duration::from_millis(200), ..Machine::default() };
        let started = Instant::now();
        let hung: Vec<_> = (0..20).map(|_| machine.begin(|| std::thread::sleep(Duration::from_secs(60)))).collect();
        let quick = machine.begin(|| 7);
        assert!(hung.into_iter().all(|work| work.wait().is_none()));
        assert_eq!(quick.wait(), Some(7));
        assert!(started.elapsed() < Duration::from_secs(3));
    }
}
