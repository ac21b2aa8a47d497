//! Works out one variable for one host: its value in each play and wherever it differs, and what may set it in a run.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use churten_builtins::Scope as _;
use churten_playbook::Play;
use churten_value::{Error, ErrorKind, Interruption, Map, Origin, Result, Str, Value, nearest, path};

use super::reachability::Reachability;
use super::static_scope::{StaticScope, is_fact};
use crate::inherit::IncludeItems;
use crate::plan::Builtin;
use crate::playbook::LoadedPlay;
use crate::playbook::{Playbook, Run};
use crate::vars::{Definition, Sources};

/// A variable in one play, or with the inventory alone.
pub struct Explanation {
    /// The play's name and position.
    pub play: Option<(Str, Option<Origin>)>,
    /// First for the play as a whole, then for each part of it in which another definition wins.
    pub settings: Vec<Setting>,
    pub later: Vec<Later>,
    /// A defined name that is close, if this one is defined nowhere.
    pub near: Option<Str>,
}

pub struct Setting {
    /// The first task that sees it, unless the whole play does.
    pub task: Option<(String, Option<Origin>)>,
    /// The rendered value, or why it cannot be shown. `None` if it is not defined.
    pub value: Option<Result<Value, String>>,
    /// From the strongest. A variable that the engine provides has none.
    pub definitions: Vec<Definition>,
    /// Whether the value is all of them merged, as `hash_behaviour` may ask.
    pub is_merged: bool,
    /// Whether it reads `hostvars`, to which a run adds.
    pub reads_hostvars: bool,
}

/// Something that may set the variable during a run.
#[derive(Clone, PartialEq)]
pub struct Later {
    pub by: &'static str,
    pub origin: Option<Origin>,
}

/// `extra` holds what each `-e` gives. With no playbook, `base` is the folder that one would be in.
pub fn explain(
    run: &Run,
    name: &str,
    host: &str,
    playbook: Option<&Playbook>,
    base: &Path,
    extra: &[Map],
) -> Result<Vec<Explanation>> {
    let known = run.context.inventory.read().hosts();
    let unknown = || {
        Error::new(ErrorKind::Options, format!("The inventory has no host '{host}'."))
            .suggesting(host, known.iter().map(Str::as_str))
    };
    let host = run.hosts.named(&run.context.inventory.read().host_name(host).ok_or_else(unknown)?);
    let bare = [LoadedPlay::load(run.play_context(Play::default(), &path::absolute(base), None), base, &[])?];
    let mut all = Vec::new();
    let mut set = Arc::default();
    let mut earlier = Vec::new();
    for loaded in playbook.map_or(&bare[..], |playbook| &playbook.plays) {
        if playbook.is_some() && !loaded.host_names(&loaded.patterns()?)?.contains(&host.name) {
            continue;
        }
        let exports = loaded.play.role_exports.read().clone();
        let mut reachability = Reachability::of(loaded, vec![host.clone()], set);
        // Before its first task, a play has none of the roles that it includes.
        *loaded.play.role_exports.write() = exports;
        let is_included = |serial| {
            reachability
                .tasks
                .iter()
                .flat_map(|reachable| &reachable.included)
                .flat_map(|included| &included.roles)
                .any(|role| role.unique_id == serial && role.public)
        };
        let public: Vec<_> = reachability.roles.iter().filter(|role| is_included(role.unique_id)).cloned().collect();
        reachability.roles.retain(|role| public.iter().all(|other| other.unique_id != role.unique_id));
        let sources =
            Sources { play: &reachability.play, roles: &reachability.roles, host: &host, extra, is_running: false };
        let settings = settings(&sources, &reachability, name)?;
        let mut later = std::mem::take(&mut earlier);
        let files = public.iter().flat_map(|role| role.role.defaults.iter().chain(&role.role.vars));
        later.extend(
            files
                .filter_map(|file| file.get_key_value(name))
                .map(|(key, _)| Later { by: "a public include_role", origin: key.origin().cloned() }),
        );
        add_later(name, &reachability, &mut later)?;
        later.retain(|each| each.by == "a loop" || !run.context.options.extra_vars.contains_key(name));
        let lasting =
            later.iter().filter(|each| matches!(each.by, "set_fact" | "register" | "include_vars" | "add_host"));
        earlier = lasting.cloned().collect();
        let names =
            StaticScope::new(&reachability.play, Some(&host), None, &IncludeItems::default(), &reachability.set)?
                .scope
                .variable_names();
        let is_nowhere = later.is_empty() && settings.iter().all(|setting| setting.value.is_none());
        let near = nearest(name, names.iter().chain(reachability.set.iter()).map(Str::as_str))
            .filter(|_| is_nowhere)
            .map(Str::from);
        let play = playbook.map(|_| (loaded.play.name.read().clone(), loaded.play.written.origin.clone()));
        all.push(Explanation { play, settings, later, near });
        set = reachability.set;
    }
    if all.is_empty() {
        return Err(Error::new(ErrorKind::Options, format!("No play of this playbook has the host '{}'.", host.name)));
    }
    Ok(all)
}

