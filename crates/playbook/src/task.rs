//! One task or handler, as written.

use churten_config::PluginName;
use churten_value::{Error, Map, Notice, Origin, Result, Str, Value};

use crate::arguments;
use crate::fields::{Fields, check_variable_name};
use crate::keywords::{Inherited, Keyword, KeywordOwner};
use crate::rules::ParseRules;

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub origin: Option<Origin>,
    pub name: Option<Value>,
    /// May be a template.
    pub action: Str,
    pub args: Map,
    /// A template that yields more arguments, which `args` override.
    pub templated_args: Option<Value>,
    pub keywords: Inherited,
    pub source: Option<Loop>,
    pub loop_control: LoopControl,
    pub register: Vec<Projection>,
    pub changed_when: Vec<Value>,
    pub failed_when: Vec<Value>,
    pub until: Vec<Value>,
    pub retries: Option<Value>,
    pub delay: Option<Value>,
    pub async_limit: Option<Value>,
    pub poll: Option<Value>,
    pub listen: Vec<Str>,
}

/// Where a task's items come from.
#[derive(Clone, Debug)]
pub enum Loop {
    List(Value),
    With { lookup: Str, terms: Value },
}

#[derive(Clone, Debug, Default)]
pub struct LoopControl {
    pub loop_var: Option<Value>,
    pub index_var: Option<Value>,
    pub label: Option<Value>,
    pub pause: Option<Value>,
    pub extended: Option<Value>,
    pub extended_allitems: Option<Value>,
    pub break_when: Vec<Value>,
}

/// One variable that `register` sets.
#[derive(Clone, Debug)]
pub struct Projection {
    pub name: Str,
    /// `None` for the whole result.
    pub expression: Option<Str>,
}

/// The keywords that an include takes. The others would suggest that they reach the included tasks.
const INCLUDE_KEYWORDS: [&str; 16] = [
    "action",
    "args",
    "collections",
    "debugger",
    "ignore_errors",
    "listen",
    "loop",
    "loop_control",
    "name",
    "no_log",
    "register",
    "run_once",
    "tags",
    "timeout",
    "vars",
    "when",
];

/// Churten's includes take these too.
const RETRY_KEYWORDS: [&str; 3] = ["until", "retries", "delay"];

impl Task {
    pub fn is_retried(&self) -> bool {
        !self.until.is_empty() || self.retries.is_some()
    }

    pub(crate) fn parse(value: &Value, rules: &ParseRules<'_>) -> Result<Self> {
        let mut fields = Fields::new(value, "Task")?;
        let mut task = Self::read(&mut fields, rules)?;
        if matches!(PluginName::shortest(&task.action), "include_tasks" | "include_role") {
            // Where Ansible only warns of these keywords, a playbook that has them must run as it does there.
            if !rules.strict {
                task = Self { until: Vec::new(), retries: None, delay: None, ..task };
            }
            let is_taken = |key| INCLUDE_KEYWORDS.contains(&key) || task.is_retried() && RETRY_KEYWORDS.contains(&key);
            let misplaced = value
                .as_map()
                .into_iter()
                .flat_map(|written| written.keys())
                .find(|key| key.as_str().is_some_and(|key| fields.asked().contains(&key) && !is_taken(key)));
            match misplaced {
                Some(key) if rules.strict => {
                    let what = if task.action.ends_with("role") { "IncludeRole" } else { "TaskInclude" };
                    return Err(Error::parse(format!("'{key}' is not a valid attribute for a {what}"))
                        .at(key.origin())
                        .with_help("To give it to the included tasks, put it under the include's `apply`."));
                }
                Some(key) => {
                    rules
                        .notices
                        .notice(Notice::warning(format!("Ignoring invalid attribute: {key}")).at(key.origin()));
                }
                None => {}
            }
        }
        Ok(task)
    }

    /// The loop and the retries of a block. A `loop_control` or a `delay` that belongs to neither is left in `fields`.
    pub(crate) fn read_repetition(fields: &mut Fields) -> Result<Option<Self>> {
        if fields.rest().get("loop").is_some_and(Value::is_none) {
            return Err(Error::parse("The 'loop' of a block has no value.").at(&fields.origin()));
        }
        let mut task = Self {
            origin: fields.origin(),
            source: read_loop(fields)?,
            until: fields.take_items("until"),
            retries: fields.take_scalar("retries")?,
            ..Self::default()
        };
        if task.is_retried() {
            task.delay = fields.take_scalar("delay")?;
        } else if task.source.is_none() {
            return Ok(None);
        }
        if task.source.is_some()
            && let Some(control) = fields.take("loop_control")
        {
            task.loop_control = LoopControl::parse(&control)?;
        }
        task.name = fields.take_scalar("name")?.filter(|name| name.as_str() != Some(""));
        Ok(Some(task))
    }

