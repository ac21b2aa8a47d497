//! The value of every setting for one run, and where each came from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use churten_release::{Release, Rules, Version};
use churten_value::pairs::unquote;
use churten_value::{Error, ErrorKind, List, Notice, Notices, Origin, Result, Value, path};

use crate::convert::convert;
use crate::definition::{AnyKey, Key, Kind, Setting, Support, types};
use crate::ini::Ini;
use crate::{search, settings};

#[derive(Clone, Debug)]
pub struct Config {
    file: Option<Arc<Path>>,
    ini: Ini,
    /// In the table's order.
    slots: Vec<Slot>,
    ansible_version: Version,
    compared_release: Option<Release>,
}

#[derive(Clone, Debug, Default)]
struct Slot {
    /// A default is worked out when it is first read.
    value: OnceLock<Value>,
    source: Source,
}

/// Where a setting's value came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    Default,
    Environment(&'static str),
    File(Origin),
    CommandLine,
}

impl Default for Config {
    fn default() -> Self {
        let slots = settings::all().map(|_| Slot::default()).collect();
        Self { file: None, ini: Ini::default(), slots, ansible_version: Version::default(), compared_release: None }
    }
}

impl Config {
    /// Reads this process's environment, and the `ansible.cfg` that applies to it.
    pub fn load(notices: &dyn Notices) -> Result<Self> {
        Self::load_from(&process_environment(), &path::absolute(Path::new(".")), notices)
    }

    /// Reads this process's environment, and this file in place of the usual one.
    pub fn load_with_file(file: &Path, notices: &dyn Notices) -> Result<Self> {
        let mut environment = process_environment();
        environment.insert("ANSIBLE_CONFIG".into(), file.to_string_lossy().into_owned());
        Self::load_from(&environment, &path::absolute(Path::new(".")), notices)
    }

    pub fn load_from(environment: &HashMap<String, String>, working: &Path, notices: &dyn Notices) -> Result<Self> {
        let mut config = Self::default();
        if let Some(file) = search::find(environment.get("ANSIBLE_CONFIG").map(String::as_str), working, notices) {
            let file: Arc<Path> = file.into();
            let text = std::fs::read_to_string(&file).map_err(|error| {
                Error::new(ErrorKind::Options, format!("Error reading config file {}: {error}.", file.display()))
            })?;
            config.ini = Ini::parse(&text, &file)?;
            config.file = Some(file);
        }
        for (index, setting) in settings::all().enumerate() {
            if let Some((value, source)) = config.read(setting, environment, notices)? {
                if let Support::Warned(reason) = setting.support
                    && value != config.default_of(setting)
                {
                    let message = format!("The setting {} has no effect: {reason}.", source.label(setting));
                    notices.notice(Notice::warning(message).at(source.origin()));
                }
                config.slots[index] = Slot { value: value.into(), source };
            }
        }
        Ok(config)
    }

    fn read(
        &self,
        setting: &Setting,
        environment: &HashMap<String, String>,
        notices: &dyn Notices,
    ) -> Result<Option<(Value, Source)>> {
        let (text, source, base) = if let Some((name, text)) =
            setting.env.iter().rev().find_map(|name| Some((*name, environment.get(*name)?)))
        {
            (text.as_str(), Source::Environment(name), None)
        } else if let Some(entry) = setting.ini.iter().rev().find_map(|name| self.ini.get(name)) {
            let text = if setting.kind == Kind::Text { unquote(&entry.text) } else { &entry.text };
            (text, Source::File(entry.origin.clone()), entry.origin.file.parent())
        } else {
            return Ok(None);
        };
        let invalid = |help: String| {
            let message = format!("The setting {} has an invalid value '{text}'.", source.label(setting));
            Error::new(ErrorKind::Options, message).at(source.origin()).with_help(help)
        };
        let value = match convert(setting.kind, text, base) {
            Some(value) => value,
            // Ansible takes any other word as false, `yes # comment` included.
            None if setting.kind == Kind::Flag => {
                if !text.is_empty() {
                    let message = format!("'{text}' is no boolean, so the setting {} is false.", source.label(setting));
                    notices.notice(Notice::warning(message).at(source.origin()));
                }
                Value::Bool(false)
            }
            None if text.is_empty() && base.is_none() => return Ok(None),
            None => {
                return Err(invalid(
                    "It takes a number, without quotes. A comment after a value starts with ' ;'.".into(),
                ));
            }
        };
        if base.is_some() && value.as_bool().is_none() && text.contains(" # ") {
            let message = format!(
                "The '#' and what follows it are part of the setting {}. A comment after a value starts with ' ;'.",
                source.label(setting)
            );
            notices.notice(Notice::warning(message).at(source.origin()));
        }
        let allowed = |word: &Value| setting.choices.is_empty() || setting.choices.contains(&&*word.to_text());
        if !value.as_list().map_or_else(|| allowed(&value), |words| words.iter().all(allowed)) {
            return Err(invalid(format!("Valid values are: {}.", setting.choices.join(", "))));
        }
        Ok(Some((value, source)))
    }

