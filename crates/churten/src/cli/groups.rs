//! The flags that several commands share, and the settings that they override.

use std::path::{Path, PathBuf};

use churten_config::{Config, Key, settings};
use churten_release::{Release, Version};
use churten_value::{Value, path};
use clap::{ArgAction, Args};

/// Vault passwords, and how much is said. Every Ansible command has these.
#[derive(Args, Clone, Default)]
pub struct CommonOptions {
    /// Say more; repeat for more still, up to -vvvv
    #[arg(short, long = "verbose", action = ArgAction::Count)]
    pub verbosity: u8,

    /// A vault password's source: a file, a script or 'prompt', with 'ID@' before it to name it
    #[arg(long = "vault-id", value_name = "[ID@]SOURCE", help_heading = "Vault")]
    pub vault_ids: Vec<String>,

    /// Ask for the vault password
    #[arg(
        short = 'J',
        long,
        alias = "ask-vault-pass",
        conflicts_with = "vault_password_files",
        help_heading = "Vault"
    )]
    pub ask_vault_password: bool,

    /// A file that holds a vault password, or a script that prints one
    #[arg(long = "vault-password-file", alias = "vault-pass-file", value_name = "FILE", help_heading = "Vault")]
    pub vault_password_files: Vec<String>,
}

/// Where hosts and variables come from.
#[derive(Args)]
pub struct Sources {
    /// An inventory file, folder or script, or hosts between commas; may be repeated
    #[arg(short, long, alias = "inventory-file", value_name = "SOURCE")]
    pub inventory: Vec<String>,

    /// Take only the hosts that this pattern names too
    #[arg(short, long, value_name = "PATTERN")]
    pub limit: Option<String>,

    /// Variables that beat all others: name=value, YAML, JSON or @FILE; may be repeated
    #[arg(short, long, value_name = "VARIABLES")]
    pub extra_vars: Vec<String>,

    /// Forget the cached facts of every host in the inventory
    #[arg(long)]
    pub flush_cache: bool,

    #[command(flatten)]
    pub keys: CommonOptions,
}

/// How hosts are reached, and as whom.
#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The kind of connection [default: ssh]
    #[arg(short = 'c', long = "connection", value_name = "KIND")]
    pub kind: Option<String>,

    /// Log in as this user
    #[arg(short, long)]
    pub user: Option<String>,

    /// Log in with this key
    #[arg(long, alias = "key-file", value_name = "FILE")]
    pub private_key: Option<String>,

    /// How long connecting may take
    #[arg(short = 'T', long, value_name = "SECONDS")]
    pub timeout: Option<u32>,

    /// More arguments for ssh
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub ssh_common_args: Option<String>,

    /// More arguments for ssh, after the common ones
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub ssh_extra_args: Option<String>,

    /// Has no effect: files travel inside the ssh session
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub sftp_extra_args: Option<String>,

    /// Has no effect: files travel inside the ssh session
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub scp_extra_args: Option<String>,

    /// Ask for the login's password
    #[arg(short = 'k', long, conflicts_with = "connection_password_file")]
    pub ask_pass: bool,

    /// A file that holds the login's password, a script that prints it, or - for standard input
    #[arg(long, alias = "conn-pass-file", value_name = "FILE")]
    pub connection_password_file: Option<String>,

    /// Run tasks as another user
    #[arg(short = 'b', long = "become")]
    pub escalate: bool,

    /// How to become that user [default: sudo]
    #[arg(long, value_name = "METHOD")]
    pub become_method: Option<String>,

    /// The user to become [default: root]
    #[arg(long, value_name = "USER")]
    pub become_user: Option<String>,

    /// Ask for the password for that
    #[arg(short = 'K', long, conflicts_with = "become_password_file")]
    pub ask_become_pass: bool,

    /// A file that holds that password, a script that prints it, or - for standard input
    #[arg(long, alias = "become-pass-file", value_name = "FILE")]
    pub become_password_file: Option<String>,
}

/// Overrides a setting, if the flag was given.
pub(super) fn set<T: Copy>(config: &mut Config, key: Key<T>, given: Option<impl Into<Value>>) {
    set_each(config, &[key], given);
}

fn set_each<T: Copy>(config: &mut Config, keys: &[Key<T>], given: Option<impl Into<Value>>) {
    if let Some(value) = given.map(Into::into) {
        keys.iter().for_each(|key| config.set(*key, value.clone()));
    }
}

/// A path as Ansible's flags take it: expanded, and from the root. `-` stays, for standard input or output.
pub fn located(text: &str) -> PathBuf {
    if text == "-" { text.into() } else { path::absolute(Path::new(&path::expand(text))) }
}

fn file(given: &Option<String>) -> Option<Value> {
    given.as_deref().map(|text| located(text).as_path().into())
}

impl CommonOptions {
    pub fn apply(&self, config: &mut Config) {
        let usual = config.int(settings::DEFAULT_VERBOSITY).unwrap_or(0);
        set(
            config,
            settings::DEFAULT_VERBOSITY,
            (self.verbosity > 0).then(|| usual.saturating_add(self.verbosity.into())),
        );
        set(config, settings::DEFAULT_ASK_VAULT_PASS, self.ask_vault_password.then_some(true));
    }
}

impl Sources {
    pub fn apply(&self, config: &mut Config) {
        self.keys.apply(config);
        set(
            config,
            settings::DEFAULT_HOST_LIST,
            if self.inventory.is_empty() { None } else { Some(self.inventory.clone()) },
        );
    }
}

impl Connection {
    pub fn apply(&self, config: &mut Config) {
        set(config, settings::DEFAULT_TRANSPORT, self.kind.clone());
        set_each(config, &[settings::DEFAULT_REMOTE_USER, settings::SSH_REMOTE_USER], self.user.clone());
        set_each(
            config,
            &[settings::DEFAULT_PRIVATE_KEY_FILE, settings::SSH_PRIVATE_KEY_FILE],
            file(&self.private_key),
        );
        set_each(config, &[settings::DEFAULT_TIMEOUT, settings::SSH_TIMEOUT], self.timeout.map(i64::from));
        set(config, settings::SSH_SSH_COMMON_ARGS, self.ssh_common_args.clone());
        set(config, settings::SSH_SSH_EXTRA_ARGS, self.ssh_extra_args.clone());
        set(config, settings::SSH_SFTP_EXTRA_ARGS, self.sftp_extra_args.clone());
        set(config, settings::SSH_SCP_EXTRA_ARGS, self.scp_extra_args.clone());
        set(config, settings::DEFAULT_ASK_PASS, self.ask_pass.then_some(true));
        set(config, settings::CONNECTION_PASSWORD_FILE, file(&self.connection_password_file));
        set(config, settings::DEFAULT_BECOME, self.escalate.then_some(true));
        set(config, settings::DEFAULT_BECOME_METHOD, self.become_method.clone());
        let users = [
            settings::DEFAULT_BECOME_USER,
            settings::SUDO_BECOME_USER,
            settings::SU_BECOME_USER,
            settings::DOAS_BECOME_USER,
        ];
        set_each(config, &users, self.become_user.clone());
        set(config, settings::DEFAULT_BECOME_ASK_PASS, self.ask_become_pass.then_some(true));
        set(config, settings::BECOME_PASSWORD_FILE, file(&self.become_password_file));
    }
}

pub(super) fn release(text: &str) -> Result<Release, String> {
    let known = || format!("Churten knows ansible-core {} to {}", Release::OLDEST, Release::NEWEST);
    Version::parse(text).map(|version| version.release).map_err(|_| known())
}
