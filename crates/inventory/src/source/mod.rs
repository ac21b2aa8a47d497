//! Reads inventory sources: each is offered to the enabled formats in turn, until one can read it.

mod constructed;
mod hosts;
mod ini;
mod plugin;
mod script;
mod tree;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use churten_config::{PluginName, settings};
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, ErrorKind, Result, Str, Value, map, path};

use crate::graph::{Graph, UNGROUPED};
use crate::listing::entries;
use crate::{Context, address};

const SYSTEM_INVENTORY: &str = "/etc/ansible/hosts";

pub(crate) fn read_all(sources: &[Str], context: Context) -> Result<Graph> {
    let config = context.config.clone();
    let mut reader = Reader { graph: Graph::new(context), folders: Vec::new() };
    let mut any = false;
    for source in sources {
        any |= reader.read(source)?;
    }
    if any {
        reader.graph.settle();
        let folders: Vec<_> = sources.iter().filter_map(|source| folder_of(source)).collect();
        crate::vars_plugins::at_start(&mut reader.graph, &folders)?;
    } else if config.flag(settings::INVENTORY_UNPARSED_IS_FAILED) {
        return Err(Error::failed("No inventory was parsed, please check your configuration and options."));
    } else if config.flag(settings::INVENTORY_UNPARSED_WARNING) {
        reader.graph.context.warn("No inventory was parsed, only implicit localhost is available", None);
    }
    Ok(reader.graph)
}

/// Where a source's `group_vars/` and `host_vars/` would be. A host list has no such place.
pub(crate) fn folder_of(source: &str) -> Option<PathBuf> {
    let file = path::absolute(Path::new(source));
    if file.is_dir() {
        return Some(file);
    }
    file.parent().filter(|_| !is_host_list(source)).map(Path::to_owned)
}

fn is_host_list(source: &str) -> bool {
    source.contains(',') && !Path::new(source).exists()
}

struct Reader {
    graph: Graph,
    /// The folders of the sources read so far.
    folders: Vec<PathBuf>,
}

impl Reader {
    fn read(&mut self, source: &str) -> Result<bool> {
        let config = self.graph.context.config.clone();
        let file = Path::new(source);
        let mut failures = Vec::new();
        if file.is_dir() {
            let mut any = false;
            for entry in entries(file)? {
                if !self.is_ignored(&entry.file_name().unwrap_or_default().to_string_lossy())? {
                    any |= self.read(&entry.to_string_lossy())?;
                }
            }
            if any {
                return Ok(true);
            }
        } else {
            let folder = folder_of(source);
            // For a list of hosts Ansible gives this word. Null would turn `{{ inventory_dir }}/keys` into `/keys`.
            let inventory_dir = folder.as_deref().map_or_else(|| Value::from("None"), Value::from);
            self.graph.provenance =
                map! { "inventory_file" => as_own_text(source.into()), "inventory_dir" => as_own_text(inventory_dir) };
            for plugin in config.list(settings::INVENTORY_ENABLED) {
                let is_taken = self.offer(&plugin, source);
                // Callbacks such as ara record the loaded files, and under Ansible an inventory is not among them.
                self.graph.context.loader.forget(file);
                match is_taken {
                    Ok(false) => {}
                    Ok(true) => {
                        self.folders.extend(folder);
                        return Ok(true);
                    }
                    Err(error) if error.kind() == ErrorKind::Unsupported => return Err(error),
                    Err(error) => failures.push((plugin, error)),
                }
            }
        }
        if source == SYSTEM_INVENTORY && !file.exists() {
            return Ok(false);
        }
        for (plugin, error) in failures {
            let help = error.chain().filter_map(Error::help).map(|help| format!("\n{help}")).collect::<String>();
            let message = format!("Failed to parse inventory with '{plugin}' plugin: {error}{help}");
            self.graph.context.warn(message, error.chain().find_map(Error::origin));
        }
        if config.flag(settings::INVENTORY_ANY_UNPARSED_IS_FAILED) {
            return Err(Error::failed(format!("Completely failed to parse inventory source {source}")));
        }
        self.graph.context.warn(format!("Unable to parse {source} as an inventory source"), None);
        Ok(false)
    }

    fn is_ignored(&self, name: &str) -> Result<bool> {
        let words = |setting| self.graph.context.config.list(setting).into_iter().filter(|word| !word.is_empty());
        for pattern in words(settings::INVENTORY_IGNORE_PATTERNS) {
            if Regex::new(&pattern, Flags::default())?.is_match(name)? {
                return Ok(true);
            }
        }
        Ok(name.starts_with('.')
            || matches!(name, "group_vars" | "host_vars" | "vars_plugins")
            || words(settings::INVENTORY_IGNORE_EXTS).any(|ending| name.ends_with(&ending)))
    }

    /// Whether the plugin took the source.
    fn offer(&mut self, plugin: &str, source: &str) -> Result<bool> {
        let graph = &mut self.graph;
        let file = Path::new(source);
        let config = graph.context.config.clone();
        let mode = fs::metadata(file).ok().map(|status| status.permissions().mode());
        let extension = file.extension().map(|extension| format!(".{}", extension.to_string_lossy()));
        let is_yaml = |setting| extension.as_ref().is_none_or(|extension| config.list(setting).contains(extension));
        match (PluginName::shortest(plugin), mode, extension.as_deref()) {
            ("host_list", None, _) if source.contains(',') => read_host_list(graph, source, false)?,
            ("advanced_host_list", None, _) if source.contains(',') => read_host_list(graph, source, true)?,
            ("script", Some(mode), _) if mode & 0o111 != 0 => script::read(graph, file)?,
            ("yaml", Some(_), _) if is_yaml(settings::YAML_YAML_EXTENSIONS) => tree::read_yaml(graph, file)?,
            ("toml", Some(_), Some(".toml")) => tree::read_toml(graph, file)?,
            ("ini", Some(_), other) if other != Some(".toml") => ini::read(graph, file)?,
            ("constructed", Some(_), other)
                if other == Some(".config") || is_yaml(settings::YAML_FILENAME_EXTENSIONS) =>
            {
                constructed::read(graph, file, &self.folders)?;
            }
            ("auto", Some(_), Some(".yml" | ".yaml")) => {
                let content = graph.context.loader.load(file).ok();
                return match content.as_ref().and_then(|content| content.as_map()?.get_str("plugin")) {
                    Some(named) if PluginName::shortest(named) != "auto" => {
                        if self.offer(named, source)? {
                            Ok(true)
                        } else {
                            Err(Error::parse(format!(
                                "The plugin '{named}' declined the file. Many take only a name with a certain ending."
                            )))
                        }
                    }
                    _ => Ok(false),
                };
            }
            (
                "" | "host_list" | "advanced_host_list" | "script" | "yaml" | "toml" | "ini" | "constructed" | "auto",
                ..,
            ) => {
                return Ok(false);
            }
            _ => return plugin::read(graph, plugin, source),
        }
        Ok(true)
    }
}

fn read_host_list(graph: &mut Graph, list: &str, ranges: bool) -> Result<()> {
    for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
        let (name, port) = address::parse_address(entry);
        let (names, port) = if ranges { address::expand(entry)? } else { (vec![name], port) };
        for name in names {
            if !graph.listed.contains_key(name.as_str()) {
                let host = graph.add_host(&name, port)?;
                graph.join(UNGROUPED, host);
            }
        }
    }
    Ok(())
}

/// The user named the source, so its path counts as the user's own text. It is never taken for a template.
fn as_own_text(path: Value) -> Value {
    path.with_trust(!path.to_text().contains('{'))
}
