//! Lists all that a play could reach: its tasks and roles, what its includes name, and the files of variables.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use churten_value::{Error, Map, Result, Str, Value, map};
use indexmap::IndexSet;

use super::foresight::{Foresight, SAMPLE, loop_variable};
use crate::host::Host;
use crate::plan::{Inclusion, Items, Node, RoleUse, Target, Task};
use crate::play::BoundPlay;
use crate::stage::Stage;

/// A task, with what it is known to load.
pub(super) struct Stop {
    pub task: Arc<Task>,
    pub items: Items,
    pub included: Vec<Arc<Inclusion>>,
    /// For `include_vars`: each file that it may read.
    pub variables: Vec<Map>,
    /// Whether it names a file or role that could not be worked out.
    pub is_open_ended: bool,
    /// Why something that it names cannot be loaded.
    pub errors: Vec<Error>,
}

pub(super) struct Tour {
    pub stage: Arc<Stage>,
    pub hosts: Vec<Arc<Host>>,
    pub stops: Vec<Stop>,
    pub roles: Vec<Arc<RoleUse>>,
    /// The variables that the tasks so far, and those of earlier plays, may have set.
    pub set: Arc<HashSet<Str>>,
    /// Each file or role is entered once from each role, so an include may name itself.
    entered: HashSet<(Str, String, Option<PathBuf>)>,
}

impl Tour {
    pub fn of(play: &BoundPlay, hosts: Vec<Arc<Host>>, set: Arc<HashSet<Str>>) -> Self {
        let stage = play.stage.clone();
        let mut tour = Self { stage, hosts, stops: Vec::new(), roles: Vec::new(), set, entered: HashSet::new() };
        let asked = play.stage.play.vars_prompt.iter().map(|prompt| prompt.name.to_text());
        tour.note_set(asked.collect());
        play.sections.iter().for_each(|section| tour.nodes(section, &Items::default()));
        play.handlers.iter().flatten().for_each(|handler| tour.task(handler, &Items::default()));
        tour
    }

    /// The view from a task for some of the play's hosts, or for no host if it has none.
    pub fn views(&self, task: &Task, items: &Items) -> impl Iterator<Item = Foresight> {
        let hosts = self.hosts.iter().take(SAMPLE).map(Some).chain(self.hosts.is_empty().then_some(None));
        hosts.filter_map(move |host| Foresight::new(&self.stage, host, Some(&task.place), items, &self.set).ok())
    }

    /// The files that an argument names, and whether they are certain or only fit the name.
    pub fn names(&self, task: &Task, items: &Items, written: &Value, section: &str) -> (Vec<Str>, bool) {
        if written.is_plain() {
            return (vec![written.to_text()], true);
        }
        let (mut names, mut is_certain) = (IndexSet::new(), true);
        for view in self.views(task, items) {
            match view.values(task, written) {
                Some(values) => names.extend(values.iter().map(Value::to_text)),
                None if is_certain => {
                    is_certain = false;
                    names.extend(view.guesses(&self.stage, task, written, section));
                }
                None => {}
            }
        }
        (names.into_iter().collect(), is_certain)
    }

    fn note_set(&mut self, mut names: Vec<Str>) {
        names.retain(|name| !self.stage.run.options.extra_vars.contains_key(name.as_str()));
        Arc::make_mut(&mut self.set).extend(names);
    }

    fn nodes(&mut self, nodes: &[Node], items: &Items) {
        for node in nodes {
            match node {
                Node::Task(task) | Node::Gather(task) => self.task(task, items),
                Node::Block(block) => {
                    [&block.body, &block.rescue, &block.always].iter().for_each(|part| self.nodes(part, items))
                }
                Node::Role(role, nodes) => {
                    self.roles.push(role.clone());
                    self.nodes(nodes, items);
                }
                Node::Flush => {}
            }
        }
    }

    fn task(&mut self, task: &Arc<Task>, items: &Items) {
        let (included, variables, errors) = Default::default();
        let mut stop =
            Stop { task: task.clone(), items: items.clone(), included, variables, is_open_ended: false, errors };
        let mut inside = Vec::new();
        if task.is_include() {
            inside = self.include(&mut stop);
        } else if task.builtin() == Some("include_vars") {
            self.include_variables(&mut stop);
        }
        self.note_set(stop.sets().into_iter().map(|(name, _)| name.to_text()).collect());
        self.stops.push(stop);
        for (inclusion, items) in inside {
            inclusion
                .roles
                .iter()
                .for_each(|role| Arc::make_mut(&mut self.stage.exports.write()).add(role, &self.stage.run));
            self.nodes(&inclusion.nodes, &items);
            inclusion.handlers.iter().flatten().for_each(|handler| self.task(handler, &items));
        }
    }

