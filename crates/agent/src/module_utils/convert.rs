//! How a task's value becomes an argument of each type.

use std::path::PathBuf;

use churten_value::{Map, Value, json, literal};

use super::ModuleCall;

type Converted<T> = Result<T, (ArgumentError, String)>;

pub(super) trait Argument: Default {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self>;
}

fn mismatch(value: &Value, name: &str, wanted: &str, why: String) -> (ArgumentError, String) {
    (
        ArgumentError::Type,
        format!("argument '{name}' is of type {} and we were unable to convert to {wanted}: {why}", value.type_name()),
    )
}

impl Argument for Value {
    fn convert(value: &Value, _: &str, _: &ModuleCall<'_>) -> Converted<Self> {
        Ok(value.clone())
    }
}

impl Argument for String {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        Ok(match value {
            Value::None if call.rules().null_is_refused_as_text => {
                return Err(mismatch(
                    value,
                    name,
                    "str",
                    "'None' is not a string and conversion is not allowed".into(),
                ));
            }
            Value::None => Self::new(),
            Value::Bytes(bytes) => Self::from_utf8_lossy(bytes).into_owned(),
            other => other.to_string(),
        })
    }
}

impl Argument for PathBuf {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        Ok(call.expand(&String::convert(value, name, call)?).into())
    }
}

impl Argument for bool {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        if value.is_none() && call.rules().null_arguments_are_not_converted {
            return Ok(false);
        }
        let why = || {
            format!(
                "The value '{value}' is not a valid boolean. Valid booleans include: yes, no, true, false, on, off, 1, 0"
            )
        };
        value.to_flag().ok_or_else(|| mismatch(value, name, "bool", why()))
    }
}

impl Argument for i64 {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        if value.is_none() && call.rules().null_arguments_are_not_converted {
            return Ok(0);
        }
        let number = || value.as_f64().or_else(|| literal::float(value.as_str()?));
        let whole =
            || number().filter(|number| number.fract() == 0.0 && number.abs() < 9e15).map(|number| number as i64);
        value
            .as_i64()
            .or_else(whole)
            .ok_or_else(|| mismatch(value, name, "int", format!("\"'{value}'\" cannot be converted to an int")))
    }
}

impl Argument for Map {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        if value.is_none() && call.rules().null_arguments_are_not_converted {
            return Ok(Self::new());
        }
        let written = || json::parse(value.as_str()?).ok()?.as_map().cloned();
        value
            .as_map()
            .cloned()
            .or_else(written)
            .ok_or_else(|| mismatch(value, name, "dict", "it is not a mapping".into()))
    }
}

impl Argument for f64 {
    fn convert(value: &Value, name: &str, _: &ModuleCall<'_>) -> Converted<Self> {
        let number = value.as_f64().or_else(|| literal::float(value.as_str()?));
        number.ok_or_else(|| mismatch(value, name, "float", format!("'{value}' is not a number")))
    }
}

impl<T: Argument> Argument for Option<T> {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        T::convert(value, name, call).map(Some)
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        match value {
            Value::None if call.rules().null_arguments_are_not_converted => Ok(Self::new()),
            Value::List(items) | Value::Tuple(items) => items.iter().map(|item| T::convert(item, name, call)).collect(),
            Value::Str(text) => text.split(',').map(|item| T::convert(&item.into(), name, call)).collect(),
            Value::Int(_) | Value::BigInt(_) | Value::Float(_) | Value::Bool(_) => {
                Ok(vec![T::convert(&value.to_string().into(), name, call)?])
            }
            _ => Err(mismatch(
                value,
                name,
                "list",
                format!("<class '{}'> cannot be converted to a list", value.type_name()),
            )),
        }
    }
}

impl<T: Choice> Argument for T {
    fn convert(value: &Value, name: &str, call: &ModuleCall<'_>) -> Converted<Self> {
        let text = String::convert(value, name, call)?;
        // YAML has made a flag of a choice such as `yes`.
        let flag = matches!(text.as_str(), "True" | "False").then_some(text == "True");
        let is_meant = |choice: &str| choice == text || flag.is_some() && Value::from(choice).to_flag() == flag;
        T::ALL.iter().find(|(_, choice)| is_meant(choice)).map(|(choice, _)| *choice).ok_or_else(|| {
            let all: Vec<_> = T::ALL.iter().map(|(_, choice)| *choice).collect();
            (ArgumentError::Choice, format!("value of {name} must be one of: {}, got: {text}", all.join(", ")))
        })
    }
}

pub(crate) trait Choice: Copy + Default + PartialEq + 'static {
    const ALL: &[(Self, &str)];

    fn name(self) -> &'static str {
        Self::ALL.iter().find(|(choice, _)| *choice == self).map_or("", |(_, name)| name)
    }
}

/// When several things are wrong, the first kind in this order is reported.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ArgumentError {
    Exclusion,
    Missing,
    Type,
    Choice,
    Rule,
}
