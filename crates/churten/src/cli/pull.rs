//! The flags of `pull`. Several short ones mean something else than they do for `playbook`, as in Ansible.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::groups::{Connection, Sources};

#[derive(Args)]
pub struct Pull {
    /// The playbooks to run, from the top of the checkout [default: FQDN.yml, HOSTNAME.yml or local.yml]
    #[arg(value_name = "PLAYBOOK")]
    pub playbooks: Vec<PathBuf>,

    /// The repository that holds the playbooks
    #[arg(short = 'U', long)]
    pub url: Option<String>,

    /// The branch, tag or commit to check out
    #[arg(short = 'C', long, value_name = "REVISION")]
    pub checkout: Option<String>,

    /// Where to keep the checkout [default: ~/.ansible/pull/FQDN]
    #[arg(short, long, value_name = "DIR")]
    pub directory: Option<String>,

    /// The kind of repository
    #[arg(short, long, value_name = "NAME", default_value = "git")]
    pub module_name: RepositoryModule,

    /// Run the playbook only if the checkout changed
    #[arg(short, long)]
    pub only_if_changed: bool,

    /// Run the playbook even if the checkout could not be updated
    #[arg(short, long)]
    pub force: bool,

    /// First wait a random time below this, so that a fleet does not ask the server all at once
    #[arg(short, long, value_name = "SECONDS")]
    pub sleep: Option<u64>,

    /// Remove the checkout afterwards
    #[arg(long)]
    pub purge: bool,

    /// Fetch the whole history, and not only the newest commit
    #[arg(long)]
    pub full: bool,

    /// Discard changes that were made in the checkout
    #[arg(long)]
    pub clean: bool,

    /// Trust the server's SSH host key if it is not known yet
    #[arg(long)]
    pub accept_host_key: bool,

    /// Run nothing unless the commit has a valid GPG signature
    #[arg(long)]
    pub verify_commit: bool,

    /// Update submodules to the newest commit of their branch
    #[arg(long)]
    pub track_subs: bool,

    /// Update the checkout, but have the playbook change nothing
    #[arg(long)]
    pub check: bool,

    /// Show how files change
    #[arg(long)]
    pub diff: bool,

    /// Run only the tasks with one of these tags
    #[arg(short, long)]
    pub tags: Vec<String>,

    /// Leave out the tasks with one of these tags
    #[arg(long, value_name = "TAGS")]
    pub skip_tags: Vec<String>,

    /// Folders of modules, between colons, to search before the usual ones
    #[arg(short = 'M', long, value_name = "DIRS")]
    pub module_path: Vec<String>,

    /// Update the checkout, then list the playbook's hosts and run nothing
    #[arg(long)]
    pub list_hosts: bool,

    #[command(flatten)]
    pub sources: Sources,

    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RepositoryModule {
    Git,
    Subversion,
    Hg,
    Bzr,
}
