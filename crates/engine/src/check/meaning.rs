//! Finds what changed its meaning in Ansible 2.19. Until then, a template's text became the list, mapping or boolean
//! that it spelt, and a condition could give any value.

use churten_builtins::outline::{HOLE, PossibleValue, Source};
use churten_config::settings;
use churten_playbook::Loop;
use churten_value::{Origin, Str, Value, json, literal};

use super::checker::Checker;
use super::reachability::{Reachability, ReachableTask};
use super::report::{Concern, Finding};
use super::static_scope::{SAMPLE, StaticScope, texts_in};
use super::templates::conditions;
use crate::plan::Builtin;

/// The types of the keys that most results have.
const RESULT_KEYS: [(&str, &str); 9] = [
    ("stdout", "str"),
    ("stderr", "str"),
    ("msg", "str"),
    ("rc", "int"),
    ("matched", "int"),
    ("stdout_lines", "list"),
    ("stderr_lines", "list"),
    ("results", "list"),
    ("files", "list"),
];

impl Checker<'_> {
    pub fn meaning_of(&mut self, reachable: &ReachableTask, reachability: &Reachability, view: &StaticScope) {
        if self.run.config.rules().templates_give_text {
            return;
        }
        let task = &reachable.task;
        for condition in conditions(task) {
            self.condition(&condition, condition.origin().or(task.origin()), reachable, reachability);
        }
        for (name, value) in task.written.args.iter().filter(|_| task.is(Builtin::SetFact)) {
            if name.as_str() != Some("cacheable") {
                self.built_as_text(&name.to_text(), value, true, view);
            }
        }
        if let Some(Loop::List(Value::Str(text)) | Loop::With { terms: Value::Str(text), .. }) = &task.written.source {
            self.report.findings.extend(
                self.lost_type(text, false, view).map(|kind| changed("The loop's source", kind, text.origin())),
            );
        }
    }

    /// `is_fact` is for `set_fact`, which also used to read words such as `yes`.
    pub fn built_as_text(&mut self, name: &Str, value: &Value, is_fact: bool, view: &StaticScope) {
        if self.run.config.rules().templates_give_text {
            return;
        }
        for text in texts_in(value) {
            if let Some(kind) = self.lost_type(text, is_fact && value.as_text().is_some(), view) {
                let subject =
                    if value.as_text().is_some() { format!("'{name}'") } else { format!("A part of '{name}'") };
                self.suspects.push((name.clone(), changed(&subject, kind, text.origin().or(name.origin()))));
            }
        }
    }

    /// What the text used to become.
    fn lost_type(&self, text: &Str, is_fact: bool, view: &StaticScope) -> Option<&'static str> {
        let spelt = |text: &str| match text {
            _ if is_fact && ["true", "false", "yes", "no"].contains(&text.to_lowercase().as_str()) => Some("boolean"),
            "True" | "False" => Some("boolean"),
            _ if !text.starts_with(['[', '{']) => None,
            _ => match literal::parse(text.trim_end()).or_else(|| json::parse(text).ok())? {
                Value::List(_) => Some("list"),
                Value::Map(_) => Some("mapping"),
                _ => None,
            },
        };
        if !text.is_template() {
            return spelt(text).filter(|kind| is_fact && *kind == "boolean");
        }
        let possible_texts = self.run.runtime.template(text).ok()?.possible_texts();
        // `[{{ address }}]` is a list only if the value is a literal, so it is judged by what it gives.
        let is_bare =
            |sketch: &str| sketch.trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) == Some(HOLE);
        let sketched = possible_texts
            .iter()
            .filter(|sketch| !is_bare(sketch))
            .find_map(|sketch| spelt(&sketch.replace(HOLE, "0")));
        sketched.or_else(|| spelt(view.value(&possible_texts.first().map(|_| text.into())?)?.as_str()?))
    }

    fn condition(
        &mut self,
        written: &Value,
        origin: Option<&Origin>,
        reachable: &ReachableTask,
        reachability: &Reachability,
    ) {
        let (problem, help) = match written {
            Value::Bool(_) => return,
            Value::Str(text) if !text.trim().is_empty() => {
                // Text from between `{{ }}` is evaluated again, so it is no fault.
                let inner = text.trim().strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
                let Ok(expression) = self.run.runtime.expression(&text.derive(inner.unwrap_or(text).trim())) else {
                    return;
                };
                let is_fault = |(_, kind): &(String, &str)| inner.is_none() || *kind != "str";
                let Some((what, kind)) = expression
                    .possible_values()
                    .iter()
                    .find_map(|ending| not_boolean(ending, reachable, reachability).filter(is_fault))
                else {
                    return;
                };
                let help = match kind {
                    "str" => "Add `| length > 0` to test for any text, or `| bool` for words such as 'yes'.",
                    "list" | "dict" => "Add `| length > 0`.",
                    _ => "Compare it with something, or add `is truthy`.",
                };
                (format!("can give {what} of type '{kind}'"), help)
            }
            Value::Str(_) | Value::None => ("is empty".into(), "Remove it."),
            other => (
                format!("is a YAML value of type '{}'", other.type_name()),
                "Write true or false, or quote a condition that has `: ` in it.",
            ),
        };
        let effect = if self.run.config.flag(settings::ALLOW_BROKEN_CONDITIONALS) {
            "needs ALLOW_BROKEN_CONDITIONALS"
        } else {
            "fails the task"
        };
        self.find(
            Concern::Changed,
            origin,
            format!("The condition {problem}. Anything but a boolean now {effect}."),
            Some(help),
        );
    }
}