fn settings(sources: &Sources<'_>, reachability: &Reachability, name: &str) -> Result<Vec<Setting>> {
    let others: Arc<HashSet<Str>> = Arc::new(reachability.set.iter().filter(|set| **set != name).cloned().collect());
    let mut settings: Vec<Setting> = Vec::new();
    for task in [None].into_iter().chain(reachability.tasks.iter().map(|reachable| Some(&reachable.task))) {
        let context = task.map(|task| &task.context);
        let view =
            StaticScope::new(&reachability.play, Some(sources.host), context, &IncludeItems::default(), &others)?;
        let raw = view.scope.variable(name)?;
        let context = context.map(|context| &**context);
        let mut definitions = sources.definitions(name, context, &view.scope)?;
        definitions.reverse();
        if raw.as_ref().map(Value::repr) != view.scope.defined(name)?.as_ref().map(Value::repr) {
            definitions.clear();
        }
        let rendered = raw.as_ref().map(|raw| view.templar().render(raw));
        let mut is_secret = definitions.first().is_some_and(|used| used.written.is_none());
        let is_merged =
            reachability.play.run.merges_hashes() && definitions.len() > 1 && matches!(raw, Some(Value::Map(_)));
        is_secret |= is_merged && definitions.iter().any(|each| each.written.is_none());
        let read = HashSet::<Str>::from_iter(view.read.lock().clone());
        let reads_hostvars = read.contains("hostvars");
        for read in read {
            is_secret |=
                sources.definitions(&read, context, &view.scope)?.last().is_some_and(|used| used.written.is_none());
        }
        let value = rendered.map(|rendered| match rendered {
            _ if is_secret => Err("vaulted, so it is not shown".into()),
            Ok(value) => value.ok_or_else(|| "omit".into()),
            Err(_) if view.scope.barrier.was_hit() => {
                Err("known only at run time: it calls a lookup, a file test or a Python plugin".into())
            }
            Err(error) if error.interruption() == Some(Interruption::KnownOnlyAtRunTime) => {
                Err(format!("known only at run time: {}", error.chain().last().unwrap_or(&error)))
            }
            Err(error) => Err(format!("fails: {error}")),
        });
        if settings.iter().all(|known| known.definitions.first() != definitions.first() || known.value != value) {
            let task = task.map(|task| (task.written_title(), task.origin().cloned()));
            settings.push(Setting { task, value, definitions, is_merged, reads_hostvars });
        }
    }
    Ok(settings)
}

fn add_later(name: &str, reachability: &Reachability, later: &mut Vec<Later>) -> Result<()> {
    let play = &reachability.play.written;
    let mut add = |by, origin: Option<&Origin>| {
        let found = Later { by, origin: origin.cloned() };
        if !later.contains(&found) {
            later.push(found);
        }
    };
    let view = StaticScope::new(
        &reachability.play,
        reachability.hosts.first(),
        None,
        &IncludeItems::default(),
        &reachability.set,
    )?;
    if is_fact(name) && view.scope.variable(name)?.is_some() == view.scope.defined(name)?.is_some() {
        add("gathered facts", None);
    }
    for prompt in play.vars_prompt.iter().filter(|prompt| prompt.name.as_str() == Some(name)) {
        add("vars_prompt", prompt.name.origin());
    }
    for file in play.vars_files.iter().flatten().filter(|file| view.value(file).is_none()) {
        add("a vars_files entry whose name is not known yet", file.origin());
    }
    for reachable in &reachability.tasks {
        let task = &reachable.task;
        for (key, by) in reachable.sets().into_iter().filter(|(key, _)| key.as_str() == Some(name) || !key.is_plain()) {
            add(
                if key.is_plain() { by } else { "a task that computes a variable's name" },
                key.origin().or(task.origin()),
            );
        }
        match task.action.builtin {
            Some(Builtin::AddHost) if task.written.args.contains_key(name) => add("add_host", task.origin()),
            Some(Builtin::IncludeVars) if reachable.is_open_ended => {
                add("an include_vars whose files are not known yet", task.origin())
            }
            _ if reachable.is_open_ended => add("an include whose name is not known yet", task.origin()),
            _ => {}
        }
    }
    Ok(())
}
