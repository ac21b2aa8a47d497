//! The agents that run as other users, which the first agent keeps between tasks.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use churten_protocol::{Become, Stream, WatchedProcess};

pub(super) struct BecomeAgent {
    pub become_: Become,
    pub input: Arc<File>,
    pub output: BufReader<WatchedProcess>,
}

impl BecomeAgent {
    /// Waits for it to exit, and gives its error output.
    pub(super) fn stop(self) -> String {
        drop(self.input);
        let mut process = self.output.into_inner();
        process.finish(Duration::from_secs(2));
        process.error_output(&[Stream::Errors, Stream::Terminal])
    }
}

pub(super) struct BecomeAgents {
    /// This build's name in a cache. An agent that an administrator installed has none, and anyone may run it.
    pub key: Option<String>,
    pub idle: Mutex<Vec<BecomeAgent>>,
    /// The users who can have no agent, and why. The answer stands, so that a loop's items all take the same way.
    pub agentless: Mutex<HashMap<Become, String>>,
}
