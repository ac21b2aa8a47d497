//! `churten inventory`: the groups, hosts and variables as JSON, YAML, TOML or a tree. No variable is rendered.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use churten_config::settings;
use churten_inventory::{Entity, FactCache, GroupView, overlay};
use churten_release::Rules;
use churten_value::{Error, ErrorKind, Identity, Map, Result, Str, Value, check_depth, check_items, json, map, yaml};
use churten_vault::secrets;

use crate::cli;
use crate::session::Session;

/// A run sets these itself, so they are no part of an inventory.
const RESERVED: &str = "ansible_async_path ansible_collection_name ansible_config_file ansible_dependent_role_names \
    ansible_diff_mode ansible_facts ansible_forks ansible_inventory_sources ansible_limit ansible_play_batch \
    ansible_play_hosts ansible_play_hosts_all ansible_play_role_names ansible_playbook_python ansible_role_name \
    ansible_role_names ansible_run_tags ansible_skip_tags ansible_verbosity ansible_version group_names groups hostvars \
    inventory_dir inventory_file inventory_hostname inventory_hostname_short play_hosts playbook_dir role_name \
    role_names role_path role_uuid";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    Yaml,
    Toml,
}

struct Listing<'a> {
    session: &'a Session,
    format: Format,
    export: bool,
    playbook_dir: Option<PathBuf>,
    facts: Option<FactCache>,
    /// A group's members and a host's variables are written where it first appears.
    groups_seen: HashSet<Str>,
    hosts_seen: HashSet<Str>,
}

pub fn show(session: &Session, arguments: &cli::Inventory) -> Result<u8> {
    let wrong = |message: &str| Error::new(ErrorKind::Options, message);
    match [arguments.list, arguments.graph, arguments.host.is_some()].into_iter().filter(|asked| *asked).count() {
        0 => return Err(wrong("No action selected, at least one of --host, --graph or --list needs to be specified.")),
        1 => {}
        _ => {
            return Err(wrong(
                "Conflicting options used, only one of --host, --graph or --list can be used at the same time.",
            ));
        }
    }
    let mut listing = Listing {
        session,
        format: if arguments.yaml {
            Format::Yaml
        } else if arguments.toml {
            Format::Toml
        } else {
            Format::Json
        },
        export: session.config.flag(settings::INVENTORY_EXPORT),
        playbook_dir: session.config.text(settings::PLAYBOOK_DIR).map(PathBuf::from),
        facts: session.inventory.fact_cache()?,
        groups_seen: HashSet::new(),
        hosts_seen: HashSet::new(),
    };
    if let Some(facts) = listing.facts.as_ref().filter(|_| arguments.sources.flush_cache) {
        session
            .inventory
            .hosts()
            .iter()
            .map(Str::as_str)
            .chain(["localhost"])
            .try_for_each(|host| facts.remove(host))?;
    }
    // What is shown is masked; a file is an export, and has the values themselves.
    let shown = |content: Map| {
        let content = identify_shared(&content.into(), &Default::default());
        if arguments.output.is_none() { hide_secrets(&content) } else { content }
    };
    let text = if let Some(pattern) = &arguments.host {
        let [host] = &session.inventory.select(pattern)?[..] else {
            return Err(wrong("You must pass a single valid host to --host parameter"));
        };
        write(&shown(listing.host_variables(host)?), listing.format, true, session.config.rules())?
    } else if arguments.graph {
        session
            .inventory
            .group(&arguments.group)
            .ok_or_else(|| wrong("Pattern must be valid group name when using --graph"))?;
        let mut lines = Vec::new();
        listing.draw(&arguments.group, 0, arguments.vars, &mut lines)?;
        let tree = lines.join("\n");
        if arguments.output.is_none() { secrets::mask(&tree).into_owned() } else { tree }
    } else {
        write(&shown(listing.everything()?), listing.format, false, session.config.rules())?
    };
    match &arguments.output {
        None => session.sink.print_document(&text),
        Some(file) => fs::write(file, text)
            .map_err(|error| Error::failed(format!("Unable to write to {}: {error}.", file.display())))?,
    }
    Ok(0)
}

