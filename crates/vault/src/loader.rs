//! Reads a project's files: decrypts them, parses YAML or JSON, and marks what the user wrote as trusted.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_value::{Error, ErrorKind, List, MAX_TEXT, Map, Notice, Notices, Origin, Result, Value, json, path, yaml};
use parking_lot::Mutex;

use crate::keyring::VaultedText;
use crate::{Keyring, is_encrypted, secrets};

/// What a key that appears twice in a YAML mapping leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DuplicateKeys {
    #[default]
    Warn,
    Error,
    Ignore,
}

/// What tells one version of a file from the next.
type FileVersion = (u64, u64, [i64; 4]);

#[derive(Default)]
pub struct Loader {
    keyring: Arc<Keyring>,
    notices: Option<Arc<dyn Notices>>,
    duplicate_keys: DuplicateKeys,
    loaded: Mutex<HashMap<PathBuf, (FileVersion, Value)>>,
}

impl Loader {
    pub fn new(keyring: Keyring, duplicate_keys: DuplicateKeys, notices: Arc<dyn Notices>) -> Self {
        Self { keyring: Arc::new(keyring), notices: Some(notices), duplicate_keys, loaded: Mutex::default() }
    }

    pub fn keyring(&self) -> &Keyring {
        &self.keyring
    }

    /// The YAML and JSON files that have been loaded so far.
    pub fn loaded_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.loaded.lock().keys().cloned().collect();
        files.sort();
        files
    }

    /// Takes a file off the list of those that have been loaded.
    pub fn forget(&self, file: &Path) {
        let mut loaded = self.loaded.lock();
        loaded.remove(file);
        loaded.remove(&path::absolute(file));
    }

    /// The file's bytes, decrypted if it is vaulted.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.decrypt(fs::read(path).map_err(|error| unreadable(path, &error))?, path)
    }

    pub fn is_encrypted(&self, path: &Path) -> bool {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(32).read_to_end(&mut start)).is_ok() && is_encrypted(&start)
    }

    /// The file's text without a byte order mark, and whether it was vaulted.
    pub fn read_text(&self, path: &Path) -> Result<(String, bool)> {
        let mut data = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_TEXT as u64 + 1).read_to_end(&mut data));
        if read.map_err(|error| unreadable(path, &error))? > MAX_TEXT {
            return Err(Error::parse(format!("{} is larger than the limit of {MAX_TEXT} bytes.", path.display())));
        }
        let vaulted = is_encrypted(&data);
        let mut text = String::from_utf8(self.decrypt(data, path)?).map_err(|error| {
            let lines = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
            Error::parse("The file is not UTF-8 text.")
                .at(&Origin::new(path, lines as u32, 0))
                .with_help("Save it as UTF-8.")
        })?;
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        Ok((text, vaulted))
    }

    /// A YAML or JSON file's trusted value. Everything in a vaulted file becomes a secret.
    pub fn load(&self, path: &Path) -> Result<Value> {
        let path = if path.is_absolute() { path.to_owned() } else { path::absolute(path) };
        let status = fs::metadata(&path).map_err(|error| unreadable(&path, &error))?;
        let times = [status.mtime(), status.mtime_nsec(), status.ctime(), status.ctime_nsec()];
        let stamp = (status.ino(), status.size(), times);
        if let Some((_, value)) = self.loaded.lock().get(&path).filter(|(known, _)| *known == stamp) {
            return Ok(value.clone());
        }
        let (text, vaulted) = self.read_text(&path)?;
        let value = self.parse(&text, &path, true)?;
        if vaulted {
            secrets::register_value(&value);
        }
        self.loaded.lock().insert(path, (stamp, value.clone()));
        Ok(value)
    }

    /// JSON is tried first, since YAML 1.1 reads some of it differently, such as `1e3`.
    pub fn parse(&self, text: &str, name: &Path, trusted: bool) -> Result<Value> {
        if text.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '['])
            && let Ok(value) = json::parse(text)
        {
            return Ok(self.adopt(&value, trusted, &Origin::new(name, 0, 0)));
        }
        let noted = Mutex::new(Vec::new());
        let note = |notice: Notice| noted.lock().push(notice);
        let vault = |ciphertext| VaultedText::value(ciphertext, &self.keyring);
        let source = yaml::Source { file: Some(name.into()), trusted, vault: Some(&vault), notices: Some(&note) };
        let value = yaml::load(text, &source)?;
        for notice in noted.into_inner() {
            match (self.duplicate_keys, notice.message.contains("duplicate mapping key")) {
                (DuplicateKeys::Ignore, true) => {}
                (DuplicateKeys::Error, true) => return Err(Error::parse(notice.message).at(&notice.origin)),
                _ => self.notices.iter().for_each(|notices| notices.notice(notice.clone())),
            }
        }
        Ok(value)
    }

    /// Gives a value from JSON or TOML its trust and origin, and reads `__ansible_vault` and `__ansible_unsafe`.
    pub fn adopt(&self, value: &Value, trusted: bool, origin: &Origin) -> Value {
        let adopt = |value| self.adopt(value, trusted, origin);
        match value {
            Value::Str(text) => text.clone().with_trust(trusted).with_origin(origin.clone()).into(),
            Value::List(items) | Value::Tuple(items) => {
                items.iter().map(adopt).collect::<List>().with_origin(origin.clone()).into()
            }
            Value::Map(entries) => match (entries.get("__ansible_vault"), entries.get("__ansible_unsafe")) {
                (Some(text @ Value::Str(_)), _) => VaultedText::value(adopt(text).to_text(), &self.keyring),
                (_, Some(text @ Value::Str(_))) => self.adopt(text, false, origin),
                _ => {
                    let entries = entries.iter().map(|(key, value)| (key.clone(), adopt(value)));
                    entries.collect::<Map>().with_origin(origin.clone()).into()
                }
            },
            other => other.clone(),
        }
    }

    fn decrypt(&self, data: Vec<u8>, path: &Path) -> Result<Vec<u8>> {
        if !is_encrypted(&data) {
            return Ok(data);
        }
        Ok(self.keyring.decrypt(&data).map_err(|error| error.at(&Origin::new(path, 0, 0)))?.0)
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    if error.kind() == io::ErrorKind::NotFound {
        let message = format!("Could not find or access '{}' on the Ansible Controller.", path.display());
        Error::new(ErrorKind::NotFound, message)
    } else {
        Error::parse(format!("Could not read '{}': {error}.", path.display()))
    }
}
