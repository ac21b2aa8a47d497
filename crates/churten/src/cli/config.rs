//! The flags of `config`.

use std::path::PathBuf;

use clap::{ArgAction, Args, Subcommand, ValueEnum};

#[derive(Args)]
pub struct Config {
    #[command(subcommand)]
    pub action: ConfigAction,

    /// Read this file in place of the usual ansible.cfg
    #[arg(short = 'c', long = "config", value_name = "FILE", global = true)]
    pub file: Option<PathBuf>,

    /// Say more
    #[arg(short, long = "verbose", action = ArgAction::Count, global = true)]
    pub verbosity: u8,
}

#[derive(Subcommand)]
pub enum ConfigAction {
    /// Describe each setting: its type, its default and where it can be given
    List {
        #[command(flatten)]
        selection: Selection,

        #[arg(short, long, default_value = "yaml")]
        format: DataFormat,
    },
    /// Show each setting's value, and where that came from
    Dump {
        #[command(flatten)]
        selection: Selection,

        /// Leave out the settings that have their default
        #[arg(long, alias = "changed-only")]
        only_changed: bool,

        #[arg(short, long, default_value = "display")]
        format: DumpFormat,
    },
    /// Print the ansible.cfg that is in use
    View,
    /// Print a new configuration that has each setting with its default
    Init {
        #[command(flatten)]
        selection: Selection,

        /// Put a comment sign before each setting
        #[arg(long)]
        disabled: bool,

        #[arg(short, long, default_value = "ini")]
        format: InitFormat,
    },
    /// Report each name in ansible.cfg, or in the environment, that no setting has
    Validate {
        #[command(flatten)]
        selection: Selection,

        #[arg(short, long, default_value = "ini")]
        format: ValidateFormat,
    },
}

/// Which settings are meant.
#[derive(Args)]
pub struct Selection {
    /// Only the settings that belong to no plugin (base), or those of one type of plugin
    #[arg(short = 't', long = "type", default_value = "all", value_parser = selectable_types())]
    pub plugin_type: String,

    /// Only these plugins of that type
    #[arg(value_name = "PLUGIN")]
    pub plugins: Vec<String>,
}

fn selectable_types() -> Vec<&'static str> {
    ["all", "base"].into_iter().chain(churten_config::PLUGIN_TYPES).collect()
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DataFormat {
    Json,
    Yaml,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DumpFormat {
    Display,
    Json,
    Yaml,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum InitFormat {
    Ini,
    Env,
    Vars,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ValidateFormat {
    Ini,
    Env,
}
