//! Binds a role and its dependencies, and works out the layers of variables that their tasks see.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_playbook::{EntryPoints, Role, RoleReference};
use churten_value::{Error, ErrorKind, List, Map, Result, Value, map};

use super::{Binder, Node, Param, Place, Task, flag};

/// One use of a role.
pub(crate) struct RoleUse {
    pub role: Arc<Role>,
    /// Shared by the uses that are duplicates of each other.
    pub id: usize,
    /// This use's own.
    pub serial: u64,
    pub allow_duplicates: bool,
    pub public: bool,
    /// The three layers that its tasks see.
    pub defaults: Map,
    pub vars: Map,
    pub params: Map,
    /// What the rest of the play sees if it is public.
    pub exported_defaults: Map,
    pub exported_vars: Map,
    pub dependency_names: List,
    /// Of the roles that led here, then its own.
    pub folders: Vec<PathBuf>,
    /// What it hands to the roles that it depends on or includes.
    handed_defaults: Map,
    handed_vars: Map,
}

/// A role with those that it depends on.
struct Tree {
    role: Arc<Role>,
    reference: RoleReference,
    dependencies: Vec<Tree>,
}

/// How a role is brought in.
#[derive(Clone, Default)]
struct Manner {
    by_task: bool,
    public: bool,
    unvalidated: bool,
    allow_duplicates: Option<bool>,
    /// Loop variables that tell this use from others.
    item: Option<Map>,
}

