//! The links of a run, and the hosts that have turned out not to run our agent.

use std::collections::HashMap;

use churten_transport::Links;
use parking_lot::RwLock;

use super::spec::ConnectionSpec;

pub(crate) struct Connections {
    pub links: Links,
    /// Each with the reason.
    pub(super) agentless: RwLock<HashMap<ConnectionSpec, String>>,
}

impl Connections {
    pub fn new(links: Links) -> Self {
        Self { links, agentless: RwLock::default() }
    }
}
