//! Renders values for the releases whose templates give text: whole, at once, and with trust passed on to the result.

use std::sync::{Arc, LazyLock};

use churten_config::settings;
use churten_jinja::{Joining, Marker, Template, capture};
use churten_value::{ErrorKind, Map, Result, Str, Value};

use crate::{Templar, explain, taint};

/// What `omit` is where it is text. It is random, so that no host can return it.
pub fn omit_placeholder() -> &'static Str {
    static PLACEHOLDER: LazyLock<Str> = LazyLock::new(|| {
        let digits: String = std::iter::repeat_with(|| fastrand::digit(16)).take(40).collect();
        Str::from(format!("__omit_place_holder__{digits}")).with_trust(true)
    });
    &PLACEHOLDER
}

pub(crate) fn is_omit_placeholder(value: &Value) -> bool {
    value.as_text() == Some(omit_placeholder())
}

/// The value without the keys whose value is `omit`. As in Ansible, a list directly inside a list is not searched.
pub(crate) fn without_omitted_keys(value: &Value) -> Value {
    let inside = |value: &Value| match value {
        Value::List(items) => items
            .iter()
            .map(|item| if item.as_map().is_some() { without_omitted_keys(item) } else { item.clone() })
            .collect(),
        other => without_omitted_keys(other),
    };
    match value {
        Value::Map(entries) => {
            let kept = entries.iter().filter(|(_, value)| !is_omit_placeholder(value));
            kept.map(|(key, value)| (key, inside(value))).collect::<Map>().into()
        }
        Value::List(_) => inside(value),
        other => other.clone(),
    }
}

impl Templar {
    /// The text that stands for `omit`, in the releases where it is text.
    pub fn omit_placeholder(&self) -> Option<&'static Str> {
        if self.rules().omit_is_text { Some(omit_placeholder()) } else { None }
    }

    /// A task's argument, without any key inside it that is `omit`.
    pub fn argument(&self, written: &Value) -> Result<Option<Value>> {
        let rendered = self.render(written)?;
        Ok(if self.rules().omit_is_text { rendered.as_ref().map(without_omitted_keys) } else { rendered })
    }

    /// The value with every template in it rendered, and its tuples made lists.
    pub(crate) fn render_whole(&self, raw: &Value) -> Result<Value> {
        if raw.is_plain() && !raw.holds_tuple() {
            return Ok(raw.clone());
        }
        match raw {
            Value::Str(text) => raise(self.render_text(None, text)?),
            Value::List(items) | Value::Tuple(items) => items.iter().map(|item| self.render_whole(item)).collect(),
            Value::Map(entries) => {
                let rendered = entries.iter().map(|(key, value)| Ok((key, self.render_whole(value)?)));
                rendered.collect::<Result<_>>().map(Value::Map)
            }
            other => Ok(other.clone()),
        }
    }

    /// A variable, rendered whole. It is an undefined value if a part is, and any other failure is an error.
    pub(crate) fn whole_variable(&self, name: &str) -> Result<Option<Value>> {
        let raw = match self.scope().variable(name)? {
            Some(raw) => raw,
            None if name == "omit" => return Ok(self.omit_placeholder().map(Value::from)),
            None => return Ok(None),
        };
        let rendered = match &raw {
            Value::Str(text) if text.is_template() => self.render_text(Some(name), text).and_then(raise),
            other => self.render_whole(other),
        };
        let value = match rendered {
            Err(error) if error.kind() == ErrorKind::Undefined => explain::note_variable(name, capture(Err(error))?),
            other => other?,
        };
        if value.holds_untrusted_text() && !self.scope().holds_only_own_text(name) {
            taint::note_untrusted_text();
        }
        Ok(Some(value))
    }

    /// A variable as `hostvars` gives it.
    pub fn host_variable(&self, name: &str) -> Result<Option<Value>> {
        if !self.rules().variables_are_rendered_whole {
            return self.variable(name);
        }
        self.with_dialect(|dialect| dialect.keeps_undefined_templates = true).whole_variable(name)
    }

    /// `"{{ name }}"` gives a number, a boolean or a null as the variable holds it.
    pub(crate) fn single_variable(&self, text: &str) -> Result<Option<Value>> {
        let inner = text.strip_suffix('\n').unwrap_or(text).strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
        let Some(name) = inner.map(str::trim) else { return Ok(None) };
        if !name.chars().all(|character| character.is_alphanumeric() || character == '_') {
            return Ok(None);
        }
        Ok(match self.scope().variable(name)? {
            Some(Value::None) => Some(self.runtime().config.get(settings::DEFAULT_NULL_REPRESENTATION)),
            Some(number @ (Value::Bool(_) | Value::Int(_) | Value::BigInt(_) | Value::Float(_))) => Some(number),
            _ => None,
        })
    }

    /// The template's result, which is trusted unless untrusted text went into it.
    pub(crate) fn render_tracked(&self, template: &Arc<Template>, source: &Str, joining: Joining) -> Result<Value> {
        let (rendered, is_tainted) = taint::tracked(|| template.render(self, joining));
        match rendered {
            Err(error) if error.kind() == ErrorKind::Undefined && self.0.dialect.keeps_undefined_templates => {
                Ok(source.into())
            }
            rendered => Ok(rendered?.with_trust(!is_tainted)),
        }
    }

    /// The value of an expression that the release would render between `{{` and `}}`.
    pub fn evaluate_as_template(&self, expression: &Str) -> Result<Value> {
        if !self.rules().templates_give_text || !expression.is_trusted() {
            return self.evaluate(expression);
        }
        let template = expression.derive(format!("{{{{ {expression} }}}}"));
        let rendered = raise(self.render_text(None, &template)?).map_err(|error| error.at(expression.origin()))?;
        Ok(self.store(&rendered)?.unwrap_or_else(|| omit_placeholder().into()))
    }
}

/// The value, or the error that it stands for.
pub(crate) fn raise(value: Value) -> Result<Value> {
    Marker::of(&value).cloned().map_or(Ok(value), Err)
}