impl Binder<'_> {
    /// An entry of the play's `roles`.
    pub fn role_of_play(&mut self, reference: &RoleReference, place: &Place) -> Result<Vec<Node>> {
        let tree = self.tree(reference, EntryPoints::default(), place, None)?;
        self.add_role(&tree, place, &Manner { public: self.is_public_by_default(true), ..Manner::default() })
    }

    /// The role of an `import_role` or `include_role`, whose arguments have been rendered.
    pub(super) fn role_of_task(&mut self, task: &Task, args: &Map, place: &Place) -> Result<Vec<Node>> {
        let switch =
            |name: &str| args.get(name).filter(|value| !value.is_none()).map(|value| flag(name, value)).transpose();
        let from = |name: &str| args.get(name).filter(|value| !value.is_none()).map(Value::to_text);
        let entry_points = EntryPoints {
            tasks: from("tasks_from"),
            vars: from("vars_from"),
            defaults: from("defaults_from"),
            handlers: from("handlers_from"),
        };
        let mut reference = RoleReference { name: args.get("name").cloned().unwrap_or_default(), ..Default::default() };
        if task.is_include() && reference.name.as_str().is_none() {
            return Err(Error::parse(format!("A role's name must be text, not {}.", reference.name.type_name())));
        }
        reference.keywords.vars = task.written.keywords.vars.clone();
        let rescuable = switch("rescuable")?.unwrap_or(true);
        let searching = Place { collections: task.place.collections.clone(), ..place.clone() };
        let tree = self.tree(&reference, entry_points, &searching, None).map_err(|error| match rescuable {
            true => error,
            false => error.context("Could not include role.").with_kind(ErrorKind::Parse),
        })?;
        let allow_duplicates = switch("allow_duplicates")?.unwrap_or(true);
        let item = self.items.at(place.depth).filter(|item| task.is_include() && !item.is_empty()).cloned();
        if item.is_some() && !allow_duplicates {
            self.item_read.store(true, Ordering::Relaxed);
        }
        let manner = Manner {
            by_task: true,
            public: switch("public")?.unwrap_or(self.is_public_by_default(!task.is_include())),
            unvalidated: switch("rolespec_validate")? == Some(false),
            allow_duplicates: Some(allow_duplicates),
            item,
        };
        let mut place = place.clone();
        place.includers.push(tree.role.location.path.clone());
        if let Some(parent) = place.role.clone() {
            let earlier = |name: &str| {
                let shared =
                    |param: &Param| if let Param::Shared(vars) = param { vars.get(name).cloned() } else { None };
                place
                    .params
                    .iter()
                    .rev()
                    .find_map(shared)
                    .map(|list| churten_playbook::as_items(&list))
                    .unwrap_or_default()
            };
            let lineage = |name, own: Value| (name, [own].into_iter().chain(earlier(name)).collect::<Value>());
            let mut params = parent.params.clone();
            params.update(&Map::from_iter([
                lineage("ansible_parent_role_names", parent.role.location.full_name().into()),
                lineage("ansible_parent_role_paths", parent.role.location.path.as_path().into()),
            ]));
            place.params.push(Param::Shared(params));
        }
        self.nested(|binder| binder.add_role(&tree, &place, &manner))
    }

    fn is_public_by_default(&self, fixed: bool) -> bool {
        let config = &self.stage.run.config;
        if config.is_default("DEFAULT_PRIVATE_ROLE_VARS") { fixed } else { !config.flag("DEFAULT_PRIVATE_ROLE_VARS") }
    }

    fn tree(
        &mut self,
        reference: &RoleReference,
        entry_points: EntryPoints,
        place: &Place,
        beside: Option<&Path>,
    ) -> Result<Tree> {
        let project = &self.stage.run.project;
        let at_name = |error: Error| error.at(reference.name.origin());
        let name = self.render(&reference.name, place)?.to_text();
        let mut within = reference.keywords.collections.clone().unwrap_or_else(|| place.collections.clone());
        within.extend(self.stage.collection.clone());
        let location = project.find_role(&name, &self.stage.base, beside, &within).map_err(at_name)?;
        let role = project.role(location, entry_points).map_err(at_name)?;
        let inside = Place { collections: role.collections.clone(), ..place.clone() };
        let dependency = |reference| {
            self.nested(|binder| binder.tree(reference, EntryPoints::default(), &inside, role.location.path.parent()))
        };
        let dependencies = role.dependencies.iter().map(dependency).collect::<Result<_>>().map_err(at_name)?;
        Ok(Tree { role, reference: reference.clone(), dependencies })
    }

    fn add_role(&mut self, tree: &Tree, place: &Place, manner: &Manner) -> Result<Vec<Node>> {
        let role = self.role_use(tree, place.role.as_deref(), manner);
        Arc::make_mut(&mut self.exports).add(&role, &self.stage.run);
        self.roles.push(role.clone());
        let mut nodes = Vec::new();
        self.bind_role(tree, role, place, manner, &mut nodes)?;
        Ok(nodes)
    }

    fn bind_role(
        &mut self,
        tree: &Tree,
        role: Arc<RoleUse>,
        outer: &Place,
        manner: &Manner,
        nodes: &mut Vec<Node>,
    ) -> Result<()> {
        let mut place = outer.with_outer(&tree.reference.keywords);
        (place.role, place.in_block) = (Some(role.clone()), false);
        place.collections.clone_from(&tree.role.collections);
        if tree.role.location.collection.is_none() {
            place.collections.splice(0..0, self.stage.collection.clone());
        }
        for dependency in &tree.dependencies {
            let manner = Manner::default();
            self.bind_role(dependency, self.role_use(dependency, Some(&role), &manner), &place, &manner, nodes)?;
        }
        let mut own = Vec::new();
        if let Some(specification) = tree.role.specification.as_ref().filter(|_| !manner.unvalidated) {
            own.push(self.role_validation(tree, specification, &place)?);
        }
        own.extend_from_slice(&self.steps(&tree.role.tasks, &place, false)?);
        self.add_handlers(&tree.role.handlers, &place)?;
        nodes.push(Node::Role(role, own.into()));
        Ok(())
    }

    fn role_validation(&self, tree: &Tree, specification: &Map, place: &Place) -> Result<Node> {
        let (location, entry) = (&tree.role.location, tree.role.entry_points.tasks.as_deref().unwrap_or("main"));
        let summary = specification.get("short_description").map(|text| format!(" - {text}")).unwrap_or_default();
        let args = map! {
            "argument_spec" => specification.get("options").cloned().unwrap_or_else(|| Map::new().into()),
            "provided_arguments" => tree.reference.params.clone(),
            "validate_args_context" => map! {
                "type" => "role", "name" => &location.name, "argument_spec_name" => entry, "path" => location.path.as_path(),
            },
        };
        self.validation(format!("Validating arguments against arg spec '{entry}'{summary}"), args, true, place)
    }

    fn role_use(&self, tree: &Tree, parent: Option<&RoleUse>, manner: &Manner) -> Arc<RoleUse> {
        let (role, reference) = (&tree.role, &tree.reference);
        let stack = |layers: &[&Map]| self.stack(layers.iter().copied());
        let inherited = |layer: fn(&RoleUse) -> &Map| parent.map(layer).cloned().unwrap_or_default();
        let below = tree.below();
        let (defaults, vars) = (self.stack(&role.defaults), self.stack(&role.vars));
        let defaults_below = self.stack(below.iter().flat_map(|tree| &tree.role.defaults));
        let vars_below = self.stack(below.iter().flat_map(|tree| &tree.role.vars));
        let handed_defaults = stack(&[&inherited(|parent| &parent.handed_defaults), &defaults]);
        let handed_vars = stack(&[&inherited(|parent| &parent.handed_vars), &reference.keywords.vars, &vars]);
        let points = &role.entry_points;
        let identity = [
            role.location.full_name().into(),
            role.location.path.as_path().into(),
            reference.params.clone().into(),
            reference.keywords.when.clone().into(),
            reference.keywords.tags.clone().into(),
            [&points.tasks, &points.vars, &points.defaults, &points.handlers].into_iter().cloned().collect(),
            reference.keywords.vars.clone().into(),
            manner.by_task.into(),
            Value::from(manner.item.clone()),
        ];
        Arc::new(RoleUse {
            role: role.clone(),
            id: self.stage.role_id(identity.into_iter().collect()),
            serial: self.stage.run.id(),
            allow_duplicates: manner.allow_duplicates.unwrap_or(role.allow_duplicates),
            public: manner.public,
            defaults: stack(&[&defaults_below, &handed_defaults]),
            vars: stack(&[&handed_vars, &vars_below, &vars, &reference.keywords.vars]),
            params: stack(&[&inherited(|parent| &parent.params), &reference.params]),
            exported_defaults: stack(&[&defaults_below, &defaults]),
            exported_vars: stack(&[&vars_below, &vars]),
            dependency_names: below.iter().map(|tree| tree.role.location.full_name()).collect(),
            folders: parent.iter().flat_map(|parent| &parent.folders).chain([&role.location.path]).cloned().collect(),
            handed_defaults,
            handed_vars,
        })
    }

    fn stack<'m>(&self, layers: impl IntoIterator<Item = &'m Map>) -> Map {
        let mut all = Map::new();
        layers.into_iter().for_each(|layer| self.stage.run.combine(&mut all, layer));
        all
    }
}

impl Tree {
    /// Every dependency, each after its own.
    fn below(&self) -> Vec<&Tree> {
        self.dependencies.iter().flat_map(|tree| tree.below().into_iter().chain([tree])).collect()
    }
}