    pub(crate) fn read(fields: &mut Fields, rules: &ParseRules<'_>) -> Result<Self> {
        let listen = if rules.handler { fields.take_items("listen") } else { Vec::new() };
        let mut task = Self {
            origin: fields.origin(),
            name: fields.take_scalar("name")?.filter(|name| name.as_str() != Some("")),
            keywords: Inherited::read(fields, KeywordOwner::BlockOrTask, rules.release)?,
            source: read_loop(fields)?,
            loop_control: fields.take("loop_control").as_ref().map(LoopControl::parse).transpose()?.unwrap_or_default(),
            register: read_register(fields)?,
            changed_when: fields.take_items("changed_when"),
            failed_when: fields.take_items("failed_when"),
            until: fields.take_items("until"),
            retries: fields.take_scalar("retries")?,
            delay: fields.take_scalar("delay")?,
            async_limit: fields.take_scalar("async")?,
            poll: fields.take_scalar("poll")?,
            listen: listen.iter().map(Value::to_text).collect(),
            ..Self::default()
        };
        let invocation = arguments::read(fields, rules)?;
        if invocation.local {
            task.keywords.set(Keyword::DelegateTo, "localhost");
        }
        Ok(Self { action: invocation.action, args: invocation.args, templated_args: invocation.templated_args, ..task })
    }
}

/// Ansible reads the keys in their order. It refuses a `with_` key after any loop, but a `loop` after a `with_` key
/// only replaces the terms of its lookup.
fn read_loop(fields: &mut Fields) -> Result<Option<Loop>> {
    let is_loop_key = |key: &Str| key.as_str() == "loop" || key.starts_with("with_");
    let keys: Vec<Str> = fields.rest().keys().map(Value::to_text).filter(is_loop_key).collect();
    let list = fields.take("loop");
    let mut source = None;
    for key in keys {
        let Some(lookup) = key.strip_prefix("with_") else {
            source = match source {
                Some(Loop::With { lookup, .. }) => Some(Loop::With { lookup, terms: list.clone().unwrap_or_default() }),
                _ => list.clone().map(Loop::List),
            };
            continue;
        };
        let terms = fields.rest().remove(key.as_str()).unwrap_or_default();
        if source.is_some() {
            return Err(Error::failed(format!("duplicate loop in task: {lookup}")).at(key.origin()));
        }
        if terms.is_none() {
            return Err(Error::failed(format!("you must specify a value when using {key}")).at(key.origin()));
        }
        source = Some(Loop::With { lookup: key.derive(lookup), terms });
    }
    Ok(source)
}

fn read_register(fields: &mut Fields) -> Result<Vec<Projection>> {
    let origin = fields.origin();
    let projection = |name: &Value, expression: Option<&Value>| {
        check_variable_name(name).map_err(|error| error.at(&origin).context("Invalid 'register' specified."))?;
        // A number, a list or a mapping is written the same way as an expression that gives it.
        let as_expression = |written: &Value| match written {
            Value::Str(text) => text.clone(),
            other => Str::from(other.repr()).with_trust(true),
        };
        Ok(Projection { name: name.to_text(), expression: expression.map(as_expression) })
    };
    match fields.take("register") {
        None => Ok(Vec::new()),
        Some(Value::Map(each)) => each.iter().map(|(name, expression)| projection(name, Some(expression))).collect(),
        Some(name) => Ok(vec![projection(&name, None)?]),
    }
}

impl LoopControl {
    fn parse(value: &Value) -> Result<Self> {
        let mut fields = Fields::new(value, "LoopControl")?;
        let control = Self {
            loop_var: fields.take_scalar("loop_var")?,
            index_var: fields.take_scalar("index_var")?,
            label: fields.take("label"),
            pause: fields.take_scalar("pause")?,
            extended: fields.take_scalar("extended")?,
            extended_allitems: fields.take_scalar("extended_allitems")?,
            break_when: fields.take_items("break_when"),
        };
        fields.finish().map(|()| control)
    }
}
