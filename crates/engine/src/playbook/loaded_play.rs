//! A play with its plan loaded, and the keywords that only a play has.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_builtins::Templar;
use churten_config::settings;
use churten_playbook::{Step, as_items};
use churten_value::{Error, ErrorKind, Result, Str, Value};

use crate::inherit::{IncludeItems, RoleExports, TaskContext};
use crate::keywords::{render_keyword, to_flag};
use crate::load::PlanLoader;
use crate::plan::{HandlerGroup, Nodes, Task, tasks_in};
use crate::strategy::Strategy;
use crate::vars::{PlayContext, Scope, Viewpoint};

/// Each written step with its nodes, of which an import has any number.
pub(super) type LoadedSteps = Arc<[(Step, Nodes)]>;

pub(crate) struct LoadedPlay {
    pub play: Arc<PlayContext>,
    pub(super) file: PathBuf,
    /// What all its tasks inherit.
    pub context: TaskContext,
    /// `pre_tasks`; the roles with `tasks`; `post_tasks`.
    pub sections: [Nodes; 3],
    /// `pre_tasks`, `tasks` and `post_tasks` again, with the steps that they were written as.
    pub(super) steps: [LoadedSteps; 3],
    pub handlers: Vec<HandlerGroup>,
    /// As they are before any include has run.
    pub(super) role_exports: Arc<RoleExports>,
}

impl LoadedPlay {
    /// `when` holds the conditions of the `import_playbook` entries that led here.
    pub fn load(play: Arc<PlayContext>, file: &Path, when: &[Value]) -> Result<Self> {
        let written = &play.written;
        let unconditional = TaskContext::default().with_outer(&written.keywords);
        let context = unconditional.under(when);
        let mut loader = PlanLoader::new(&play, IncludeItems::default());
        let mut roles_and_tasks = Vec::new();
        for role in &written.roles {
            roles_and_tasks.extend(loader.role_of_play(role, &context)?);
        }
        loader.add_handlers(&written.handlers, &unconditional)?;
        let pre_tasks = load_each(&mut loader, &written.pre_tasks, &context)?;
        let tasks = load_each(&mut loader, &written.tasks, &context)?;
        let post_tasks = load_each(&mut loader, &written.post_tasks, &context)?;
        roles_and_tasks.extend_from_slice(&joined(&tasks));
        let sections = [joined(&pre_tasks), roles_and_tasks.into(), joined(&post_tasks)];
        let steps = [pre_tasks, tasks, post_tasks];
        for task in sections.iter().flat_map(|section| tasks_in(section)) {
            let names = task.context.module_defaults.keys().map(Value::to_text);
            for name in names.filter(|name| !name.starts_with("group/")) {
                play.run.project.action(&name, &[])?;
            }
        }
        let PlanLoader { handlers, role_exports, .. } = loader;
        *play.role_exports.write() = role_exports.clone();
        Ok(Self { play, file: file.to_owned(), context, sections, steps, handlers, role_exports })
    }

    /// Every task and handler that is known before the run.
    pub(super) fn tasks(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.sections.iter().flat_map(|section| tasks_in(section)).chain(self.handlers.iter().flatten())
    }

    pub(super) fn loader(&self) -> PlanLoader<'_> {
        PlanLoader::new(&self.play, IncludeItems::default())
    }

    fn templar(&self) -> Result<Templar> {
        Ok(Scope::new(&self.play, Viewpoint::default())?.templar())
    }

    /// `None` if it is not written, empty or `omit`.
    pub(super) fn keyword(&self, name: &str, written: Option<&Value>) -> Result<Option<Value>> {
        let Some(written) = written else { return Ok(None) };
        let value =
            render_keyword(name, written, &self.templar()?).map_err(|error| error.with_kind(ErrorKind::Parse))?;
        Ok(value.filter(|value| !value.is_none()))
    }

    pub(super) fn flag(&self, name: &str, written: Option<&Value>) -> Result<Option<bool>> {
        self.keyword(name, written)?.map(|value| to_flag(name, &value)).transpose()
    }

    /// Works out the play's name, and gives its host patterns.
    pub fn patterns(&self) -> Result<Vec<String>> {
        let written = &self.play.written;
        let hosts = self.keyword("hosts", Some(&written.hosts))?.unwrap_or_default();
        let patterns: Vec<String> =
            as_items(&hosts).iter().flat_map(as_items).map(|pattern| pattern.to_string()).collect();
        // An empty pattern would match every host.
        if patterns.iter().any(|pattern| pattern.trim().is_empty()) {
            let error = Error::parse("Keyword 'hosts' is required, and cannot have empty values.");
            return Err(error.at(written.hosts.origin()).at(&written.origin));
        }
        let mut name = None;
        if let Some(written_name) = &written.name {
            let (rendered, notices) = self.templar()?.render_lenient(written_name);
            notices.into_iter().for_each(|notice| self.play.run.notice(notice));
            name = rendered.filter(Value::is_truthy);
        }
        *self.play.name.write() = name.map_or_else(|| patterns.join(",").into(), |name| name.to_text());
        Ok(patterns)
    }

    /// In the play's `order`.
    pub fn host_names(&self, patterns: &[String]) -> Result<Vec<Str>> {
        let inventory = self.play.run.inventory.read();
        let mut names = if patterns.is_empty() { Vec::new() } else { inventory.select(&patterns.join(","))? };
        names.retain(|name| inventory.in_limit(name));
        drop(inventory);
        let order = self.keyword("order", self.play.written.order.as_ref())?;
        match order.as_ref().map(Value::to_text).as_deref() {
            None | Some("inventory") => {}
            Some("reverse_inventory") => names.reverse(),
            Some("sorted") => names.sort(),
            Some("reverse_sorted") => names.sort_by(|a, b| b.cmp(a)),
            Some("shuffle") => self.play.run.progress.host_order.lock().shuffle(&mut names),
            Some(other) => {
                let error = Error::failed(format!("Invalid 'order' specified for inventory hosts: {other}"));
                return Err(error.at(order.as_ref().and_then(Value::origin)));
            }
        }
        Ok(names)
    }

    pub fn strategy(&self) -> Result<Strategy> {
        let run = &self.play.run;
        let name = self.keyword("strategy", self.play.written.strategy.as_ref())?;
        Strategy::named(&name.unwrap_or_else(|| run.config.get(settings::DEFAULT_STRATEGY)), run)
    }
}

fn load_each(loader: &mut PlanLoader<'_>, steps: &[Step], context: &TaskContext) -> Result<LoadedSteps> {
    steps
        .iter()
        .map(|step| Ok((step.clone(), loader.load_steps(std::slice::from_ref(step), context, false)?)))
        .collect()
}

fn joined(steps: &LoadedSteps) -> Nodes {
    steps.iter().flat_map(|(_, nodes)| nodes.iter().cloned()).collect()
}
