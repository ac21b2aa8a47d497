//! The inventory of a run: what the engine asks of it, and the changes that tasks make to it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use churten_config::settings;
use churten_value::{Error, List, Map, Result, Str, Value, map, path};
use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::graph::{ALL, Graph, HostId, group_names};
use crate::variables::Folders;
use crate::{Context, pattern, source};

pub struct Inventory {
    pub(crate) graph: Graph,
    sources: Vec<Str>,
    /// Where each source's `group_vars/` and `host_vars/` would be.
    pub(crate) source_folders: Vec<PathBuf>,
    pub(crate) folders: Folders,
    pub(crate) precedence: Vec<String>,
    limit: Option<Limit>,
    /// Made again after a refresh.
    changes: Vec<Change>,
    groups: OnceLock<Map>,
    /// What templates have selected since the last change. Each host of a play tends to ask for the same.
    selections: Mutex<HashMap<Vec<Str>, List>>,
    within_limit: OnceLock<IndexSet<HostId>>,
}

struct Limit {
    text: String,
    terms: Vec<String>,
}

enum Change {
    AddHost { name: Str, groups: Vec<Str>, vars: Map },
    GroupBy { host: Str, group: Str, parents: Vec<Str> },
}

/// One group as its sources declare it.
pub struct GroupView {
    /// Those that it lists itself.
    pub hosts: Vec<Str>,
    pub children: Vec<Str>,
    pub priority: i128,
}

impl Inventory {
    /// Reads the sources in order. As in Ansible, one that cannot be read is a warning unless settings say otherwise.
    pub fn load(sources: &[String], context: Context) -> Result<Self> {
        let located = |source: &String| {
            if source.contains(',') {
                Str::from(source.as_str())
            } else {
                Str::from(&*path::absolute(Path::new(&path::expand(source))).to_string_lossy())
            }
        };
        let sources: Vec<Str> = sources.iter().filter(|source| !source.is_empty()).map(located).collect();
        Ok(Self {
            precedence: context.config.list(settings::VARIABLE_PRECEDENCE),
            graph: source::read_all(&sources, context)?,
            source_folders: sources.iter().filter_map(|source| source::folder_of(source)).collect(),
            sources,
            folders: Folders::default(),
            limit: None,
            changes: Vec::new(),
            groups: OnceLock::new(),
            selections: Mutex::default(),
            within_limit: OnceLock::new(),
        })
    }

    /// Applies `--limit`, in which `@FILE` stands for the file's lines.
    pub fn set_limit(&mut self, text: &str) -> Result<()> {
        let mut terms = Vec::new();
        for term in pattern::terms(text) {
            let Some(file) = term.strip_prefix('@') else {
                terms.push(term.to_owned());
                continue;
            };
            let content = fs::read_to_string(file).map_err(|error| {
                if Path::new(file).is_dir() {
                    Error::failed(format!("Limit starting with \"@\" must be a file, not a directory: {file}"))
                } else {
                    Error::failed(format!("Unable to find limit file {file}: {error}."))
                }
            })?;
            let lines = content.trim_start_matches('\u{feff}').lines().map(str::trim);
            terms.extend(lines.filter(|line| !line.is_empty()).map(String::from));
        }
        if terms.is_empty() && !text.is_empty() {
            self.graph.context.warn(format!("The limit '{text}' names no host, so it limits nothing."), None);
        }
        let limit = Limit { text: text.to_owned(), terms };
        self.within_limit = limit.select(&self.graph)?.into();
        self.limit = Some(limit);
        Ok(())
    }

    /// `None` when facts are kept in memory only.
    pub fn fact_cache(&self) -> Result<Option<crate::FactCache>> {
        crate::FactCache::open(&self.graph.context)
    }

    pub fn limit(&self) -> Option<&str> {
        self.limit.as_ref().map(|limit| limit.text.as_str())
    }

    pub fn in_limit(&self, host: &str) -> bool {
        let Some(limit) = self.limit.as_ref().filter(|limit| !limit.terms.is_empty()) else { return true };
        // A limit that has stopped making sense, such as a subscript past the end, lets no host through.
        let within = self.within_limit.get_or_init(|| {
            let warn = |error: &Error| self.graph.context.warn(error.to_string(), None);
            limit.select(&self.graph).inspect_err(warn).unwrap_or_default()
        });
        self.graph.find_host(host).is_some_and(|id| within.contains(&id))
    }

    /// The hosts that a pattern names, in the inventory's order. The limit is not applied.
    pub fn select(&self, pattern: &str) -> Result<Vec<Str>> {
        self.select_any(&[pattern])
    }

