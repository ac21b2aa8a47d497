//! The actions and flags of `churten vault`.

use std::convert::Infallible;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, Args, Subcommand};

use super::groups::{CommonOptions, located};

#[derive(Args)]
pub struct Vault {
    /// Say more
    #[arg(short, long = "verbose", action = ArgAction::Count)]
    pub verbosity: u8,

    #[command(subcommand)]
    pub action: VaultAction,
}

#[derive(Subcommand)]
pub enum VaultAction {
    /// Write a new vaulted file in an editor
    Create {
        file: PathBuf,
        /// Start the editor even if there is no terminal
        #[arg(long)]
        skip_tty_check: bool,
        #[command(flatten)]
        sealing: EncryptionOptions,
    },
    /// Turn vaulted files back into plain ones
    Decrypt {
        /// With none, or -, standard input
        files: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        keys: CommonOptions,
    },
    /// Change vaulted files, or the !vault values of YAML files, in an editor
    Edit {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        sealing: EncryptionOptions,
    },
    /// Show what vaulted files, or the !vault values of YAML files, hold
    View {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        keys: CommonOptions,
    },
    /// Turn plain files into vaulted ones
    Encrypt {
        /// With none, or -, standard input
        files: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        sealing: EncryptionOptions,
    },
    /// Print values as `!vault` blocks for a YAML file
    #[command(name = "encrypt_string")]
    EncryptString {
        #[command(flatten)]
        strings: Strings,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        sealing: EncryptionOptions,
    },
    /// Give vaulted files, or the !vault values of YAML files, another password
    Rekey {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// A file that holds the new password, or a script that prints it
        #[arg(long, value_name = "FILE", conflicts_with = "new_vault_id")]
        new_vault_password_file: Option<String>,
        /// The new password's source, as for --vault-id
        #[arg(long, value_name = "[ID@]SOURCE")]
        new_vault_id: Option<String>,
        #[command(flatten)]
        sealing: EncryptionOptions,
    },
}

#[derive(Args)]
pub struct EncryptionOptions {
    /// The vault id to encrypt with, when there are several
    #[arg(long, value_name = "ID", help_heading = "Vault")]
    pub encrypt_vault_id: Option<String>,

    #[command(flatten)]
    pub keys: CommonOptions,
}

#[derive(Args)]
pub struct Output {
    /// Write to this file instead, or with - to standard output
    #[arg(long = "output", value_name = "FILE", value_parser = |text: &str| Ok::<_, Infallible>(located(text)))]
    pub destination: Option<PathBuf>,
}

#[derive(Args)]
pub struct Strings {
    /// With none, or -, standard input
    #[arg(value_name = "TEXT")]
    pub texts: Vec<OsString>,

    /// The variable's name, once for each text
    #[arg(short, long = "name", value_name = "NAME")]
    pub names: Vec<String>,

    /// The variable's name for the text on standard input
    #[arg(long, value_name = "NAME")]
    pub stdin_name: Option<String>,

    /// Ask for the name and the text
    #[arg(short, long)]
    pub prompt: bool,

    /// Show the text while it is typed
    #[arg(long)]
    pub show_input: bool,
}

impl VaultAction {
    /// Where the passwords come from, and the id of the one to encrypt with.
    pub fn keys(&self) -> (&CommonOptions, Option<&str>) {
        match self {
            Self::Decrypt { keys, .. } | Self::View { keys, .. } => (keys, None),
            Self::Create { sealing, .. }
            | Self::Edit { sealing, .. }
            | Self::Encrypt { sealing, .. }
            | Self::EncryptString { sealing, .. }
            | Self::Rekey { sealing, .. } => (&sealing.keys, sealing.encrypt_vault_id.as_deref()),
        }
    }
}
