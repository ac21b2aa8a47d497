//! The sockets of the persistent connections that tasks have started, so that later tasks find them and none outlives the run.

use std::collections::{HashMap, HashSet};

use churten_value::{Map, Value};
use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct PersistentSockets {
    /// A login is the helper's text for an address, a port, a user and a connection plugin.
    by_login: Mutex<HashMap<String, String>>,
    ending_with_play: Mutex<HashSet<String>>,
}

impl PersistentSockets {
    pub fn find(&self, fields: &Map) -> Value {
        self.by_login.lock().get(fields.get_str("login").unwrap_or_default()).cloned().into()
    }

    pub fn add(&self, fields: &Map) {
        let text = |name| fields.get_str(name).unwrap_or_default().to_owned();
        self.by_login.lock().insert(text("login"), text("path"));
    }

    pub fn end_with_play(&self, fields: &Map) {
        self.ending_with_play.lock().extend(fields.get_str("path").map(String::from));
    }

    /// Forgets the sockets that end with the play, and gives their paths.
    pub fn take_those_of_play(&self) -> HashSet<String> {
        let paths = std::mem::take(&mut *self.ending_with_play.lock());
        self.by_login.lock().retain(|_, path| !paths.contains(path));
        paths
    }

    pub fn take_all(&self) -> HashSet<String> {
        std::mem::take(&mut *self.by_login.lock()).into_values().collect()
    }
}
