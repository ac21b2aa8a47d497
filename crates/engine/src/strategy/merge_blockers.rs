//! Finds the reasons why hosts with different items may not go through an included file together. Some playbooks are
//! safe only because Ansible takes such hosts in turn, so a task blocks the merge unless it is known to be harmless.

use std::collections::HashSet;
use std::sync::Arc;

use churten_config::settings;
use churten_playbook::Keyword;
use churten_value::{Origin, Str, Value};

use crate::actions::controller_action;
use crate::inherit::IncludeItems;
use crate::load::{include_arguments, load_include_afresh};
use crate::plan::{Builtin, IncludeTarget, IncludedTasks, MetaAction, Task, tasks_in};
use crate::vars::PlayContext;

/// A reason to keep Ansible's grouping.
#[derive(Clone)]
pub(crate) struct MergeBlocker {
    pub reason: &'static str,
    /// The title and position of the task that gives the reason.
    pub task: Option<(String, Option<Origin>)>,
    /// Whether `churten_merge_includes: true` lifts it.
    pub is_liftable: bool,
}

/// How many levels of includes are read ahead of the run.
const MAX_DEPTH: usize = 64;

/// The native modules that write files or accounts, and touch no running program.
const WRITING_MODULES: [&str; 19] = [
    "apt_key",
    "apt_repository",
    "assemble",
    "authorized_key",
    "blockinfile",
    "copy",
    "cron",
    "deb822_repository",
    "file",
    "get_url",
    "group",
    "ini_file",
    "known_hosts",
    "lineinfile",
    "pam_limits",
    "replace",
    "tempfile",
    "unarchive",
    "user",
];

/// The gravest blocker in a file, and in all that it is known to include.
pub(crate) fn find_merge_blocker(
    included: &IncludedTasks,
    play: &Arc<PlayContext>,
    include_items: &IncludeItems,
) -> Option<MergeBlocker> {
    Search { play, include_items, seen: HashSet::new() }.in_tasks(included, 0)
}

struct Search<'a> {
    play: &'a Arc<PlayContext>,
    include_items: &'a IncludeItems,
    /// Each file or role that has been searched, with the arguments that named it.
    seen: HashSet<(Str, IncludeTarget)>,
}

impl Search<'_> {
    fn in_tasks(&mut self, included: &IncludedTasks, depth: usize) -> Option<MergeBlocker> {
        let mut first_liftable = None;
        for task in tasks_in(&included.nodes) {
            let own = of_task(task, self.play);
            let nested = if task.is_include() { self.in_nested_include(task, depth) } else { None };
            for blocker in own.into_iter().chain(nested) {
                if !blocker.is_liftable {
                    return Some(blocker);
                }
                first_liftable.get_or_insert(blocker);
            }
        }
        first_liftable
    }

    fn in_nested_include(&mut self, task: &Task, depth: usize) -> Option<MergeBlocker> {
        let unknown = Some(liftable(task, "what a task includes is not known beforehand"));
        let target = match include_arguments(task) {
            Ok(args) if args.is_plain() && depth < MAX_DEPTH => IncludeTarget(args.into()),
            _ => return unknown,
        };
        let Ok(nested) = load_include_afresh(task, self.play, &target, self.include_items) else { return unknown };
        if !self.seen.insert((nested.name.clone(), target)) {
            return None;
        }
        self.in_tasks(&nested, depth + 1)
    }
}

fn liftable(task: &Task, reason: &'static str) -> MergeBlocker {
    MergeBlocker { reason, task: Some((task.written_title(), task.origin().cloned())), is_liftable: true }
}

fn of_task(task: &Task, play: &PlayContext) -> Option<MergeBlocker> {
    let context = &task.context;
    // A wrong name ends the run when it is reached, however the hosts are grouped.
    let meta_action = task.meta_action().unwrap_or(None);
    let bypasses_host_loop = context.may_be_on(Keyword::RunOnce)
        || task.action.bypasses_host_loop(&play.run, &context.collections)
        || meta_action.is_some_and(MetaAction::is_play_wide);
    if bypasses_host_loop {
        return Some(MergeBlocker { is_liftable: false, ..liftable(task, "a task acts once for the play") });
    }
    if task.action.is_template() {
        return Some(MergeBlocker { is_liftable: false, ..liftable(task, "a task's action is a template") });
    }
    let reason = if is_delegated(task, play) {
        "a task is delegated"
    } else if meta_action == Some(MetaAction::FlushHandlers) {
        "handlers are flushed"
    } else if context.may_be_on(Keyword::AnyErrorsFatal) || play.run.config.flag(settings::ANY_ERRORS_FATAL) {
        "any_errors_fatal applies"
    } else if play.written.max_fail_percentage.is_some() {
        "max_fail_percentage applies"
    } else if !is_harmless(task) {
        "a task is not known to be harmless on all hosts at once"
    } else {
        return None;
    };
    Some(liftable(task, reason))
}

/// A task that sets its own connection most often runs on the controller.
fn is_delegated(task: &Task, play: &PlayContext) -> bool {
    let context = &task.context;
    context.written(Keyword::DelegateTo).next().is_some_and(Value::is_truthy)
        || task.written.keywords.get(Keyword::Connection).is_some()
        || context.written(Keyword::Connection).next() != play.written.keywords.get(Keyword::Connection)
        || context.vars.contains_key("ansible_connection")
}

/// Whether a task is known to do no harm when every host runs it at the same moment.
fn is_harmless(task: &Task) -> bool {
    let action = &task.action;
    match action.builtin {
        Some(Builtin::Command | Builtin::Shell | Builtin::Raw | Builtin::Script) => {
            task.written.changed_when.iter().any(is_false)
        }
        Some(Builtin::IncludeTasks | Builtin::IncludeRole | Builtin::Meta) => true,
        Some(Builtin::Fetch | Builtin::Template) => true,
        _ => {
            let is_listed = |module| WRITING_MODULES.contains(&module);
            controller_action(action).is_some() || action.only_reads() || action.native_module.is_some_and(is_listed)
        }
    }
}

fn is_false(condition: &Value) -> bool {
    condition.as_bool() == Some(false) || matches!(condition.as_str(), Some("false" | "False"))
}
