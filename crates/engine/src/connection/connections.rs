//! The links of a run, what hosts have answered to probes, and the hosts that have turned out not to run our agent.

use std::collections::HashMap;

use churten_transport::Links;
use churten_value::Str;
use parking_lot::{Mutex, RwLock};

use super::probe_answers::ProbeAnswers;
use super::spec::ConnectionSpec;

pub(crate) struct Connections {
    pub links: Links,
    /// Each with the reason.
    pub(super) agentless: RwLock<HashMap<ConnectionSpec, String>>,
    /// By host.
    probe_answers: Mutex<HashMap<Str, ProbeAnswers>>,
}

impl Connections {
    pub fn new(links: Links) -> Self {
        Self { links, agentless: RwLock::default(), probe_answers: Mutex::default() }
    }

    pub fn with_probe_answers<T>(&self, host: &Str, work: impl FnOnce(&mut ProbeAnswers) -> T) -> T {
        work(self.probe_answers.lock().entry(host.clone()).or_default())
    }
}
