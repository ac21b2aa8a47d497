//! `validate_argument_spec`: checks a role's or a play's variables against their specification.

mod conversion;
mod options;
mod relations;

use churten_value::{Error, Map, Result, Value, map};

use super::context::ActionContext;
use crate::result::ActionResult;

pub(super) fn validate(context: &ActionContext<'_>) -> Result<ActionResult> {
    context.check_argument_names(&["argument_spec", "provided_arguments", "validate_args_context"])?;
    let mapping = |name: &str| match context.args().get(name) {
        None => Ok(None),
        Some(Value::Map(entries)) => Ok(Some(entries.clone())),
        Some(other) => {
            Err(Error::failed(format!("Incorrect type for {name}, expected dict and got {}", other.type_name())))
        }
    };
    let options =
        mapping("argument_spec")?.ok_or_else(|| Error::failed("\"argument_spec\" arg is required in args"))?;
    let mut values = Map::new();
    for name in options.keys() {
        if let Some(value) = context.templar().variable(&name.to_text())? {
            values.insert(name, value);
        }
    }
    context.run().combine(&mut values, &mapping("provided_arguments")?.unwrap_or_default());
    let errors = options::problems(&options, &Map::new(), values, &[]);
    let mut result = map! { "validate_args_context" => mapping("validate_args_context")?.unwrap_or_default() };
    result.update(&if errors.is_empty() {
        map! { "msg" => "The arg spec validation passed" }
    } else {
        map! {
            "failed" => true, "msg" => format!("Validation of arguments failed:\n{}", errors.join("\n")),
            "argument_spec_data" => options, "argument_errors" => errors,
        }
    });
    Ok(ActionResult::of(result))
}
