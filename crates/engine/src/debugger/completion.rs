//! Completes commands, the names of variables and the keys within them. It renders nothing, so no lookup runs.

use churten_builtins::Scope;
use churten_value::Value;

use super::command::{self, is_in_name};

pub(super) fn complete(scope: &dyn Scope, before_cursor: &str) -> (usize, Vec<String>) {
    let word_start = before_cursor.trim_end_matches(is_in_name).len();
    let (before_word, word) = before_cursor.split_at(word_start);
    let mut candidates = match ["['", "[\"", "."].into_iter().find_map(|opening| before_word.strip_suffix(opening)) {
        Some(owner) => {
            let path_start = owner.trim_end_matches(|letter| is_in_name(letter) || letter == '.').len();
            keys_at(scope, &owner[path_start..]).unwrap_or_default()
        }
        None => scope.variable_names().iter().map(|name| name.to_string()).collect(),
    };
    if before_word.trim().is_empty() {
        candidates.extend(command::NAMES.map(String::from));
    }
    candidates.retain(|candidate| candidate.starts_with(word));
    candidates.sort();
    candidates.dedup();
    (word_start, candidates)
}

/// The keys of the mapping that a path such as `a.b` leads to.
fn keys_at(scope: &dyn Scope, path: &str) -> Option<Vec<String>> {
    let mut names = path.split('.');
    let mut value = scope.variable(names.next()?).ok()??;
    for name in names {
        value = match &value {
            Value::Object(object) => object.get(&name.into()).ok()??,
            other => other.as_map()?.get(name)?.clone(),
        };
    }
    match &value {
        Value::Object(object) => Some(object.keys()?.iter().map(Value::to_string).collect()),
        other => Some(other.as_map()?.keys().map(Value::to_string).collect()),
    }
}