    fn default_of(&self, setting: &Setting) -> Value {
        let text = match setting.default {
            None => return Value::None,
            Some("") if setting.kind != Kind::Text => return List::new().into(),
            Some(text) if text.contains("{home}") => {
                &text.replace("{home}", self.text(settings::ANSIBLE_HOME).unwrap_or(""))
            }
            Some(text) => text,
        };
        convert(setting.kind, text, None).unwrap_or_default()
    }

    fn value(&self, key: impl Into<AnyKey>) -> &Value {
        let key = key.into();
        self.slots[key.index].value.get_or_init(|| self.default_of(key.setting))
    }

    pub fn get(&self, key: impl Into<AnyKey>) -> Value {
        self.value(key).clone()
    }

    pub fn flag(&self, key: Key<types::Flag>) -> bool {
        self.value(key).to_flag().unwrap_or(false)
    }

    pub fn int(&self, key: Key<types::Integer>) -> Option<i64> {
        self.value(key).as_i64()
    }

    pub fn text(&self, key: Key<types::Text>) -> Option<&str> {
        self.value(key).as_str()
    }

    /// A list's items, or a single value as a list of one.
    pub fn list(&self, key: Key<types::List>) -> Vec<String> {
        match self.value(key) {
            Value::None => Vec::new(),
            Value::List(items) => items.iter().map(Value::to_string).collect(),
            value => vec![value.to_string()],
        }
    }

    pub fn paths(&self, key: Key<types::List>) -> Vec<PathBuf> {
        self.list(key).into_iter().map(PathBuf::from).collect()
    }

    /// Overrides a setting, as a flag does.
    pub fn set(&mut self, key: impl Into<AnyKey>, value: Value) {
        self.slots[key.into().index] = Slot { value: value.into(), source: Source::CommandLine };
    }

    /// Makes this the version of ansible-core whose rules apply.
    pub fn follow(&mut self, version: Version) {
        self.ansible_version = version;
        let rules = self.rules();
        if rules.callback_whitelist_is_read {
            self.fall_back(settings::CALLBACKS_ENABLED.any(), settings::CALLBACK_WHITELIST.any());
        }
        if rules.collections_paths_is_read {
            self.fall_back(settings::COLLECTIONS_PATHS.any(), settings::COLLECTIONS_PATHS_PLURAL.any());
        }
        if rules.inventory_folders_skip_ini_files && self.is_default(settings::INVENTORY_IGNORE_EXTS) {
            let mut endings = self.list(settings::INVENTORY_IGNORE_EXTS);
            endings.push(".ini".into());
            self.slots[settings::INVENTORY_IGNORE_EXTS.any().index].value = Value::from(endings).into();
        }
    }

    /// Gives a setting the value that it has under an older name, unless the newer name was given at least as near.
    fn fall_back(&mut self, newer: AnyKey, older: AnyKey) {
        let rank = |key: AnyKey| match self.source(key) {
            Source::Default => 0,
            Source::File(_) => 1,
            Source::Environment(_) => 2,
            Source::CommandLine => 3,
        };
        if rank(older) > rank(newer) {
            self.slots[newer.index] = self.slots[older.index].clone();
        }
    }

    pub fn ansible_version(&self) -> &Version {
        &self.ansible_version
    }

    /// Has each template evaluated under this release's rules too, as `--against` asks.
    pub fn compare_with(&mut self, release: Release) {
        self.compared_release = Some(release);
    }

    pub fn compared_release(&self) -> Option<Release> {
        self.compared_release
    }

    pub fn rules(&self) -> &'static Rules {
        self.ansible_version.release.rules()
    }

    pub fn source(&self, key: impl Into<AnyKey>) -> &Source {
        &self.slots[key.into().index].source
    }

    pub fn is_default(&self, key: impl Into<AnyKey>) -> bool {
        *self.source(key) == Source::Default
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The section, key and position of each entry in the file, in the file's order.
    pub fn file_entries(&self) -> Vec<(&str, &str, &Origin)> {
        self.ini.entries()
    }

    /// The file's text for a key that is not in the table, such as a lookup's option.
    pub fn ini(&self, section: &str, key: &str) -> Option<&str> {
        Some(&self.ini.get(&format!("{section}.{key}"))?.text)
    }
}

fn process_environment() -> HashMap<String, String> {
    let as_text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    std::env::vars_os().map(|(name, value)| (as_text(name), as_text(value))).collect()
}

impl Source {
    pub fn origin(&self) -> Option<&Origin> {
        if let Self::File(origin) = self { Some(origin) } else { None }
    }

    /// The setting's name as the user knows it.
    fn label(&self, setting: &Setting) -> &'static str {
        match (self, setting.ini.last()) {
            (Self::Environment(name), _) => name,
            (Self::File(_), Some(key)) => key.rsplit('.').next().unwrap_or(key),
            _ => setting.name,
        }
    }
}
