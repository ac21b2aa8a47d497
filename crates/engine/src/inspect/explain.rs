//! Works out one variable for one host: its value in each play and wherever it differs, and what may set it in a run.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use churten_builtins::Scope as _;
use churten_playbook::Play;
use churten_value::{Error, ErrorKind, Map, Origin, Result, Str, Value, nearest, path};

use super::definitions::{Definition, Sources};
use super::foresight::{Foresight, is_fact};
use super::tour::Tour;
use crate::plan::Items;
use crate::play::BoundPlay;
use crate::stage::Stage;
use crate::{Playbook, Run};

/// A variable in one play, or with the inventory alone.
pub struct Explanation {
    /// The play's name and position.
    pub play: Option<(Str, Option<Origin>)>,
    /// First for the play as a whole, then for each part of it in which another definition wins.
    pub settings: Vec<Setting>,
    pub later: Vec<Later>,
    /// A defined name that is close, if this one is defined nowhere.
    pub near: Option<Str>,
}

pub struct Setting {
    /// The first task that sees it, unless the whole play does.
    pub task: Option<(String, Option<Origin>)>,
    /// The rendered value, or why it cannot be shown. `None` if it is not defined.
    pub value: Option<Result<Value, String>>,
    /// From the strongest. A variable that the engine provides has none.
    pub definitions: Vec<Definition>,
    /// Whether the value is all of them merged, as `hash_behaviour` may ask.
    pub is_merged: bool,
    /// Whether it reads `hostvars`, to which a run adds.
    pub reads_hostvars: bool,
}

/// Something that may set the variable during a run.
#[derive(Clone, PartialEq)]
pub struct Later {
    pub by: &'static str,
    pub origin: Option<Origin>,
}

/// `extra` holds what each `-e` gives. With no playbook, `base` is the folder that one would be in.
pub fn explain(
    run: &Arc<Run>,
    name: &str,
    host: &str,
    playbook: Option<&Playbook>,
    base: &Path,
    extra: &[Map],
) -> Result<Vec<Explanation>> {
    let known = run.inventory.read().hosts();
    let unknown = || {
        Error::new(ErrorKind::Options, format!("The inventory has no host '{host}'."))
            .suggesting(host, known.iter().map(Str::as_str))
    };
    let host = run.host(&run.inventory.read().host_name(host).ok_or_else(unknown)?);
    let bare =
        [BoundPlay::bind(Stage::new(run.clone(), Play::default(), path::absolute(base).into(), None), base, &[])?];
    let (mut all, mut set, mut earlier) = (Vec::new(), Arc::default(), Vec::new());
    for play in playbook.map_or(&bare[..], |playbook| &playbook.plays) {
        if playbook.is_some() && !play.hosts(&play.patterns()?)?.contains(&host.name) {
            continue;
        }
        let exports = play.stage.exports.read().clone();
        let mut tour = Tour::of(play, vec![host.clone()], set);
        // Before its first task, a play has none of the roles that it includes.
        *play.stage.exports.write() = exports;
        let is_included = |serial| {
            tour.stops
                .iter()
                .flat_map(|stop| &stop.included)
                .flat_map(|inclusion| &inclusion.roles)
                .any(|role| role.serial == serial && role.public)
        };
        let public: Vec<_> = tour.roles.iter().filter(|role| is_included(role.serial)).cloned().collect();
        tour.roles.retain(|role| public.iter().all(|other| other.serial != role.serial));
        let settings = Sources { tour: &tour, host: &host, extra }.settings(name)?;
        let mut later = std::mem::take(&mut earlier);
        let files = public.iter().flat_map(|role| role.role.defaults.iter().chain(&role.role.vars));
        later.extend(
            files
                .filter_map(|file| file.get_key_value(name))
                .map(|(key, _)| Later { by: "a public include_role", origin: key.origin().cloned() }),
        );
        add_later(name, &tour, &mut later)?;
        later.retain(|each| each.by == "a loop" || !run.options.extra_vars.contains_key(name));
        let lasting =
            later.iter().filter(|each| matches!(each.by, "set_fact" | "register" | "include_vars" | "add_host"));
        earlier = lasting.cloned().collect();
        let names =
            Foresight::new(&tour.stage, Some(&host), None, &Items::default(), &tour.set)?.scope.variable_names();
        let is_nowhere = later.is_empty() && settings.iter().all(|setting| setting.value.is_none());
        let near =
            nearest(name, names.iter().chain(tour.set.iter()).map(Str::as_str)).filter(|_| is_nowhere).map(Str::from);
        let play = playbook.map(|_| (play.stage.name.read().clone(), play.stage.play.origin.clone()));
        all.push(Explanation { play, settings, later, near });
        set = tour.set;
    }
    if all.is_empty() {
        return Err(Error::new(ErrorKind::Options, format!("No play of this playbook has the host '{}'.", host.name)));
    }
    Ok(all)
}

