//! A task's result as callbacks see it and as they print it, in JSON or YAML.

use std::collections::HashMap;

use churten_config::{Config, settings};
use churten_events::{Outcome, Task};
use churten_value::{Map, Str, Value, json, yaml};
use churten_vault::secrets;

use crate::console::printable;

/// What `debug` leaves out when it shows a variable.
const HIDDEN_BY_DEBUG: [&str; 6] =
    ["changed", "invocation", "skip_reason", "ansible_loop_var", "ansible_index_var", "ansible_loop"];

/// The result with secrets masked, and without the keys that the status already tells.
pub(crate) fn public(outcome: &Outcome) -> Map {
    secrets::mask_map(&outcome.for_callbacks())
}

/// As [`public`], and a `debug` task's result is cut down to what it was asked to show.
pub(crate) fn result_for_display(outcome: &Outcome) -> Map {
    let result = public(outcome);
    match (outcome.task.resolved_action == "debug", result.get("msg")) {
        (true, Some(message)) => [("msg", message)].into_iter().collect(),
        (true, None) => without(&result, &HIDDEN_BY_DEBUG),
        (false, _) => result,
    }
}

pub(crate) fn without(result: &Map, keys: &[&str]) -> Map {
    let is_kept = |key: &Value| key.as_str().is_none_or(|key| !keys.contains(&key) && !key.starts_with("_ansible_"));
    result.iter().filter(|(key, _)| is_kept(key)).collect()
}

/// The labels of each host's items so far, for outputs that give them with a loop's results.
#[derive(Default)]
pub(crate) struct Labels(HashMap<Str, Vec<Option<Value>>>);

impl Labels {
    pub fn note(&mut self, item: &Outcome) {
        let is_hidden = item.task.no_log || item.result.contains_key("censored");
        let label = item.label.as_ref().filter(|_| !is_hidden).map(secrets::mask_value);
        self.0.entry(item.host.clone()).or_default().push(label);
    }

    pub fn attach(&mut self, outcome: &Outcome, result: &mut Map) {
        let labels = self.0.remove(&outcome.host).unwrap_or_default();
        let items = result.get("results").and_then(Value::as_list);
        let Some(items) = items.filter(|items| outcome.looped && items.len() == labels.len()) else { return };
        let labelled = items.iter().cloned().zip(labels).map(|(mut item, label)| {
            if let (Value::Map(item), Some(label)) = (&mut item, label) {
                item.insert("_ansible_item_label", label);
            }
            item
        });
        let labelled: Value = labelled.collect();
        result.insert("results", labelled);
    }
}

/// `web1`, or `web1 -> db1`.
pub(crate) fn host_label(outcome: &Outcome) -> String {
    match &outcome.delegate {
        Some(delegate) => format!("{} -> {delegate}", outcome.host),
        None => outcome.host.to_string(),
    }
}

pub(crate) fn item_label(outcome: &Outcome) -> String {
    if outcome.label.is_none() && outcome.task.no_log || outcome.result.contains_key("censored") {
        return "(censored due to no_log)".into();
    }
    let label = outcome.label.as_ref().or_else(|| outcome.result.get("item"));
    label.map_or_else(|| "None".into(), |label| secrets::mask_value(label).to_string())
}

pub(crate) fn is_include(task: &Task) -> bool {
    matches!(&*task.resolved_action, "include" | "include_tasks" | "include_role")
}

pub(crate) fn gathers_facts(task: &Task) -> bool {
    matches!(&*task.resolved_action, "setup" | "gather_facts")
}

/// `file:line`, or nothing for a task that no file holds.
pub(crate) fn task_path(task: &Task) -> String {
    task.origin.as_ref().map(|origin| format!("{}:{}", origin.file.display(), origin.line)).unwrap_or_default()
}

/// `name=value, ...`, as written.
pub(crate) fn task_arguments(task: &Task) -> String {
    let pairs: Vec<_> = secrets::mask_map(&task.args).iter().map(|(name, value)| format!("{name}={value}")).collect();
    pairs.join(", ")
}

/// JSON that never fails: what JSON cannot hold is written as its text.
pub(crate) fn to_json(value: &Value, indent: Option<usize>, sort_keys: bool) -> String {
    let style = json::Style { indent, sort_keys, ensure_ascii: false, ..Default::default() };
    let written = json::to_string(value, &style).or_else(|_| json::to_string(&map_leaves(value, &as_text), &style));
    printable(&written.unwrap_or_else(|error| format!("{:?}", error.to_string()))).into_owned()
}

fn as_text(leaf: &Value) -> Value {
    match leaf {
        Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into(),
        Value::Object(object) => object.resolve().ok().flatten().unwrap_or_else(|| leaf.to_string().into()),
        _ => leaf.clone(),
    }
}

