//! The `jsonfile` fact cache, one file a host, shared with Ansible.
//! Up to 2.18 a file is the facts as JSON. From 2.19 its name has `s1_` in front, and the JSON is a string inside it.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use churten_config::{Config, settings};
use churten_value::{Error, ErrorKind, Map, Result, Value, json, map, path};
use sha2::{Digest, Sha256};

use crate::listing::entries;

const WRAPPED_PREFIX: &str = "s1_";

const PAYLOAD: &str = "__payload__";

pub(super) struct Files {
    folder: PathBuf,
    prefix: String,
    lifetime: Option<Duration>,
    /// Whether files are written in the newer format.
    wrapped: bool,
}

impl Files {
    pub fn open(config: &Config) -> Result<Self> {
        let unset = || Error::new(ErrorKind::Options, "The jsonfile cache needs a folder in fact_caching_connection.");
        let folder = PathBuf::from(config.text(settings::JSONFILE_URI).ok_or_else(unset)?);
        fs::create_dir_all(&folder).map_err(|error| failure("create", &folder, &error))?;
        let prefix = config.text(settings::JSONFILE_PREFIX).unwrap_or_default().to_owned();
        let files = entries(&folder)?;
        let names = files.iter().filter_map(|file| file.file_name()?.to_str()).filter(|name| !name.starts_with('.'));
        let keys: Vec<&str> = names.filter_map(|name| name.strip_prefix(&prefix)).collect();
        let is_newer = keys.is_empty() || keys.iter().any(|key| key.starts_with(WRAPPED_PREFIX));
        let seconds = config.int(settings::JSONFILE_TIMEOUT).filter(|seconds| *seconds != 0);
        let lifetime = seconds.map(|seconds| Duration::from_secs(seconds.try_into().unwrap_or(0)));
        Ok(Self { wrapped: is_newer && config.flag(settings::JSONFILE_PERSIST_METADATA), folder, prefix, lifetime })
    }

    /// Facts that cannot be brought up to date must not be used.
    pub fn check_writable(&self) -> Result<()> {
        tempfile::tempfile_in(&self.folder).map(drop).map_err(|error| failure("write to", &self.folder, &error))
    }

    /// The host's facts, unless they have expired. They are never trusted.
    pub fn get(&self, host: &str) -> Result<Option<Map>> {
        for wrapped in [self.wrapped, !self.wrapped] {
            let file = self.file(host, wrapped);
            let Some(status) = path::status(&file)? else { continue };
            let modified = status.modified().map_err(|error| failure("read", &file, &error))?;
            if self.lifetime.is_some_and(|lifetime| modified.elapsed().unwrap_or_default() > lifetime) {
                return Ok(None);
            }
            let text = fs::read_to_string(&file).map_err(|error| failure("read", &file, &error))?;
            let damaged = || Error::failed(format!("The fact cache file {} is damaged.", file.display()));
            return decode(&text).map(Some).ok_or_else(|| damaged().with_help("Remove it, or use --flush-cache."));
        }
        Ok(None)
    }

    pub fn set(&self, host: &str, facts: &Map) -> Result<()> {
        let style = json::Style { keep_vaulted: true, ..Default::default() };
        let mut text = json::to_string(&facts.clone().into(), &style)?;
        if self.wrapped {
            text = json::to_string(&map! { PAYLOAD => text }.into(), &style)?;
        }
        let file = self.file(host, self.wrapped);
        let write = || {
            let mut draft =
                tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(&self.folder)?;
            draft.write_all(text.as_bytes())?;
            draft.as_file().sync_all()?;
            draft.persist(&file).map(drop).map_err(io::Error::from)
        };
        write().map_err(|error| failure("write", &file, &error))
    }

    pub fn remove(&self, host: &str) -> Result<()> {
        [true, false].map(|wrapped| self.file(host, wrapped)).iter().try_for_each(|file| match fs::remove_file(file) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failure("remove", file, &error)),
            _ => Ok(()),
        })
    }

    /// A name that could leave the folder is replaced by the start of its hash, as Ansible does.
    fn file(&self, host: &str, wrapped: bool) -> PathBuf {
        let mut key = format!("{}{host}", if wrapped { WRAPPED_PREFIX } else { "" });
        if key.contains(['/', '<', '>', '|']) || key.contains("..") {
            key = hex::encode(Sha256::digest(&key)).chars().take(key.chars().count().max(12)).collect();
        }
        self.folder.join(format!("{}{key}", self.prefix))
    }
}

fn failure(verb: &str, file: &Path, error: &io::Error) -> Error {
    Error::failed(format!("Could not {verb} the fact cache's {}: {error}.", file.display()))
}

fn decode(text: &str) -> Option<Map> {
    let mut content = json::parse(text).ok()?;
    if let Some(payload) = content.as_map()?.get_str(PAYLOAD) {
        content = json::parse(payload).ok()?;
    }
    untagged(&content).as_map().cloned()
}

/// Ansible writes a value that has an origin or trust as a mapping around the value.
fn untagged(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(untagged).collect(),
        Value::Map(entries) => {
            let inner = entries.get("value").or_else(|| entries.get("iso8601"));
            match inner.filter(|_| entries.contains_key("__ansible_type")).or_else(|| entries.get("__ansible_unsafe")) {
                Some(inner) => untagged(inner),
                None => entries.iter().map(|(key, value)| (key, untagged(value))).collect::<Map>().into(),
            }
        }
        other => other.clone(),
    }
}
