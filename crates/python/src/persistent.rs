//! The sockets of the persistent connections that tasks have started, so that later tasks find them and none outlives the run.

use std::collections::{HashMap, HashSet};

use churten_value::{Map, Value, map};
use parking_lot::Mutex;

use crate::{Python, PythonCall};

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
}

impl Python {
    /// Logs out of the network devices whose connections Ansible closes after each batch of a play.
    pub fn close_connections_of_play(&self) {
        let paths = std::mem::take(&mut *self.sockets.ending_with_play.lock());
        self.sockets.by_login.lock().retain(|_, path| !paths.contains(path));
        self.close_sockets(paths);
    }

    pub(crate) fn close_all_connections(&self) {
        let paths = std::mem::take(&mut *self.sockets.by_login.lock());
        self.close_sockets(paths.into_values().collect());
    }

    fn close_sockets(&self, paths: HashSet<String>) {
        if paths.is_empty() {
            return;
        }
        let arguments = map! { "paths" => paths.into_iter().collect::<Value>() };
        // A connection that cannot be closed now ends by itself once it has been idle for its time limit.
        let _ = self.call(PythonCall { function: "persistent.close", arguments, ..PythonCall::default() });
    }
}
