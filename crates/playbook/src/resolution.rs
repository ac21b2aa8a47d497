//! Works out which action a task's name means: the user's own, one of Ansible's, or a collection's. Whether we can run
//! it is the engine's question.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_config::{PluginName, settings};
use churten_value::{Error, Map, Notice, Result, Str, Value};

use crate::actions::{Resolved, builtin_actions, is_builtin};
use crate::collections::split_name;
use crate::folders::names_in;
use crate::project::Project;

/// Short names that moved to collections. A line is a collection, then `name` or `old=new` for each.
const MOVED: &str = include_str!("../names/moved.txt");

const MOVED_LOOKUPS: &str = include_str!("../names/moved_lookups.txt");

/// Actions that never reach a module, so that a file in `library/` does not replace them.
const WITHOUT_MODULE: [&str; 17] = [
    "add_host",
    "assert",
    "debug",
    "fail",
    "fetch",
    "gather_facts",
    "group_by",
    "include_vars",
    "pause",
    "raw",
    "reboot",
    "script",
    "set_fact",
    "set_stats",
    "template",
    "validate_argument_spec",
    "wait_for_connection",
];

fn moved(name: &str) -> Option<String> {
    MOVED.lines().find_map(|line| {
        let (collection, entries) = line.split_once(' ')?;
        let mut entries = entries.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
        entries.find(|(old, _)| *old == name).map(|(_, new)| format!("{collection}.{new}"))
    })
}

/// What a collection's `meta/runtime.yml` says of one of its plugins.
fn route<'a>(runtime: &'a Map, kind: &str, short: &str) -> Option<&'a Map> {
    runtime.get("plugin_routing")?.as_map()?.get(kind)?.as_map()?.get(short)?.as_map()
}

impl Project {
    /// A plugin's file in a folder or, for configured folders, up to `depth` levels below it.
    /// As in Ansible, a folder that cannot be read gets a warning, since the usual search path names other users' too.
    fn plugin_file(&self, folder: &Path, name: &str, depth: usize) -> Option<PathBuf> {
        let entries = names_in(folder).unwrap_or_else(|error| {
            self.notices.notice(Notice::warning(format!("A folder of plugins is left out. {error}")));
            Vec::new()
        });
        let ignored_endings = self.config.list(settings::MODULE_IGNORE_EXTS);
        let has_name = |file: &&String| file.rsplit_once('.').map_or(file.as_str(), |(stem, _)| stem) == name;
        let is_ignored = |file: &String| ignored_endings.iter().any(|ending| file.ends_with(ending));
        let python = format!("{name}.py");
        let names = [&python].into_iter().chain(entries.iter().filter(has_name));
        let mut files = names.filter(|file| !is_ignored(file)).map(|file| folder.join(file));
        let found = files.find(|file| file.is_file());
        if found.is_some() || depth == 0 {
            return found;
        }
        entries.iter().find_map(|below| self.plugin_file(&folder.join(below), name, depth - 1))
    }

    /// `within` is the task's `collections` keyword.
    pub fn action(&self, name: &Str, within: &[Str]) -> Result<Arc<Resolved>> {
        self.plugins.check_folders()?;
        let key = (name.clone(), within.to_vec());
        if let Some(known) = self.actions.lock().get(&key) {
            return Ok(known.clone());
        }
        self.refuse_rejected(name)?;
        let resolved = self.search(name, within, 0).map_err(|error| error.at(name.origin()))?;
        let resolved = Arc::new(resolved.ok_or_else(|| self.unknown(name))?);
        self.actions.lock().insert(key, resolved.clone());
        Ok(resolved)
    }

    /// Whether a lookup that is not native could be the user's own or a collection's.
    pub fn may_have_lookup(&self, name: &str) -> bool {
        let beside = self.plugin_roots().into_iter().map(|root| root.join("lookup_plugins"));
        let mut folders = beside.chain(self.config.paths(settings::DEFAULT_LOOKUP_PLUGIN_PATH));
        split_name(name).is_some_and(|(collection, _)| !collection.starts_with("ansible.builtin"))
            || MOVED_LOOKUPS.lines().any(|moved| moved == name)
            || folders.any(|folder| self.plugin_file(&folder, PluginName::shortest(name), 2).is_some())
    }

    fn search(&self, name: &str, within: &[Str], redirects: usize) -> Result<Option<Resolved>> {
        if redirects > 16 {
            return Err(Error::parse(format!("The redirects for '{name}' go round in a circle.")));
        }
        let short = PluginName::shortest(name);
        let structural = ["meta", "include_tasks", "include_role", "import_tasks", "import_role"].contains(&short);
        match split_name(name) {
            _ if structural => self.in_ansible(short, redirects),
            Some((PluginName::BUILTIN, _)) => self.in_ansible(short, redirects),
            Some((PluginName::LEGACY, _)) => {
                if let Some(own) = self.own(short, short) {
                    return Ok(Some(own));
                }
                // A file whose name starts with `_` is the old mark of a deprecated module.
                Ok(self.in_ansible(short, redirects)?.or_else(|| self.own(short, &format!("_{short}"))))
            }
            Some((collection, short)) => match self.collection(collection) {
                Some(folder) => {
                    let found = self.in_collection(collection, &folder, short, redirects)?;
                    found.map(|found| self.with_redirected_plugin(found, name, &folder, redirects)).transpose()
                }
                None => {
                    Ok(Some(Resolved { redirected_plugin: None, name: name.into(), file: None, has_plugin: false }))
                }
            },
            None => {
                // A collection that we cannot see may still hold the name, but only if nothing else does.
                let mut unseen = None;
                for collection in within.iter().map(Str::as_str).chain([PluginName::LEGACY]) {
                    let found = self.search(&format!("{collection}.{name}"), &[], redirects)?;
                    if !collection.starts_with("ansible.builtin")
                        && collection != PluginName::LEGACY
                        && self.collection(collection).is_none()
                    {
                        unseen = unseen.or(found);
                    } else if found.is_some() {
                        return Ok(found);
                    }
                }
                Ok(unseen)
            }
        }
    }

