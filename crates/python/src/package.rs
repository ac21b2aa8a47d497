//! A Python module, packed for the hosts that run it.

use std::collections::HashMap;
use std::sync::Arc;

use churten_release::{Rules, Version};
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
    /// The rules of the release that packed it, which may be another than the one that the run follows.
    pub fn rules(&self) -> &'static Rules {
        Version::parse(&self.version).unwrap_or_default().release.rules()
    }
}

pub(crate) type Packages = Mutex<HashMap<Value, Arc<Mutex<Option<Arc<Package>>>>>>;
