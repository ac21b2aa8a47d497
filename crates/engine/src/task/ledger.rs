//! Reports each item as it ends, and folds the items into the task's one result.

use std::sync::Arc;

use churten_events::{Event, Outcome, Status};
use churten_playbook::Loop;
use churten_value::{Error, Map, Notice, Value};

use super::verdict::{add_item, censored, status_of};
use super::{Call, Ending, Included, Job, Verdict};
use crate::scope::{Reach, Scope};

pub(super) struct Ledger<'a> {
    job: &'a Job<'a>,
    scope: &'a Scope,
    ending: Ending,
    /// Whether anything could read an earlier item's facts from the loop's results.
    keeps_facts: bool,
    hidden: bool,
    ignore_errors: bool,
    ignore_unreachable: bool,
    delegate: Option<String>,
}

impl<'a> Ledger<'a> {
    pub fn new(job: &'a Job<'a>, scope: &'a Scope) -> Self {
        let ending = Ending::new(Status::Ok);
        Self {
            job,
            scope,
            ending,
            keeps_facts: true,
            hidden: false,
            ignore_errors: false,
            ignore_unreachable: false,
            delegate: None,
        }
    }

    pub fn begin_loop(&mut self) {
        self.scope.progress.iter().for_each(|progress| progress.begin_loop());
        let (task, written) = (self.job.task, &self.job.task.written);
        if task.builtin() == Some("set_fact") && written.register.is_empty() {
            let mut reach = Reach::default();
            reach.value(&written.args.clone().into(), self.scope);
            let conditions = [
                &task.place.when,
                &written.changed_when,
                &written.failed_when,
                &written.until,
                &written.loop_control.break_when,
            ];
            conditions
                .into_iter()
                .flatten()
                .filter_map(Value::as_text)
                .for_each(|text| reach.expression(text, self.scope));
            self.keeps_facts = reach.variables.contains("_task");
        }
    }

    pub fn item(&mut self, position: usize, item: Value, call: &mut Call<'_>, mut verdict: Verdict) {
        let variables = call.scope.item.clone().unwrap_or_default();
        verdict.complete_message();
        add_item(&mut verdict.data, &variables);
        if let Some(progress) = &self.scope.progress {
            progress.settle(
                &verdict.data,
                if self.keeps_facts { verdict.data.clone() } else { without_bulk(&verdict.data) },
            );
        }
        let label = self.label(call, &verdict).unwrap_or(item);
        let outcome = Outcome { label: Some(label.clone()), ..call.outcome(&verdict) };
        self.announce_diff(call.diff || verdict.shows_diff, &outcome);
        self.job.run().emit(&Event::Item(&outcome));
        self.delegate = outcome.delegate;
        if verdict.status() == Status::Failed {
            // A loop keeps its templates, since they gave each item another value.
            let keywords = call.rendered_keywords();
            self.ending.rendered =
                Some(keywords.iter().filter(|(name, _)| name.as_str() == Some("connection")).collect());
        }
        let included = verdict.include.take().filter(|_| verdict.status() == Status::Ok);
        self.ending.included.extend(included.map(|target| Included {
            target,
            item: Some((variables, label)),
            position,
        }));
        self.gather(call, verdict);
    }

    fn label(&self, call: &mut Call<'_>, verdict: &Verdict) -> Option<Value> {
        if call.no_log || verdict.secret {
            return Some("(censored due to no_log)".into());
        }
        let written = self.job.task.written.loop_control.label.as_ref().filter(|label| label.is_truthy())?;
        call.refresh();
        call.templar.render(written).unwrap_or_else(|error| {
            self.job.run().notice(
                Notice::warning(format!("Failed to template loop_control label: {error}")).at(written.origin()),
            );
            None
        })
    }

    fn announce_diff(&self, is_wanted: bool, outcome: &Outcome) {
        if is_wanted && matches!(outcome.status, Status::Ok | Status::Changed) && outcome.result.is_set("diff") {
            self.job.run().emit(&Event::Diff(outcome));
        }
    }

    fn gather(&mut self, call: &Call<'_>, verdict: Verdict) {
        self.hidden |= call.no_log || verdict.secret;
        self.ignore_errors |= call.ignore_errors;
        self.ignore_unreachable |= call.ignore_unreachable;
        if verdict.is_final {
            return;
        }
        let ending = &mut self.ending;
        ending
            .notify
            .extend(call.notify.iter().filter(|name| !ending.notify.contains(name)).cloned().collect::<Vec<_>>());
        ending.stats.extend(verdict.data.get("ansible_stats").and_then(Value::as_map).cloned());
        if verdict.changes.is_empty() {
            return;
        }
        let owner = call.delegate().filter(|_| call.delegate_facts).cloned();
        match ending.changes.last_mut() {
            Some((last, changes)) if last.as_ref().map(Arc::as_ptr) == owner.as_ref().map(Arc::as_ptr) => {
                changes.add(&verdict.changes, self.job.run());
            }
            _ => ending.changes.push((owner, verdict.changes)),
        }
    }