    fn in_ansible(&self, short: &str, redirects: usize) -> Result<Option<Resolved>> {
        if short == "include" && !self.config.rules().include_is_an_action {
            return Err(Error::failed("The 'ansible.builtin.include' action plugin has been removed.")
                .with_help("Use include_tasks or import_tasks instead."));
        }
        let is_older_yum = short == "yum" && self.config.rules().package_manager_may_be_yum;
        if is_builtin(short) || short == "include" || is_older_yum {
            return Ok(Some(Resolved {
                redirected_plugin: None,
                name: format!("ansible.builtin.{short}").into(),
                file: None,
                has_plugin: false,
            }));
        }
        moved(short).map_or(Ok(None), |target| self.search(&target, &[], redirects + 1))
    }

    fn own(&self, name: &str, file_stem: &str) -> Option<Resolved> {
        let find = |kind: &str, setting| {
            let beside = self.plugin_roots().into_iter().map(|root| (root.join(kind), 0));
            let configured = self.config.paths(setting).into_iter().map(|folder| (folder, 2));
            beside.chain(configured).find_map(|(folder, depth)| self.plugin_file(&folder, file_stem, depth))
        };
        let module = || find("library", settings::DEFAULT_MODULE_PATH).filter(|_| !WITHOUT_MODULE.contains(&name));
        let plugin = find("action_plugins", settings::DEFAULT_ACTION_PLUGIN_PATH);
        Some(Resolved {
            redirected_plugin: None,
            name: name.into(),
            has_plugin: plugin.is_some(),
            file: Some(plugin.or_else(module)?),
        })
    }

    /// A collection may send a module's name to an action plugin of another name, which then runs in the module's place.
    fn with_redirected_plugin(&self, found: Resolved, name: &str, folder: &Path, redirects: usize) -> Result<Resolved> {
        let runtime = self.runtime(folder)?;
        let short = split_name(name).map_or(name, |(_, short)| short);
        let route = route(&runtime, "action", short);
        let Some(target) = route.and_then(|route| route.get_str("redirect")).filter(|_| !found.has_plugin) else {
            return Ok(found);
        };
        Ok(match self.search(target, &[], redirects + 1)? {
            Some(plugin) if plugin.has_plugin => {
                Resolved { name: name.into(), redirected_plugin: Some(plugin.name), has_plugin: true, file: found.file }
            }
            _ => found,
        })
    }

    fn in_collection(
        &self,
        collection: &str,
        folder: &Path,
        short: &str,
        redirects: usize,
    ) -> Result<Option<Resolved>> {
        let runtime = self.runtime(folder)?;
        for kind in ["modules", "action"] {
            let route = route(&runtime, kind, short);
            if let Some(removal) = route.and_then(|route| route.get("tombstone")?.as_map()) {
                let advice = removal.get("warning_text").map(Value::to_string).unwrap_or_default();
                return Err(Error::failed(format!("The '{collection}.{short}' module has been removed. {advice}")));
            }
            if let Some(target) = route.and_then(|route| route.get_str("redirect")) {
                return self.search(target, &[], redirects + 1);
            }
            let (below, stem) = short.rsplit_once('.').unwrap_or(("", short));
            let find =
                |kind| self.plugin_file(&folder.join("plugins").join(kind).join(below.replace('.', "/")), stem, 0);
            if let Some(file) = find(kind) {
                let has_plugin = find("action").is_some() || route.is_some_and(|route| route.is_set("action_plugin"));
                return Ok(Some(Resolved {
                    redirected_plugin: None,
                    name: format!("{collection}.{short}").into(),
                    file: Some(file),
                    has_plugin,
                }));
            }
        }
        Ok(None)
    }

    fn unknown(&self, name: &Str) -> Error {
        let stems = |folder: PathBuf| {
            names_in(&folder)
                .unwrap_or_default()
                .into_iter()
                .filter_map(|file| Some(file.split('.').next()?.to_owned()))
        };
        let (prefix, short) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
        let known: Vec<String> = match self.collection(prefix.trim_end_matches('.')).filter(|_| !prefix.is_empty()) {
            Some(folder) => stems(folder.join("plugins/modules")).collect(),
            None => {
                let own = self.plugin_roots().into_iter().flat_map(|root| stems(root.join("library")));
                builtin_actions().map(str::to_owned).chain(own).collect()
            }
        };
        let error = Error::parse(format!(
            "couldn't resolve module/action '{name}'. It may be misspelt, or its collection or folder may be missing."
        ));
        match churten_value::nearest(short, known.iter().map(String::as_str)) {
            Some(near) => error.with_help(format!("Did you mean '{prefix}{near}'?")).at(name.origin()),
            None => error.at(name.origin()),
        }
    }
}
