//! The interpreters among which discovery chooses on a host.

use churten_config::{Source, settings};
use churten_playbook::as_items;
use churten_release::Rules;
use churten_value::{Result, Value};

use super::context::ActionContext;

/// `interpreter_python_fallback`, whose default differs between releases.
pub(super) fn fallback_interpreters(context: &ActionContext<'_>) -> Result<Vec<String>> {
    let key = settings::INTERPRETER_PYTHON_FALLBACK;
    let config = &context.run().config;
    let is_default = matches!(config.source(key), Source::Default)
        && context.vars.target_variable(key.any().setting.vars)?.is_none();
    if is_default && let Some(older) = default_of_older_release(config.rules()) {
        return Ok(older);
    }
    Ok(as_items(&context.vars.setting(key)?).iter().map(Value::to_string).collect())
}

fn default_of_older_release(rules: &Rules) -> Option<Vec<String>> {
    let limits = [
        (rules.discovery_starts_at_python_3_11, 5..=11),
        (rules.discovery_starts_at_python_3_12, 6..=12),
        (rules.discovery_starts_at_python_3_13, 8..=13),
        (rules.discovery_starts_at_python_3_14, 9..=14),
    ];
    let (_, minors) = limits.into_iter().find(|(holds, _)| *holds)?;
    let others: &[&str] = if rules.discovery_prefers_the_distributions_python {
        &["/usr/bin/python3", "/usr/libexec/platform-python", "python2.7", "/usr/bin/python", "python"]
    } else {
        &["/usr/bin/python3", "python3"]
    };
    let numbered = minors.rev().map(|minor| format!("python3.{minor}"));
    Some(numbered.chain(others.iter().map(|name| name.to_string())).collect())
}
