//! Loads what a dynamic include names, once for all the hosts and items that name it.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use churten_playbook::Inherited;
use churten_value::{Error, Map, Result, Str, Value};

use super::{Binder, HandlerGroup, Items, Nodes, Param, RoleUse, Task, search, select};
use crate::schedule::Caution;
use crate::stage::Stage;

/// How deep dynamic includes may nest.
const MAX_DEPTH: usize = 1000;

const ROLE_ARGUMENTS: [&str; 9] = [
    "name",
    "tasks_from",
    "vars_from",
    "defaults_from",
    "handlers_from",
    "public",
    "allow_duplicates",
    "rolespec_validate",
    "rescuable",
];

/// An include's rendered arguments, which say what it loads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Target(pub Value);

pub(crate) struct Inclusion {
    /// The file's path or the role's name.
    pub name: Str,
    pub nodes: Nodes,
    pub roles: Vec<Arc<RoleUse>>,
    pub handlers: Vec<HandlerGroup>,
    /// Its imports or tags depend on a loop's item, so hosts with another item cannot share it.
    pub by_item: bool,
    pub caution: OnceLock<Option<Caution>>,
}

/// An include's or import's arguments under their main names, without `apply`.
pub(super) fn check_arguments(task: &churten_playbook::Task, action: &str) -> Result<Map> {
    let (main, alias, valid): (_, _, &[&str]) = match action.ends_with("role") {
        true => ("name", "role", &ROLE_ARGUMENTS),
        false => ("file", "_raw_params", &["file"]),
    };
    let mut args = task.args.clone();
    if let Some(value) = args.remove(alias).filter(|_| !args.contains_key(main)) {
        args.insert(main, value);
    }
    if action.starts_with("include")
        && let Some(apply) = args.remove("apply")
    {
        if apply.as_map().is_none() {
            return Err(Error::parse(format!("Expected a dict for apply but got {} instead", apply.type_name())));
        }
        Inherited::applied(&apply)?;
    }
    if let Some(key) = args.keys().map(Value::to_text).find(|key| !valid.contains(&key.as_str())) {
        return Err(Error::parse(format!("Invalid options for {}: {key}", task.action))
            .at(key.origin())
            .suggesting(&key, valid.iter().copied()));
    }
    match args.is_set(main) {
        false if main == "name" => Err(Error::parse(format!("'name' is a required field for {}.", task.action))),
        false => Err(Error::parse(format!("No file specified for {}", task.action))),
        true => Ok(args),
    }
}

impl Task {
    /// What an include names, not yet rendered.
    pub fn include_arguments(&self) -> Result<Map> {
        check_arguments(&self.written, self.builtin().unwrap_or_default())
    }

    /// `items` ends with this include's own loop variables.
    pub fn load(&self, stage: &Arc<Stage>, target: &Target, items: &Items) -> Result<Arc<Inclusion>> {
        if let Some(known) = self.loaded.lock().get(target) {
            return Ok(known.clone());
        }
        let inclusion = Arc::new(self.load_afresh(stage, target, items)?);
        if inclusion.by_item {
            return Ok(inclusion);
        }
        Ok(self.loaded.lock().entry(target.clone()).or_insert(inclusion).clone())
    }

    pub fn load_afresh(&self, stage: &Arc<Stage>, target: &Target, items: &Items) -> Result<Inclusion> {
        let mut place = self.around.as_deref().cloned().unwrap_or_default();
        (place.depth, place.in_block) = (place.depth + 1, false);
        if place.depth > MAX_DEPTH {
            return Err(Error::failed(format!("Includes nest deeper than the limit of {MAX_DEPTH}.")).at(self.origin()));
        }
        if self.written.source.is_some() {
            place.params.push(Param::Item(place.depth));
        }
        if let Some(apply) = self.written.args.get("apply") {
            place = place.with(&Inherited::applied(apply)?);
        }
        let args = target.0.as_map().cloned().unwrap_or_default();
        let mut binder = Binder::new(stage, items.clone());
        let (name, nodes) = if self.builtin() == Some("include_role") {
            let name = args.get("name").map(Value::to_text).unwrap_or_default();
            (name, binder.role_of_task(self, &args, &place)?.into())
        } else {
            let name = args.get("file").filter(|name| name.is_truthy()).map(Value::to_text);
            let name = name.ok_or_else(|| Error::failed("No include file was specified to the include"))?;
            let file = search::task_file(&name, &place, &stage.base, self.handler, false);
            place.includers.push(Path::new(&*name).parent().unwrap_or(Path::new("")).to_owned());
            let steps = stage.run.project.tasks(&file, self.handler)?;
            (file.to_string_lossy().as_ref().into(), binder.steps(&steps, &place, self.handler)?)
        };
        Ok(Inclusion {
            name,
            nodes: if self.handler { nodes } else { select(&nodes, &binder)? },
            by_item: binder.item_read.load(Ordering::Relaxed),
            roles: binder.roles,
            handlers: binder.handlers,
            caution: OnceLock::new(),
        })
    }
}
