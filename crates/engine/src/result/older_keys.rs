//! Gives a finished result the keys that it has in an older release.

use churten_release::Rules;
use churten_value::{Map, Value};

use super::action_result::{ActionResult, NO_TRACEBACK};

impl ActionResult {
    /// Completes the result of a task or an item once its conditions have judged it.
    pub fn settle(&mut self, rules: &Rules) {
        if rules.failures_lack_exception {
            remove_placeholders(&mut self.data);
        } else {
            self.complete_message();
        }
        let data = &mut self.data;
        if rules.errors_end_the_loop && self.is_evaluation_error {
            data.remove("changed");
        }
        if rules.results_lack_ansible_parsed {
            data.remove("ansible_parsed");
        }
        if rules.skipped_results_lack_failed && (self.is_final || self.include.is_some()) {
            remove_unless_set(data, "failed");
            if data.contains_key("skipped_reason") {
                data.remove("skip_reason");
            }
        }
        if rules.conditions_leave_no_result_keys {
            for key in ["changed_when_result", "break_when_result"] {
                // The text of a condition that could not be worked out stays.
                if data.get(key).is_some_and(|held| held.as_bool().is_some()) {
                    data.remove(key);
                }
            }
        }
        if rules.skipped_results_lack_false_condition {
            data.remove("false_condition");
        }
        if rules.timeouts_lack_timedout && self.is_final {
            data.remove("timedout");
        }
        if rules.jobs_report_numbers && data.contains_key("ansible_job_id") {
            for key in ["started", "finished"] {
                if let Some(flag) = data.get(key).and_then(Value::as_bool) {
                    data.insert(key, i64::from(flag));
                }
            }
        }
    }

    pub fn add_include_arguments(&mut self, arguments: &Map, is_item: bool) {
        let mut others = arguments.clone();
        if let Some(file) = others.remove("_raw_params").or_else(|| others.remove("file")) {
            self.data.insert("include", file);
        }
        self.data.insert("include_args", others);
        if is_item {
            self.data.remove("changed");
        }
    }

    /// Completes the result that stands for a whole loop.
    pub fn settle_loop(&mut self, rules: &Rules) {
        if rules.skipped_results_lack_failed {
            remove_unless_set(&mut self.data, "failed");
            self.data.insert("skipped", self.data.is_set("skipped"));
        }
    }
}

fn remove_unless_set(data: &mut Map, key: &str) {
    if !data.is_set(key) {
        data.remove(key);
    }
}

/// Removes what stands in for a traceback, and the words that newer releases put before an error's message.
fn remove_placeholders(data: &mut Map) {
    if let Some(suppressed) = data.remove("failed_when_suppressed_exception").filter(Value::is_truthy) {
        data.insert("exception", suppressed);
    }
    for key in ["exception", "changed_when_suppressed_exception", "break_when_suppressed_exception"] {
        if data.get_str(key) == Some(NO_TRACEBACK) {
            data.remove(key);
        }
    }
    if let Some(message) = data.get_str("msg").and_then(|message| message.strip_prefix("Task failed: "))
        && (data.is_set("failed") || data.is_set("unreachable"))
    {
        data.insert("msg", message.to_owned());
    }
}
