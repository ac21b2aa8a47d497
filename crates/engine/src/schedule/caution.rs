//! Decides whether hosts with different items may go through an included file together. Some playbooks are safe only
//! because Ansible takes such hosts in turn.

use std::collections::HashSet;
use std::sync::Arc;

use churten_playbook::Keyword;
use churten_value::{Origin, Str, Value};

use super::meta::is_play_wide;
use crate::plan::{Inclusion, Items, Target, Task, tasks_in};
use crate::stage::Stage;

/// A reason to keep Ansible's grouping.
#[derive(Clone)]
pub(crate) struct Caution {
    pub reason: &'static str,
    pub origin: Option<Origin>,
    /// Whether `churten_merge_includes: true` lifts it.
    pub liftable: bool,
}

const SERVICES: [&str; 15] = [
    "service",
    "systemd",
    "systemd_service",
    "sysvinit",
    "supervisorctl",
    "runit",
    "svc",
    "monit",
    "openwrt_init",
    "launchd",
    "nosh",
    "homebrew_services",
    "win_service",
    "docker_container",
    "podman_container",
];

/// The gravest caution in a file, and in all that it is known to include.
pub(crate) fn caution_in(inclusion: &Inclusion, stage: &Arc<Stage>, items: &Items) -> Option<Caution> {
    inclusion
        .caution
        .get_or_init(|| search(inclusion, stage, items, &mut HashSet::from([inclusion.name.clone()]), 0))
        .clone()
}

fn search(
    inclusion: &Inclusion,
    stage: &Arc<Stage>,
    items: &Items,
    seen: &mut HashSet<Str>,
    depth: usize,
) -> Option<Caution> {
    let mut found = None;
    for task in tasks_in(&inclusion.nodes) {
        // A file that cannot be read now is looked at when it is reached.
        let nested = || {
            let target = Target(
                task.include_arguments().ok().filter(|args| task.is_include() && args.is_plain() && depth < 64)?.into(),
            );
            let nested = task.load_afresh(stage, &target, items).ok()?;
            seen.insert(format!("{} {}", nested.name, target.0).into())
                .then(|| search(&nested, stage, items, seen, depth + 1))?
        };
        for caution in of_task(task, stage).into_iter().chain(std::iter::once_with(nested).flatten()) {
            if !caution.liftable {
                return Some(caution);
            }
            found = found.or(Some(caution));
        }
    }
    found
}

fn of_task(task: &Task, stage: &Stage) -> Option<Caution> {
    let place = &task.place;
    let name = task.action.as_ref().and_then(|action| action.name.rsplit('.').next()).unwrap_or_default();
    let is_on_controller = task.written.keywords.get(Keyword::Connection).is_some()
        || place.written(Keyword::Connection).next() != stage.play.keywords.get(Keyword::Connection)
        || place.vars.contains_key("ansible_connection");
    let (reason, liftable) = match () {
        () if place.may_be_on(Keyword::RunOnce)
            || task.action.as_ref().is_some_and(|action| task.acts_once(action, &stage.run))
            || task.meta().is_some_and(is_play_wide) =>
        {
            ("a task acts once for the play", false)
        }
        () if task.action.is_none() => ("a task's action is a template", false),
        () if place.written(Keyword::DelegateTo).next().is_some_and(Value::is_truthy) || is_on_controller => {
            ("a task is delegated", true)
        }
        () if matches!(name, "reboot" | "win_reboot" | "shutdown") => ("a task reboots the host", true),
        () if SERVICES.contains(&name) && may_stop(task) => ("a task may stop or restart a service", true),
        () if task.meta() == Some("flush_handlers") => ("handlers are flushed", true),
        () if place.may_be_on(Keyword::AnyErrorsFatal) || stage.run.defaults.any_errors_fatal => {
            ("any_errors_fatal applies", true)
        }
        () if stage.play.max_fail_percentage.is_some() => ("max_fail_percentage applies", true),
        () => return None,
    };
    Some(Caution { reason, origin: task.origin().cloned(), liftable })
}

fn may_stop(task: &Task) -> bool {
    let (written, defaults) = (&task.written, task.place.module_defaults.values());
    let is_mild = |state: &Value| matches!(state.as_str(), Some("started" | "reloaded"));
    let in_defaults =
        defaults.map(|args| args.as_map().is_none_or(|args| args.get("state").is_some_and(|state| !is_mild(state))));
    let is_container = task.written.action.ends_with("_container");
    match written.args.get("state") {
        _ if is_container => true,
        Some(state) => !is_mild(state),
        None => {
            written.templated_args.is_some()
                || written.args.contains_key("_raw_params")
                || in_defaults.into_iter().any(|may| may)
        }
    }
}
