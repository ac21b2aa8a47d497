//! The templar as Jinja sees it: variables, filters, tests, Ansible's global functions and other templates.

use std::sync::Arc;

use churten_jinja::{
    Arg, Args, Environment, Marker, Placement, Syntax, Template, access, calendar, capture, undefined,
};
use churten_value::{Error, Result, Str, Value};

use crate::registry::Function;
use crate::text_results::raise;
use crate::{Kind, Plugins, Templar, strict_failures, taint};

/// The native filters that do not read the world, and still may not be applied twice.
const UNREPEATABLE: [&str; 6] = ["random", "shuffle", "password_hash", "vault", "strftime", "register_secret"];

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

    fn apply(&self, kind: Kind, name: &str, input: Value, mut args: Args) -> Result<Value> {
        let rules = self.rules();
        if !rules.failures_are_not_passed_on {
            return self.find_and_apply(kind, name, input, args);
        }
        if rules.default_takes_any_switch && matches!(name.rsplit('.').next(), Some("default" | "d")) {
            let named = args.named.iter_mut().filter(|(name, _)| name == "boolean").map(|(_, value)| value);
            for switch in args.positional.get_mut(1).into_iter().chain(named) {
                *switch = access::truth(switch)?.into();
            }
        }
        let result = strict_failures::apply(kind, name, input, args, |input, args| {
            self.find_and_apply(kind, name, input, args)
        })?;
        if kind == Kind::Filter && self.runtime().text_filters.iter().any(|filter| filter == name) {
            return Ok(access::text(&result)?.staying_text().into());
        }
        Ok(result)
    }

    fn find_and_apply(&self, kind: Kind, name: &str, input: Value, mut args: Args) -> Result<Value> {
        let native = kind.function(name);
        if let Some(plugins) = self.python_plugins_for(kind, name, native.is_some())? {
            return self.call_python_plugin(plugins, kind, name, input, args);
        }
        let native = native.ok_or_else(|| kind.not_found(name))?;
        if native.observes() || self.runtime().comparison.is_some() && UNREPEATABLE.contains(&native.name()) {
            // A task can give files names that come from a host.
            if native.name() == "fileglob" {
                taint::note_untrusted_text();
            }
            args.positional.insert(0, input);
            return self.once(
                || format!("the {} '{name}'", kind.word()),
                args,
                |mut args| {
                    if native.observes() {
                        self.scope().observe_world()?;
                    }
                    self.apply_native(kind, name, native, args.positional.remove(0), args)
                },
            );
        }
        self.apply_native(kind, name, native, input, args)
    }

    fn apply_native(&self, kind: Kind, name: &str, native: Function, input: Value, args: Args) -> Result<Value> {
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
        if kind == Kind::Filter {
            taint::note_untrusted_text();
        }
        args.positional.insert(0, input);
        let call = |args| self.scope().observe_world().and_then(|()| plugins.call(kind, name, args, self));
        let result = capture(self.once(|| format!("the {} '{name}' in Python", kind.word()), args, call))?;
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
        self.warn(
            "Jinja constant strings should not contain embedded templates. This feature will be disabled by default in ansible-core 2.23.",
        );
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
            "now" => self.once(|| "now()".into(), args, now),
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

    fn spells_none(&self) -> bool {
        self.0.dialect.spells_none
    }

    fn embedded(&self, text: &Str, placement: Placement) -> Result<Value> {
        let template = text.clone().with_trust(true);
        match (placement, self.rules().lookup_terms_are_templates) {
            // The lookup renders its terms itself.
            (Placement::LookupTerm, true) => Ok(template.into()),
            (Placement::LookupTerm, false) => self.render_embedded(text),
            // The whole term is not rendered if a host's text is in it, so the user's own part is rendered now.
            (Placement::NearLookupTerm, true) if self.runtime().template(&template).is_ok() => {
                let rendered = self.render_text(None, &template)?;
                if rendered.holds_untrusted_text() {
                    taint::note_untrusted_text();
                }
                Ok(rendered)
            }
            _ => Ok(text.into()),
        }
    }

    fn failed_call(&self, marker: Value) -> Result<Value> {
        if self.rules().failures_are_not_passed_on { raise(marker) } else { Ok(marker) }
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
