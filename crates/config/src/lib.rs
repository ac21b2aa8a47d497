//! Settings, from the environment, `ansible.cfg` and their defaults, in that order.
//! It does not know who reads them; a variable that overrides a setting is the engine's to apply.

mod convert;
mod ini;
mod search;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use churten_value::pairs::unquote;
use churten_value::{Error, ErrorKind, List, Notice, Notices, Origin, Result, Value, path};

use convert::convert;
use ini::Ini;
pub use table::{Kind, Setting, Support, settings, variables};

/// Names are those of `ansible-config list`, or `PLUGIN.OPTION`. An unknown name has no value.
#[derive(Clone, Debug)]
pub struct Config {
    file: Option<Arc<Path>>,
    ini: Ini,
    /// In the table's order.
    slots: Vec<Slot>,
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
        Self { file: None, ini: Ini::default(), slots: settings().map(|_| Slot::default()).collect() }
    }
}

impl Config {
    /// Reads this process's environment, and the `ansible.cfg` that applies to it.
    pub fn load(notices: &dyn Notices) -> Result<Self> {
        let environment = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
        Self::load_from(&environment.collect(), &path::absolute(Path::new(".")), notices)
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
        for (index, setting) in settings().enumerate() {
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
            Some(text) if text.contains("{home}") => &text.replace("{home}", self.text("ANSIBLE_HOME").unwrap_or("")),
            Some(text) => text,
        };
        convert(setting.kind, text, None).unwrap_or_default()
    }

    fn value(&self, name: &str) -> Option<&Value> {
        let (index, setting) = table::find(name)?;
        Some(self.slots[index].value.get_or_init(|| self.default_of(setting)))
    }

    pub fn has(&self, name: &str) -> bool {
        table::find(name).is_some()
    }

    pub fn get(&self, name: &str) -> Value {
        self.value(name).cloned().unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name).and_then(Value::to_flag).unwrap_or(false)
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.value(name)?.as_i64()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_str()
    }

    /// A list's items, or a single value as a list of one.
    pub fn list(&self, name: &str) -> Vec<String> {
        match self.value(name) {
            None | Some(Value::None) => Vec::new(),
            Some(Value::List(items)) => items.iter().map(Value::to_string).collect(),
            Some(value) => vec![value.to_string()],
        }
    }

    pub fn paths(&self, name: &str) -> Vec<PathBuf> {
        self.list(name).into_iter().map(PathBuf::from).collect()
    }

    /// Overrides a setting, as a flag does.
    pub fn set(&mut self, name: &str, value: Value) {
        if let Some((index, _)) = table::find(name) {
            self.slots[index] = Slot { value: value.into(), source: Source::CommandLine };
        }
    }

    pub fn source(&self, name: &str) -> &Source {
        table::find(name).map_or(&Source::Default, |(index, _)| &self.slots[index].source)
    }

    pub fn is_default(&self, name: &str) -> bool {
        *self.source(name) == Source::Default
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The file's text for a key that is not in the table, such as a lookup's option.
    pub fn ini(&self, section: &str, key: &str) -> Option<&str> {
        Some(&self.ini.get(&format!("{section}.{key}"))?.text)
    }
}

impl Source {
    fn origin(&self) -> Option<&Origin> {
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
