//! Reads the options of connection and become plugins from variables, keywords, flags and settings, in that order.

use std::str::FromStr;

use churten_config::{AnyKey, Key, Source, settings, types};
use churten_playbook::Keyword;
use churten_value::{Error, Result, Value};

use crate::context::RunContext;
use crate::keywords::to_flag;
use crate::render::{HostTask, TaskVars};

#[derive(Clone, Copy)]
pub(super) struct PluginOptions<'a> {
    pub host_task: HostTask<'a>,
    pub vars: &'a TaskVars,
}

impl PluginOptions<'_> {
    pub fn run(&self) -> &RunContext {
        self.host_task.run()
    }

    pub fn keyword(&self, keyword: Keyword) -> Result<Option<Value>> {
        self.host_task.task.context.keyword(keyword, &self.vars.templar)
    }

    /// An option that no keyword or flag sets.
    pub fn text(&self, key: impl Into<AnyKey>) -> Result<Option<String>> {
        self.overridable(key, None, None)
    }

    /// The same, where empty text means that it is not set.
    pub fn filled_text(&self, key: impl Into<AnyKey>) -> Result<Option<String>> {
        Ok(self.text(key)?.filter(|text| !text.is_empty()))
    }

    pub fn flag(&self, key: Key<types::Flag>) -> Result<bool> {
        let full_name = key.any().setting.name;
        to_flag(full_name.split_once('.').map_or(full_name, |(_, name)| name), &self.vars.setting(key)?)
    }

    /// `general` is the setting that the command line's flag sets for all plugins.
    pub fn overridable(
        &self,
        key: impl Into<AnyKey>,
        keyword: Option<Keyword>,
        general: Option<AnyKey>,
    ) -> Result<Option<String>> {
        let key = key.into();
        let config = &self.run().config;
        let mut value = self.vars.target_variable(key.setting.vars)?;
        if let (None, Some(keyword)) = (&value, keyword) {
            value = self.keyword(keyword)?;
        }
        let from_flag = general.filter(|general| *config.source(*general) == Source::CommandLine);
        match value.unwrap_or_else(|| config.get(from_flag.unwrap_or(key))) {
            Value::None => Ok(None),
            value => Ok(Some(value.to_string())),
        }
    }
}

/// The name or address by which the host on which the task acts is reached.
pub(crate) fn address(host_task: HostTask<'_>, vars: &TaskVars) -> Result<String> {
    match vars.target_variable(settings::SSH_HOST.any().setting.vars)? {
        Some(address) => Ok(address.to_string()),
        None => Ok(vars.delegate().unwrap_or(host_task.host).name.to_string()),
    }
}

pub(super) fn whole_number<T: FromStr>(name: &str, text: Option<String>) -> Result<Option<T>> {
    let invalid =
        |text: &str| Error::failed(format!("The connection's {name} must be a whole number in range, not '{text}'."));
    text.map(|text| text.trim().parse().map_err(|_| invalid(&text))).transpose()
}
