//! The handlers that a batch knows, what a notification means, and the flush that runs them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use churten_events::Event;
use churten_value::{Error, Notice, Result, Str, Value};

use super::Batch;
use super::frame::{self, Cohort, Frame, Guard, Member, Stack, Work};
use crate::host::{Host, Standing};
use crate::plan::{HandlerGroup, Items, Task};
use crate::scope::{Scope, View};
use crate::stage::Stage;

#[derive(Default)]
pub(super) struct Handlers {
    /// In the order in which they run.
    all: Vec<Handler>,
    groups: Vec<std::ops::Range<usize>>,
    meanings: HashMap<Str, Arc<[usize]>>,
}

struct Handler {
    task: Arc<Task>,
    /// Of the include that brought its role in.
    items: Items,
    /// Rendered when it is first looked at.
    name: Option<Value>,
}

impl Handlers {
    pub fn add(&mut self, groups: &[HandlerGroup], items: &Items) {
        for group in groups.iter().filter(|group| !group.is_empty()) {
            self.groups.push(self.all.len()..self.all.len() + group.len());
            self.all.extend(group.iter().map(|task| Handler { task: task.clone(), items: items.clone(), name: None }));
            self.meanings.clear();
        }
    }

    /// The last handler of this name, and those that listen to it.
    fn meaning(&mut self, notification: &Str, stage: &Arc<Stage>) -> Arc<[usize]> {
        if let Some(known) = self.meanings.get(notification) {
            return known.clone();
        }
        let order: Vec<usize> = self.groups.iter().rev().cloned().flatten().collect();
        let mut found: Vec<usize> =
            order.iter().copied().find(|index| self.all[*index].answers_to(notification, stage)).into_iter().collect();
        let mut seen = HashSet::new();
        for index in order {
            let handler = &self.all[index];
            let name = handler.name.as_ref().or(handler.task.written.name.as_ref());
            if handler.task.written.listen.contains(notification) && name.is_none_or(|name| seen.insert(name.clone())) {
                found.push(index);
            }
        }
        self.meanings.entry(notification.clone()).or_insert(found.into()).clone()
    }
}

impl Handler {
    fn answers_to(&mut self, notification: &str, stage: &Arc<Stage>) -> bool {
        let Some(written) = &self.task.written.name else { return false };
        if self.name.is_none() {
            let view = View { place: Some(&self.task.place), items: self.items.clone(), ..View::default() };
            let render = || Scope::new(stage, view)?.templar().render(written);
            match if written.is_plain() { Ok(Some(written.clone())) } else { render() } {
                Ok(name) => self.name = name,
                Err(error) if self.task.written.listen.is_empty() => {
                    let message = format!(
                        "Handler '{written}' is unusable because it has no listen topics and the name could not be templated (host-specific variables are not supported in handler names): {error}"
                    );
                    stage.run.notice(Notice::warning(message).at(written.origin()));
                }
                Err(_) => {}
            }
        }
        let Some(name) = self.name.as_ref().map(Value::to_text) else { return false };
        let prefix = notification.strip_suffix(name.as_str());
        let role = self.task.place.role.as_ref().map(|role| &role.role.location);
        let names_role = |prefix: &str| role.is_some_and(|role| role.name == prefix || role.full_name() == prefix);
        prefix.is_some_and(|prefix| prefix.is_empty() || prefix.strip_suffix(" : ").is_some_and(names_role))
    }
}

impl Batch {
    pub(super) fn notify(&self, name: &Str, host: &Host, guard: Guard) -> Result<()> {
        if self.handlers.lock().meaning(name, &self.stage).is_empty() {
            let message = format!(
                "The requested handler '{name}' was not found in either the main handlers list nor in the listening handlers list"
            );
            if self.run().config.flag("ERROR_ON_MISSING_HANDLER") {
                let known: Vec<_> = self
                    .handlers
                    .lock()
                    .all
                    .iter()
                    .filter_map(|handler| Some(handler.name.as_ref()?.to_text()))
                    .collect();
                return Err(Error::failed(message).suggesting(name, known.iter().map(Str::as_str)));
            }
            self.run().notice(Notice::warning(message));
        } else if guard.flushing {
            self.make_due(name, host);
        } else {
            self.run().say(2, || format!("Notification for handler {name} has been saved."));
            let waiting = &mut host.standing.lock().play.notifications;
            waiting.extend((!waiting.contains(name)).then(|| name.clone()));
        }
        Ok(())
    }

    fn make_due(&self, name: &Str, host: &Host) {
        let mut handlers = self.handlers.lock();
        for index in handlers.meaning(name, &self.stage).iter() {
            if host.standing.lock().play.handlers_due.insert(*index) {
                let handler = &handlers.all[*index];
                let title = handler.task.title(handler.name.as_ref().or(handler.task.written.name.as_ref()));
                self.run().emit(&Event::Notified { handler: &title, host: &host.name });
            }
        }
    }

    pub(super) fn flush(&self, members: &Cohort, guard: Guard, stack: &mut Stack) -> Result<()> {
        if guard.flushing {
            return Err(Error::failed("flush_handlers cannot be used as a handler"));
        }
        for member in members.iter() {
            let names = std::mem::take(&mut member.host.standing.lock().play.notifications);
            names.iter().for_each(|name| self.make_due(name, &member.host));
        }
        stack.push(Frame {
            work: Work::Handlers { from: 0 },
            members: members.clone(),
            guard: Guard { flushing: true, ..guard },
        });
        Ok(())
    }

    pub(super) fn next_handler(
        self: &Arc<Self>,
        from: usize,
        members: &Cohort,
        guard: Guard,
        stack: &mut Stack,
    ) -> Result<bool> {
        let members = frame::those(members, Standing::is_active);
        let first_due = |member: &Member| {
            let play = &member.host.standing.lock().play;
            play.handlers_due.range(from.max(play.next_handler)..).next().copied()
        };
        let Some(index) = members.iter().filter_map(first_due).min() else {
            members.iter().for_each(|member| member.host.standing.lock().play.next_handler = 0);
            return Ok(false);
        };
        let Some((task, items)) =
            self.handlers.lock().all.get(index).map(|handler| (handler.task.clone(), handler.items.clone()))
        else {
            return Ok(false);
        };
        let due = members.iter().filter(|member| first_due(member) == Some(index)).inspect(|member| {
            let play = &mut member.host.standing.lock().play;
            play.handlers_due.remove(&index);
            play.next_handler = index + 1;
        });
        let due = due.map(|member| Member { host: member.host.clone(), items: items.clone() }).collect();
        stack.push(Frame { work: Work::Handlers { from: index + 1 }, members, guard });
        self.task(&task, &due, guard, stack).map(|()| true)
    }
}
