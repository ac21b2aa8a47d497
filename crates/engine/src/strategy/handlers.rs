//! The handlers that a batch knows, and which of them a notification means.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use churten_value::{Notice, Str, Value};

use crate::inherit::IncludeItems;
use crate::plan::{HandlerGroup, Task};
use crate::vars::{PlayContext, Scope, Viewpoint};

#[derive(Default)]
pub(super) struct Handlers {
    /// In the order in which they run.
    pub all: Vec<Handler>,
    groups: Vec<std::ops::Range<usize>>,
    meanings: HashMap<Str, Arc<[usize]>>,
}

pub(super) struct Handler {
    pub task: Arc<Task>,
    /// Of the include that brought its role in.
    pub include_items: IncludeItems,
    /// Rendered when it is first looked at.
    pub name: Option<Value>,
}

impl Handlers {
    pub fn add(&mut self, groups: &[HandlerGroup], items: &IncludeItems) {
        for group in groups.iter().filter(|group| !group.is_empty()) {
            self.groups.push(self.all.len()..self.all.len() + group.len());
            self.all.extend(group.iter().map(|task| Handler {
                task: task.clone(),
                include_items: items.clone(),
                name: None,
            }));
            self.meanings.clear();
        }
    }

    /// The last handler of this name, and those that listen to it.
    pub fn meaning(&mut self, notification: &Str, play: &Arc<PlayContext>) -> Arc<[usize]> {
        if let Some(known) = self.meanings.get(notification) {
            return known.clone();
        }
        let order: Vec<usize> = self.groups.iter().rev().cloned().flatten().collect();
        let mut found: Vec<usize> =
            order.iter().copied().find(|index| self.all[*index].answers_to(notification, play)).into_iter().collect();
        let are_namesakes_kept = play.run.config.rules().listeners_of_one_name_all_run;
        let mut seen = HashSet::new();
        for index in order {
            let handler = &self.all[index];
            let name = handler.name.as_ref().or(handler.task.written.name.as_ref());
            let listens = handler.task.written.listen.iter().any(|topic| handler.is_called(topic, notification));
            if listens && (are_namesakes_kept || name.is_none_or(|name| seen.insert(name.clone()))) {
                found.push(index);
            }
        }
        self.meanings.entry(notification.clone()).or_insert(found.into()).clone()
    }
}

impl Handler {
    pub fn title(&self) -> String {
        self.task.title(self.name.as_ref().or(self.task.written.name.as_ref()))
    }

    fn answers_to(&mut self, notification: &str, play: &Arc<PlayContext>) -> bool {
        let Some(written) = &self.task.written.name else { return false };
        if self.name.is_none() {
            let viewpoint = Viewpoint {
                context: Some(&self.task.context),
                include_items: self.include_items.clone(),
                ..Viewpoint::default()
            };
            let render = || Scope::new(play, viewpoint)?.templar().render(written);
            match if written.is_plain() { Ok(Some(written.clone())) } else { render() } {
                Ok(name) => self.name = name,
                Err(error) if self.task.written.listen.is_empty() => {
                    let message = format!(
                        "Handler '{written}' is unusable because it has no listen topics and the name could not be templated (host-specific variables are not supported in handler names): {error}"
                    );
                    play.run.notice(Notice::warning(message).at(written.origin()));
                }
                Err(_) => {}
            }
        }
        self.name.as_ref().is_some_and(|name| self.is_called(&name.to_text(), notification))
    }

    /// Whether a notification is this name or topic, alone or after the name of the handler's role.
    fn is_called(&self, name: &str, notification: &str) -> bool {
        let prefix = notification.strip_suffix(name);
        let role = self.task.context.role.as_ref().map(|role| &role.role.location);
        let names_role = |prefix: &str| role.is_some_and(|role| role.name == prefix || role.full_name() == prefix);
        prefix.is_some_and(|prefix| prefix.is_empty() || prefix.strip_suffix(" : ").is_some_and(names_role))
    }
}
