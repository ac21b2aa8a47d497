//! Conditionals, which must give a boolean, with the older spellings that Ansible still takes or can be told to take.

use std::sync::Arc;

use churten_jinja::{Args, Environment, Syntax, Template, access};
use churten_value::regex::{Flags, Regex, escape};
use churten_value::{Error, ErrorKind, Notice, Origin, Result, Str, Value};

use crate::Templar;
use crate::difference::Subject;
use crate::templar::omitted;
use crate::text_results::{omit_placeholder, raise};

impl Templar {
    pub fn condition(&self, written: &Value) -> Result<bool> {
        if let Value::Bool(holds) = written {
            return Ok(*holds);
        }
        let holds =
            self.compared(Subject::Condition, written.origin(), |templar| templar.holds(written).map(Value::Bool));
        Ok(holds?.is_truthy())
    }

    fn holds(&self, written: &Value) -> Result<bool> {
        let origin = written.origin();
        let result = if self.rules().conditions_hold_templates {
            self.value_after_templates(written)
        } else {
            self.conditional_value(written, origin)
        };
        let result = result.map_err(|error| match error.kind() {
            ErrorKind::Undefined => error.at(origin).context("Error while evaluating conditional."),
            _ => error.at(origin),
        })?;
        if let Value::Bool(holds) = result {
            return Ok(holds);
        }
        let holds = access::truth(&result)?;
        let place = result.origin().or(origin).map_or("<unknown>".into(), Origin::to_string);
        let shown = Value::Bool(holds);
        let kind = result.type_name();
        let message = format!(
            "Conditional result ({shown}) was derived from value of type '{kind}' at '{place}'. Conditionals must have a boolean result."
        );
        self.broken(&message, &message, origin).map(|()| holds)
    }

    /// Any templates in the condition are rendered, and text that comes of that is the expression.
    fn value_after_templates(&self, written: &Value) -> Result<Value> {
        let rendered = match written {
            Value::Str(text) if text.is_template() && self.runtime().template_in(&self.0.dialect, text).is_ok() => {
                let delimiters = "Conditions should not hold templating delimiters such as {{ }} or {% %}.";
                self.notice(Notice::warning(delimiters).at(text.origin()));
                match raise(self.defer(written)?)? {
                    Value::Str(rendered) if rendered.is_empty() => return Ok(false.into()),
                    rendered => rendered,
                }
            }
            Value::Str(text) if !text.is_empty() => written.clone(),
            other => raise(self.defer(&self.unless_empty(other.clone(), other.origin())?)?)?,
        };
        let Value::Str(expression) = rendered else { return Ok(rendered) };
        if !expression.is_trusted() {
            return Err(Error::failed("Conditional is marked as unsafe, and cannot be evaluated.").with_help(
                "Text from a host, a lookup or a `with_` loop is never evaluated. Name the variable without {{ }}.",
            ));
        }
        let evaluate = || raise(self.evaluate_parsed(&expression, self)?);
        match evaluate()
            .and_then(|value| if value.as_bool().is_some() { Ok(value) } else { self.truth_or_value(&value) })
        {
            Err(error) if self.rules().defined_tests_excuse_conditions => excuse(&expression, error),
            result => result,
        }
    }

    /// A condition's value, or where that could only be asked for its truth, a value with the same truth.
    fn truth_or_value(&self, value: &Value) -> Result<Value> {
        if self.0.dialect.allows_broken_conditionals {
            return access::truth(value).map(Value::Bool);
        }
        Ok(self.store(value)?.unwrap_or_else(|| omit_placeholder().into()))
    }

