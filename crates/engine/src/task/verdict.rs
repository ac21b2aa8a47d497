//! The result of one try of one item, in the shape that `register` stores, with what it asks of the engine.

use churten_events::Status;
use churten_protocol::Reply;
use churten_transport::LinkError;
use churten_value::{Error, ErrorKind, Level, Map, Notice, Value, map};
use churten_vault::secrets;

use crate::host::Changes;
use crate::plan::{Target, Task};

const NO_TRACEBACK: &str = "(traceback unavailable)";

#[derive(Default)]
pub(crate) struct Verdict {
    pub data: Map,
    pub error: Option<Error>,
    pub notices: Vec<Notice>,
    pub always_shown: bool,
    /// Its action asks for the diff to be shown, whatever the settings say.
    pub shows_diff: bool,
    /// Hidden whatever `no_log` says.
    pub secret: bool,
    /// No action gave it, so that no condition may overrule it and nothing is tried again.
    pub is_final: bool,
    pub changes: Changes,
    pub include: Option<Target>,
}

impl Verdict {
    /// From an action on the controller.
    pub fn of(data: Map) -> Self {
        Self::normal(&data, "Action failed.")
    }

    pub fn failure(message: impl Into<Value>) -> Self {
        Self::of(map! { "failed" => true, "msg" => message.into() })
    }

    /// An action's complaint about its arguments.
    pub fn refusal(message: impl Into<Value>) -> Self {
        Self { is_final: true, ..Self::failure(message) }
    }

    #[must_use]
    pub fn shown(self) -> Self {
        Self { always_shown: true, ..self }
    }

    /// A module's result as an action plugin sees it.
    pub fn tidy(data: Map) -> Map {
        Self::from_module(data).data
    }

    pub fn from_action(data: Map) -> Self {
        let mut verdict = Self::of(data);
        verdict.changes.facts = facts_in(&verdict.data);
        verdict
    }

    pub fn from_module(mut data: Map) -> Self {
        if let Some(new) = data.remove("_ansible_new_secrets") {
            secrets::register_value(&new);
        }
        let reserved = |key: &Value| key.as_str().is_some_and(|key| key.starts_with("_ansible_"));
        let removed: Vec<Value> = data.keys().filter(|key| reserved(key)).cloned().collect();
        removed.iter().for_each(|key| drop(data.remove(key)));
        if let Some(results) = data.get("results").filter(|results| results.as_list().is_none()).cloned() {
            data.insert("ansible_module_results", results);
        }
        let mut verdict = Self::normal(&data, "Module failed.");
        let warn = |key| Notice::warning(format!("Removed reserved key '{key}' from module result."));
        verdict.notices.extend(removed.iter().map(warn));
        verdict.changes.facts = facts_in(&data);
        verdict
    }

    fn normal(given: &Map, blame: &str) -> Self {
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
        for (key, level) in [("warnings", Level::Warning), ("deprecations", Level::Deprecation)] {
            let listed = given.get(key).and_then(Value::as_list).cloned().unwrap_or_default();
            let text = |entry: &Value| entry.as_map().and_then(|entry| entry.get("msg")).unwrap_or(entry).to_string();
            notices.extend(listed.iter().map(|entry| Notice::new(level, text(entry))));
            if listed.is_empty() && given.contains_key(key) {
                data.remove(key);
            }
        }
        let mut verdict = Self { data, notices, ..Self::default() };
        if failed {
            let message = given.get("msg").filter(|message| message.is_truthy());
            verdict
                .fail(Error::failed(message.map_or_else(|| "Unknown error.".into(), Value::to_string)).context(blame));
        }
        verdict
    }

    pub fn from_error(error: Error, task: &Task) -> Self {
        let complaint = (error.kind() == ErrorKind::Options).then(|| error.to_string());
        let error = error.context("Task failed.").at(task.origin());
        let mut verdict = Self::refusal(complaint.unwrap_or_else(|| error.to_string()));
        verdict.error = Some(error);
        verdict
    }

