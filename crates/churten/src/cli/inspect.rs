//! The flags of `churten check` and `churten explain`.

use std::path::PathBuf;

use churten_release::Release;
use clap::Args;

use super::groups::Sources;

#[derive(Args)]
pub struct Check {
    /// The playbooks to check
    #[arg(required = true, value_name = "PLAYBOOK")]
    pub playbooks: Vec<PathBuf>,

    /// Write JSON
    #[arg(long)]
    pub json: bool,

    /// List what would mean something else under this release of ansible-core, such as 2.22
    #[arg(long, value_name = "RELEASE", value_parser = super::groups::release)]
    pub against: Option<Release>,

    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Args)]
pub struct Explain {
    /// The variable's name
    pub variable: String,

    /// Look in each play of this playbook that has the host
    pub playbook: Option<PathBuf>,

    /// The host whose variable it is
    #[arg(long)]
    pub host: String,

    /// Write JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub sources: Sources,
}