fn changed(subject: &str, kind: &str, origin: Option<&Origin>) -> Finding {
    let help = match kind {
        "boolean" => "Give the boolean itself, as in `{{ a == b }}`, or add `| bool` wherever it is read.",
        _ => "Build it in one `{{ }}` with nothing around it, or add `| from_yaml` wherever it is read.",
    };
    let message = format!("{subject} is text that used to become a {kind}. It now stays text.");
    Finding { concern: Concern::Changed, origin: origin.cloned(), message, help: Some(help.into()) }
}

/// What an ending is and its type, if it is known to be no boolean.
fn not_boolean(
    ending: &PossibleValue,
    reachable: &ReachableTask,
    reachability: &Reachability,
) -> Option<(String, &'static str)> {
    let path = match &ending.source {
        Source::Type(kind) => return (*kind != "bool").then(|| ("a value".into(), *kind)),
        Source::Path(path) => path,
        Source::Unknown => return None,
    };
    let (name, keys) = path.split_first()?;
    let what = format!("'{}', which is", path.iter().map(Value::to_string).collect::<Vec<_>>().join("."));
    let is_registered = reachability
        .tasks
        .iter()
        .flat_map(|reachable| &reachable.task.written.register)
        .any(|each| each.expression.is_none() && name.as_text() == Some(&each.name));
    if is_registered {
        let [key] = keys else { return None };
        return RESULT_KEYS.iter().find(|(known, _)| key.as_str() == Some(known)).map(|(_, kind)| (what, *kind));
    }
    let of_view = |view: StaticScope| {
        let items =
            view.items(&reachable.task).filter(|items| !items.is_empty()).unwrap_or_else(|| vec![Default::default()]);
        items.into_iter().take(SAMPLE).find_map(|item| {
            let templar = view.with_item(item).templar();
            let whole = templar.variable(name.as_str()?).ok()??;
            let value = keys.iter().try_fold(&whole, |holder, key| holder.as_map()?.get(key))?;
            // A null says nothing of what the variable holds when it is set, and an earlier test may keep it out.
            let verdict = || {
                conditions(&reachable.task)
                    .iter()
                    .map(|each| templar.condition(each))
                    .find(|holds| !matches!(holds, Ok(true)))
            };
            let is_kept_out = value.is_none() && matches!(verdict(), Some(Ok(false)));
            let is_result = ending.only_if.is_none_or(|truth| truth == value.is_truthy());
            (value.as_bool().is_none() && is_result && !is_kept_out).then(|| value.type_name())
        })
    };
    reachability.views(&reachable.task, &reachable.items).find_map(of_view).map(|kind| (what, kind))
}