    /// `None` for a request that did not run, and may be sent again.
    pub fn from_reply(reply: Result<Reply, LinkError>, limit: u64, task: &Task) -> Option<Self> {
        Some(match reply {
            Ok(Reply::Done(mut result)) => {
                if !matches!(task.builtin(), Some("raw" | "script")) {
                    result.insert("ansible_parsed", !result.contains_key("module_stdout"));
                }
                Self::from_module(result)
            }
            Ok(Reply::Dropped | Reply::Declined(_)) => return None,
            Ok(Reply::TimedOut) => Self::timed_out(limit, task),
            Ok(Reply::Cancelled) => Self::from_error(Error::failed("The run was interrupted."), task),
            Err(LinkError::Failed(reason) | LinkError::NoAgent(reason)) => {
                Self::from_error(Error::failed(reason), task)
            }
            Err(LinkError::Unreachable(reason)) => Self::unreachable(&reason, task),
        })
    }

    pub fn timed_out(limit: u64, task: &Task) -> Self {
        let mut verdict = Self::from_error(Error::failed(format!("Timed out after {limit} second(s).")), task);
        verdict.data.insert("timedout", map! { "frame" => "Configure `DISPLAY_TRACEBACK` to see a traceback on timeout errors.", "period" => limit });
        verdict
    }

    pub fn unreachable(reason: &str, task: &Task) -> Self {
        let mut verdict = Self::from_error(Error::failed(reason), task);
        verdict.data.update(&map! { "failed" => false, "unreachable" => true });
        verdict
    }

    pub fn skipped(condition: &Value) -> Self {
        let data = map! {
            "changed" => false, "failed" => false, "skipped" => true,
            "skip_reason" => "Conditional result was False", "false_condition" => untrusted(condition),
        };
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
        self.error = Some(error);
    }

    /// A condition has overruled the failure, which `keyword` remembers.
    pub fn suppress_error(&mut self, keyword: &str) {
        if let Some(exception) = self.data.remove("exception") {
            self.data.insert(format!("{keyword}_suppressed_exception"), exception);
        }
        self.error = None;
    }

    /// A failure that has no message of its own gets its error's.
    pub fn complete_message(&mut self) {
        if let Some(error) = self.error.as_ref().filter(|_| self.data.is_set("exception") && !self.data.is_set("msg")) {
            let blame = if error.message().ends_with("expression failed.") || error.chain().count() == 1 {
                "Action failed: "
            } else {
                ""
            };
            self.data.insert("msg", format!("Task failed: {blame}{error}"));
        }
    }

    pub fn status(&self) -> Status {
        status_of(&self.data)
    }
}

fn facts_in(data: &Map) -> Option<Map> {
    data.get("ansible_facts").and_then(Value::as_map).filter(|facts| !facts.is_empty()).cloned()
}

pub(super) fn status_of(data: &Map) -> Status {
    let marks = [
        ("unreachable", Status::Unreachable),
        ("failed", Status::Failed),
        ("skipped", Status::Skipped),
        ("changed", Status::Changed),
    ];
    marks.into_iter().find(|(key, _)| data.is_set(key)).map_or(Status::Ok, |(_, status)| status)
}

/// Adds a loop's variables to a result, whose own keys win.
pub(super) fn add_item(result: &mut Map, variables: &Map) {
    for (name, value) in variables.iter().filter(|(_, value)| !value.is_none()) {
        result.to_mut().entry(name.clone()).or_insert_with(|| value.clone());
    }
}

/// A condition's text, as data that nothing will render.
pub(crate) fn untrusted(value: &Value) -> Value {
    value.as_text().map_or_else(|| value.clone(), |text| text.clone().with_trust(false).into())
}

/// What callbacks may see of a result under `no_log`.
pub(super) fn censored(data: &Map) -> Map {
    let kept = ["attempts", "changed", "retries", "warnings", "deprecations", "exception"];
    let mut shown: Map = data.iter().filter(|(key, _)| key.as_str().is_some_and(|key| kept.contains(&key))).collect();
    shown.insert(
        "censored",
        "the output has been hidden due to the fact that 'no_log: true' was specified for this result",
    );
    shown
}

/// Python's `splitlines`.
fn split_lines(text: &str) -> Value {
    let ends = |c| matches!(c, '\n' | '\r' | '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    text.replace("\r\n", "\n").split_terminator(ends).collect()
}