impl Listing<'_> {
    fn group(&self, name: &str) -> Result<GroupView> {
        let mut group =
            self.session.inventory.group(name).ok_or_else(|| Error::failed(format!("There is no group '{name}'.")))?;
        if name == "all" {
            group.hosts.clear();
        }
        Ok(group)
    }

    fn merge(&self, layers: Vec<Map>) -> Map {
        let mut merged = layers.iter().fold(Map::new(), |low, high| overlay(&self.session.config, &low, high));
        for name in RESERVED.split_whitespace() {
            merged.remove(name);
        }
        merged
    }

    fn host_variables(&self, host: &str) -> Result<Map> {
        let Session { inventory, config, extra_vars, .. } = self.session;
        let mut own_layers = inventory.own_layers(Entity::Host(host), self.playbook_dir.as_deref())?;
        // Ansible gives each host its own copy of what the sources set on it, so that never gets an anchor.
        let from_sources = own_layers.first().cloned().unwrap_or_default();
        let unshare = |layers: &mut Vec<Map>| {
            for layer in layers.iter_mut().filter(|layer| layer.ptr_eq(&from_sources)) {
                *layer = layer.iter().map(|(name, value)| (name, deep_copy(value))).collect();
            }
        };
        if self.export {
            unshare(&mut own_layers);
            return Ok(self.merge(own_layers));
        }
        let mut layers = inventory.layers(host, &[self.playbook_dir.as_deref().unwrap_or(".".as_ref())])?;
        unshare(&mut layers);
        if let Some(facts) = self.facts.as_ref().filter(|_| config.flag(settings::INJECT_FACTS_AS_VARS)) {
            layers.extend(facts.get(host)?);
        }
        layers.push(extra_vars.clone());
        Ok(self.merge(layers))
    }

    fn group_variables(&self, name: &str) -> Result<Map> {
        let mut variables =
            self.merge(self.session.inventory.own_layers(Entity::Group(name), self.playbook_dir.as_deref())?);
        let priority = self.group(name)?.priority;
        if priority != 1 {
            variables.insert("ansible_group_priority", Value::Int(priority));
        }
        Ok(variables)
    }

    fn everything(&mut self) -> Result<Map> {
        let mut groups = Map::new();
        self.add_group(&"all".into(), 0, &mut groups)?;
        if self.format == Format::Json {
            let mut hostvars = Map::new();
            for host in self.session.inventory.hosts().into_iter().filter(|host| self.session.inventory.in_limit(host))
            {
                let variables = self.host_variables(&host)?;
                if !variables.is_empty() {
                    hostvars.insert(host, variables);
                }
            }
            groups.insert("_meta", map! { "hostvars" => hostvars, "profile" => "inventory_legacy" });
        }
        Ok(groups)
    }

    /// YAML nests a group's children in it. The other formats name them, and put every group at the top.
    fn add_group(&mut self, name: &Str, depth: usize, groups: &mut Map) -> Result<()> {
        check_depth(depth)?;
        let GroupView { mut hosts, children, .. } = self.group(name)?;
        groups.insert(name, Map::new());
        let mut nested = Map::new();
        for child in &children {
            if self.groups_seen.insert(child.clone()) {
                self.add_group(child, depth + 1, if self.format == Format::Yaml { &mut nested } else { groups })?;
            } else {
                nested.insert(child, Map::new());
            }
        }
        let children = match self.format {
            Format::Yaml => nested.into(),
            Format::Toml if name == "all" => Value::None,
            _ => children.into(),
        };
        hosts.retain(|host| self.session.inventory.in_limit(host));
        let hosts = if self.format == Format::Json { hosts.into() } else { self.with_variables(hosts)?.into() };
        let variables = if self.export { self.group_variables(name)?.into() } else { Value::None };
        let parts: [(&str, Value); 3] = [("children", children), ("hosts", hosts), ("vars", variables)];
        let entry: Map = parts.into_iter().filter(|(_, part)| part.is_truthy()).collect();
        if entry.is_empty() {
            groups.remove(name.as_str());
        } else {
            groups.insert(name, entry);
        }
        Ok(())
    }

    fn with_variables(&mut self, hosts: Vec<Str>) -> Result<Map> {
        let entry = |host: Str| {
            let variables = if self.hosts_seen.insert(host.clone()) { self.host_variables(&host)? } else { Map::new() };
            Ok((host, variables))
        };
        hosts.into_iter().map(entry).collect()
    }

    fn draw(&self, name: &str, depth: usize, with_variables: bool, lines: &mut Vec<String>) -> Result<()> {
        check_depth(depth)?;
        check_items(lines.len())?;
        let branch = |depth: usize, text: &str| {
            if depth == 0 { text.into() } else { format!("{}--{text}", "  |".repeat(depth)) }
        };
        let leaves = |depth: usize, variables: Map| {
            let mut sorted: Vec<_> = variables.iter().collect();
            sorted.sort_by(|a, b| a.0.key_order(b.0));
            sorted.into_iter().map(|(name, value)| branch(depth, &format!("{{{name} = {value}}}"))).collect::<Vec<_>>()
        };
        let group = self.group(name)?;
        lines.push(branch(depth, &format!("@{name}:")));
        group.children.iter().try_for_each(|child| self.draw(child, depth + 1, with_variables, lines))?;
        for host in &group.hosts {
            lines.push(branch(depth + 1, host));
            if with_variables {
                lines.extend(leaves(depth + 2, self.host_variables(host)?));
            }
        }
        if with_variables {
            lines.extend(leaves(depth + 1, self.group_variables(name)?));
        }
        Ok(())
    }
}

