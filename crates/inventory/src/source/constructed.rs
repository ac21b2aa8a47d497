//! The `constructed` source, which gives the hosts read so far more variables and groups, from expressions.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use churten_config::{PluginName, settings};
use churten_value::{Error, ErrorKind, Map, Result, Value, map};

use crate::graph::{ALL, Graph, HostId, group_names, valid_group_name};
use crate::variables::Folders;
use crate::{Context, Entity, Evaluator, FactCache, overlay};

struct Constructor<'a> {
    context: &'a Context,
    evaluator: &'a dyn Evaluator,
    options: &'a Map,
    /// Where to look for `group_vars/` and `host_vars/`.
    places: &'a [PathBuf],
    folders: Folders,
    facts: Option<FactCache>,
}

pub(super) fn read(graph: &mut Graph, file: &Path, source_folders: &[PathBuf]) -> Result<()> {
    let context = &graph.context.clone();
    let content = context.loader.load(file)?;
    let options =
        content.as_map().filter(|options| options.get_str("plugin").map(PluginName::shortest) == Some("constructed"));
    let options = options.ok_or_else(|| Error::parse("The file does not say `plugin: constructed`."))?;
    for (key, wanted) in [("compose", "dict"), ("groups", "dict"), ("keyed_groups", "list")] {
        if let Some(value) = options.get(key).filter(|value| !value.is_none() && value.type_name() != wanted) {
            return Err(Error::parse(format!("'{key}' must be a {wanted}.")).at(value.origin()));
        }
    }
    let evaluator =
        context.evaluator.as_deref().ok_or_else(|| Error::unsupported("No evaluator for `constructed`."))?;
    let places = if flag(options, "use_vars_plugins") == Some(true) { source_folders } else { &[] };
    let facts = FactCache::open(context)?;
    let constructor = Constructor { context, evaluator, options, places, folders: Folders::default(), facts };
    let hosts: Vec<HostId> = graph.listed.values().copied().collect();
    hosts.into_iter().try_for_each(|host| constructor.construct(graph, host))
}

fn flag(options: &Map, name: &str) -> Option<bool> {
    options.get(name)?.to_flag()
}