fn map_leaves(value: &Value, change: &dyn Fn(&Value) -> Value) -> Value {
    match value {
        Value::List(items) | Value::Tuple(items) => items.iter().map(|item| map_leaves(item, change)).collect(),
        Value::Map(entries) => {
            entries.iter().map(|(key, item)| (key, map_leaves(item, change))).collect::<Map>().into()
        }
        leaf => change(leaf),
    }
}

/// The options that `default` and `minimal` share.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    yaml: bool,
    /// Whether output and messages follow the result as plain text.
    sections: bool,
    pretty: Option<bool>,
    indentation: usize,
    yaml_width: i32,
    verbosity: u8,
}

impl Format {
    pub fn new(config: &Config, verbosity: u8, columns: usize) -> Self {
        Self {
            yaml: config.text(settings::DEFAULT_RESULT_FORMAT) == Some("yaml"),
            sections: false,
            pretty: config.get(settings::DEFAULT_PRETTY_RESULTS).to_flag(),
            indentation: config.int(settings::DEFAULT_RESULT_INDENTATION).unwrap_or(4).clamp(0, 64) as usize,
            yaml_width: match config.text(settings::DEFAULT_RESULT_YAML_LINE_WIDTH) {
                Some("no-break") => -1,
                Some("terminal-width") => columns.try_into().unwrap_or(-1),
                _ => 80,
            },
            verbosity,
        }
    }

    /// For callbacks that have none of these options.
    pub fn plain(verbosity: u8) -> Self {
        Self { yaml: false, sections: false, pretty: None, indentation: 4, yaml_width: 80, verbosity }
    }

    pub fn in_yaml(self) -> Self {
        Self { yaml: true, ..self }
    }

    pub fn with_sections(self) -> Self {
        Self { sections: true, ..self }
    }

    /// The result on one line, unless it is `expanded`, has an `indent`, or a setting spreads it out.
    pub fn result(&self, result: &Map, indent: Option<usize>, expanded: bool) -> String {
        if self.sections {
            let names = ["stdout", "stderr", "msg", "module_stdout", "module_stderr", "stdout_lines", "stderr_lines"];
            let mut text = Self { sections: false, ..*self }.result(&without(result, &names), indent, true);
            for (name, value) in
                names[..5].iter().filter_map(|name| Some((name, result.get(*name).filter(|value| value.is_truthy())?)))
            {
                text += &format!("\n\n{}:\n\n{value}\n", name.to_uppercase());
            }
            return text;
        }
        let spread = expanded || self.yaml || self.pretty == Some(true) || self.verbosity > 2;
        let indent = indent.filter(|width| *width > 0 || !spread).or(spread.then_some(self.indentation));
        let indent = indent.filter(|_| self.pretty != Some(false));
        let hidden = ["exception", "warnings", "deprecations", "invocation", "diff"];
        let mut result = without(result, &hidden[..if self.verbosity > 2 { 3 } else { 5 }]);
        if !self.yaml {
            return to_json(&result.into(), indent, true);
        }
        for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
            if self.pretty != Some(false) && result.contains_key(text) && result.contains_key(lines) {
                result.insert(lines, "<omitted>");
            }
        }
        format!("\n{}", self.yaml(&result.into(), indent.unwrap_or(2), indent.filter(|width| *width > 0).unwrap_or(4)))
    }

    /// One side of a diff that is a mapping.
    pub fn side(&self, value: &Value) -> String {
        if self.yaml {
            return self.yaml(value, self.indentation, 1) + "\n";
        }
        to_json(value, Some(self.indentation), true) + "\n"
    }

    fn yaml(&self, value: &Value, indent: usize, margin: usize) -> String {
        let leaf = |leaf: &Value| match as_text(leaf) {
            Value::Str(text) if self.pretty != Some(false) && text.contains('\n') => fit_for_block(&text).into(),
            other => other,
        };
        let style =
            yaml::Style { indent: indent as i32, width: self.yaml_width, literal_blocks: true, ..Default::default() };
        let text = yaml::dump(&map_leaves(value, &leaf), &style).unwrap_or_else(|error| format!("({error})"));
        let margin = " ".repeat(margin);
        text.split_inclusive('\n').flat_map(|line| [if line.trim().is_empty() { "" } else { &margin }, line]).collect()
    }
}

/// YAML would quote and escape text that has tabs, control characters or spaces at a line's end, so they go.
fn fit_for_block(text: &str) -> String {
    let tidy = |line: &str| {
        let mut tidy = String::new();
        let mut column = 0;
        for c in line.chars().filter(|c| *c == '\t' || !(c.is_control() || *c == '\u{feff}')) {
            let (c, count) = if c == '\t' { (' ', 8 - column % 8) } else { (c, 1) };
            tidy.extend(std::iter::repeat_n(c, count));
            column += count;
        }
        tidy.trim_end_matches(' ').to_owned()
    };
    text.trim_end().split('\n').map(tidy).collect::<Vec<_>>().join("\n")
}
