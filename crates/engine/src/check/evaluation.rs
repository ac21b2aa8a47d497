//! Evaluates all that can be known before a run, so that `--against` can compare each value under two releases.
//! The values themselves are of no interest, and nor are the failures.

use super::checker::Checker;
use super::reachability::{Reachability, ReachableTask};
use super::static_scope::{SAMPLE, StaticScope};
use super::templates::conditions;
use crate::plan::{Builtin, Task};
use churten_builtins::FileOptions;
use churten_playbook::Keyword;
use churten_value::{Map, Value};

impl Checker<'_> {
    pub fn evaluate_task(&self, reachable: &ReachableTask, reachability: &Reachability) {
        if self.run.config.compared_release().is_none() {
            return;
        }
        let task = &reachable.task;
        for view in reachability.views(task, &reachable.items) {
            match view.items(task).filter(|items| !items.is_empty()) {
                Some(items) => {
                    items.into_iter().take(SAMPLE).for_each(|item| evaluate_item(task, &view.with_item(item)))
                }
                None => evaluate_item(task, &view.with_unknown_item(task)),
            }
        }
    }

    pub fn evaluate_variable(&self, value: &Value, view: &StaticScope) {
        if self.run.config.compared_release().is_some() {
            view.value(value);
        }
    }
}

fn evaluate_item(task: &Task, view: &StaticScope) {
    let templar = view.templar();
    for condition in conditions(task) {
        let _ = templar.condition(&condition);
    }
    for keyword in Keyword::all().flat_map(|keyword| task.context.written(keyword)).chain(&task.context.environment) {
        view.value(keyword);
    }
    let written =
        task.written.args.iter().filter(|(name, _)| !(task.is(Builtin::Assert) && name.as_str() == Some("that")));
    let args: Map = written.filter_map(|(name, value)| Some((name, view.value(value)?))).collect();
    if task.is(Builtin::SetFact) {
        for (name, value) in args.iter().filter(|(name, _)| name.as_str() != Some("cacheable")) {
            let _ = templar.fact(value, name.origin().or(task.origin()));
        }
    }
    if task.is(Builtin::Template)
        && let Some(source) = args.get("src")
        && let (Ok(path), Ok(options)) =
            (templar.find_file("templates", &source.to_text()), FileOptions::from_args(&args))
    {
        let _ = templar.render_file(&path, &options);
    }
}
