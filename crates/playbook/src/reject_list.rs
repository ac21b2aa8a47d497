//! The modules that an administrator has forbidden, in the file that `plugin_filters_cfg` names.

use std::path::Path;

use churten_config::settings;
use churten_value::{Error, Notice, Result, Str, Value};

use crate::project::Project;

const USUAL_FILE: &str = "/etc/ansible/plugin_filters.yml";

impl Project {
    /// As in Ansible, the list is compared with the name as the task spells it.
    pub(crate) fn refuse_rejected(&self, name: &Str) -> Result<()> {
        let named_file = self.config.text(settings::PLUGIN_FILTERS_CFG);
        let file = Path::new(named_file.unwrap_or(USUAL_FILE));
        if !file.exists() {
            if named_file.is_some() {
                let message = format!("The plugin filter file {} does not exist.", file.display());
                self.notices.notice(Notice::warning(message));
            }
            return Ok(());
        }
        if self.rejected_names(file)?.iter().any(|rejected| rejected.as_str() == Some(name)) {
            let message = format!("couldn't resolve module/action '{name}'. {} rejects it.", file.display());
            return Err(Error::parse(message).at(name.origin()));
        }
        Ok(())
    }

    fn rejected_names(&self, file: &Path) -> Result<Vec<Value>> {
        let content = self.variables(file)?;
        let invalid = |reason: &str| Error::parse(format!("The plugin filter file {} {reason}.", file.display()));
        if content.get("filter_version").is_none_or(|version| version.to_text().trim() != "1.0") {
            return Err(invalid("needs `filter_version: '1.0'`"));
        }
        match content.get("module_rejectlist") {
            Some(Value::List(names)) => Ok(names.to_vec()),
            Some(Value::None) => Ok(Vec::new()),
            _ => Err(invalid("needs a list as its `module_rejectlist`")),
        }
    }
}
