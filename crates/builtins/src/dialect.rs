//! The rules by which templates are rendered: those of one release, with the settings that it reads.

use churten_config::{Config, settings};
use churten_jinja::Joining;
use churten_release::{Release, Rules};

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub rules: &'static Rules,
    /// For a template in a YAML value. Files have their own.
    pub joining: Joining,
    /// Under `jinja2_native`, even a template file prints a null as `None`.
    pub spells_none: bool,
    pub allows_broken_conditionals: bool,
    /// A template that meets an undefined value stays as it is written.
    pub keeps_undefined_templates: bool,
}

impl Dialect {
    pub fn new(release: Release, config: &Config) -> Self {
        let rules = release.rules();
        let is_native =
            !config.is_default(settings::DEFAULT_JINJA2_NATIVE) && config.flag(settings::DEFAULT_JINJA2_NATIVE);
        let joining = match (rules.templates_give_text, is_native) {
            (false, _) => Joining::Values,
            (true, false) => Joining::TextOrCollection,
            (true, true) => Joining::AnyLiteral,
        };
        let allows_broken_conditionals = if config.is_default(settings::ALLOW_BROKEN_CONDITIONALS) {
            rules.conditions_are_truthy
        } else {
            config.flag(settings::ALLOW_BROKEN_CONDITIONALS)
        };
        let keeps_undefined_templates =
            rules.templates_give_text && !config.flag(settings::DEFAULT_UNDEFINED_VAR_BEHAVIOR);
        let spells_none = joining == Joining::AnyLiteral;
        Self { rules, joining, spells_none, allows_broken_conditionals, keeps_undefined_templates }
    }
}
