//! A task's items for one host, and the variables that each of them gives.

use std::time::Duration;

use churten_builtins::Templar;
use churten_playbook::Loop;
use churten_value::{Error, List, Map, Notice, Result, Str, Value, map};

use crate::host::is_connection_variable;
use crate::journal::{ItemKey, TaskJournal};
use crate::keywords::{render_keyword, to_flag, to_float};
use crate::render::HostTask;
use crate::vars::Scope;

pub(super) struct LoopItems {
    items: List,
    name: Str,
    index_name: Option<Str>,
    extended: bool,
    all_items: bool,
    pub pause: Option<Duration>,
    /// One for each item, if the run keeps a journal.
    journal_keys: Vec<ItemKey>,
}

impl LoopItems {
    /// `None` if the task is no loop.
    pub fn resolve(host_task: HostTask<'_>, scope: &Scope) -> Result<Option<Self>> {
        let Some(source) = &host_task.task.written.source else { return Ok(None) };
        let mut early = scope.clone();
        early.sees_connection = false;
        let templar = early.templar();
        let items = match source {
            Loop::With { lookup, terms } => templar.loop_items(lookup, terms)?,
            Loop::List(written) => match templar.render(written)? {
                Some(Value::List(items) | Value::Tuple(items)) => items,
                other => return Err(not_a_list(written, &other.unwrap_or_default(), host_task.shown.no_log)),
            },
        };
        let mut items = Self {
            items,
            name: "item".into(),
            index_name: None,
            extended: false,
            all_items: true,
            pause: None,
            journal_keys: Vec::new(),
        };
        if !items.is_empty() {
            items.read_control(host_task, &templar)?;
            items.warn_of_clashes(host_task, scope)?;
        }
        Ok(Some(items))
    }

    fn read_control(&mut self, host_task: HostTask<'_>, templar: &Templar) -> Result<()> {
        let control = &host_task.task.written.loop_control;
        let read = |name, written: &Option<Value>| {
            written.as_ref().map_or(Ok(None), |written| render_keyword(name, written, templar))
        };
        let switch = |name, written| read(name, written)?.map(|value| to_flag(name, &value)).transpose();
        let variable = |name, written| -> Result<Option<Str>> {
            let value = read(name, written)?.filter(Value::is_truthy);
            value
                .iter()
                .try_for_each(churten_playbook::check_variable_name)
                .map_err(|error| error.context(format!("Invalid '{name}'.")))?;
            Ok(value.map(|value| value.to_text()))
        };
        self.name = variable("loop_var", &control.loop_var)?.unwrap_or_else(|| self.name.clone());
        self.index_name = variable("index_var", &control.index_var)?;
        self.extended = switch("extended", &control.extended)?.unwrap_or(false);
        self.all_items = switch("extended_allitems", &control.extended_allitems)?.unwrap_or(true);
        // The strategy makes the pauses of a block, between its items' tasks.
        if host_task.task.looped_block.is_some() {
            return Ok(());
        }
        let pause = read("pause", &control.pause)?.map(|pause| to_float("pause", &pause)).transpose()?;
        self.pause =
            pause.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).filter(|pause| !pause.is_zero());
        Ok(())
    }

    fn warn_of_clashes(&self, host_task: HostTask<'_>, scope: &Scope) -> Result<()> {
        for (option, name) in [("loop_var", Some(&self.name)), ("index_var", self.index_name.as_ref())] {
            let Some(name) = name else { continue };
            let reserved = ["ansible_index_var", "ansible_loop", "ansible_loop_var"].contains(&name.as_str());
            let clash = if scope.defined(name)?.is_some() {
                "already in use"
            } else if reserved || is_connection_variable(name) {
                "reserved"
            } else if self.index_name.as_ref() == Some(&self.name) {
                "used more than once"
            } else {
                continue;
            };
            let message = format!(
                "The variable '{name}' is {clash}. Set `{option}` in the task's `loop_control` to another name."
            );
            if !scope.barrier.is_for_probe() {
                host_task.run().notice(Notice::warning(message).at(host_task.task.origin()));
            }
        }
        Ok(())
    }

    pub fn add_journal_keys(&mut self, journal: &TaskJournal<'_>) {
        self.journal_keys = journal.keys_of(self.items.iter().cloned());
    }

    pub fn journal_key(&self, index: usize) -> Option<&ItemKey> {
        self.journal_keys.get(index)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn item(&self, index: usize) -> Value {
        self.items.get(index).cloned().unwrap_or_default()
    }

    pub fn variables(&self, index: usize) -> Map {
        let mut variables = map! { "ansible_loop_var" => &self.name, &self.name => self.item(index) };
        if let Some(name) = &self.index_name {
            variables.update(&map! { "ansible_index_var" => name, name => index });
        }
        if self.extended {
            let length = self.len();
            let mut place = map! {
                "index" => index + 1, "index0" => index, "first" => index == 0, "last" => index + 1 == length,
                "length" => length, "revindex" => length - index, "revindex0" => length - index - 1,
            };
            let around = [
                ("allitems", self.all_items.then(|| self.items.clone().into())),
                ("nextitem", self.items.get(index + 1).cloned()),
                ("previtem", index.checked_sub(1).map(|previous| self.item(previous))),
            ];
            place.update(&around.into_iter().filter_map(|(name, value)| Some((name, value?))).collect());
            let own_keys = place.iter().map(|(key, value)| (key.with_trust(true), value));
            variables.insert("ansible_loop", own_keys.collect::<Map>());
        }
        variables
    }
}

fn not_a_list(written: &Value, value: &Value, hidden: bool) -> Error {
    let mend = match (written.as_text(), value) {
        (_, Value::Map(_)) => "To loop over a mapping's keys and values, add the `dict2items` filter.".into(),
        (Some(text), _) if !text.is_template() => format!("To loop over a variable, write \"{{{{ {text} }}}}\"."),
        (_, Value::Str(text)) if text.trim_start().starts_with('[') => {
            "This is text that looks like a list. Make the template one expression, or add the `from_yaml` filter."
                .into()
        }
        (Some(text), _) if text.contains("lookup(") => {
            "Use query() in place of lookup(): it always gives a list.".into()
        }
        (_, Value::None) => "To take an empty value for no items, add `| default([], true)`.".into(),
        _ => {
            "To loop over one value, put it in a list. To loop over the parts of a text, use the `split` filter.".into()
        }
    };
    let shown = if hidden { "hidden by no_log".into() } else { value.repr().chars().take(200).collect::<String>() };
    Error::failed(format!(
        "The `loop` value must resolve to a 'list', not '{}'. The value is {shown}.",
        value.type_name()
    ))
    .at(written.origin())
    .with_help(mend)
}
