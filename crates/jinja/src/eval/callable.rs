//! The values that a template can call.

use std::sync::Arc;

use churten_value::{Map, Object, Result, Str, Value};

use crate::ast::Macro;
use crate::{Template, access};

/// The place where a macro was defined, whose names it sees.
#[derive(Debug)]
pub(crate) struct Closure {
    pub rendering: u64,
    pub frame: usize,
    pub template: Option<Arc<Template>>,
}

#[derive(Debug)]
pub(crate) enum Callable {
    Function(Str),
    Method(Value, Str),
    Macro(Arc<Macro>, Closure),
    /// A block by name, and how many versions of it to pass over.
    Block(Str, usize),
}

impl Object for Callable {
    fn type_name(&self) -> &'static str {
        match self {
            Self::Function(_) => "function",
            Self::Method(..) => "method",
            Self::Macro(..) => "Macro",
            Self::Block(..) => "BlockReference",
        }
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(match (self, key.as_str().unwrap_or_default()) {
            (Self::Macro(definition, _), "name") => Some((&definition.name).into()),
            (Self::Macro(definition, _), "arguments") => {
                Some(access::tuple(definition.parameters.iter().map(|(name, _)| name)))
            }
            (Self::Macro(definition, _), "catch_kwargs") => Some(definition.reads_kwargs.into()),
            (Self::Macro(definition, _), "catch_varargs") => Some(definition.reads_varargs.into()),
            (Self::Macro(definition, _), "caller") => Some(definition.reads_caller.into()),
            (Self::Block(name, skipped), "super") => Some(Value::object(Self::Block(name.clone(), skipped + 1))),
            (Self::Function(name), "fromkeys") if name == "dict" => {
                Some(Value::object(Self::Method(Map::new().into(), "fromkeys".into())))
            }
            _ => None,
        })
    }
}
