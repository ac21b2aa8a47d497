//! Finds installed collections, the roles and playbooks in them, and their routing tables.

use std::path::{Path, PathBuf};

use churten_config::{PluginName, settings};
use churten_value::{Map, Result, Str, Value};

use crate::fields::as_items;
use crate::project::Project;

/// Splits `namespace.collection.name` after the collection.
pub(crate) fn split_name(name: &str) -> Option<(&str, &str)> {
    let name = PluginName::parse(name);
    Some((name.collection?, name.short))
}

impl Project {
    /// The folders that may hold `ansible_collections`, in the order of search.
    pub fn collection_roots(&self) -> Vec<PathBuf> {
        let beside_playbooks: Vec<_> = self.playbook_folders.lock().iter().map(|dir| dir.join("collections")).collect();
        let configured = self.config.paths(settings::COLLECTIONS_PATHS).into_iter().map(|root| match root.parent() {
            Some(parent) if root.ends_with("ansible_collections") => parent.to_owned(),
            _ => root,
        });
        beside_playbooks.into_iter().chain(configured).chain(self.plugins.collection_roots()).collect()
    }

    pub(crate) fn collection(&self, name: &str) -> Option<PathBuf> {
        let inside = Path::new("ansible_collections").join(name.replace('.', "/"));
        self.collection_roots().iter().map(|root| root.join(&inside)).find(|folder| folder.is_dir())
    }

    /// The collection, short name and path of a role or playbook, named in full or within one of `within`.
    pub(crate) fn find_in_collections(
        &self,
        name: &str,
        within: &[Str],
        section: &str,
        suffixes: &[&str],
    ) -> Option<(Str, Str, PathBuf)> {
        let find = |collection: &str, short: &str| {
            let folder = self.collection(collection)?.join(section);
            let stems = [short.replace('.', "/"), short.to_owned()];
            let paths = stems.iter().flat_map(|stem| suffixes.iter().map(move |suffix| format!("{stem}{suffix}")));
            let path = paths.map(|path| folder.join(path)).find(|path| path.exists())?;
            Some((collection.into(), short.rsplit('.').next()?.into(), path))
        };
        match split_name(name) {
            Some((collection, short)) => find(collection, short),
            None if name.contains('/') => None,
            None => within.iter().find_map(|collection| find(collection, name)),
        }
    }

    /// A playbook named `namespace.collection.name`.
    pub fn collection_playbook(&self, name: &str) -> Option<PathBuf> {
        self.find_in_collections(name, &[], "playbooks", &[".yml", ".yaml", ""]).map(|(.., path)| path)
    }

    /// The installed collection that a file lies in.
    pub fn collection_of(&self, file: &Path) -> Option<Str> {
        let mut inside = file.iter().skip_while(|part| *part != "ansible_collections").skip(1);
        let name = format!("{}.{}", inside.next()?.to_str()?, inside.next()?.to_str()?);
        file.starts_with(self.collection(&name)?).then(|| name.into())
    }

    /// A collection's `meta/runtime.yml`.
    pub(crate) fn runtime(&self, collection: &Path) -> Result<Map> {
        let file = collection.join("meta/runtime.yml");
        if let Some(known) = self.routing.lock().get(&file) {
            return Ok(known.clone());
        }
        let table = if file.is_file() { self.variables(&file)? } else { Map::new() };
        self.routing.lock().insert(file, table.clone());
        Ok(table)
    }

    /// The full names of the actions in a `module_defaults` group. `None` if its collection is not found.
    pub fn action_group(&self, name: &str) -> Result<Option<Vec<Str>>> {
        let mut actions = Vec::new();
        let mut seen = Vec::new();
        let mut pending: Vec<String> = match name.trim_start_matches("ansible.builtin.") {
            "aws" => vec!["amazon.aws.aws".into(), "community.aws.aws".into()],
            "acme" => vec!["community.crypto.acme".into()],
            "azure" => vec!["azure.azcollection.azure".into()],
            "cpm" => vec!["wti.remote.cpm".into()],
            "docker" => vec!["community.docker.docker".into()],
            "gcp" => vec!["google.cloud.gcp".into()],
            "k8s" => vec!["kubernetes.core.k8s".into(), "community.okd.k8s".into()],
            "os" => vec!["openstack.cloud.os".into()],
            "ovirt" => vec!["ovirt.ovirt.ovirt".into()],
            "vmware" => vec!["community.vmware.vmware".into()],
            _ => vec![name.into()],
        };
        let unresolved = || churten_value::Error::parse(format!("could not resolve the module_defaults group {name}"));
        let mut installed = false;
        while let Some(group) = pending.pop() {
            let (collection, short) = split_name(&group).ok_or_else(unresolved)?;
            let Some(folder) = self.collection(collection).filter(|_| !seen.contains(&group)) else { continue };
            installed = true;
            let qualify = |entry: &Value| match entry.to_string() {
                full if split_name(&full).is_some() => full,
                short => format!("{collection}.{short}"),
            };
            let groups =
                self.runtime(&folder)?.get("action_groups").and_then(Value::as_map).cloned().unwrap_or_default();
            let members = groups.get(short).or_else(|| groups.get(group.as_str()));
            if members.is_none() && group == name {
                return Err(unresolved());
            }
            for member in members.map(as_items).unwrap_or_default() {
                match member.as_map() {
                    None => actions.extend(self.action(&qualify(&member).into(), &[]).ok().map(|it| it.name.clone())),
                    Some(entry) => {
                        let extended =
                            entry.get("metadata").and_then(|metadata| metadata.as_map()?.get("extend_group"));
                        pending.extend(extended.map(as_items).unwrap_or_default().iter().map(qualify));
                    }
                }
            }
            seen.push(group);
        }
        Ok(installed.then_some(actions))
    }
}
