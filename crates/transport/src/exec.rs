//! A container or a chroot, which is entered through a tool's own `exec`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use churten_protocol::{PasswordPrompt, Stream, WatchedProcess};

use crate::LinkError;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Exec {
    /// The tool and all its arguments. The command to run inside follows them.
    pub command: Vec<String>,
    pub shell: String,
    /// Whether the tool is given the words of a `raw` command, with no shell.
    pub splits_raw_commands: bool,
    /// Added to the tool's own environment.
    pub environment: Vec<(String, String)>,
    pub copy: Option<CopyCommand>,
    /// What the tool prints when a `raw` command has not reached the container.
    pub signs_of_no_container: &'static [&'static str],
    /// Whether it is a folder of the controller, whose mounts an agent in it keeps busy.
    pub is_chroot: bool,
    /// As whom commands run, as far as the options say.
    pub user: Option<String>,
    pub timeout: Duration,
    /// An agent that is installed inside, to use in place of an upload.
    pub agent_path: Option<String>,
}

/// Copies a file in from the controller, without running anything inside.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CopyCommand {
    /// The source and the destination follow these words.
    pub command: Vec<String>,
    /// It stands before the destination's path, as `web:` does.
    pub destination_prefix: String,
}

/// The arguments may hold secrets.
impl std::fmt::Debug for Exec {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exec through {}", self.tool())
    }
}

/// Ansible also looks in the administrator's folders, where `chroot` is, and which the path of a cron job lacks.
fn find_program(name: &str) -> PathBuf {
    let search = std::env::var_os("PATH").unwrap_or_default();
    let is_on_path = name.contains('/') || std::env::split_paths(&search).any(|folder| folder.join(name).is_file());
    let mut elsewhere = ["/sbin", "/usr/sbin", "/usr/local/sbin"].iter().map(|folder| Path::new(folder).join(name));
    if is_on_path { name.into() } else { elsewhere.find(|file| file.is_file()).unwrap_or_else(|| name.into()) }
}

impl Exec {
    pub(crate) fn tool(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    pub(crate) fn start_shell(&self, line: &str, prompts: Vec<PasswordPrompt>) -> Result<WatchedProcess, LinkError> {
        self.start(&[self.shell.clone(), "-c".into(), line.into()], prompts)
    }

    pub(crate) fn start(&self, words: &[String], prompts: Vec<PasswordPrompt>) -> Result<WatchedProcess, LinkError> {
        self.start_tool(&[&self.command, words].concat(), prompts)
    }

    /// Starts it where Ctrl-C cannot reach it: the link must outlive the interrupt, to carry the order to cancel.
    fn start_tool(&self, words: &[String], prompts: Vec<PasswordPrompt>) -> Result<WatchedProcess, LinkError> {
        let program = words.first().map_or("", String::as_str);
        let mut command = Command::new(find_program(program));
        command.args(words.iter().skip(1)).envs(self.environment.iter().cloned()).process_group(0);
        WatchedProcess::start(command, false, prompts).map_err(|error| {
            LinkError::Failed(match error.kind() {
                std::io::ErrorKind::NotFound => format!("{program} command not found in PATH"),
                _ => format!("Could not run {program}: {error}"),
            })
        })
    }

    /// Makes `path` a program that every user inside may run.
    pub(crate) fn copy_program(&self, content: &[u8], path: &str) -> Result<(), LinkError> {
        let cannot = |reason: String| {
            LinkError::NoAgent(format!(
                "It lacks the programs that receive the agent, and {reason}. \
                 Install the agent in the image, and set churten_agent_path."
            ))
        };
        let Some(copy) = &self.copy else { return Err(cannot(format!("{} cannot copy it in", self.tool()))) };
        let staged = tempfile::NamedTempFile::new().and_then(|mut file| {
            file.write_all(content)?;
            file.as_file().set_permissions(PermissionsExt::from_mode(0o755))?;
            Ok(file)
        });
        let staged = staged.map_err(|error| cannot(format!("no temporary file could be written: {error}")))?;
        let paths = [staged.path().to_string_lossy().into_owned(), format!("{}{path}", copy.destination_prefix)];
        let mut process = self.start_tool(&[&copy.command[..], &paths].concat(), Vec::new())?;
        if process.finish(6 * self.timeout).is_some_and(|status| status.success()) {
            return Ok(());
        }
        Err(cannot(format!("the copy failed: {}", process.error_output(&[Stream::Errors]))))
    }

    pub(crate) fn unreachable(&self, error_output: &str) -> LinkError {
        let reason = if error_output.is_empty() { "it ended or fell silent without a reason." } else { error_output };
        LinkError::Unreachable(format!("Failed to connect to the host via {}: {reason}", self.tool()))
    }
}
