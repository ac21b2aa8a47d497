//! Turns an item's result into its record, and back.

use churten_events::Status;
use churten_value::{Error, Level, Map, Notice, Str, Value, map};
use churten_vault::secrets;

use super::entries::{Ending, ItemKey, ItemRecord};
use super::stored_value::Stored;
use crate::host::{VariableChanges, is_connection_variable};
use crate::plan::IncludeTarget;
use crate::render::{RenderedTask, TaskVars};
use crate::result::{ActionResult, censored, without_credentials};

/// What a record says of its item, apart from the keywords.
pub(crate) struct RestoredItem {
    pub result: ActionResult,
    pub delegate: Option<Str>,
    pub inventory_changes: Vec<Map>,
}

pub(super) fn ending_of(status: Status, is_ignored: bool) -> Ending {
    match status {
        Status::Failed if !is_ignored => Ending::Failed,
        Status::Unreachable if !is_ignored => Ending::Unreachable,
        _ => Ending::Passed,
    }
}

/// A password such as `ansible_become_password` is masked only from when a connection uses it.
fn has_login_password(value: &Value) -> bool {
    let is_password =
        |name: &str| is_connection_variable(name) && (name.contains("pass") || name.ends_with("private_key"));
    match value {
        Value::Map(entries) => {
            entries.iter().any(|(name, value)| name.as_str().is_some_and(is_password) || has_login_password(value))
        }
        Value::List(items) | Value::Tuple(items) => items.iter().any(has_login_password),
        _ => false,
    }
}

impl ItemRecord {
    pub(super) fn of(
        key: ItemKey,
        index: Option<usize>,
        rendered: &RenderedTask,
        vars: &TaskVars,
        result: &ActionResult,
    ) -> Self {
        let status = result.status();
        let notices = |level| {
            let of_level = result.notices.iter().filter(|notice| notice.level == level);
            of_level.map(|notice| &notice.message).collect::<Value>()
        };
        let all = map! {
            "data" => result.data.clone(),
            "error" => result.error.as_ref().map(Error::to_string),
            "warnings" => notices(Level::Warning),
            "deprecations" => notices(Level::Deprecation),
            "always_shown" => result.always_shown,
            "is_secret" => result.is_secret,
            "is_final" => result.is_final,
            "is_evaluation_error" => result.is_evaluation_error,
            "is_excused" => result.is_excused,
            "error_names_culprit" => result.error_names_culprit,
            "facts" => result.changes.facts.clone(),
            "included" => result.changes.included.clone(),
            "set" => result.changes.set.clone(),
            "include" => result.include.iter().map(|target| &target.0).collect::<Value>(),
            "inventory_changes" => vars.inventory_changes.lock().clone(),
            "loop_variables" => vars.scope.item.clone(),
            "delegate" => vars.delegate().map(|host| &host.name),
            // Only `ansible_failed_task` shows them.
            "args" => if status == Status::Failed { Some(without_credentials(&rendered.args)) } else { None },
            "notify" => rendered.notify.clone(),
            "no_log" => rendered.no_log,
            "ignore_errors" => rendered.ignore_errors,
            "ignore_unreachable" => rendered.ignore_unreachable,
            "delegate_facts" => rendered.delegate_facts,
        };
        let content: Map = all.iter().filter(|(_, value)| value.is_truthy()).collect();
        Self {
            key,
            index,
            ending: ending_of(status, rendered.ignores(status)),
            changed: result.data.is_set("changed"),
            must_run_again: false,
            secrets: secrets::found_in(&content),
            content: Stored(content.into()),
        }
    }

    fn content(&self) -> Map {
        self.content.0.as_map().cloned().unwrap_or_default()
    }

    pub(super) fn has_secret(&self) -> bool {
        let content = self.content();
        content.is_set("no_log")
            || content.is_set("is_secret")
            || !self.secrets.is_empty()
            || has_login_password(&self.content.0)
    }

