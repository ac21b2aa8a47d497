//! A Python module, packed for the hosts that run it.

use std::collections::HashMap;
use std::sync::Arc;

use churten_value::{Str, Value};
use parking_lot::Mutex;

pub struct Package {
    /// How it takes its arguments: `bundle`, `binary`, `json`, `pairs` or `inline`.
    pub style: Str,
    pub file: Str,
    /// A bundle's module, as Python imports it.
    pub import_name: Str,
    /// What follows `#!` in its first line.
    pub interpreter: Str,
    /// For a bundle, a zip file with all that the module imports from Ansible. Otherwise the module's file.
    pub content: Arc<[u8]>,
    pub checksum: Str,
    /// Of ansible-core.
    pub version: Str,
}

impl Package {
    /// Whether this release of ansible-core packed it, or a later one.
    pub fn is_from_release(&self, major: u32, minor: u32) -> bool {
        let numbers: Vec<u32> = self.version.split('.').take(2).filter_map(|part| part.parse().ok()).collect();
        numbers.as_slice() >= [major, minor].as_slice()
    }
}

pub(crate) type Packages = Mutex<HashMap<Value, Arc<Mutex<Option<Arc<Package>>>>>>;
