//! Runs a task's action plugin in the controller's Python helper, and does on the host what the plugin asks for.

use std::time::{Duration, Instant};

use churten_playbook::{Keyword, Loop, as_items};
use churten_protocol::{Attachment, Content, Foreign, Reply, Request};
use churten_transport::LinkError;
use churten_value::{Error, ErrorKind, Map, Result, Value, map};

use super::{foreign, inventory};
use crate::task::{Call, Route, Verdict};

/// The keywords that the plugin's task has just as ours does.
const KEYWORDS: [Keyword; 7] = [
    Keyword::Become,
    Keyword::BecomeMethod,
    Keyword::BecomeUser,
    Keyword::BecomeFlags,
    Keyword::BecomeExe,
    Keyword::RemoteUser,
    Keyword::Port,
];

/// Over our own link.
pub(super) fn run_linked(call: &Call<'_>) -> Result<Verdict> {
    let outcome = run(call, true);
    let agentless = |route: Route| call.run().agentless.read().contains_key(&route);
    // The plugin was stopped at its first use of the host.
    if outcome.is_err() && call.route().is_ok_and(agentless) { run(call, false) } else { outcome }
}

/// Over Ansible's connection and become plugins, for a host that our link cannot serve.
pub(crate) fn run_unlinked(call: &Call<'_>) -> Result<Verdict> {
    run(call, false)
}

/// `meta: reset_connection` for Ansible's connection plugin. With no ansible-core, no such connection was ever made.
pub(crate) fn reset_unlinked(call: &Call<'_>) -> Result<()> {
    match start(call, false, "ansible.builtin.meta", Map::new(), 0) {
        Err(error) if error.kind() != ErrorKind::Unsupported => Err(error),
        _ => Ok(()),
    }
}

fn run(call: &Call<'_>, linked: bool) -> Result<Verdict> {
    let started = start(call, linked, call.name(), call.args.clone(), call.async_limit)?;
    match (call.async_limit, linked) {
        (0, _) => Ok(started),
        (_, true) => call.await_job(started, &|args| call.job_status(args)),
        (_, false) => call.await_job(started, &|args| start(call, false, "ansible.builtin.async_status", args, 0)),
    }
}

fn start(call: &Call<'_>, linked: bool, name: &str, args: Map, async_limit: u64) -> Result<Verdict> {
    let (run, place) = (call.run(), &call.job.task.place);
    let environment: Map = call.environment.iter().cloned().collect();
    let role = call.job.shown.role.as_ref().map(|role| format!("{role} : ")).unwrap_or_default();
    let title = &call.job.shown.name;
    let source = match &call.job.task.written.source {
        Some(Loop::List(terms) | Loop::With { terms, .. }) => Some(terms),
        None => None,
    };
    let written = if name == call.name() { &call.job.task.written.action } else { name };
    let mut task = map! {
        "tags" => place.tags.clone(), "when" => place.when.clone(), "loop" => source,
        "vars" => call.job.task.written.keywords.vars.clone(), "until" => call.job.task.written.until.clone(),
        "ignore_errors" => call.ignore_errors, "run_once" => place.flag(Keyword::RunOnce, &call.templar)?,
        "name" => title.strip_prefix(&role).unwrap_or(title), "resolved_action" => name, "args" => args, "async_val" => async_limit,
        "action" => if call.job.task.action.is_some() { written } else { name },
        "check_mode" => call.check_mode, "diff" => call.diff, "no_log" => call.no_log, "environment" => vec![environment],
        "delegate_to" => call.delegate().map(|delegate| &delegate.name), "delegate_facts" => call.delegate_facts,
        "connection" => call.connection()?, "collections" => collections(call),
        "search_path" => call.templar.scope().search_path().iter().map(|folder| folder.as_path()).collect::<Value>(),
        "role" => place.role.as_ref().map(|role| map! { "name" => &role.role.location.name, "full_name" => role.role.location.full_name(), "path" => role.role.location.path.as_path() }),
    };
    for keyword in KEYWORDS {
        task.insert(keyword.name(), place.keyword(keyword, &call.templar)?);
    }
    let escalates = place.flag(Keyword::Become, &call.templar)?.unwrap_or_else(|| run.config.flag("DEFAULT_BECOME"));
    task.insert("become", escalates);
    for (name, setting) in [("become_method", "DEFAULT_BECOME_METHOD"), ("remote_user", "DEFAULT_REMOTE_USER")] {
        if !task.is_set(name) {
            task.insert(name, run.config.get(setting));
        }
    }
    let arguments = map! {
        "task" => task, "host" => &call.job.host.name, "linked" => linked,
        "variables" => churten_python::variables(&call.templar), "target" => churten_python::variables(&call.target_scope().templar()),
        "passwords" => map! { "conn_pass" => run.options.connection_password.clone(), "become_pass" => run.options.become_password.clone() },
    };
    let asking = churten_python::Call {
        function: "actions.run",
        arguments,
        base: Some(&call.job.stage.base),
        serve: Some(&|what, fields| serve(call, what, fields)),
        session: (!(linked && name.starts_with("ansible.builtin."))).then_some(&call.job.session),
    };
    let limit = (call.timeout > 0).then(|| Duration::from_secs(call.timeout));
    let started = Instant::now();
    match churten_python::with_time_limit(limit, || run.python.call(asking)) {
        Ok(Value::Map(answer)) => verdict(&answer),
        Ok(_) => Err(Error::failed("The action plugin gave no result.")),
        Err(error) if error.kind() == ErrorKind::Unreachable => {
            Ok(Verdict::unreachable(&error.to_string(), call.job.task))
        }
        Err(error) if error.kind() == ErrorKind::Abort && limit.is_some_and(|limit| started.elapsed() >= limit) => {
            Ok(Verdict::timed_out(call.timeout, call.job.task))
        }
        Err(error) if error.kind() == ErrorKind::Unsupported && !linked => {
            Err(error.context(call.why_unlinked().unwrap_or_else(|| "The host cannot run our agent".into())))
        }
        Err(error) => Err(foreign::unrunnable(name, error)),
    }
}

