//! Closes the persistent connections to network devices.

use std::collections::HashSet;

use churten_value::{Value, map};

use crate::{Python, PythonCall};

impl Python {
    /// Logs out of the network devices whose connections Ansible closes after each batch of a play.
    pub fn close_connections_of_play(&self) {
        self.close_sockets(self.sockets.take_those_of_play());
    }

    pub(crate) fn close_all_connections(&self) {
        self.close_sockets(self.sockets.take_all());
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
