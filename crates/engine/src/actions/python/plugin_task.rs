//! The task as an action plugin sees it.

use std::sync::atomic::Ordering;

use churten_config::settings;
use churten_playbook::Keyword;
use churten_value::{Map, Result, Value, map};

use crate::actions::context::ActionContext;
use crate::connection::connection_name;
use crate::keywords::render_number;
use crate::render::task_keywords;

/// The keywords that the plugin's task has just as ours does.
const KEYWORDS: [Keyword; 6] = [
    Keyword::BecomeMethod,
    Keyword::BecomeUser,
    Keyword::BecomeFlags,
    Keyword::BecomeExe,
    Keyword::RemoteUser,
    Keyword::Port,
];

pub(super) fn describe(context: &ActionContext<'_>) -> Result<Map> {
    let ActionContext { host_task, rendered, vars, .. } = *context;
    let task = context.task();
    let config = &context.run().config;
    let templar = context.templar();
    let environment: Map = rendered.environment.iter().cloned().collect();
    let role = task.context.role.as_ref().map(|role| {
        let location = &role.role.location;
        map! { "name" => &location.name, "full_name" => location.full_name(), "path" => location.path.as_path() }
    });
    let becomes = task.context.flag(Keyword::Become, templar)?.unwrap_or_else(|| config.flag(settings::DEFAULT_BECOME));
    let whole_number = |name, written: &Option<Value>| -> Result<Option<i64>> {
        Ok(render_number(name, written.as_ref(), templar)?.map(|number| number as i64))
    };
    let play = host_task.play;
    let place = task.origin().map(|origin| format!("{}:{}", origin.file.display(), origin.line));
    let mut fields = task_keywords(context.run(), task);
    fields.update(&map! {
        "action" => if task.action.is_template() { &rendered.action.name } else { &task.written.action },
        "args" => rendered.args.clone(),
        "async_val" => rendered.async_limit.unwrap_or_default().as_secs(),
        "become" => becomes,
        "check_mode" => rendered.check_mode,
        "collections" => context.collections(),
        "connection" => connection_name(host_task, vars)?,
        "delay" => render_number("delay", task.written.delay.as_ref(), templar)?.unwrap_or(5.0),
        "delegate_facts" => rendered.delegate_facts,
        "delegate_to" => vars.delegate().map(|delegate| &delegate.name),
        "diff" => rendered.diff,
        "environment" => vec![environment],
        "ignore_errors" => rendered.ignore_errors,
        "id" => host_task.shown.id,
        "ignore_unreachable" => rendered.ignore_unreachable,
        "name" => host_task.name(),
        "no_log" => rendered.no_log,
        "notify" => if rendered.notify.is_empty() { None } else { Some(rendered.notify.clone()) },
        "path" => place.unwrap_or_default(),
        "play" => map! { "id" => play.batch_id.load(Ordering::Relaxed), "name" => play.name.read().clone() },
        "retries" => whole_number("retries", &task.written.retries)?,
        "timeout" => rendered.timeout.unwrap_or_default().as_secs(),
        "resolved_action" => &rendered.action.name,
        "role" => role,
        "run_once" => task.context.flag(Keyword::RunOnce, templar)?,
        "search_path" => templar.scope().search_path().iter().map(|folder| folder.as_path()).collect::<Value>(),
    });
    for keyword in KEYWORDS {
        fields.insert(keyword.name(), task.context.keyword(keyword, templar)?);
    }
    for (name, key) in
        [("become_method", settings::DEFAULT_BECOME_METHOD), ("remote_user", settings::DEFAULT_REMOTE_USER)]
    {
        if !fields.is_set(name) {
            fields.insert(name, config.get(key));
        }
    }
    Ok(fields)
}

/// The same task, with another of Ansible's actions in place of its own.
pub(super) fn describe_with_action(context: &ActionContext<'_>, action: &str, args: Map) -> Result<Map> {
    let mut fields = describe(context)?;
    fields.update(&map! { "action" => action, "resolved_action" => action, "args" => args, "async_val" => 0 });
    Ok(fields)
}
