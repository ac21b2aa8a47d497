//! The command line, as types. Flags are spelt as Ansible's, and as there a long one may be cut short.
//! Nothing here reads a file or a setting.

mod config;
mod groups;
mod inspect;
mod inventory;
mod pull;
mod run;
mod vault;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

pub use config::{Config, ConfigAction, DataFormat, DumpFormat, InitFormat, Selection, ValidateFormat};
pub use groups::{CommonOptions, Sources, located};
pub use inspect::{Check, Explain};
pub use inventory::Inventory;
pub use pull::{Pull, RepositoryModule};
pub use run::{Adhoc, Playbook, Running};
pub use vault::{Strings, Vault, VaultAction};

/// The names of Ansible's commands, each with the subcommand that it is.
pub const ALIASES: [(&str, &str); 6] = [
    ("ansible", "adhoc"),
    ("ansible-config", "config"),
    ("ansible-inventory", "inventory"),
    ("ansible-playbook", "playbook"),
    ("ansible-pull", "pull"),
    ("ansible-vault", "vault"),
];

/// Runs Ansible playbooks unchanged, with the same results, many times faster
#[derive(Parser)]
#[command(name = "churten", version, propagate_version = true, max_term_width = 100)]
#[command(infer_long_args = true, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run playbooks, as ansible-playbook does
    Playbook(Playbook),
    /// Run one task on the hosts that a pattern names, as ansible does
    Adhoc(Adhoc),
    /// Say what in a playbook runs natively, through Python, differently or not at all; no host is contacted
    Check(Check),
    /// Show a variable's value for a host, where it is set, and each definition that it beat
    Explain(Explain),
    /// Show an inventory's hosts, groups and variables, as ansible-inventory does
    Inventory(Inventory),
    /// Encrypt, decrypt and edit files and values, as ansible-vault does
    Vault(Vault),
    /// Check a repository out and run its playbook on this machine, as ansible-pull does
    Pull(Pull),
    /// Show, check and create settings, as ansible-config does
    Config(Config),
    /// Install collections and roles, by running your ansible-core's ansible-galaxy
    Galaxy(HandedOver),
    /// Show a module's or plugin's documentation, by running your ansible-core's ansible-doc
    Doc(HandedOver),
    /// Run tasks from a prompt, by running your ansible-core's ansible-console
    Console(HandedOver),
    /// Make links to Churten that have the names of Ansible's commands
    Link {
        /// Where the links go. Nothing in it is overwritten
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print a shell's script for completing commands and flags
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Manual {
        /// Write a page for every command into this folder instead
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
}

/// The words of a command that ansible-core runs. Even `--help` is for that command.
#[derive(Args)]
#[command(disable_help_flag = true, disable_version_flag = true)]
pub struct HandedOver {
    /// What to pass to Ansible's command
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENT")]
    pub words: Vec<OsString>,
}

pub struct Invocation {
    /// The Ansible command that the program was called as.
    pub alias: Option<&'static str>,
    pub request: Request,
}

pub enum Request {
    Version,
    Run(Box<Command>),
}

impl Invocation {
    /// The error is what to print instead of running, which may be the help.
    pub fn parse(mut words: Vec<OsString>) -> Result<Self, clap::Error> {
        let called = words.first().and_then(|word| Path::new(word).file_name());
        let alias = ALIASES.into_iter().find(|(name, _)| called.is_some_and(|called| called == *name));
        let mut definition = Cli::command();
        if let Some((name, subcommand)) = alias {
            words.insert(1, subcommand.into());
            definition = definition.mut_subcommand(subcommand, |command| command.bin_name(name));
        }
        let request = match definition.try_get_matches_from(words) {
            Ok(matches) => Request::Run(Cli::from_arg_matches(&matches)?.command.into()),
            Err(answer) if answer.kind() == ErrorKind::DisplayVersion => Request::Version,
            Err(answer) => return Err(answer),
        };
        Ok(Self { alias: alias.map(|(name, _)| name), request })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn playbook(line: &[&str]) -> Playbook {
        match Invocation::parse(line.iter().map(OsString::from).collect()).unwrap().request {
            Request::Run(command) => match *command {
                Command::Playbook(playbook) => playbook,
                _ => panic!("another command"),
            },
            Request::Version => panic!("the version"),
        }
    }

    #[test]
    fn definitions_agree() {
        Cli::command().debug_assert();
    }

    #[test]
    fn flags_are_read_as_ansible_reads_them() {
        let read = playbook(&[
            "/opt/bin/ansible-playbook",
            "a.yml",
            "-vvCD",
            "--inventory-file=x",
            "-i",
            "y,",
            "b.yml",
            "--syntax",
            "--ssh-common-args",
            "-o A=b",
            "-f",
            "1",
            "-f2",
            "--diff",
            "--vault-pass-file",
            "p",
            "--limit=w",
        ]);
        assert_eq!(read.playbooks, [Path::new("a.yml"), Path::new("b.yml")]);
        assert_eq!(read.running.sources.inventory, ["x", "y,"]);
        assert_eq!((read.running.sources.keys.verbosity, read.running.forks), (2, Some(2)));
        assert_eq!(read.running.connection.ssh_common_args.as_deref(), Some("-o A=b"));
        assert!(read.syntax_check && read.running.check && read.running.diff);
    }
}
