//! What `churten check` finds in some playbooks, and the walk that puts each part of them to each kind of check.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use churten_value::{Error, ErrorKind, Map, Origin, Str};
use indexmap::IndexSet;

use super::foresight::Foresight;
use super::tour::{Stop, Tour};
use crate::plan::Items;
use crate::play::BoundPlay;
use crate::{Playbook, Run};

/// From the gravest to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Concern {
    /// A playbook or a play cannot start.
    Error,
    Unsupported,
    /// It fails if a run reaches it, under Ansible too.
    Fault,
    /// It meant something else before Ansible 2.19.
    Changed,
    Difference,
    Warning,
    /// Only a run can tell what is there.
    Unchecked,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub concern: Concern,
    pub origin: Option<Origin>,
    pub message: String,
    pub help: Option<String>,
}

impl Finding {
    pub fn of_error(concern: Concern, error: &Error) -> Self {
        let concern = if error.kind() == ErrorKind::Unsupported { Concern::Unsupported } else { concern };
        let (origin, help) =
            (error.chain().filter_map(Error::origin).last().cloned(), error.chain().find_map(Error::help));
        Self { concern, origin, message: error.to_string(), help: help.map(str::to_owned) }
    }
}

/// The places that use each plugin, by its kind and name.
pub type Usage = BTreeMap<(&'static str, String), IndexSet<Option<Origin>>>;

#[derive(Default)]
pub struct Survey {
    pub native: Usage,
    pub python: Usage,
    pub findings: IndexSet<Finding>,
}

pub(super) struct Surveyor<'a> {
    pub run: &'a Run,
    pub survey: Survey,
    /// The template files that have been read.
    pub files: HashSet<PathBuf>,
    /// How often each variable is read other than to convert it, if it is read at all.
    pub raw_reads: HashMap<Str, isize>,
    /// Findings that count only if their variable is read as it is.
    pub suspects: Vec<(Str, Finding)>,
    /// The variables that have been looked at, by their position.
    pub variables: HashSet<(Origin, Str)>,
}

pub fn survey(run: &Run, playbooks: &[Playbook]) -> Survey {
    let (survey, files, raw_reads, suspects, variables) = Default::default();
    let mut surveyor = Surveyor { run, survey, files, raw_reads, suspects, variables };
    let mut set = Arc::default();
    for play in playbooks.iter().flat_map(|playbook| &playbook.plays) {
        let tour = Tour::of(play, surveyor.hosts_of(play).iter().map(|name| run.host(name)).collect(), set);
        surveyor.play(play, &tour);
        set = tour.set;
    }
    let Surveyor { mut survey, suspects, raw_reads, .. } = surveyor;
    let is_read_raw = |name: &Str| raw_reads.get(name).is_none_or(|count| *count > 0);
    survey.findings.extend(suspects.into_iter().filter(|(name, _)| is_read_raw(name)).map(|(_, finding)| finding));
    survey
}

impl Surveyor<'_> {
    pub fn find(&mut self, concern: Concern, origin: Option<&Origin>, message: String, help: Option<&str>) {
        self.survey.findings.insert(Finding {
            concern,
            origin: origin.cloned(),
            message,
            help: help.map(str::to_owned),
        });
    }

    pub fn fail(&mut self, concern: Concern, error: &Error) {
        self.survey.findings.insert(Finding::of_error(concern, error));
    }

    fn hosts_of(&mut self, play: &BoundPlay) -> Vec<Str> {
        // A pattern often comes from `-e`, and the rest of the play is worth checking without it.
        let concern =
            |error: &Error| if error.kind() == ErrorKind::Undefined { Concern::Unchecked } else { Concern::Error };
        let hosts = play.patterns().and_then(|patterns| play.hosts(&patterns));
        hosts.inspect_err(|error| self.fail(concern(error), error)).unwrap_or_default()
    }

    fn play(&mut self, play: &BoundPlay, tour: &Tour) {
        let strategy = play.strategy().inspect_err(|error| self.fail(Concern::Fault, error)).ok();
        let outside = |host| Foresight::new(&tour.stage, host, None, &Items::default(), &tour.set);
        for host in tour.hosts.iter().map(Some).chain(tour.hosts.is_empty().then_some(None)) {
            let inventory =
                host.map(|host| self.run.inventory.read().written_layers(&host.name, Some(&tour.stage.base)));
            match outside(host).and_then(|view| Ok((view, inventory.transpose()?.unwrap_or_default()))) {
                Ok((view, inventory)) => {
                    let files: Vec<Map> = tour.stage.vars_files.lock().values().flatten().flatten().cloned().collect();
                    let layers =
                        inventory.iter().map(|(_, layer)| layer).chain([&tour.stage.play.keywords.vars]).chain(&files);
                    layers.for_each(|layer| self.variables(layer, &view));
                    self.route(&play.place, &view);
                }
                Err(error) => return self.fail(Concern::Error, &error),
            }
        }
        for stop in &tour.stops {
            self.stop(stop, tour);
            if strategy == Some(crate::schedule::Strategy::Linear) {
                self.looped_include(stop, tour);
            }
        }
        // A role with no tasks has no view of its own.
        if let Ok(view) = outside(tour.hosts.first()) {
            tour.roles.iter().for_each(|role| self.role_variables(role, &view));
        }
    }

    fn role_variables(&mut self, role: &crate::plan::RoleUse, view: &Foresight) {
        role.role
            .defaults
            .iter()
            .chain(&role.role.vars)
            .chain([&role.params])
            .for_each(|layer| self.variables(layer, view));
    }

    fn stop(&mut self, stop: &Stop, tour: &Tour) {
        let task = &stop.task;
        self.action(task);
        if let Some(Err(error)) = task.meta().map(|action| crate::schedule::check_meta_action(action, task)) {
            self.fail(Concern::Fault, &error);
        }
        stop.errors.iter().for_each(|error| self.fail(Concern::Fault, error));
        if stop.is_open_ended && task.is_include() {
            self.find(Concern::Unchecked, task.origin(), "Only a run can tell what this includes.".into(), None);
        }
        let Some(view) = tour.views(task, &stop.items).next() else { return };
        self.route(&task.place, &view);
        task.place.role.iter().for_each(|role| self.role_variables(role, &view));
        task.place.declared.iter().chain(&stop.variables).for_each(|layer| self.variables(layer, &view));
        self.templates_of(stop, tour, &view);
        self.meaning_of(stop, tour, &view);
    }

    fn variables(&mut self, layer: &Map, view: &Foresight) {
        for (name, value) in layer {
            let name = name.to_text();
            if name
                .origin()
                .or(value.origin())
                .is_none_or(|origin| self.variables.insert((origin.clone(), name.clone())))
            {
                self.value(value, view);
                self.built_as_text(&name, value, false, view);
                self.extension(&name);
            }
        }
    }

    fn extension(&mut self, name: &Str) {
        let effect = match name.as_str() {
            "churten_serial" => {
                "Hosts go through this include in turns. Ansible ignores churten_serial, and takes them all at once."
            }
            "churten_loop_forks" => {
                "A host's items run at once. Ansible ignores churten_loop_forks, and runs them in turn."
            }
            _ => return,
        };
        self.find(Concern::Difference, name.origin(), effect.into(), None);
    }
}
