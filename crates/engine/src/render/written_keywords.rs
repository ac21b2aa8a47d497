//! Keywords as Python plugins see them: not rendered, and under the names of Ansible's attributes.

use churten_playbook::{Keyword, Loop, Projection};
use churten_value::{Map, Value, map};

use crate::context::RunContext;
use crate::inherit::TaskContext;
use crate::plan::Task;

/// Those that a play has too. One that is not set is `None`.
pub(crate) fn inherited_keywords(run: &RunContext, context: &TaskContext) -> Map {
    let mut keywords: Map =
        Keyword::all().map(|keyword| (keyword.name(), context.written(keyword).next().cloned())).collect();
    let full_name = |name: &Value| match run.project.action(&name.to_text(), &[]) {
        Ok(action) => action.name.clone(),
        // A group of actions keeps its name.
        Err(_) => name.to_text(),
    };
    let defaults: Map = context.module_defaults.iter().map(|(name, args)| (full_name(name), args)).collect();
    keywords.update(&map! {
        "collections" => context.collections.clone(),
        "environment" => context.environment.clone(),
        "module_defaults" => if defaults.is_empty() { Vec::new() } else { vec![defaults] },
        "tags" => context.tags.clone(),
    });
    keywords
}

pub(crate) fn task_keywords(run: &RunContext, task: &Task) -> Map {
    let written = &task.written;
    let control = &written.loop_control;
    let (terms, lookup) = match &written.source {
        Some(Loop::List(terms)) => (Some(terms), None),
        Some(Loop::With { lookup, terms }) => (Some(terms), Some(lookup)),
        None => (None, None),
    };
    let register: Map =
        written.register.iter().map(|Projection { name, expression }| (name, expression.clone())).collect();
    let mut keywords = inherited_keywords(run, &task.context);
    keywords.update(&map! {
        "async_val" => written.async_limit.clone(),
        "changed_when" => written.changed_when.clone(),
        "delay" => written.delay.clone(),
        "failed_when" => written.failed_when.clone(),
        "listen" => written.listen.clone(),
        "loop" => terms,
        "loop_control" => map! {
            "break_when" => control.break_when.clone(),
            "extended" => control.extended.clone(),
            "extended_allitems" => control.extended_allitems.clone(),
            "index_var" => control.index_var.clone(),
            "label" => control.label.clone(),
            "loop_var" => control.loop_var.clone(),
            "pause" => control.pause.clone(),
        },
        "loop_with" => lookup,
        "poll" => written.poll.clone(),
        "register" => register,
        "retries" => written.retries.clone(),
        "until" => written.until.clone(),
        "vars" => written.keywords.vars.clone(),
        "when" => task.context.when.clone(),
    });
    keywords
}
