//! Runs playbooks and ad hoc tasks.

use churten_value::{Error, Result};

use crate::cli;
use crate::session::Session;

pub fn playbook(_session: Session, _arguments: &cli::Playbook) -> Result<u8> {
    Err(Error::unsupported("This build has no engine to run playbooks with."))
}

pub fn adhoc(_session: Session, _arguments: &cli::Adhoc) -> Result<u8> {
    Err(Error::unsupported("This build has no engine to run tasks with."))
}
