//! The templar as Jinja sees it: variables, filters, tests, Ansible's global functions and other templates.

use std::sync::Arc;

use churten_jinja::{Arg, Args, Environment, Marker, Syntax, Template, access, calendar, capture, undefined};
use churten_value::{Error, Notice, Result, Str, Value};

use crate::{Kind, Plugins, Templar};

impl Templar {
    /// The Python plugins, if one of them answers to this name.
    pub(crate) fn python_plugins_for(&self, kind: Kind, name: &str, is_native: bool) -> Result<Option<&dyn Plugins>> {
        match self.runtime().plugins.as_deref() {
            Some(plugins) if !is_native => Ok(plugins.has(kind, name)?.then_some(plugins)),
            _ => Ok(self.runtime().shadowing(kind, name)),
        }
    }

    /// The Python plugins, for a call that a native one has declined. Without them, the call is refused.
    pub(crate) fn after_decline(&self, kind: Kind, name: &str, reason: &Error) -> Result<&dyn Plugins> {
        let available = match self.runtime().plugins.as_deref() {
            Some(plugins) => plugins.check_available().map(|()| plugins),
            None => Err(Error::unsupported("It needs Python, which is not in use.")),
        };
        available.map_err(|absence| {
            Error::unsupported(format!("The {} '{name}' cannot run. {reason} {absence}", kind.word()))
        })
    }

    fn has(&self, kind: Kind, name: &str) -> bool {
        kind.function(name).is_some() || !matches!(self.python_plugins_for(kind, name, false), Ok(None))
    }

    fn apply(&self, kind: Kind, name: &str, input: Value, args: Args) -> Result<Value> {
        let native = kind.function(name);
        if let Some(plugins) = self.python_plugins_for(kind, name, native.is_some())? {
            return self.call_python_plugin(plugins, kind, name, input, args);
        }
        let native = native.ok_or_else(|| kind.not_found(name))?;
        if native.observes() {
            self.scope().observe_world()?;
        }
        let Some(full_name) = native.fallback() else { return native.run(kind, self, input, args) };
        match native.run(kind, self, input.clone(), args.clone()) {
            Err(reason) if reason.is_declined() => {
                self.call_python_plugin(self.after_decline(kind, name, &reason)?, kind, &full_name, input, args)
            }
            result => result,
        }
    }

    fn call_python_plugin(
        &self,
        plugins: &dyn Plugins,
        kind: Kind,
        name: &str,
        input: Value,
        mut args: Args,
    ) -> Result<Value> {
        self.scope().observe_world()?;
        args.positional.insert(0, input);
        let result = capture(plugins.call(kind, name, args, self))?;
        if kind == Kind::Filter || result.as_bool().is_some() || Marker::of(&result).is_some() {
            return Ok(result);
        }
        let found = result.type_name();
        self.deprecate(&format!("The test plugin '{name}' returned a non-boolean result of type '{found}'. Test plugins must have a boolean result."), None);
        access::truth(&result).map(Value::Bool)
    }

    /// Renders a string constant as a template of its own, where old playbooks expect that.
    pub(crate) fn render_embedded(&self, text: &Str) -> Result<Value> {
        if !self.runtime().allow_embedded_templates {
            return Ok(text.into());
        }
        self.scope().notice(Notice::warning(
            "Jinja constant strings should not contain embedded templates. This feature will be disabled by default in ansible-core 2.23.",
        ));
        self.render_text(None, &text.clone().with_trust(true))
    }
}

impl Environment for Templar {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.lazy_variable(name)
    }

    fn has_filter(&self, name: &str) -> bool {
        self.has(Kind::Filter, name)
    }

    fn filter(&self, name: &str, input: Value, args: Args) -> Result<Value> {
        self.apply(Kind::Filter, name, input, args)
    }

    fn has_test(&self, name: &str) -> bool {
        self.has(Kind::Test, name)
    }

    fn test(&self, name: &str, input: Value, args: Args) -> Result<Value> {
        self.apply(Kind::Test, name, input, args)
    }

    fn has_function(&self, name: &str) -> bool {
        matches!(name, "lookup" | "query" | "q" | "now" | "undef")
    }

    fn call(&self, name: &str, args: Args) -> Result<Value> {
        match name {
            "now" => now(args),
            "undef" => {
                let [hint] = args.bind(["hint"])?;
                let hint = hint.optional(Arg::text)?.filter(|hint| !hint.is_empty());
                Ok(undefined(hint.as_deref().unwrap_or("Mandatory variable has not been overridden")))
            }
            _ => self.call_lookup(args, name != "lookup"),
        }
    }

    fn load(&self, name: &str, syntax: &Syntax) -> Result<Option<Arc<Template>>> {
        self.load_template(name, syntax)
    }

    fn embedded(&self, text: &Str, is_lookup_term: bool) -> Result<Value> {
        if is_lookup_term { self.render_embedded(text) } else { Ok(text.into()) }
    }

    fn failure(&self, error: Error) -> Result<Value> {
        self.placeholder_or_error(error)
    }
}

fn now(args: Args) -> Result<Value> {
    let [utc, format] = args.bind(["utc", "fmt"])?;
    let moment = calendar::now(utc.flag_or(false)?);
    match format.optional(Arg::text)?.filter(|format| !format.is_empty()) {
        Some(format) => calendar::strftime(&moment, &format).map(Value::from),
        None => Ok(Value::object(moment)),
    }
}