    pub fn end_single(mut self, call: &Call<'_>, mut verdict: Verdict) -> Ending {
        verdict.complete_message();
        self.register(&mut verdict, true);
        let outcome = call.outcome(&verdict);
        self.announce_diff(call.diff || verdict.shows_diff, &outcome);
        let included = verdict.include.take().filter(|_| verdict.status() == Status::Ok);
        self.ending.included.extend(included.map(|target| Included { target, item: None, position: 0 }));
        let data = verdict.data.clone();
        self.ending.rendered = (verdict.status() == Status::Failed).then(|| call.rendered_keywords());
        self.gather(call, verdict);
        self.end(&outcome, data)
    }

    pub fn end_loop(mut self) -> Ending {
        let data = self.scope.progress.as_ref().map(|progress| progress.end_loop()).unwrap_or_default();
        let mut verdict = Verdict { data, ..Verdict::default() };
        self.register(&mut verdict, false);
        let status = verdict.status();
        let mut shown = verdict.data.clone();
        if self.hidden {
            let results = shown.get("results").and_then(Value::as_list).cloned().unwrap_or_default();
            shown = censored(&shown);
            shown.insert("results", results.iter().filter_map(Value::as_map).map(censored).collect::<Value>());
        }
        let outcome = Outcome {
            task: self.job.shown.clone(),
            host: self.job.host.name.clone(),
            delegate: self.delegate.take(),
            status,
            result: shown,
            label: None,
            // Ansible's callback takes `with_items: ""` for no loop.
            looped: !matches!(&self.job.task.written.source, Some(Loop::With { terms, .. }) if !terms.is_truthy()),
            ignored: status == Status::Failed && self.ignore_errors
                || status == Status::Unreachable && self.ignore_unreachable,
            always_shown: false,
            error: verdict.error.filter(|_| !self.hidden),
            notices: Vec::new(),
        };
        self.end(&outcome, verdict.data)
    }

    fn end(mut self, outcome: &Outcome, data: Map) -> Ending {
        self.job.run().emit(&Event::Done(outcome));
        let ending = &mut self.ending;
        (ending.status, ending.ignored, ending.changed) = (status_of(&data), outcome.ignored, data.is_set("changed"));
        ending.result = (ending.status == Status::Failed).then_some(data);
        self.ending
    }

    /// Works out what `register` stores. An expression that fails fails the task.
    fn register(&mut self, verdict: &mut Verdict, single: bool) {
        let projections = &self.job.task.written.register;
        if projections.is_empty() {
            return;
        }
        self.scope.progress.iter().filter(|_| single).for_each(|progress| progress.propose(&verdict.data));
        let (mut registered, whole) = (Map::new(), verdict.data.clone());
        for projection in projections {
            let name = &projection.name;
            let value = projection
                .expression
                .as_ref()
                .map_or_else(|| Ok(whole.clone().into()), |text| self.scope.templar().evaluate(text));
            let value = value.unwrap_or_else(|error: Error| {
                let reason = Value::from(format!(
                    "The variable '{name}' is undefined because its register expression failed: {error}"
                ));
                verdict.fail(error.context(format!("Register projection '{name}' failed.")));
                // The reason may quote a host, so it must stay inside the literal.
                let template = format!(
                    "{{{{ undef({}) }}}}",
                    Value::from(reason.to_string().replace(['{', '}', '\\', '\'', '"'], "`")).repr()
                );
                churten_value::Str::from(template).with_trust(true).into()
            });
            registered.insert(name, value);
        }
        self.ending.registered = Some(registered);
    }
}

/// A `set_fact` item's result without the long lists and mappings that it set, each of which is a copy.
fn without_bulk(result: &Map) -> Map {
    let is_bulky = |value: &Value| match value {
        Value::List(items) => items.len() > 64,
        Value::Map(entries) => entries.len() > 64,
        Value::Str(text) => text.len() > 4096,
        _ => false,
    };
    let mut kept = result.clone();
    if result.get("ansible_facts").and_then(Value::as_map).is_some_and(|facts| facts.values().any(is_bulky)) {
        kept.remove("ansible_facts");
    }
    kept
}
