//! Loads what a dynamic include names, once for all the hosts and items that name it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_playbook::Inherited;
use churten_value::{Error, Result, Value};

use super::plan_loader::PlanLoader;
use super::search::{self, Reuse};
use super::tags::select_by_tags;
use crate::inherit::{IncludeItems, IncludeVars, TaskContext};
use crate::plan::{Builtin, IncludeTarget, IncludedTasks, Task};
use crate::vars::PlayContext;

/// How deep dynamic includes may nest.
const MAX_DEPTH: usize = 1000;

/// `items` ends with this include's own loop variables.
pub(crate) fn load_include(
    task: &Task,
    play: &Arc<PlayContext>,
    target: &IncludeTarget,
    items: &IncludeItems,
) -> Result<Arc<IncludedTasks>> {
    if let Some(block) = &task.looped_block {
        return Ok(block.clone());
    }
    if let Some(known) = task.loaded.lock().get(target) {
        return Ok(known.clone());
    }
    let included = Arc::new(load_include_afresh(task, play, target, items)?);
    if included.depends_on_item {
        return Ok(included);
    }
    Ok(task.loaded.lock().entry(target.clone()).or_insert(included).clone())
}

/// For a look ahead, which must not decide what the run will load.
pub(crate) fn load_include_afresh(
    task: &Task,
    play: &Arc<PlayContext>,
    target: &IncludeTarget,
    items: &IncludeItems,
) -> Result<IncludedTasks> {
    if let Some(block) = &task.looped_block {
        return Ok(IncludedTasks::clone(block));
    }
    let mut context = context_inside(task, play)?;
    let args = target.0.as_map().cloned().unwrap_or_default();
    let mut loader = PlanLoader::new(play, items.clone());
    let name;
    let mut nodes;
    if task.is(Builtin::IncludeRole) {
        name = args.get("name").map(Value::to_text).unwrap_or_default();
        nodes = loader.role_of_task(task, &args, &context)?.into();
    } else {
        let Some(written) = args.get("file").filter(|name| name.is_truthy()).map(Value::to_text) else {
            return Err(Error::failed("No include file was specified to the include"));
        };
        let file = search::task_file(&written, &context, &play.playbook_dir, task.is_handler, Reuse::Include);
        context.includers.push(Path::new(&*written).parent().unwrap_or(Path::new("")).to_owned());
        let steps = play.run.project.included_tasks(&file, task.is_handler)?;
        name = file.to_string_lossy().as_ref().into();
        nodes = loader.load_steps(&steps, &context, task.is_handler)?;
    }
    if !task.is_handler {
        nodes = select_by_tags(&nodes, &loader)?;
    }
    Ok(IncludedTasks {
        id: play.run.new_id(),
        name,
        nodes,
        depends_on_item: loader.item_read.load(Ordering::Relaxed),
        roles: loader.roles,
        handlers: loader.handlers,
    })
}

fn context_inside(task: &Task, play: &PlayContext) -> Result<TaskContext> {
    let mut context = task.included_context.as_deref().cloned().unwrap_or_default();
    context.depth = task.included_depth();
    context.is_in_block = false;
    if context.depth > MAX_DEPTH {
        return Err(Error::failed(format!("Includes nest deeper than the limit of {MAX_DEPTH}.")).at(task.origin()));
    }
    if task.written.source.is_some() {
        context.include_vars.push(IncludeVars::Item(context.depth));
    }
    match task.written.args.get("apply") {
        Some(apply) => Ok(context.with(&Inherited::applied(apply, play.run.config.rules())?)),
        None => Ok(context),
    }
}