/// The task's `collections`, which in Ansible always end with its own.
pub(super) fn collections(call: &Call<'_>) -> Vec<churten_value::Str> {
    let own = &call.job.task.place.collections;
    own.iter().cloned().chain((!own.is_empty()).then(|| "ansible.legacy".into())).collect()
}

fn verdict(answer: &Map) -> Result<Verdict> {
    let part = |name: &str| answer.get(name).and_then(Value::as_map).cloned();
    let mut result = part("result").ok_or_else(|| Error::failed("The action plugin's result is not a mapping."))?;
    let [always_shown, secret] = ["_ansible_verbose_always", "_ansible_no_log"].map(|name| result.is_set(name));
    result = result.iter().filter(|(name, _)| !name.to_text().starts_with("_ansible_")).collect();
    let mut verdict =
        Verdict { always_shown, secret, shows_diff: answer.is_set("diff"), ..Verdict::from_action(result) };
    for (layer, variables) in &part("registered").unwrap_or_default() {
        let place = match layer.as_str() {
            Some("CACHEABLE_FACT") => &mut verdict.changes.facts,
            Some("INCLUDE_VARS") => &mut verdict.changes.included,
            _ => &mut verdict.changes.set,
        };
        *place = variables.as_map().cloned().filter(|variables| !variables.is_empty());
    }
    Ok(verdict)
}

fn serve(call: &Call<'_>, what: &str, fields: &Map) -> Result<Value> {
    let word = |name| fields.get_str(name).unwrap_or_default();
    let groups =
        || fields.get("groups").iter().flat_map(|names| as_items(names)).map(|name| name.to_text()).collect::<Vec<_>>();
    match what {
        "add_host" => {
            let variables = fields.get("variables").and_then(Value::as_map).cloned().unwrap_or_default();
            return inventory::put_host(call, word("name"), &groups(), &variables).map(Value::from);
        }
        "add_group" => return inventory::put_in_group(call, word("name"), &groups()).map(Value::from),
        _ => {}
    }
    let mut route = call.route()?;
    route.become_.take_if(|_| fields.get("escalate").is_some_and(|escalate| !escalate.is_truthy()));
    let plumbing = |module| {
        Ok::<_, Error>(Request { background: None, environment: Vec::new(), ..call.request(module, fields.clone())? })
    };
    let request = match what {
        "run" => plumbing(Foreign::RUN)?,
        "put" => {
            let attachment =
                Attachment { name: word("source").into(), mode: 0o600, content: Content::File(word("source").into()) };
            Request { attachments: vec![attachment], ..plumbing(Foreign::PUT)? }
        }
        "module" => {
            let mut request = Request {
                check_mode: fields.is_set("check_mode"),
                diff: fields.is_set("diff"),
                ..call.request(Foreign::MODULE, Map::new())?
            };
            request.background.take_if(|_| !fields.is_set("background"));
            foreign::request(
                call,
                word("name"),
                fields.get("args").and_then(Value::as_map).cloned().unwrap_or_default(),
                request,
            )?
        }
        _ => {
            call.run().links.reset(&route.target);
            return Ok(Value::None);
        }
    };
    match call.exchange(&route, request) {
        Ok(Reply::Done(result)) if what == "module" => Ok(Verdict::tidy(result).into()),
        Ok(Reply::Done(result)) if !result.is_set("failed") => Ok(result.into()),
        Ok(Reply::Done(result)) => Err(Error::failed(result.get_str("msg").unwrap_or_default())),
        Ok(_) => Err(Error::new(ErrorKind::Abort, "The run was interrupted.")),
        Err(LinkError::Unreachable(reason)) => Err(Error::new(ErrorKind::Unreachable, reason)),
        Err(LinkError::NoAgent(reason)) => {
            foreign::note_agentless(call, &reason)?;
            Err(Error::new(ErrorKind::Abort, reason))
        }
        Err(error) => Err(Error::failed(error.to_string())),
    }
}
