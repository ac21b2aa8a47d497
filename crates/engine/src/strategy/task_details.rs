//! A task as events describe it, with what callbacks in Python may ask of it later.

use std::sync::Arc;

use churten_config::settings;
use churten_playbook::{Keyword, Loop};
use churten_value::{Map, Result};

use super::frame::Members;
use crate::plan::Task;
use crate::render::task_keywords;
use crate::vars::{PlayContext, Scope, Viewpoint};

struct TaskDetails {
    play: Arc<PlayContext>,
    task: Arc<Task>,
    /// The hosts that have reached it, each with the items of the includes that led there.
    members: Members,
}

impl churten_events::TaskDetails for TaskDetails {
    fn keywords(&self) -> Map {
        task_keywords(&self.play.run, &self.task)
    }

    fn variables(&self, host: Option<&str>) -> Result<Map> {
        let member = self.members.iter().find(|member| host.is_none_or(|name| member.host.name == name));
        let include_items = member.map(|member| member.include_items.clone()).unwrap_or_default();
        let host = host.map(|name| self.play.hosts.named(name));
        let viewpoint =
            Viewpoint { host: host.as_ref(), context: Some(&self.task.context), include_items, role_exports: None };
        Scope::new(&self.play, viewpoint)?.all_variables()
    }
}

/// A task that no host has reached yet.
pub(crate) fn describe_unreached(play: &Arc<PlayContext>, task: &Arc<Task>) -> churten_events::Task {
    describe_as_written(play, task, &Members::default())
}

pub(super) fn describe_as_written(
    play: &Arc<PlayContext>,
    task: &Arc<Task>,
    members: &Members,
) -> churten_events::Task {
    let run = &play.run;
    churten_events::Task {
        id: task.id,
        name: task.written_title(),
        action: task.written.action.clone(),
        resolved_action: task.action.shortest_name.clone(),
        args: task.written.args.clone(),
        role: task.role_name(),
        origin: task.written.origin.clone(),
        tags: task.context.tags.clone(),
        handler: task.is_handler,
        check_mode: task.context.literal_flag(Keyword::CheckMode).unwrap_or(run.options.check),
        no_log: task.context.may_be_on(Keyword::NoLog) || run.config.flag(settings::DEFAULT_NO_LOG),
        loop_lookup: if let Some(Loop::With { lookup, .. }) = &task.written.source {
            Some(lookup.clone())
        } else {
            None
        },
        details: Arc::new(TaskDetails { play: play.clone(), task: task.clone(), members: members.clone() }),
    }
}
