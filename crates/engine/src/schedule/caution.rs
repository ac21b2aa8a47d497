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
    /// The title and position of the task that gives the reason.
    pub task: Option<(String, Option<Origin>)>,
    /// Whether `churten_merge_includes: true` lifts it.
    pub liftable: bool,
}

/// How many levels of includes are read ahead of the run.
const MAX_DEPTH: usize = 64;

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
        let own = of_task(task, stage);
        let nested = if task.is_include() { of_include(task, stage, items, seen, depth) } else { None };
        for caution in own.into_iter().chain(nested) {
            if !caution.liftable {
                return Some(caution);
            }
            found = found.or(Some(caution));
        }
    }
    found
}

fn of_include(
    task: &Task,
    stage: &Arc<Stage>,
    items: &Items,
    seen: &mut HashSet<Str>,
    depth: usize,
) -> Option<Caution> {
    let unknown = Some(Caution::about(task, "what a task includes is not known beforehand", true));
    let target = match task.include_arguments() {
        Ok(args) if args.is_plain() && depth < MAX_DEPTH => Target(args.into()),
        _ => return unknown,
    };
    let Ok(nested) = task.load_afresh(stage, &target, items) else { return unknown };
    if !seen.insert(format!("{} {}", nested.name, target.0).into()) {
        return None;
    }
    search(&nested, stage, items, seen, depth + 1)
}

impl Caution {
    fn about(task: &Task, reason: &'static str, liftable: bool) -> Self {
        Self { reason, task: Some((task.title(task.written.name.as_ref()), task.origin().cloned())), liftable }
    }
}

fn of_task(task: &Task, stage: &Stage) -> Option<Caution> {
    let place = &task.place;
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
        () if task.meta() == Some("flush_handlers") => ("handlers are flushed", true),
        () if place.may_be_on(Keyword::AnyErrorsFatal) || stage.run.defaults.any_errors_fatal => {
            ("any_errors_fatal applies", true)
        }
        () if stage.play.max_fail_percentage.is_some() => ("max_fail_percentage applies", true),
        () if !is_harmless(task) => ("a task is not known to be harmless on all hosts at once", true),
        () => return None,
    };
    Some(Caution::about(task, reason, liftable))
}

/// The modules that change nothing on a host.
const READING: [&str; 13] = [
    "ansible.builtin.async_status",
    "ansible.builtin.fetch",
    "ansible.builtin.find",
    "ansible.builtin.gather_facts",
    "ansible.builtin.getent",
    "ansible.builtin.package_facts",
    "ansible.builtin.ping",
    "ansible.builtin.service_facts",
    "ansible.builtin.setup",
    "ansible.builtin.slurp",
    "ansible.builtin.stat",
    "ansible.builtin.wait_for",
    "ansible.builtin.wait_for_connection",
];

/// The native modules that write files or accounts, and touch no running program.
const WRITING: [&str; 20] = [
    "ansible.builtin.apt_key",
    "ansible.builtin.apt_repository",
    "ansible.builtin.assemble",
    "ansible.builtin.blockinfile",
    "ansible.builtin.copy",
    "ansible.builtin.cron",
    "ansible.builtin.deb822_repository",
    "ansible.builtin.file",
    "ansible.builtin.get_url",
    "ansible.builtin.group",
    "ansible.builtin.known_hosts",
    "ansible.builtin.lineinfile",
    "ansible.builtin.replace",
    "ansible.builtin.tempfile",
    "ansible.builtin.template",
    "ansible.builtin.unarchive",
    "ansible.builtin.user",
    "ansible.posix.authorized_key",
    "community.general.ini_file",
    "community.general.pam_limits",
];

/// Whether a task is known to do no harm when every host runs it at the same moment.
fn is_harmless(task: &Task) -> bool {
    let Some(action) = &task.action else { return false };
    let name = action.name.as_str();
    if matches!(action.builtin(), Some("command" | "shell" | "raw" | "script")) {
        return task.written.changed_when.iter().any(is_false);
    }
    task.is_include()
        || task.meta().is_some()
        || crate::actions::runs_on_controller(name)
        || READING.contains(&name)
        || WRITING.contains(&name)
}

fn is_false(condition: &Value) -> bool {
    condition.as_bool() == Some(false) || matches!(condition.as_str(), Some("false" | "False"))
}