impl Sources<'_> {
    fn settings(&self, name: &str) -> Result<Vec<Setting>> {
        let tour = self.tour;
        let others: Arc<HashSet<Str>> = Arc::new(tour.set.iter().filter(|set| **set != name).cloned().collect());
        let mut settings: Vec<Setting> = Vec::new();
        for task in [None].into_iter().chain(tour.stops.iter().map(|stop| Some(&stop.task))) {
            let place = task.map(|task| &task.place);
            let view = Foresight::new(&tour.stage, Some(self.host), place, &Items::default(), &others)?;
            let (raw, place) = (view.scope.variable(name)?, place.map(|place| &**place));
            let mut definitions = self.definitions(name, place, &view)?;
            definitions.reverse();
            if raw.as_ref().map(Value::repr) != view.scope.defined(name)?.as_ref().map(Value::repr) {
                definitions.clear();
            }
            let rendered = raw.as_ref().map(|raw| view.templar().render(raw));
            let mut is_secret = definitions.first().is_some_and(|used| used.written.is_none());
            let is_merged =
                tour.stage.run.defaults.merge_hashes && definitions.len() > 1 && matches!(raw, Some(Value::Map(_)));
            is_secret |= is_merged && definitions.iter().any(|each| each.written.is_none());
            let read = HashSet::<Str>::from_iter(view.read.lock().clone());
            let reads_hostvars = read.contains("hostvars");
            for read in read {
                is_secret |= self.definitions(&read, place, &view)?.last().is_some_and(|used| used.written.is_none());
            }
            let value = rendered.map(|rendered| match rendered {
                _ if is_secret => Err("vaulted, so it is not shown".into()),
                Ok(value) => value.ok_or_else(|| "omit".into()),
                Err(_) if view.scope.gate.is_tripped() => {
                    Err("known only at run time: it calls a lookup, a file test or a Python plugin".into())
                }
                Err(error) => Err(match error.chain().last().filter(|_| error.kind() == ErrorKind::Abort) {
                    Some(cause) => format!("known only at run time: {cause}"),
                    None => format!("fails: {error}"),
                }),
            });
            if settings.iter().all(|known| known.definitions.first() != definitions.first() || known.value != value) {
                let task = task.map(|task| (task.title(task.written.name.as_ref()), task.origin().cloned()));
                settings.push(Setting { task, value, definitions, is_merged, reads_hostvars });
            }
        }
        Ok(settings)
    }
}

fn add_later(name: &str, tour: &Tour, later: &mut Vec<Later>) -> Result<()> {
    let play = &tour.stage.play;
    let mut add = |by, origin: Option<&Origin>| {
        let found = Later { by, origin: origin.cloned() };
        if !later.contains(&found) {
            later.push(found);
        }
    };
    let view = Foresight::new(&tour.stage, tour.hosts.first(), None, &Items::default(), &tour.set)?;
    if is_fact(name) && view.scope.variable(name)?.is_some() == view.scope.defined(name)?.is_some() {
        add("gathered facts", None);
    }
    for prompt in play.vars_prompt.iter().filter(|prompt| prompt.name.as_str() == Some(name)) {
        add("vars_prompt", prompt.name.origin());
    }
    for file in play.vars_files.iter().flatten().filter(|file| view.value(file).is_none()) {
        add("a vars_files entry whose name is not known yet", file.origin());
    }
    for stop in &tour.stops {
        let task = &stop.task;
        for (key, by) in stop.sets().into_iter().filter(|(key, _)| key.as_str() == Some(name) || !key.is_plain()) {
            add(
                if key.is_plain() { by } else { "a task that computes a variable's name" },
                key.origin().or(task.origin()),
            );
        }
        match task.builtin() {
            Some("add_host") if task.written.args.contains_key(name) => add("add_host", task.origin()),
            Some("include_vars") if stop.is_open_ended => {
                add("an include_vars whose files are not known yet", task.origin())
            }
            _ if stop.is_open_ended => add("an include whose name is not known yet", task.origin()),
            _ => {}
        }
    }
    Ok(())
}