    fn conditional_value(&self, written: &Value, origin: Option<&Origin>) -> Result<Value> {
        let text = match self.unless_empty(written.clone(), origin)? {
            Value::Str(text) => text,
            flag @ Value::Bool(_) => return Ok(flag),
            other if self.0.dialect.allows_broken_conditionals => return Ok(self.render(&other)?.unwrap_or_default()),
            _ => {
                return Err(Error::failed("Conditional expressions must be strings.")
                    .with_help("Quote a condition that has `: ` in it."));
            }
        };
        let is_wrapped = ["{{", "{%", "{#"].iter().any(|start| text.starts_with(start))
            && ["}}", "%}", "#}"].iter().any(|end| text.ends_with(end));
        let expression = if is_wrapped || text.starts_with("#jinja2:") {
            match self.unless_empty(self.render(&(&text).into())?.ok_or_else(|| omitted(&text))?, origin)? {
                Value::Str(expression) => expression,
                other => {
                    self.deprecate(
                        "Conditionals should not be surrounded by templating delimiters such as {{ }} or {% %}.",
                        origin,
                    );
                    return Ok(other);
                }
            }
        } else {
            text
        };
        self.evaluate_in(&expression, &Conditional(self))?.ok_or_else(|| omitted(&expression))
    }

    /// Text without the space around it. An empty condition is true where broken ones are allowed.
    fn unless_empty(&self, value: Value, origin: Option<&Origin>) -> Result<Value> {
        match &value {
            Value::Str(text) if text.trim().len() == text.len() && !text.is_empty() => Ok(value),
            Value::Str(text) if !text.trim().is_empty() => Ok(text.derive(text.trim()).into()),
            Value::Str(_) | Value::None => {
                let error = "Empty conditional expressions are not allowed.";
                let warning = "Empty conditional expression was evaluated as True.";
                self.broken(error, warning, origin).map(|()| true.into())
            }
            _ => Ok(value),
        }
    }

    fn broken(&self, error: &str, warning: &str, origin: Option<&Origin>) -> Result<()> {
        if !self.0.dialect.allows_broken_conditionals {
            let help = "Broken conditionals can be temporarily allowed with the `ALLOW_BROKEN_CONDITIONALS` configuration option.";
            return Err(Error::failed(error).with_help(help).at(origin));
        }
        self.deprecate(warning, origin);
        Ok(())
    }
}

/// The answer of the first `is defined` or `is undefined` in the expression about the variable that was undefined.
fn excuse(expression: &str, error: Error) -> Result<Value> {
    let Some(name) = error.undefined_name() else { return Err(error) };
    let pattern = format!(r"\b{}\s+(not\s+is|is\s+not|is)\s+(defined|undefined)", escape(name));
    match Regex::new(&pattern, Flags::default())?.search(expression)? {
        Some(test) => Ok(((test.group(1) == Some("is")) != (test.group(2) == Some("defined"))).into()),
        None => Err(error),
    }
}

/// In a conditional, every string constant that holds a template is rendered.
struct Conditional<'a>(&'a Templar);

impl Environment for Conditional<'_> {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.0.lazy_variable(name)
    }

    fn has_filter(&self, name: &str) -> bool {
        self.0.has_filter(name)
    }

    fn filter(&self, name: &str, input: Value, args: Args) -> Result<Value> {
        self.0.filter(name, input, args)
    }

    fn has_test(&self, name: &str) -> bool {
        self.0.has_test(name)
    }

    fn test(&self, name: &str, input: Value, args: Args) -> Result<Value> {
        self.0.test(name, input, args)
    }

    fn has_function(&self, name: &str) -> bool {
        self.0.has_function(name)
    }

    fn call(&self, name: &str, args: Args) -> Result<Value> {
        self.0.call(name, args)
    }

    fn load(&self, name: &str, syntax: &Syntax) -> Result<Option<Arc<Template>>> {
        self.0.load(name, syntax)
    }

    fn embedded(&self, text: &Str, _: churten_jinja::Placement) -> Result<Value> {
        self.0.render_embedded(text)
    }

    fn failed_call(&self, marker: Value) -> Result<Value> {
        Ok(marker)
    }

    fn failure(&self, error: Error) -> Result<Value> {
        self.0.failure(error)
    }
}
