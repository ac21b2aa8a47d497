//! The walk that puts each part of some playbooks to each kind of check.

use std::sync::Arc;

use churten_value::{Error, ErrorKind, Map, Str};

use super::checker::Checker;
use super::reachability::{Reachability, ReachableTask};
use super::report::{CheckReport, Concern};
use super::static_scope::StaticScope;
use crate::inherit::{IncludeItems, RoleInstance};
use crate::plan::Task;
use crate::playbook::{LoadedPlay, Playbook, Run};
use crate::strategy::Strategy;

pub fn check(run: &Run, playbooks: &[Playbook]) -> CheckReport {
    let mut checker = Checker::new(&run.context);
    let mut set = Arc::default();
    for loaded in playbooks.iter().flat_map(|playbook| &playbook.plays) {
        let hosts = checker.hosts_of(loaded).iter().map(|name| run.hosts.named(name)).collect();
        let reachability = Reachability::of(loaded, hosts, set);
        checker.play(loaded, &reachability);
        set = reachability.set;
    }
    checker.into_report()
}

impl Checker<'_> {
    fn hosts_of(&mut self, loaded: &LoadedPlay) -> Vec<Str> {
        // A pattern often comes from `-e`, and the rest of the play is worth checking without it.
        let concern =
            |error: &Error| if error.kind() == ErrorKind::Undefined { Concern::Unchecked } else { Concern::Error };
        let hosts = loaded.patterns().and_then(|patterns| loaded.host_names(&patterns));
        hosts.inspect_err(|error| self.fail(concern(error), error)).unwrap_or_default()
    }

    fn play(&mut self, loaded: &LoadedPlay, reachability: &Reachability) {
        let strategy = loaded.strategy().inspect_err(|error| self.fail(Concern::Fault, error)).ok();
        let outside =
            |host| StaticScope::new(&reachability.play, host, None, &IncludeItems::default(), &reachability.set);
        for host in reachability.hosts.iter().map(Some).chain(reachability.hosts.is_empty().then_some(None)) {
            let inventory = host.map(|host| {
                self.run.inventory.read().written_layers(&host.name, Some(&reachability.play.playbook_dir))
            });
            match outside(host).and_then(|view| Ok((view, inventory.transpose()?.unwrap_or_default()))) {
                Ok((view, inventory)) => {
                    let files: Vec<Map> =
                        reachability.play.vars_files.lock().values().flatten().flatten().cloned().collect();
                    let layers = inventory
                        .iter()
                        .map(|(_, layer)| layer)
                        .chain([&reachability.play.written.keywords.vars])
                        .chain(&files);
                    layers.for_each(|layer| self.variables(layer, &view));
                    self.connection(&loaded.context, &view);
                }
                Err(error) => return self.fail(Concern::Error, &error),
            }
        }
        for reachable in &reachability.tasks {
            self.task(reachable, reachability);
            if strategy.is_some_and(Strategy::is_lockstep) {
                self.looped_include(reachable, reachability);
            }
        }
        // A role with no tasks has no view of its own.
        if let Ok(view) = outside(reachability.hosts.first()) {
            reachability.roles.iter().for_each(|role| self.role_variables(role, &view));
        }
    }

    fn role_variables(&mut self, role: &RoleInstance, view: &StaticScope) {
        role.role
            .defaults
            .iter()
            .chain(&role.role.vars)
            .chain([&role.params])
            .for_each(|layer| self.variables(layer, view));
    }

    fn task(&mut self, reachable: &ReachableTask, reachability: &Reachability) {
        let task = &reachable.task;
        if !task.is_block() {
            self.action(task);
        }
        self.repetition(task);
        if let Err(error) = task.meta_action() {
            self.fail(Concern::Fault, &error);
        }
        reachable.errors.iter().for_each(|error| self.fail(Concern::Fault, error));
        if reachable.is_open_ended && task.is_include() {
            self.find(Concern::Unchecked, task.origin(), "Only a run can tell what this includes.".into(), None);
        }
        let Some(view) = reachability.views(task, &reachable.items).next() else { return };
        self.connection(&task.context, &view);
        task.context.role.iter().for_each(|role| self.role_variables(role, &view));
        task.context.declared.iter().chain(&reachable.variables).for_each(|layer| self.variables(layer, &view));
        self.declined_arguments(task, &view);
        self.templates_of(reachable, reachability, &view);
        self.meaning_of(reachable, reachability, &view);
        self.evaluate_task(reachable, reachability);
    }

    fn repetition(&mut self, task: &Task) {
        let message = if task.looped_block.is_some() {
            "A block has a loop. Ansible refuses that."
        } else if task.is_block() {
            "A block is retried. Ansible refuses that."
        } else if task.is_retried_include() {
            "An include is retried. Ansible refuses that."
        } else {
            return;
        };
        self.find(Concern::Difference, task.origin(), message.into(), None);
    }

    fn variables(&mut self, layer: &Map, view: &StaticScope) {
        for (name, value) in layer {
            let name = name.to_text();
            if name
                .origin()
                .or(value.origin())
                .is_none_or(|origin| self.variables.insert((origin.clone(), name.clone())))
            {
                self.value(value, view);
                self.built_as_text(&name, value, false, view);
                self.evaluate_variable(value, view);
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