impl Constructor<'_> {
    fn construct(&self, graph: &mut Graph, host: HostId) -> Result<()> {
        let name = graph.host_name(host).clone();
        let entries = |key: &str| self.options.get(key).and_then(Value::as_map).into_iter().flatten();
        let variables = self.variables(graph, host)?;
        for (key, expression) in entries("compose") {
            let value = self.evaluate(expression, &variables);
            if let Some(value) = self.skip_unless_strict(value, || format!("Could not set {key} for host {name}"))? {
                graph.set_host_variable(host, key, &value);
            }
        }
        let variables = self.variables(graph, host)?;
        for (group, condition) in entries("groups") {
            let holds = self.evaluator.condition(condition, &variables);
            if self.skip_unless_strict(holds, || format!("Could not add host {name} to group {group}"))? == Some(true) {
                let group = graph.add_group(&valid_group_name(&group.to_text()))?;
                graph.join(group, host);
            }
        }
        for rule in self.options.get("keyed_groups").and_then(Value::as_list).into_iter().flatten() {
            let invalid = || Error::parse("An entry of keyed_groups must be a mapping.").at(rule.origin());
            self.add_keyed(graph, host, rule.as_map().ok_or_else(invalid)?, &variables)
                .map_err(|error| error.at(rule.origin()))?;
        }
        Ok(())
    }

    fn add_keyed(&self, graph: &mut Graph, host: HostId, rule: &Map, variables: &Map) -> Result<()> {
        let option = |name: &str| rule.get(name).filter(|value| !value.is_none());
        let failure = || format!("Could not generate group for host {}", graph.host_name(host));
        let key = option("key").ok_or_else(|| Error::parse("The entry has no key."));
        let Some(key) = self.skip_unless_strict(key.and_then(|key| self.evaluate(key, variables)), failure)? else {
            return Ok(());
        };
        let default = option("default_value");
        if default.is_some() && option("trailing_separator").is_some() {
            return Err(Error::parse(
                "parameters are mutually exclusive for keyed groups: default_value|trailing_separator",
            ));
        }
        let text = |name: &str, usual: &str| option(name).map_or_else(|| usual.to_owned(), Value::to_string);
        let prefix = text("prefix", "");
        let separator = text("separator", "_");
        let is_blank = |value: &Value| value.is_none() || value.as_str() == Some("");
        let filled = |value: &Value| default.filter(|_| is_blank(value)).unwrap_or(value).to_string();
        let bare = flag(rule, "trailing_separator") == Some(false);
        let pair = |(name, value): (&Value, &Value)| {
            if bare && is_blank(value) { name.to_string() } else { format!("{name}{separator}{}", filled(value)) }
        };
        let names: Vec<String> = match &key {
            Value::List(items) => items.iter().map(filled).collect(),
            Value::Map(entries) => entries.iter().map(pair).collect(),
            key if is_blank(key) && default.is_some() => vec![filled(key)],
            key if !key.is_truthy() => {
                return self.skip_unless_strict::<()>(Err(Error::parse("the key is empty")), failure).map(drop);
            }
            Value::Str(name) => vec![name.to_string()],
            other => return Err(Error::parse(format!("A group's key cannot be of type {}.", other.type_name()))),
        };
        let parent = option("parent_group").map_or(Ok(None), |parent| self.evaluator.render(parent, variables));
        let Some(parent) = self.skip_unless_strict(parent, failure)? else { return Ok(()) };
        let leading = !prefix.is_empty() || flag(self.options, "leading_separator") != Some(false);
        for name in names {
            let name = if leading { format!("{prefix}{separator}{name}") } else { name };
            let group = graph.add_group(&valid_group_name(&name))?;
            graph.join(group, host);
            if let Some(parent) = parent.as_ref().filter(|parent| parent.is_truthy()) {
                let parent = graph.add_group(&valid_group_name(&parent.to_text()))?;
                graph.nest(parent, group)?;
            }
        }
        Ok(())
    }

    fn evaluate(&self, expression: &Value, variables: &Map) -> Result<Value> {
        let config = &self.context.config;
        let expression = expression.as_text().ok_or_else(|| Error::parse("An expression must be a string."))?;
        if flag(self.options, "use_extra_vars").unwrap_or_else(|| config.flag(settings::CONSTRUCTED_USE_EXTRA_VARS)) {
            return self.evaluator.evaluate(expression, &overlay(config, variables, &self.context.extra_vars));
        }
        self.evaluator.evaluate(expression, variables)
    }

    /// Unless the source is `strict`, an expression that fails is skipped. One that we cannot run never is.
    fn skip_unless_strict<T>(&self, result: Result<T>, doing: impl Fn() -> String) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::Unsupported || flag(self.options, "strict") == Some(true) => {
                Err(error.context(doing()))
            }
            other => Ok(other.ok()),
        }
    }

    fn variables(&self, graph: &Graph, host: HostId) -> Result<Map> {
        let name = graph.host_name(host);
        let groups: Vec<_> = [graph.group(ALL)].into_iter().chain(graph.groups_of(host)).collect();
        let mut layers: Vec<Map> = groups.iter().map(|group| group.vars.clone()).collect();
        let folders =
            self.places.iter().map(|place| self.folders.get(self.context, place)).collect::<Result<Vec<_>>>()?;
        for folder in &folders {
            for group in &groups {
                layers.push(folder.variables(graph, Entity::Group(&group.name))?);
            }
        }
        let short = if name.parse::<IpAddr>().is_ok() { name } else { name.split('.').next().unwrap_or(name) };
        let names = group_names(graph, host);
        layers.push(graph.host(host).vars.clone());
        layers.push(map! { "inventory_hostname" => name, "inventory_hostname_short" => short, "group_names" => names });
        for folder in &folders {
            layers.push(folder.variables(graph, Entity::Host(name))?);
        }
        if let Some(facts) = &self.facts {
            layers.extend(facts.get(name)?);
        }
        Ok(layers.iter().fold(Map::new(), |low, high| overlay(&self.context.config, &low, high)))
    }
}
