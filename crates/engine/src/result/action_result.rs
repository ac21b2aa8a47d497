//! The result of one try of one item, in the shape that `register` stores, with what it asks of the engine.

use std::time::Duration;

use churten_events::Status;
use churten_value::{Error, ErrorKind, Level, Map, Notice, Value, map};
use churten_vault::secrets;

use super::result_map::{split_lines, status_of};
use crate::host::VariableChanges;
use crate::keywords::untrusted;
use crate::plan::IncludeTarget;

pub(super) const NO_TRACEBACK: &str = "(traceback unavailable)";

#[derive(Default)]
pub(crate) struct ActionResult {
    pub data: Map,
    pub error: Option<Error>,
    pub notices: Vec<Notice>,
    pub always_shown: bool,
    /// Its action asks for the diff to be shown, whatever the settings say.
    pub shows_diff: bool,
    /// Hidden whatever `no_log` says.
    pub is_secret: bool,
    /// No action gave it, so that no condition may overrule it and nothing is tried again.
    pub is_final: bool,
    /// One of the task's own conditions, arguments or keywords could not be worked out.
    pub is_evaluation_error: bool,
    /// Its `failed` is only for the playbook to read, and does not stop the host.
    pub is_excused: bool,
    /// Whether `error` already says that it was the action or the module that failed.
    pub error_names_culprit: bool,
    /// The module crashed, so its `msg` is not its own but was made from its error.
    pub has_crashed: bool,
    /// It comes from the journal of an earlier run.
    pub is_replayed: bool,
    pub changes: VariableChanges,
    pub include: Option<IncludeTarget>,
    /// Set if the action has only started a job, for which the executor waits.
    pub job: Option<AsyncJob>,
}

/// How a job's status is asked for.
#[derive(Clone, Copy)]
pub(crate) enum AsyncJob {
    ThroughAgent,
    ThroughPythonConnection,
}

impl ActionResult {
    /// From an action on the controller.
    pub fn of(data: Map) -> Self {
        Self::normalized(&data, "Action failed.", None)
    }

    pub fn failure(message: impl Into<Value>) -> Self {
        Self::of(map! { "failed" => true, "msg" => message.into() })
    }

    /// An action's complaint about its arguments.
    pub fn refusal(message: impl Into<Value>) -> Self {
        Self { is_final: true, ..Self::failure(message) }
    }

    #[must_use]
    pub fn always_shown(self) -> Self {
        Self { always_shown: true, ..self }
    }

    pub fn from_action(data: Map) -> Self {
        let mut result = Self::of(data);
        result.changes.facts = facts_in(&result.data);
        result
    }

    pub fn from_module(mut data: Map) -> Self {
        if let Some(new) = data.remove("_ansible_new_secrets") {
            secrets::register_value(&new);
        }
        // A native module keeps the system's reason out of `msg`, where playbooks do not expect it.
        let cause = data.remove("_ansible_cause");
        let has_crashed = data.remove("_ansible_crashed").is_some();
        let reserved = |key: &Value| key.as_str().is_some_and(|key| key.starts_with("_ansible_"));
        let removed: Vec<Value> = data.keys().filter(|key| reserved(key)).cloned().collect();
        for key in &removed {
            data.remove(key);
        }
        if let Some(results) = data.get("results").filter(|results| results.as_list().is_none()).cloned() {
            data.insert("ansible_module_results", results);
        }
        let mut result = Self::normalized(&data, "Module failed.", cause);
        let warn = |key| Notice::warning(format!("Removed reserved key '{key}' from module result."));
        result.notices.extend(removed.iter().map(warn));
        result.changes.facts = facts_in(&data);
        result.has_crashed = has_crashed;
        result
    }

