//! The variables in `group_vars/` and `host_vars/`, beside an inventory or a playbook. Each file is read once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_config::{PluginName, settings};
use churten_value::{Error, ErrorKind, MAX_DEPTH, Map, Origin, Result, Value, path};
use parking_lot::Mutex;

use crate::graph::Graph;
use crate::listing::entries;
use crate::overlay::overlay;
use crate::{Context, Entity, vars_plugins};

#[derive(Default)]
pub(crate) struct Folders(Mutex<HashMap<PathBuf, Arc<Folder>>>);

impl Folders {
    pub fn get(&self, context: &Context, folder: &Path) -> Result<Arc<Folder>> {
        let mut known = self.0.lock();
        if let Some(folder) = known.get(folder) {
            return Ok(folder.clone());
        }
        let opened = Arc::new(Folder::open(context, folder)?);
        known.insert(folder.to_owned(), opened.clone());
        Ok(opened)
    }
}

pub(crate) struct Folder {
    path: PathBuf,
    groups: Listing,
    hosts: Listing,
}

#[derive(Default)]
struct Listing {
    path: PathBuf,
    /// The names that may have a file, so that the others cost no system call.
    names: HashSet<String>,
    /// The folder cannot be listed, so each name has to be tried.
    is_unlisted: bool,
    loaded: Mutex<HashMap<String, Map>>,
    /// The same with what vars plugins gave, and the generation in which they gave it.
    with_plugins: Mutex<HashMap<String, (usize, Map)>>,
}

impl Folder {
    fn open(context: &Context, folder: &Path) -> Result<Self> {
        let path = path::real(&path::absolute(folder));
        let enabled = context.config.list(settings::VARIABLE_PLUGINS_ENABLED);
        let is_native = |name: &String| PluginName::shortest(name) == "host_group_vars";
        let list = |name: &str| {
            if enabled.iter().any(is_native) { Listing::open(context, path.join(name)) } else { Ok(Listing::default()) }
        };
        Ok(Self { groups: list("group_vars")?, hosts: list("host_vars")?, path })
    }

    /// What each of the entity's files sets, before they are laid over each other.
    pub fn by_file(&self, context: &Context, entity: Entity<'_>) -> Result<Vec<Map>> {
        match entity {
            Entity::Group(name) => self.groups.each(context, name),
            Entity::Host(name) => self.hosts.each(context, name),
        }
    }

    pub fn variables(&self, graph: &Graph, entity: Entity<'_>) -> Result<Map> {
        let context = &graph.context;
        let (listing, name) = match entity {
            Entity::Group(name) => (&self.groups, name),
            Entity::Host(name) => (&self.hosts, name),
        };
        let from_files = listing.load(context, name)?;
        let Some(generation) = context.plugins.as_ref().and_then(|plugins| plugins.vars_generation()) else {
            return Ok(from_files);
        };
        if let Some((asked_in, known)) = listing.with_plugins.lock().get(name)
            && *asked_in == generation
        {
            return Ok(known.clone());
        }
        let variables = vars_plugins::on_demand(graph, &self.path, entity, from_files)?;
        listing.with_plugins.lock().insert(name.to_owned(), (generation, variables.clone()));
        Ok(variables)
    }
}

impl Listing {
    fn open(context: &Context, path: PathBuf) -> Result<Self> {
        let mut listing = Self { path: path.clone(), ..Self::default() };
        // The folder around it may be closed, as that of the default inventory is to some users.
        if path.symlink_metadata().is_err() {
            return Ok(listing);
        }
        match path::status(&path).map_err(unusable)? {
            Some(status) if status.is_dir() => match entries(&path) {
                Ok(files) => {
                    let spellings = files.iter().flat_map(|file| [file.file_name(), file.file_stem()]).flatten();
                    listing.names.extend(spellings.map(|name| name.to_string_lossy().into_owned()));
                }
                Err(_) => listing.is_unlisted = true,
            },
            Some(_) => context.warn(format!("Skipping {}, which is not a directory.", path.display()), None),
            None => {}
        }
        Ok(listing)
    }

    fn load(&self, context: &Context, name: &str) -> Result<Map> {
        if !self.may_have(name) {
            return Ok(Map::new());
        }
        if let Some(known) = self.loaded.lock().get(name) {
            return Ok(known.clone());
        }
        let files = self.each(context, name)?;
        let variables = files.iter().fold(Map::new(), |low, high| overlay(&context.config, &low, high));
        self.loaded.lock().insert(name.to_owned(), variables.clone());
        Ok(variables)
    }

    fn may_have(&self, name: &str) -> bool {
        // A chroot's name is a path, which would lead out of the folder.
        self.is_unlisted && !name.starts_with('/') || self.names.contains(name.split('/').next().unwrap_or(name))
    }

    /// Only the first that exists of the bare name and the name with each extension counts.
    fn each(&self, context: &Context, name: &str) -> Result<Vec<Map>> {
        if !self.may_have(name) {
            return Ok(Vec::new());
        }
        let extensions = context.config.list(settings::YAML_FILENAME_EXTENSIONS);
        let dotted = extensions.iter().map(|extension| format!("{name}.{}", extension.trim_start_matches('.')));
        let mut files = Vec::new();
        for spelling in [name.to_owned()].into_iter().chain(dotted) {
            let candidate = self.path.join(spelling);
            if path::status(&candidate).map_err(unusable)?.is_some() {
                gather(candidate, &extensions, 0, &mut files).map_err(unusable)?;
                break;
            }
        }
        let load = |file| context.loader.load(file).map_err(unusable);
        files
            .iter()
            .map(|file| match load(file)? {
                Value::Map(variables) => Ok(variables),
                other if !other.is_truthy() => Ok(Map::new()),
                other => {
                    let message = format!("A file of variables must hold a mapping, not a {}.", other.type_name());
                    Err(Error::parse(message).at(&Origin::new(file.as_path(), 0, 0)))
                }
            })
            .collect()
    }
}

/// Ansible exits as for a file that it cannot parse.
fn unusable(error: Error) -> Error {
    error.with_kind(ErrorKind::Parse)
}

fn gather(found: PathBuf, extensions: &[String], depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    if !found.is_dir() {
        files.push(found);
        return Ok(());
    }
    if depth > MAX_DEPTH {
        return Err(Error::parse(format!("{} is nested deeper than {MAX_DEPTH} folders.", found.display())));
    }
    for entry in entries(&found)? {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let extension = name.rfind('.').map(|at| &name[at..]);
        let is_other_kind = extension.is_some_and(|extension| !extensions.iter().any(|known| known == extension));
        if is_other_kind || name.starts_with('.') || name.ends_with('~') {
            continue;
        }
        if path::status(&entry)?.is_some_and(|status| extension.is_none() || status.is_file()) {
            gather(entry, extensions, depth + 1, files)?;
        }
    }
    Ok(())
}
