//! The flags of `churten inventory`.

use std::path::PathBuf;

use churten_config::{Config, settings};
use clap::Args;

use super::groups::{Sources, located, set};

#[derive(Args)]
pub struct Inventory {
    /// The group that --graph starts at
    #[arg(default_value = "all")]
    pub group: String,

    /// Show every group and host, as an inventory script does
    #[arg(long)]
    pub list: bool,

    /// Show one host's variables
    #[arg(long)]
    pub host: Option<String>,

    /// Show the groups and hosts as a tree
    #[arg(long)]
    pub graph: bool,

    /// Show variables in that tree
    #[arg(long)]
    pub vars: bool,

    /// Write YAML instead of JSON
    #[arg(short, long)]
    pub yaml: bool,

    /// Write TOML instead of JSON
    #[arg(long)]
    pub toml: bool,

    /// Leave each variable on the group or host that sets it
    #[arg(long)]
    pub export: bool,

    /// Write to this file
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Read group_vars and host_vars as if a playbook were in this folder
    #[arg(long, value_name = "DIR")]
    pub playbook_dir: Option<String>,

    #[command(flatten)]
    pub sources: Sources,
}

impl Inventory {
    pub fn apply(&self, config: &mut Config) {
        self.sources.apply(config);
        set(config, settings::INVENTORY_EXPORT, self.export.then_some(true));
        set(config, settings::PLAYBOOK_DIR, self.playbook_dir.as_deref().map(located).as_deref());
    }
}
