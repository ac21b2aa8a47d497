//! Lists of tasks, and the blocks that nest in them.

use std::sync::Arc;

use churten_value::{Error, Result, Value};

use crate::fields::Fields;
use crate::keywords::{Inherited, KeywordOwner};
use crate::rules::ParseRules;
use crate::task::Task;

pub type Steps = Arc<[Step]>;

#[derive(Clone, Debug)]
pub enum Step {
    Task(Arc<Task>),
    Block(Arc<Block>),
}

#[derive(Clone, Debug)]
pub struct Block {
    /// Its name, loop and retries, if it has a loop or retries. Ansible takes neither on a block.
    pub repetition: Option<Task>,
    pub keywords: Inherited,
    pub body: Steps,
    pub rescue: Steps,
    pub always: Steps,
}

impl Block {
    /// What stands in place of an action's name in a block's [`Self::repetition`].
    pub const ACTION: &str = "block";

    fn parse(value: &Value, rules: &ParseRules<'_>) -> Result<Self> {
        let mut fields = Fields::new(value, "Block")?;
        let repetition = Task::read_repetition(&mut fields)?.map(|task| Task { action: Self::ACTION.into(), ..task });
        Ok(Self { repetition, ..Self::read(&mut fields, rules)? })
    }

    pub(crate) fn read(fields: &mut Fields, rules: &ParseRules<'_>) -> Result<Self> {
        fields.take_scalar("name")?;
        let block = Self {
            repetition: None,
            keywords: Inherited::read(fields, KeywordOwner::BlockOrTask, rules.release)?,
            body: read_steps(fields, "block", rules)?,
            rescue: read_steps(fields, "rescue", rules)?,
            always: read_steps(fields, "always", rules)?,
        };
        fields.finish()?;
        if block.body.is_empty() && !(block.rescue.is_empty() && block.always.is_empty()) {
            let section = if block.rescue.is_empty() { "always" } else { "rescue" };
            return Err(
                Error::parse(format!("'{section}' keyword cannot be used without 'block'")).at(&fields.origin())
            );
        }
        Ok(block)
    }
}

pub(crate) fn read_steps(fields: &mut Fields, key: &'static str, rules: &ParseRules<'_>) -> Result<Steps> {
    parse_steps(&fields.take(key).unwrap_or_default(), &format!("'{key}'"), rules)
        .map_err(|error| error.at(&fields.origin()))
}

/// `what` names the list in errors.
pub(crate) fn parse_steps(value: &Value, what: &str, rules: &ParseRules<'_>) -> Result<Steps> {
    let entries = match value {
        Value::None => return Ok(Steps::default()),
        Value::List(entries) => entries,
        other => {
            let message = format!("{what} must contain a list of tasks, not a {}.", other.type_name());
            return Err(Error::parse(message).at(other.origin()));
        }
    };
    let parse = |entry: &Value| {
        let keys = entry.as_map();
        if keys.is_some_and(|keys| ["block", "rescue", "always"].iter().any(|key| keys.contains_key(*key))) {
            Ok(Step::Block(Arc::new(Block::parse(entry, rules)?)))
        } else {
            Ok(Step::Task(Arc::new(Task::parse(entry, rules).map_err(|error| error.at(entries.origin()))?)))
        }
    };
    entries.iter().filter(|entry| !entry.is_none()).map(parse).collect()
}
