//! Renders values in one scope. Only trusted text is rendered, and a variable's own templates only when it is read.

use std::sync::Arc;

use churten_jinja::{Finalization, Renderer, Syntax, capture, defer, finish, is_lenient_undefined};
use churten_release::Rules;
use churten_value::{Error, ErrorKind, Level, Notice, Result, Str, Value};
use parking_lot::Mutex;

use crate::context::{Context, Templar, ToleratedFailures};
use crate::dialect::Dialect;
use crate::difference::Subject;
use crate::scope::Overlay;
use crate::text_results::is_omit_placeholder;
use crate::{Runtime, Scope, explain, recorded_calls, taint};

impl Renderer for Context {
    fn render_text(self: Arc<Self>, text: &Str) -> Result<Value> {
        Templar(self).render_text(None, text)
    }
}

impl Templar {
    pub fn new(runtime: &Arc<Runtime>, scope: Arc<dyn Scope>) -> Self {
        let dialect = match &runtime.comparison {
            Some(comparison) if recorded_calls::is_replaying() => comparison.dialect,
            _ => runtime.dialect,
        };
        Self(Arc::new(Context { runtime: runtime.clone(), scope, dialect, folders: None, leniency: None }))
    }

    pub fn rules(&self) -> &'static Rules {
        self.0.dialect.rules
    }

    pub(crate) fn with_dialect(&self, change: impl FnOnce(&mut Dialect)) -> Self {
        let mut context = Context::clone(&self.0);
        change(&mut context.dialect);
        Self(Arc::new(context))
    }

    pub fn scope(&self) -> &dyn Scope {
        &*self.0.scope
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }

    /// A templar that sees these variables on top of this one's.
    #[must_use]
    pub fn with_variables(&self, top: impl Scope + 'static) -> Self {
        let scope = Arc::new(Overlay { top, below: self.0.scope.clone() });
        Self(Arc::new(Context { scope, ..Context::clone(&self.0) }))
    }

    /// The value with every template in it rendered, or `None` if it is `omit`.
    pub fn render(&self, value: &Value) -> Result<Option<Value>> {
        self.store(&self.defer(value)?).map_err(|error| error.at(value.origin()))
    }

    /// As [`Self::render`], with a placeholder and a warning for each part that fails.
    pub fn render_lenient(&self, value: &Value) -> (Option<Value>, Vec<Notice>) {
        if self.rules().failed_names_stay_as_written {
            return (self.render(value).unwrap_or_else(|_| Some(value.to_string().into())), Vec::new());
        }
        let lenient = self.lenient(false);
        let rendered = lenient.render(value).or_else(|error| lenient.placeholder_or_error(error).map(Some));
        (rendered.unwrap_or_else(|_| Some(value.to_string().into())), lenient.warnings(value.origin()))
    }

    /// The items of the list that a template gives. Those of a variable's list are still as they were written.
    pub fn items_as_written(&self, template: &Value) -> Option<Vec<Value>> {
        let value = self.defer(template).ok()?;
        match churten_jinja::unrendered(&value) {
            Value::List(items) if value.as_list().is_none() => Some(items.to_vec()),
            _ => self.store(&value).ok()??.as_list().map(|items| items.to_vec()),
        }
    }

    /// The value of a bare expression, which must be trusted.
    pub fn evaluate(&self, expression: &Str) -> Result<Value> {
        self.evaluate_or_omit(expression)?.ok_or_else(|| omitted(expression))
    }

    /// As [`Self::evaluate`], with a placeholder and a warning for `omit` and for each undefined part.
    pub fn evaluate_lenient(&self, expression: &Str) -> Result<(Value, Vec<Notice>)> {
        let lenient = self.lenient(true);
        let value = lenient.evaluate_or_omit(expression)?;
        let mut notices = lenient.warnings(expression.origin());
        if value.is_none() {
            let message = "The result of the `var` expression could not be omitted; a placeholder was used instead.";
            notices.push(Notice::warning(message).at(expression.origin()));
        }
        Ok((value.unwrap_or_else(|| "<<Omit>>".into()), notices))
    }

    /// A variable rendered whole, or `None` if it is not set or is `omit`.
    pub fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.lazy_variable(name)?.map_or(Ok(None), |value| self.store(&value))
    }

    /// A variable as a template sees it: it may be a marker, or a list or mapping that renders an item when it is read.
    pub fn lazy_variable(&self, name: &str) -> Result<Option<Value>> {
        if self.rules().variables_are_rendered_whole {
            return self.whole_variable(name);
        }
        Ok(match self.0.scope.variable(name)? {
            Some(Value::Str(text)) if text.is_template() => {
                Some(explain::note_variable(name, capture(self.render_text(Some(name), &text))?))
            }
            Some(raw) => Some(self.defer(&raw)?),
            None => None,
        })
    }

    pub(crate) fn defer(&self, raw: &Value) -> Result<Value> {
        if self.rules().variables_are_rendered_whole { capture(self.render_whole(raw)) } else { defer(raw, &self.0) }
    }

    /// Makes a template's result fit for a variable.
    pub(crate) fn store(&self, value: &Value) -> Result<Option<Value>> {
        if self.rules().omit_is_text && is_omit_placeholder(value) {
            return Ok(None);
        }
        finish(value, Finalization::Stored, &|error| self.placeholder_or_error(error))
            .map_err(|error| explain::suggest(error, self.scope()))
    }

    /// `name` is the variable that holds the text.
    pub(crate) fn render_text(&self, name: Option<&str>, text: &Str) -> Result<Value> {
        self.compared(Subject::Template, text.origin(), |templar| templar.render_text_once(name, text))
    }

    fn render_text_once(&self, name: Option<&str>, text: &Str) -> Result<Value> {
        let dialect = &self.0.dialect;
        if dialect.rules.templates_give_text {
            if let Some(value) = self.single_variable(text)? {
                return Ok(value);
            }
            if text.starts_with('#') && !self.file_syntax(&Syntax::default()).has_delimiter_after_header(text) {
                return Ok(text.into());
            }
        }
        let render = || {
            let template = self.runtime().template_in(dialect, text)?;
            let rendered = capture(if dialect.rules.templates_give_text {
                self.render_tracked(&template, text, dialect.joining)
            } else {
                template.render(self, dialect.joining)
            })?;
            Ok(explain::name_the_step(rendered, "Error rendering template."))
        };
        let rendered = capture(explain::without_cycle(&self.0.scope, name, text, render))?;
        Ok(keep_final_newlines(explain::locate(rendered, text), text, "\n"))
    }

    fn evaluate_or_omit(&self, expression: &Str) -> Result<Option<Value>> {
        self.evaluate_in(expression, self)
    }

    pub(crate) fn evaluate_in(
        &self,
        expression: &Str,
        environment: &dyn churten_jinja::Environment,
    ) -> Result<Option<Value>> {
        if !expression.is_trusted() {
            let help = "Templates and expressions must be defined by trusted sources such as playbooks or roles, not by module results.";
            return Err(Error::failed("Encountered untrusted template or expression.")
                .with_help(help)
                .at(expression.origin()));
        }
        let value = capture(self.evaluate_parsed(expression, environment))?;
        let value = explain::name_the_step(value, "Error rendering expression.");
        self.store(&value).map_err(|error| error.at(expression.origin()))
    }

    pub(crate) fn evaluate_parsed(
        &self,
        expression: &Str,
        environment: &dyn churten_jinja::Environment,
    ) -> Result<Value> {
        let parsed = self.runtime().expression(expression)?;
        let joining = self.0.dialect.joining;
        if !self.rules().templates_give_text {
            return parsed.evaluate(environment, joining);
        }
        let (value, _) = taint::tracked(|| parsed.evaluate(environment, joining));
        let value = value?;
        if value.type_name() == "range" || is_lenient_undefined(&value) { joining.part(&value) } else { Ok(value) }
    }

    fn lenient(&self, only_undefined: bool) -> Self {
        let leniency = Some(Arc::new(ToleratedFailures { only_undefined, failures: Mutex::default() }));
        Self(Arc::new(Context { leniency, ..Context::clone(&self.0) }))
    }

    /// The placeholder for a failure, or the failure itself if rendering is strict.
    pub(crate) fn placeholder_or_error(&self, error: Error) -> Result<Value> {
        match &self.0.leniency {
            Some(leniency)
                if error.kind() == ErrorKind::Undefined
                    || !leniency.only_undefined && error.interruption().is_none() =>
            {
                let mut failures = leniency.failures.lock();
                let placeholder = format!("<< error {} - {error} >>", failures.len() + 1);
                failures.push(error);
                Ok(placeholder.into())
            }
            _ => Err(error),
        }
    }

    fn warnings(&self, origin: Option<&churten_value::Origin>) -> Vec<Notice> {
        let failures = self.0.leniency.iter().flat_map(|leniency| leniency.failures.lock().clone());
        let numbered: Vec<(usize, Error)> = (1..).zip(failures).collect();
        let warning = |group: &[(usize, Error)]| {
            let lines: String = group.iter().map(|(number, error)| format!("\nerror {number} - {error}")).collect();
            let plural = if group.len() > 1 { "s" } else { "" };
            Notice::warning(format!("Encountered {} template error{plural}.{lines}", group.len()))
                .at(group[0].1.origin().or(origin))
        };
        numbered.chunk_by(|a, b| a.1.origin() == b.1.origin()).map(warning).collect()
    }

    pub(crate) fn warn(&self, message: impl Into<String>) {
        self.notice(Notice::warning(message));
    }

    pub(crate) fn notice(&self, notice: Notice) {
        if !recorded_calls::is_replaying() {
            self.scope().notice(notice);
        }
    }

    pub(crate) fn deprecate(&self, message: &str, origin: Option<&churten_value::Origin>) {
        // What 2.19 deprecated is in order under the rules before it.
        if self.rules().templates_give_text {
            return;
        }
        let message = format!("{message} This feature will be removed from ansible-core version 2.23.");
        self.notice(Notice::new(Level::Deprecation, message).at(origin));
    }
}

pub(crate) fn omitted(text: &Str) -> Error {
    Error::failed("A template was resolved to an Omit scalar.").at(text.origin())
}

/// Jinja drops a template's last newline, and Ansible puts back as many as the template ended with.
pub(crate) fn keep_final_newlines(rendered: Value, template: &str, newline: &str) -> Value {
    let count = |text: &str| text.len() - text.trim_end_matches('\n').len();
    match &rendered {
        Value::Str(text) if count(template) > count(text) => {
            text.derive(format!("{text}{}", newline.repeat(count(template) - count(text)))).into()
        }
        _ => rendered,
    }
}
