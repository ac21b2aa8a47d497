//! `config init`: a configuration that spells out the defaults, so that using it as it is changes nothing.

use std::collections::{BTreeMap, HashSet};

use churten_config::{Setting, Support};
use churten_value::shell;

use super::selection::Selected;
use crate::cli::InitFormat;

pub(super) fn configuration(selected: &Selected, disabled: bool, format: InitFormat) -> String {
    let mut seen = HashSet::new();
    let mut sections: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for setting in selected.keys().map(|key| key.setting) {
        let names = match format {
            InitFormat::Ini => setting.ini,
            InitFormat::Env => setting.env,
            InitFormat::Vars => setting.vars,
        };
        // A name such as NO_COLOR means something to other programs too.
        let Some(name) = names.iter().rev().find(|name| **name != "NO_COLOR").filter(|name| seen.insert(**name)) else {
            continue;
        };
        let default = setting.default.unwrap_or_default().replace("{home}", "~/.ansible");
        let (section, comment_sign, line) = match format {
            InitFormat::Ini => {
                let (section, key) = name.rsplit_once('.').unwrap_or(("defaults", name));
                (section, ";", format!("{key}={default}"))
            }
            InitFormat::Env => ("", "#", format!("{name}={}", shell::quote(&default))),
            InitFormat::Vars => ("", "#", format!("{name}: '{}'", default.replace('\'', "''"))),
        };
        let prefix = if disabled || !is_safe_to_spell_out(setting) { comment_sign } else { "" };
        let about = format!("# {} ({}). {}", setting.name, setting.kind.ansible_name(), setting.support.sentence());
        sections.entry(section).or_default().push(format!("{about}\n{prefix}{line}\n"));
    }
    let with_heading = |(section, entries): (&str, Vec<String>)| match section {
        "" => entries.join("\n"),
        _ => format!("[{section}]\n{}", entries.join("\n")),
    };
    sections.into_iter().map(with_heading).collect::<Vec<_>>().join("\n")
}

/// An empty value is not the same as none, and the defaults of some settings depend on the release that is followed.
fn is_safe_to_spell_out(setting: &Setting) -> bool {
    let depends_on_release = setting.support == Support::Removed || setting.default_depends_on_release;
    setting.default.is_some_and(|default| !default.is_empty()) && !depends_on_release
}