    fn normalized(given: &Map, culprit: &str, cause: Option<Value>) -> Self {
        let failed = match given.get("failed").filter(|failed| !failed.is_none()) {
            Some(failed) => failed.is_truthy(),
            None => given.get("rc").is_some_and(|rc| rc.is_truthy() && rc.as_str() != Some("0")),
        };
        let mut data = map! { "changed" => false, "failed" => false };
        data.update(given);
        if given.get("msg").is_some_and(Value::is_none) {
            data.remove("msg");
        }
        data.insert("changed", given.is_set("changed"));
        data.insert("failed", failed);
        for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            if let Some(text) = given.get(text).filter(|_| !given.contains_key(lines)) {
                data.insert(lines, split_lines(text.as_str().unwrap_or_default()));
            }
        }
        let mut notices = Vec::new();
        if failed && given.get("failed").is_none_or(Value::is_none) {
            let message = "Inferring a task failure from a non-zero `rc` is deprecated in Ansible, which will stop \
                doing so in ansible-core 2.24. Have the module or plugin return `failed`.";
            notices.push(Notice::new(Level::Deprecation, message));
        }
        for (key, level) in [("warnings", Level::Warning), ("deprecations", Level::Deprecation)] {
            let listed = given.get(key).and_then(Value::as_list).cloned().unwrap_or_default();
            notices.extend(listed.iter().map(|entry| Notice::new(level, notice_text(entry))));
            if listed.is_empty() && given.contains_key(key) {
                data.remove(key);
            }
        }
        let mut result = Self { data, notices, ..Self::default() };
        if failed {
            let message = given.get("msg").filter(|message| message.is_truthy());
            let reason = message.map_or_else(|| "Unknown error.".into(), Value::to_string);
            let error = match cause {
                Some(cause) => Error::failed(cause.to_string()).context(reason),
                None => Error::failed(reason),
            };
            result.fail(error.context(culprit));
            result.error_names_culprit = true;
        }
        result
    }

    /// The `msg` of a fault in the arguments is its text alone.
    pub fn from_error(error: Error) -> Self {
        let message = if error.kind() == ErrorKind::Options {
            error.to_string()
        } else {
            error.clone().context("Task failed.").to_string()
        };
        Self { error: Some(error), ..Self::refusal(message) }
    }

    pub fn from_evaluation_error(error: Error) -> Self {
        Self { is_evaluation_error: true, ..Self::from_error(error) }
    }

    pub fn timed_out(limit: Option<Duration>) -> Self {
        let seconds = limit.unwrap_or_default().as_secs();
        let mut result = Self::from_error(Error::failed(format!("Timed out after {seconds} second(s).")));
        let frame = "Configure `DISPLAY_TRACEBACK` to see a traceback on timeout errors.";
        result.data.insert("timedout", map! { "frame" => frame, "period" => seconds });
        result
    }

    pub fn unreachable(reason: &str) -> Self {
        let mut result = Self::from_error(Error::failed(reason));
        result.data.update(&map! { "failed" => false, "unreachable" => true });
        result
    }

    pub fn skipped(condition: &Value) -> Self {
        let data = map! {
            "changed" => false, "failed" => false, "skipped" => true,
            "skip_reason" => "Conditional result was False", "false_condition" => untrusted(condition),
        };
        Self { data, is_final: true, ..Self::default() }
    }

    /// Skipped for a reason that is no condition.
    pub fn left_out(reason: &str) -> Self {
        let data = map! { "changed" => false, "failed" => false, "skipped" => true, "skip_reason" => reason };
        Self { data, is_final: true, ..Self::default() }
    }

    pub fn no_items() -> Self {
        let reason = "No items in the list";
        let data = map! {
            "changed" => false, "failed" => false, "skipped" => true,
            "skip_reason" => reason, "skipped_reason" => reason, "results" => Vec::<Value>::new(),
        };
        Self { data, is_final: true, ..Self::default() }
    }

    pub fn fail(&mut self, error: Error) {
        self.data.insert("failed", true);
        if !self.data.is_set("exception") {
            self.data.insert("exception", NO_TRACEBACK);
        }
        self.is_excused = false;
        self.error = Some(error);
        self.error_names_culprit = false;
    }

    /// A condition has overruled the failure, which `keyword` remembers.
    pub fn suppress_error(&mut self, keyword: &str) {
        if let Some(exception) = self.data.remove("exception") {
            self.data.insert(format!("{keyword}_suppressed_exception"), exception);
        }
        self.error = None;
    }

    /// A failure that has no message of its own gets its error's.
    pub(super) fn complete_message(&mut self) {
        if let Some(error) = &self.error
            && self.data.is_set("exception")
            && !self.data.is_set("msg")
        {
            let culprit = if self.error_names_culprit { "" } else { "Action failed: " };
            self.data.insert("msg", format!("Task failed: {culprit}{error}"));
        }
    }

    /// Lists the result's own notices under `warnings` and `deprecations`, with those that were shown as the item ran.
    pub fn list_notices(&mut self, shown: &[Notice]) {
        for notice in shown.iter().chain(&self.notices) {
            let (key, entry): (&str, Value) = match notice.level {
                Level::Info => continue,
                Level::Warning => ("warnings", notice.message.as_str().into()),
                Level::Deprecation => ("deprecations", map! { "msg" => notice.message.as_str() }.into()),
            };
            let mut listed = self.data.get(key).and_then(Value::as_list).cloned().unwrap_or_default();
            if !listed.iter().any(|known| notice_text(known) == notice.message) {
                listed.push(entry);
                self.data.insert(key, listed);
            }
        }
    }

    pub fn status(&self) -> Status {
        status_of(&self.data, self.is_excused)
    }
}

/// An entry of `warnings` or `deprecations` is a text, or a mapping with one. A deprecation may say when the feature goes.
fn notice_text(entry: &Value) -> String {
    let field = |name| entry.as_map()?.get(name).filter(|value| !value.is_none());
    let message = field("msg").unwrap_or(entry).to_string();
    let when = match (field("date"), field("version")) {
        (Some(date), _) => format!("in a release after {date}"),
        (None, Some(version)) => format!("in version {version}"),
        (None, None) => return message,
    };
    let owner = match field("collection_name").and_then(Value::as_str) {
        Some("ansible.builtin") => " from ansible-core".to_owned(),
        Some("ansible.legacy") | None => String::new(),
        Some(collection) => format!(" from collection '{collection}'"),
    };
    format!("{}. This feature will be removed{owner} {when}.", message.trim_end().trim_end_matches('.'))
}

fn facts_in(data: &Map) -> Option<Map> {
    data.get("ansible_facts").and_then(Value::as_map).filter(|facts| !facts.is_empty()).cloned()
}
