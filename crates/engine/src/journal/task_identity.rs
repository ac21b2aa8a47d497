//! What tells a task from the others, and from what it was before an edit. Its place in its file plays no part.

use churten_playbook::{Keyword, Loop};
use churten_value::{Value, map};
use sha2::{Digest as _, Sha256};

use super::entries::Digest;
use super::stored_value::Stored;
use crate::plan::Task;

/// The salt keeps a digest from being looked up in a table of known passwords.
pub(super) fn digest(salt: &str, value: &Value) -> Digest {
    let tokens = serde_json::to_vec(&Stored(value.clone())).unwrap_or_default();
    hex::encode(&Sha256::new().chain_update(salt).chain_update(tokens).finalize()[..12])
}

/// All that decides what a task does, apart from the variables that it reads.
pub(super) fn as_written(task: &Task) -> Value {
    let written = &task.written;
    let context = &task.context;
    let control = &written.loop_control;
    let source = match &written.source {
        None => Value::None,
        Some(Loop::List(items)) => vec![items].into(),
        Some(Loop::With { lookup, terms }) => vec![lookup.into(), terms.clone()].into(),
    };
    let keywords = context.nearest.iter().filter(|(keyword, _)| *keyword != Keyword::Debugger);
    let register = written.register.iter().map(|each| vec![Some(&each.name), each.expression.as_ref()]);
    let of_loop = [&control.loop_var, &control.index_var, &control.extended, &control.extended_allitems];
    let fields = map! {
        "title" => task.written_title(),
        "action" => &written.action,
        "args" => written.args.clone(),
        "templated_args" => written.templated_args.clone(),
        "loop" => source,
        "loop_control" => of_loop.into_iter().cloned().collect::<Value>(),
        "break_when" => control.break_when.clone(),
        "register" => register.collect::<Value>(),
        "changed_when" => written.changed_when.clone(),
        "failed_when" => written.failed_when.clone(),
        "until" => written.until.clone(),
        "retries" => written.retries.clone(),
        "async" => written.async_limit.clone(),
        "poll" => written.poll.clone(),
        "when" => context.when.clone(),
        "environment" => context.environment.clone(),
        "module_defaults" => context.module_defaults.clone(),
        "keywords" => keywords.map(|(keyword, value)| vec![keyword.name().into(), value.clone()]).collect::<Value>(),
    };
    fields.into()
}
