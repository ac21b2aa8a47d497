//! The order in which a host's variables, and those of its groups, lie over each other.

use std::path::{Path, PathBuf};

use churten_value::{Map, Result};

use crate::graph::ALL;
use crate::{Entity, Inventory};

/// Whose variables, and the folder that has their files. With no folder, they are those that the sources set.
type Step<'a> = (Entity<'a>, Option<&'a Path>);

impl Inventory {
    /// The host's variables from the weakest layer to the strongest, without the empty ones.
    pub fn layers(&self, host: &str, playbook_dirs: &[&Path]) -> Result<Vec<Map>> {
        let layers = self.steps(host, playbook_dirs).into_iter().map(|step| self.layer(step));
        layers.filter(|layer| !layer.as_ref().is_ok_and(|layer| layer.is_empty())).collect()
    }

    /// What is set on the host or group itself: by sources, beside them, and beside the playbook.
    pub fn own_layers(&self, entity: Entity<'_>, playbook_dir: Option<&Path>) -> Result<Vec<Map>> {
        self.own_steps(entity, playbook_dir.as_slice()).map(|step| self.layer(step)).collect()
    }

    /// As [`Self::layers`], but with each file and each replaced definition apart, and with words for where each is.
    pub fn written_layers(&self, host: &str, playbook_dir: Option<&Path>) -> Result<Vec<(String, Map)>> {
        let mut layers = Vec::new();
        let context = &self.graph.context;
        for (entity, folder) in self.steps(host, playbook_dir.as_slice()) {
            let (kind, name) = match entity {
                Entity::Host(name) => ("host", name),
                Entity::Group(name) => ("group", name),
            };
            let Some(folder) = folder else {
                let all =
                    self.in_sources(entity).into_iter().flat_map(|(vars, replaced)| replaced.iter().chain([vars]));
                layers.extend(all.map(|vars| (format!("inventory {kind} {name}"), vars.clone())));
                continue;
            };
            let files = self.folders.get(context, folder)?.by_file(context, entity)?;
            let mut rest = self.layer((entity, Some(folder)))?;
            rest.to_mut().retain(|key, _| files.iter().all(|file| !file.contains_key(key)));
            layers.extend(files.into_iter().map(|file| (format!("{kind}_vars of {name}"), file)));
            layers.push((format!("a vars plugin, for {name}"), rest));
        }
        Ok(layers)
    }

    fn steps<'a>(&'a self, host: &str, playbook_dirs: &'a [&'a Path]) -> Vec<Step<'a>> {
        let id = self.graph.find_host(host);
        let all = [self.graph.group(ALL)];
        let groups = id.map(|id| self.graph.groups_of(id)).unwrap_or_default();
        let mut steps = Vec::new();
        for step in &self.precedence {
            match step.split_once('_') {
                Some((which @ ("all" | "groups"), place @ ("inventory" | "plugins_inventory" | "plugins_play"))) => {
                    let groups = if which == "all" { &all[..] } else { &groups };
                    let add = |folder| steps.extend(groups.iter().map(|group| (Entity::Group(&group.name), folder)));
                    match place {
                        "inventory" => [None].into_iter().for_each(add),
                        "plugins_play" => playbook_dirs.iter().copied().map(Some).for_each(add),
                        _ => self.source_folders.iter().map(|folder| Some(folder.as_path())).for_each(add),
                    }
                }
                _ => self.graph.context.warn(format!("Ignoring unknown variable precedence entry: {step}"), None),
            }
        }
        steps.extend(
            id.into_iter().flat_map(|id| self.own_steps(Entity::Host(self.graph.host_name(id)), playbook_dirs)),
        );
        steps
    }

    fn own_steps<'a>(&'a self, entity: Entity<'a>, playbook_dirs: &'a [&'a Path]) -> impl Iterator<Item = Step<'a>> {
        let folders = self.source_folders.iter().map(PathBuf::as_path).chain(playbook_dirs.iter().copied()).map(Some);
        [None].into_iter().chain(folders).map(move |folder| (entity, folder))
    }

    fn layer(&self, (entity, folder): Step<'_>) -> Result<Map> {
        match folder {
            Some(folder) => self.folders.get(&self.graph.context, folder)?.variables(&self.graph, entity),
            None => Ok(self.in_sources(entity).map(|(vars, _)| vars.clone()).unwrap_or_default()),
        }
    }

    /// The variables that the sources set, and the definitions that they replaced.
    fn in_sources(&self, entity: Entity<'_>) -> Option<(&Map, &[Map])> {
        match entity {
            Entity::Host(name) => {
                self.graph.find_host(name).map(|id| self.graph.host(id)).map(|host| (&host.vars, &*host.replaced))
            }
            Entity::Group(name) => {
                self.graph.find_group(name).map(|id| self.graph.group(id)).map(|group| (&group.vars, &*group.replaced))
            }
        }
    }
}