    /// Gives what has not been entered before.
    fn include(&mut self, stop: &mut Stop) -> Vec<(Arc<Inclusion>, Items)> {
        let (task, mut inside) = (stop.task.clone(), Vec::new());
        let (targets, is_certain) = self.targets(stop);
        let depth = task.around.as_ref().map_or(0, |place| place.depth) + 1;
        for (target, item) in targets {
            let items = stop.items.within(depth, item, 0);
            match task.load_afresh(&self.stage, &Target(target.clone().into()), &items).map(Arc::new) {
                Ok(inclusion) => {
                    let role = task.place.role.as_ref().filter(|_| task.builtin() != Some("include_role"));
                    let entry = ["tasks_from", "vars_from", "defaults_from", "handlers_from"]
                        .map(|key| target.get_str(key).unwrap_or("main"));
                    if self.entered.insert((
                        inclusion.name.clone(),
                        entry.join("/"),
                        role.map(|role| role.role.location.path.clone()),
                    )) {
                        inside.push((inclusion.clone(), items));
                    }
                    stop.included.push(inclusion);
                }
                Err(error) if is_certain => stop.errors.push(error.at(task.origin())),
                Err(_) => {}
            }
        }
        stop.is_open_ended = !is_certain && stop.included.is_empty();
        inside
    }

    /// An include's arguments, each with the first item that leads to them, and whether they are certain.
    fn targets(&self, stop: &Stop) -> (Vec<(Map, Map)>, bool) {
        let (task, mut targets) = (&*stop.task, Vec::<(Map, Map)>::new());
        let Ok(args) = task.include_arguments() else { return (targets, false) };
        let mut is_certain = true;
        for view in self.views(task, &stop.items).take(if args.is_plain() { 1 } else { SAMPLE }) {
            let items = view.items(task).filter(|items| !items.is_empty()).unwrap_or_else(|| vec![Map::new()]);
            let rendered = view.values(task, &args.clone().into());
            is_certain &= rendered.is_some();
            for (target, item) in rendered.iter().flatten().filter_map(Value::as_map).zip(items) {
                if targets.iter().all(|(known, _)| known != target) {
                    targets.push((target.clone(), item));
                }
            }
        }
        if let Some(name) = args.get("file").filter(|_| !is_certain) {
            for name in self.names(task, &stop.items, name, if task.handler { "handlers" } else { "tasks" }).0 {
                targets.push((map! { "file" => name }, Map::new()));
            }
        }
        (targets, is_certain)
    }

    fn include_variables(&self, stop: &mut Stop) {
        let (task, args) = (stop.task.clone(), &stop.task.written.args.clone());
        let written = args.get("file").or(args.get("_raw_params"));
        let (Some(written), Some(view)) = (written, self.views(&task, &stop.items).next()) else {
            stop.is_open_ended = true;
            return;
        };
        let (names, is_certain) = self.names(&task, &stop.items, written, "vars");
        let read = |name: &Str| -> Result<Map> {
            self.stage.run.project.variables(&view.templar().find_file("vars", name.trim_end())?)
        };
        for name in &names {
            match read(name) {
                Ok(variables) => stop.variables.push(variables),
                Err(error) if is_certain && !name.starts_with('/') => stop.errors.push(error.at(task.origin())),
                Err(_) => {}
            }
        }
        stop.is_open_ended = stop.variables.is_empty() && stop.errors.is_empty();
    }
}

impl Stop {
    /// The variables that the task sets: each name, with the keyword or action that sets it.
    pub fn sets(&self) -> Vec<(Value, &'static str)> {
        let written = &self.task.written;
        let mut sets: Vec<_> = written.register.iter().map(|each| ((&each.name).into(), "register")).collect();
        let all = |how, variables: &Map| Vec::from_iter(variables.keys().map(|name| (name.clone(), how)));
        match (self.task.builtin(), written.args.get("name")) {
            (Some("set_fact"), _) => sets.extend(
                all("set_fact", &written.args).into_iter().filter(|(name, _)| name.as_str() != Some("cacheable")),
            ),
            (Some("include_vars"), Some(name)) => sets.push((name.clone(), "include_vars")),
            (Some("include_vars"), None) => {
                sets.extend(self.variables.iter().flat_map(|file| all("include_vars", file)))
            }
            _ => {}
        }
        if written.source.is_some() {
            sets.push((loop_variable(&self.task).into(), "a loop"));
            sets.extend(written.loop_control.index_var.clone().map(|name| (name, "a loop")));
        }
        sets
    }
}