    /// Leaves only the status and the notifications. `is_registered` says whether the playbook could read the rest.
    pub(super) fn withhold(&mut self, is_registered: bool) {
        let content = self.content();
        let data = content.get("data").and_then(Value::as_map).cloned().unwrap_or_default();
        let has_effects =
            ["facts", "included", "set", "include", "inventory_changes"].iter().any(|key| content.is_set(key));
        let notify = content.get("notify").cloned().unwrap_or_default();
        let may_name_handlers = secrets::found_in(&map! { "notify" => &notify }).is_empty();
        self.must_run_again = is_registered || has_effects || data.is_set("ansible_stats") || !may_name_handlers;
        let mut status = censored(&Map::new());
        for key in ["changed", "failed", "skipped", "unreachable"] {
            status.insert(key, data.is_set(key));
        }
        let mut kept: Map = content.iter().filter(|(_, value)| value.as_bool().is_some()).collect();
        kept.update(&map! { "data" => status, "is_secret" => true });
        if may_name_handlers {
            kept.insert("notify", notify);
        }
        self.content = Stored(kept.into());
        self.secrets.clear();
    }

    /// The names of the variables that the item set, apart from those of `register`. Facts are left out, since they
    /// hold the time and so never come out the same again.
    pub(super) fn names_set(&self) -> Vec<Str> {
        let content = self.content();
        let layers = ["included", "set"].into_iter().filter_map(|key| content.get(key)?.as_map());
        layers.flat_map(|layer| layer.keys().map(Value::to_text)).collect()
    }

    pub fn was_skipped(&self) -> bool {
        self.content().get("data").and_then(Value::as_map).is_some_and(|data| data.is_set("skipped"))
    }

    pub fn loop_variables(&self) -> Map {
        self.content().get("loop_variables").and_then(Value::as_map).cloned().unwrap_or_default()
    }

    pub(super) fn notified(&self) -> Vec<Str> {
        self.content().get("notify").and_then(Value::as_list).into_iter().flatten().map(Value::to_text).collect()
    }

    /// Gives `rendered` the keywords that the item had.
    pub fn restore_keywords(&self, rendered: &mut RenderedTask) {
        let content = self.content();
        rendered.args = content.get("args").and_then(Value::as_map).cloned().unwrap_or_default();
        rendered.notify = self.notified();
        rendered.no_log |= content.is_set("no_log");
        rendered.ignore_errors = content.is_set("ignore_errors");
        rendered.ignore_unreachable = content.is_set("ignore_unreachable");
        rendered.delegate_facts = content.is_set("delegate_facts");
    }

    pub fn restore(&self) -> RestoredItem {
        self.secrets.iter().for_each(|secret| secrets::register(secret));
        let content = self.content();
        let mapping = |key: &str| content.get(key).and_then(Value::as_map).cloned();
        let list =
            |key: &str| content.get(key).and_then(Value::as_list).map(|items| items.to_vec()).unwrap_or_default();
        let notices = |key, level| list(key).into_iter().map(move |text| Notice::new(level, text.to_string()));
        let result = ActionResult {
            data: mapping("data").unwrap_or_default(),
            error: content.get_str("error").map(Error::failed),
            notices: notices("warnings", Level::Warning).chain(notices("deprecations", Level::Deprecation)).collect(),
            always_shown: content.is_set("always_shown"),
            is_secret: content.is_set("is_secret"),
            is_final: content.is_set("is_final"),
            is_evaluation_error: content.is_set("is_evaluation_error"),
            is_excused: content.is_set("is_excused"),
            error_names_culprit: content.is_set("error_names_culprit"),
            changes: VariableChanges { facts: mapping("facts"), included: mapping("included"), set: mapping("set") },
            include: list("include").pop().map(IncludeTarget),
            is_replayed: true,
            ..ActionResult::default()
        };
        RestoredItem {
            result,
            delegate: content.get("delegate").map(Value::to_text),
            inventory_changes: list("inventory_changes").iter().filter_map(Value::as_map).cloned().collect(),
        }
    }
}
