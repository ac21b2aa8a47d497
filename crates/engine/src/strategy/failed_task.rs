//! `ansible_failed_task`: every keyword of the task that a `rescue` follows, under Ansible's names and defaults.
//! What the task did not get to render stays a template, which is rendered when it is read.

use churten_config::settings;
use churten_playbook::{Keyword, Loop, LoopControl};
use churten_value::{Map, Value, map};

use crate::context::RunContext;
use crate::plan::Task;
use crate::render::HostTask;

/// `rendered` has the keywords that the task worked out before it failed.
pub(super) fn describe(host_task: HostTask<'_>, rendered: &Map) -> Map {
    let run = host_task.run();
    let task = host_task.task;
    let written = &task.written;
    let context = &task.context;
    let name = if written.name.is_some() { host_task.name() } else { "" };
    let async_limit = written.async_limit.clone().unwrap_or(Value::Int(0));
    let module_defaults =
        if context.module_defaults.is_empty() { Vec::new() } else { vec![module_defaults(task, run)] };
    let mut fields = map! {
        "_resolved_action" => &task.action.name,
        "action" => &written.action,
        "args" => written.args.clone(),
        "async" => async_limit.clone(),
        "async_val" => async_limit,
        "changed_when" => written.changed_when.clone(),
        "collections" => context.collections.iter().collect::<Value>(),
        "delay" => written.delay.clone().unwrap_or(5.into()),
        "environment" => context.environment.clone(),
        "failed_when" => written.failed_when.clone(),
        "loop" => Value::None,
        "loop_control" => loop_control(&written.loop_control),
        "loop_with" => Value::None,
        "module_defaults" => module_defaults,
        "name" => name,
        "poll" => written.poll.clone().unwrap_or_else(|| run.config.get(settings::DEFAULT_POLL_INTERVAL)),
        "register" => register(task),
        "retries" => written.retries.clone(),
        "tags" => context.tags.iter().rev().collect::<Value>(),
        "until" => written.until.clone(),
        "vars" => written.keywords.vars.clone(),
        "when" => context.when.clone(),
    };
    match &written.source {
        Some(Loop::List(items)) => fields.update(&map! { "loop" => items }),
        Some(Loop::With { lookup, terms }) => fields.update(&map! { "loop" => terms, "loop_with" => lookup }),
        None => {}
    }
    for keyword in Keyword::all() {
        let value = context.written(keyword).next().cloned();
        fields.insert(keyword.name(), value.unwrap_or_else(|| default_of(keyword, run)));
    }
    fields.update(rendered);
    fields
}

fn default_of(keyword: Keyword, run: &RunContext) -> Value {
    match keyword {
        Keyword::AnyErrorsFatal => run.config.get(settings::ANY_ERRORS_FATAL),
        Keyword::Become => run.config.get(settings::DEFAULT_BECOME),
        Keyword::BecomeMethod => run.config.get(settings::DEFAULT_BECOME_METHOD),
        Keyword::CheckMode => run.options.check.into(),
        Keyword::Connection => run.config.get(settings::DEFAULT_TRANSPORT),
        Keyword::Diff => run.config.get(settings::DIFF_ALWAYS),
        Keyword::IgnoreErrors | Keyword::IgnoreUnreachable => false.into(),
        Keyword::NoLog => run.config.get(settings::DEFAULT_NO_LOG),
        Keyword::RemoteUser => run.config.get(settings::DEFAULT_REMOTE_USER),
        Keyword::Throttle => 0.into(),
        Keyword::Timeout => run.config.get(settings::TASK_TIMEOUT),
        _ => Value::None,
    }
}

fn module_defaults(task: &Task, run: &RunContext) -> Map {
    let full_name = |name: &Value| match run.project.action(&name.to_text(), &[]) {
        Ok(action) => Value::from(&action.name),
        // It names a group of actions.
        Err(_) => name.clone(),
    };
    task.context.module_defaults.iter().map(|(name, defaults)| (full_name(name), defaults)).collect()
}

fn loop_control(control: &LoopControl) -> Map {
    map! {
        "break_when" => control.break_when.clone(),
        "extended" => control.extended.clone(),
        "extended_allitems" => control.extended_allitems.clone().unwrap_or(true.into()),
        "index_var" => control.index_var.clone(),
        "label" => control.label.clone(),
        "loop_var" => control.loop_var.clone().unwrap_or("item".into()),
        "pause" => control.pause.clone().unwrap_or(0.0.into()),
    }
}

fn register(task: &Task) -> Option<Map> {
    let projections = &task.written.register;
    if projections.is_empty() {
        return None;
    }
    let expressions =
        projections.iter().map(|each| (&each.name, each.expression.as_deref().unwrap_or("_task.polymorphic_result")));
    Some(expressions.collect())
}