    /// As [`Self::select`], for a play's list of patterns.
    pub fn select_any(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<Str>> {
        let terms: Vec<&str> = patterns.iter().flat_map(|pattern| pattern::terms(pattern.as_ref())).collect();
        Ok(self.names(pattern::select(&self.graph, &terms)?))
    }

    /// As [`Self::select_any`], for a template.
    pub fn select_remembering(&self, patterns: &[Str]) -> Result<List> {
        const MOST_REMEMBERED: usize = 256;
        if let Some(known) = self.selections.lock().get(patterns) {
            return Ok(known.clone());
        }
        let hosts: List = self.select_any(patterns)?.into_iter().collect();
        let mut selections = self.selections.lock();
        if selections.len() < MOST_REMEMBERED {
            selections.insert(patterns.to_vec(), hosts.clone());
        }
        Ok(hosts)
    }

    pub fn hosts(&self) -> Vec<Str> {
        self.graph.listed.keys().cloned().collect()
    }

    /// True for the controller's names too.
    pub fn has_host(&self, name: &str) -> bool {
        self.graph.find_host(name).is_some()
    }

    /// The host's own name, which differs for another spelling of `localhost`.
    pub fn host_name(&self, name: &str) -> Option<Str> {
        Some(self.graph.host_name(self.graph.find_host(name)?).clone())
    }

    pub fn sources(&self) -> Vec<Str> {
        self.sources.clone()
    }

    /// The `groups` variable.
    pub fn groups(&self) -> Map {
        let entry = |id| (self.graph.group(id).name.clone(), self.names(self.graph.hosts_in(id)));
        self.groups.get_or_init(|| self.graph.group_ids().map(entry).collect()).clone()
    }

    pub fn group_names(&self, host: &str) -> List {
        self.graph.find_host(host).map(|id| group_names(&self.graph, id)).unwrap_or_default()
    }

    pub fn group(&self, name: &str) -> Option<GroupView> {
        let id = self.graph.find_group(name)?;
        let group = self.graph.group(id);
        let children = self.graph.children_of(id).map(|child| child.name.clone()).collect();
        Some(GroupView { hosts: self.names(group.hosts.values().copied()), children, priority: group.priority })
    }

    /// Whether that changed anything.
    pub fn add_host(&mut self, name: &str, groups: &[Str], vars: &Map) -> Result<bool> {
        self.change(Change::AddHost { name: name.into(), groups: groups.to_vec(), vars: vars.clone() })
    }

    /// Whether that changed anything.
    pub fn group_by(&mut self, host: &str, group: &str, parents: &[Str]) -> Result<bool> {
        if !self.has_host(host) {
            return Err(Error::failed(format!("{host} cannot be matched in inventory")));
        }
        self.change(Change::GroupBy { host: host.into(), group: group.into(), parents: parents.to_vec() })
    }

    /// Whether some host's or group's name could change the meaning of an expression that it is pasted into.
    pub fn has_unusual_names(&self) -> bool {
        self.graph.has_unusual_names
    }

    /// Reads the sources again, and keeps what tasks have added.
    pub fn refresh(&mut self) -> Result<()> {
        self.graph = source::read_all(&self.sources, Context { cached: false, ..self.graph.context.clone() })?;
        (self.groups, self.selections, self.within_limit) = Default::default();
        self.changes.iter().try_for_each(|change| change.apply(&mut self.graph).map(drop))
    }

    fn change(&mut self, change: Change) -> Result<bool> {
        (self.groups, self.selections, self.within_limit) = Default::default();
        let changed = change.apply(&mut self.graph)?;
        self.changes.push(change);
        Ok(changed)
    }

    fn names(&self, hosts: impl IntoIterator<Item = HostId>) -> Vec<Str> {
        hosts.into_iter().map(|id| self.graph.host_name(id).clone()).collect()
    }
}

impl Limit {
    fn select(&self, graph: &Graph) -> Result<IndexSet<HostId>> {
        pattern::select(graph, &self.terms.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

impl Change {
    fn apply(&self, graph: &mut Graph) -> Result<bool> {
        let mut changed = false;
        let (host, groups) = match self {
            Self::AddHost { name, groups, vars } => {
                graph.provenance = map! { "inventory_file" => Value::None, "inventory_dir" => Value::None };
                let new = !graph.listed.contains_key(name);
                let host = graph.add_host(name, None)?;
                changed |= new && graph.join(ALL, host);
                for (name, value) in vars {
                    changed |= graph.set_host_variable(host, name, value);
                }
                (host, groups.iter().map(|name| graph.add_group(name)).collect::<Result<Vec<_>>>()?)
            }
            Self::GroupBy { host, group, parents } => {
                // The host may be gone after a refresh.
                let Some(host) = graph.find_host(host) else { return Ok(false) };
                let group = graph.add_group(group)?;
                for parent in parents {
                    let parent = graph.add_group(parent)?;
                    changed |= graph.nest(parent, group)?;
                    graph.settle_group(parent);
                }
                graph.settle_group(group);
                let name = &graph.group(group).name;
                let is_member = graph.groups_of(host).iter().any(|known| known.name == *name);
                (host, if is_member { Vec::new() } else { vec![group] })
            }
        };
        for group in groups {
            changed |= graph.join(group, host);
            graph.settle_group(group);
        }
        graph.settle_host(host);
        Ok(changed)
    }
}
