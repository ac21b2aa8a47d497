//! Loads a role and its dependencies, and works out the layers of variables that their tasks see.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_config::settings;
use churten_playbook::{EntryPoints, Role, RoleReference, as_items};
use churten_release::Rules;
use churten_value::{Error, ErrorKind, Map, Result, Value, map};

use super::plan_loader::PlanLoader;
use crate::inherit::{IncludeVars, RoleInstance, TaskContext};
use crate::keywords::to_flag;
use crate::plan::{Node, Task};

/// A role with those that it depends on.
struct DependencyTree {
    role: Arc<Role>,
    reference: RoleReference,
    dependencies: Vec<DependencyTree>,
}

/// How a role is brought in.
#[derive(Clone, Default)]
struct RoleOptions {
    by_task: bool,
    public: bool,
    is_dynamic: bool,
    unvalidated: bool,
    allow_duplicates: Option<bool>,
    /// Loop variables that tell this use from others.
    item: Option<Map>,
}

impl PlanLoader<'_> {
    /// An entry of the play's `roles`.
    pub fn role_of_play(&mut self, reference: &RoleReference, context: &TaskContext) -> Result<Vec<Node>> {
        let tree = self.read_tree(reference, EntryPoints::default(), context, None)?;
        self.add_role(
            &tree,
            context,
            &RoleOptions { public: self.is_public_by_default(true), ..RoleOptions::default() },
        )
    }

    /// The role of an `import_role` or `include_role`, whose arguments have been rendered.
    pub(super) fn role_of_task(&mut self, task: &Task, args: &Map, context: &TaskContext) -> Result<Vec<Node>> {
        let switch =
            |name: &str| args.get(name).filter(|value| !value.is_none()).map(|value| to_flag(name, value)).transpose();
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
        let searching = TaskContext { collections: task.context.collections.clone(), ..context.clone() };
        let tree = self.read_tree(&reference, entry_points, &searching, None).map_err(|error| {
            if rescuable { error } else { error.context("Could not include role.").with_kind(ErrorKind::Parse) }
        })?;
        let allow_duplicates = switch("allow_duplicates")?.unwrap_or(true);
        let item = self.include_items.at(context.depth).filter(|item| task.is_include() && !item.is_empty()).cloned();
        if item.is_some() && !allow_duplicates {
            self.item_read.store(true, Ordering::Relaxed);
        }
        let options = RoleOptions {
            by_task: true,
            is_dynamic: task.is_include(),
            public: switch("public")?.unwrap_or(self.is_public_by_default(!task.is_include())),
            unvalidated: switch("rolespec_validate")? == Some(false),
            allow_duplicates: Some(allow_duplicates),
            item,
        };
        let mut context = context.clone();
        context.includers.push(tree.role.location.path.clone());
        if let Some(parent) = &context.role {
            let params = params_from_parent(parent, &context);
            context.include_vars.push(IncludeVars::Shared(params));
        }
        self.nested(|loader| loader.add_role(&tree, &context, &options))
    }

    fn is_public_by_default(&self, fixed: bool) -> bool {
        let config = &self.play.run.config;
        if config.is_default(settings::DEFAULT_PRIVATE_ROLE_VARS) {
            fixed
        } else {
            !config.flag(settings::DEFAULT_PRIVATE_ROLE_VARS)
        }
    }

    fn read_tree(
        &mut self,
        reference: &RoleReference,
        entry_points: EntryPoints,
        context: &TaskContext,
        beside: Option<&Path>,
    ) -> Result<DependencyTree> {
        let project = &self.play.run.project;
        let at_name = |error: Error| error.at(reference.name.origin());
        let name = self.render(&reference.name, context)?.to_text();
        let mut within = reference.keywords.collections.clone().unwrap_or_else(|| context.collections.clone());
        within.extend(self.play.collection.clone());
        let location = project.find_role(&name, &self.play.playbook_dir, beside, &within).map_err(at_name)?;
        let role = project.role(location, entry_points).map_err(at_name)?;
        let inside = TaskContext { collections: role.collections.clone(), ..context.clone() };
        let dependency = |reference| {
            self.nested(|loader| {
                loader.read_tree(reference, EntryPoints::default(), &inside, role.location.path.parent())
            })
        };
        let dependencies = role.dependencies.iter().map(dependency).collect::<Result<_>>().map_err(at_name)?;
        Ok(DependencyTree { role, reference: reference.clone(), dependencies })
    }

    fn add_role(&mut self, tree: &DependencyTree, context: &TaskContext, options: &RoleOptions) -> Result<Vec<Node>> {
        let role = self.role_instance(tree, context.role.as_deref(), options);
        Arc::make_mut(&mut self.role_exports).add(&role, &self.play.run);
        self.roles.push(role.clone());
        let mut nodes = Vec::new();
        self.load_role(tree, role, context, options, &mut nodes)?;
        Ok(nodes)
    }

    fn load_role(
        &mut self,
        tree: &DependencyTree,
        role: Arc<RoleInstance>,
        outer: &TaskContext,
        options: &RoleOptions,
        nodes: &mut Vec<Node>,
    ) -> Result<()> {
        let mut context = outer.with_outer(&tree.reference.keywords);
        context.role = Some(role.clone());
        context.is_in_block = false;
        context.collections.clone_from(&tree.role.collections);
        if tree.role.location.collection.is_none() {
            context.collections.splice(0..0, self.play.collection.clone());
        }
        for dependency in &tree.dependencies {
            let options = RoleOptions::default();
            self.load_role(
                dependency,
                self.role_instance(dependency, Some(&role), &options),
                &context,
                &options,
                nodes,
            )?;
        }
        let mut own = Vec::new();
        if let Some(specification) = tree.role.specification.as_ref().filter(|_| !options.unvalidated) {
            own.push(self.role_validation(tree, specification, &context)?);
        }
        own.extend_from_slice(&self.load_steps(&tree.role.tasks, &context, false)?);
        self.add_handlers(&tree.role.handlers, &context)?;
        nodes.push(Node::Role(role, own.into()));
        Ok(())
    }

    fn role_validation(&self, tree: &DependencyTree, specification: &Map, context: &TaskContext) -> Result<Node> {
        let location = &tree.role.location;
        let entry = tree.role.entry_points.tasks.as_deref().unwrap_or("main");
        let summary = specification.get("short_description").map(|text| format!(" - {text}")).unwrap_or_default();
        let args = map! {
            "argument_spec" => specification.get("options").cloned().unwrap_or_else(|| Map::new().into()),
            "provided_arguments" => tree.reference.params.clone(),
            "validate_args_context" => map! {
                "type" => "role", "name" => &location.name, "argument_spec_name" => entry, "path" => location.path.as_path(),
            },
        };
        self.validation_task(format!("Validating arguments against arg spec '{entry}'{summary}"), args, true, context)
    }

    fn role_instance(
        &self,
        tree: &DependencyTree,
        parent: Option<&RoleInstance>,
        options: &RoleOptions,
    ) -> Arc<RoleInstance> {
        let DependencyTree { role, reference, .. } = tree;
        let stack = |layers: &[&Map]| self.stack(layers.iter().copied());
        let inherited = |layer: fn(&RoleInstance) -> &Map| parent.map(layer).cloned().unwrap_or_default();
        let below = tree.below();
        let defaults = self.stack(&role.defaults);
        let rules = self.play.run.config.rules();
        let vars = self.stack(tree.public_vars(rules));
        let defaults_below = self.stack(below.iter().flat_map(|tree| &tree.role.defaults));
        let vars_below = self.stack(below.iter().flat_map(|tree| tree.public_vars(rules)));
        let handed_defaults = stack(&[&inherited(|parent| &parent.handed_defaults), &defaults]);
        let handed_vars = stack(&[&inherited(|parent| &parent.handed_vars), &reference.keywords.vars, &vars]);
        let mut seen_vars = stack(&[&handed_vars, &vars_below, &vars]);
        if !rules.vars_of_role_entries_are_public {
            self.play.run.combine(&mut seen_vars, &reference.keywords.vars);
        }
        let points = &role.entry_points;
        let identity = [
            role.location.full_name().into(),
            role.location.path.as_path().into(),
            reference.params.clone().into(),
            reference.keywords.when.clone().into(),
            reference.keywords.tags.clone().into(),
            [&points.tasks, &points.vars, &points.defaults, &points.handlers].into_iter().cloned().collect(),
            reference.keywords.vars.clone().into(),
            options.by_task.into(),
            Value::from(options.item.clone()),
        ];
        Arc::new(RoleInstance {
            role: role.clone(),
            id: self.play.role_id(identity.into_iter().collect()),
            unique_id: self.play.run.new_id(),
            allow_duplicates: options.allow_duplicates.unwrap_or(role.allow_duplicates),
            public: options.public,
            is_listed: options.public || !options.is_dynamic || !rules.private_roles_are_not_listed,
            defaults: stack(&[&defaults_below, &handed_defaults]),
            vars: seen_vars,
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
        layers.into_iter().for_each(|layer| self.play.run.combine(&mut all, layer));
        all
    }
}

/// A role that another includes sees that role's parameters, and the names and paths of all the roles that led to it.
fn params_from_parent(parent: &RoleInstance, context: &TaskContext) -> Map {
    let location = &parent.role.location;
    let mut params = parent.params.clone();
    let nearest = [
        ("ansible_parent_role_names", Value::from(location.full_name())),
        ("ansible_parent_role_paths", Value::from(location.path.as_path())),
    ];
    for (name, of_parent) in nearest {
        let of_earlier = context.include_vars.iter().rev().find_map(|layer| match layer {
            IncludeVars::Shared(vars) => vars.get(name),
            IncludeVars::Item(_) => None,
        });
        let lineage = [of_parent].into_iter().chain(of_earlier.map(as_items).unwrap_or_default());
        params.insert(name, lineage.collect::<Value>());
    }
    params
}

impl DependencyTree {
    /// The layers of variables that the role shows to the play and to the roles that depend on it.
    fn public_vars(&self, rules: &Rules) -> impl Iterator<Item = &Map> {
        let of_entry = if rules.vars_of_role_entries_are_public { Some(&self.reference.keywords.vars) } else { None };
        of_entry.into_iter().chain(&self.role.vars)
    }

    /// Every dependency, each after its own.
    fn below(&self) -> Vec<&DependencyTree> {
        self.dependencies.iter().flat_map(|tree| tree.below().into_iter().chain([tree])).collect()
    }
}