fn map_values(value: &Value, change: &dyn Fn(&Value, &Value) -> Value) -> Option<Value> {
    match value {
        Value::List(items) | Value::Tuple(items) => Some(items.iter().map(|item| change(&Value::None, item)).collect()),
        Value::Map(entries) => Some(entries.iter().map(|(key, item)| (key, change(key, item))).collect::<Map>().into()),
        _ => None,
    }
}

fn deep_copy(value: &Value) -> Value {
    map_values(value, &|_, item| deep_copy(item)).unwrap_or_else(|| value.clone())
}

/// Gives a list or mapping that several hosts share one identity, so that YAML has it once, with an anchor.
fn identify_shared(value: &Value, known: &RefCell<HashMap<usize, Identity>>) -> Value {
    let address = match value {
        Value::List(items) => items.address(),
        Value::Map(entries) => entries.address(),
        _ => return value.clone(),
    };
    let identity = *known.borrow_mut().entry(address).or_insert_with(Identity::fresh);
    map_values(value, &|_, item| identify_shared(item, known)).unwrap_or_default().with_identity(Some(identity))
}

/// A `!vault` value stays, since it is written encrypted.
fn hide_secrets(value: &Value) -> Value {
    let collection = map_values(value, &|_, item| hide_secrets(item));
    collection.map(|hidden| hidden.with_identity(value.identity())).unwrap_or_else(|| {
        match (value, secrets::mask_value(value)) {
            (Value::Object(_), _) => value.clone(),
            (Value::Str(text), Value::Str(masked)) => text.derive(masked.as_str()).into(),
            (_, Value::Str(masked)) => masked.with_trust(true).into(),
            (_, masked) => masked,
        }
    })
}

/// Marks text that is no template, so that it stays none when the JSON is read as an inventory.
fn mark_untrusted(value: &Value, rules: &Rules) -> Value {
    let needs_mark =
        |text: &Str| text.contains('{') || text.starts_with("#jinja2") || !rules.listed_inventory_marks_only_templates;
    match value {
        Value::Str(text) if !text.is_trusted() && needs_mark(text) => map! { "__ansible_unsafe" => text }.into(),
        _ => map_values(value, &|_, item| mark_untrusted(item, rules)).unwrap_or_else(|| value.clone()),
    }
}

fn write(content: &Value, format: Format, is_host: bool, rules: &Rules) -> Result<String> {
    match format {
        Format::Json => {
            let part = |key: &Value, part: &Value| match key.as_str() {
                Some("vars" | "hostvars") => mark_untrusted(part, rules),
                _ => part.clone(),
            };
            let marked = map_values(content, &|_, group| map_values(group, &part).unwrap_or_else(|| group.clone()));
            let style = json::Style {
                indent: Some(4),
                sort_keys: true,
                keep_vaulted: true,
                ensure_ascii: false,
                ..Default::default()
            };
            json::to_string(marked.as_ref().filter(|_| !is_host).unwrap_or(content), &style)
        }
        Format::Yaml => {
            let style = yaml::Style {
                flow: Some(false),
                sort_keys: true,
                allow_unicode: true,
                anchors: true,
                keep_vaulted: true,
                ..Default::default()
            };
            yaml::dump(content, &style)
        }
        Format::Toml => toml::to_string(&to_toml(content)?)
            .map_err(|error| Error::failed(format!("Could not write TOML: {error}."))),
    }
}

fn to_toml(value: &Value) -> Result<toml::Value> {
    let refused =
        || Error::failed(format!("TOML cannot hold a value of the type {}.", value.type_name())).at(value.origin());
    Ok(match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(_) => value.as_i64().ok_or_else(refused)?.into(),
        Value::Float(number) => (*number).into(),
        Value::Str(text) => text.as_str().into(),
        Value::List(items) | Value::Tuple(items) => items.iter().map(to_toml).collect::<Result<Vec<_>>>()?.into(),
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, item)| Ok((key.to_string(), to_toml(item)?)));
            toml::Value::Table(entries.collect::<Result<_>>()?)
        }
        Value::Object(object) if object.ciphertext().is_none() => {
            toml::Value::Datetime(value.to_string().parse().map_err(|_| refused())?)
        }
        _ => return Err(refused()),
    })
}
