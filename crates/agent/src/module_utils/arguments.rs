//! A module's arguments, declared once as a struct: names, types, aliases, defaults, choices and rules between them.

use churten_release::Rules;
use churten_value::{Map, Value, nearest};

use super::convert::{Argument, ArgumentError};
use super::{ModuleCall, ModuleResult, decline, fail, syslog};

/// Declares a struct of arguments. Each field has a type and a [`Spec`]. A field whose type is another such struct,
/// marked [`shared`], takes in all of that struct's arguments. Rules are methods of [`Reader`].
macro_rules! arguments {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident { $($field_visibility:vis $field:ident: $kind:ty = $spec:expr,)* } $($rule:ident $terms:tt;)*) => {
        $(#[$doc])*
        $visibility struct $name { $($field_visibility $field: $kind,)* }

        impl $crate::module_utils::arguments::Arguments for $name {
            fn read(reader: &mut $crate::module_utils::arguments::Reader<'_>) -> Self {
                let read = Self { $($field: $crate::module_utils::arguments::Field::read(reader, $spec.or_named(stringify!($field))),)* };
                $(reader.$rule $terms;)*
                read
            }
        }

        impl $crate::module_utils::arguments::Field for $name {
            fn read(reader: &mut $crate::module_utils::arguments::Reader<'_>, _: $crate::module_utils::arguments::Spec) -> Self {
                <Self as $crate::module_utils::arguments::Arguments>::read(reader)
            }
        }
    };
}

/// Declares the choices of an argument as an enum.
macro_rules! choices {
    ($visibility:vis enum $name:ident { $first:ident = $first_text:literal $(, $variant:ident = $text:literal)* $(,)? }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        $visibility enum $name { #[default] $first, $($variant,)* }

        impl $crate::module_utils::convert::Choice for $name {
            const ALL: &[(Self, &str)] = &[(Self::$first, $first_text), $((Self::$variant, $text),)*];
        }
    };
}

pub(crate) use {arguments, choices};

pub(crate) trait Arguments {
    fn read(reader: &mut Reader<'_>) -> Self;
}

impl Arguments for () {
    fn read(_: &mut Reader<'_>) {}
}

pub(crate) trait Field {
    fn read(reader: &mut Reader<'_>, spec: Spec) -> Self;
}

#[derive(Default)]
pub(crate) struct Spec {
    name: &'static str,
    aliases: &'static [&'static str],
    default: Option<Value>,
    is_required: bool,
    is_secret: bool,
    /// For an argument that has been removed, the rule under which it still exists.
    exists: Option<fn(&Rules) -> bool>,
}

pub(crate) fn optional() -> Spec {
    Spec::default()
}

pub(crate) fn shared() -> Spec {
    Spec::default()
}

pub(crate) fn required() -> Spec {
    Spec { is_required: true, ..Spec::default() }
}

pub(crate) fn default(value: impl Into<Value>) -> Spec {
    Spec { default: Some(value.into()), ..Spec::default() }
}

impl Spec {
    pub(crate) fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// For an argument whose name is not its field's.
    pub(crate) fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(crate) fn or_named(self, field: &'static str) -> Self {
        if self.name.is_empty() { self.named(field) } else { self }
    }

    /// For an argument that only older releases have.
    pub(crate) fn only_under(self, rule: fn(&Rules) -> bool) -> Self {
        Self { exists: Some(rule), ..self }
    }

    /// Kept out of the host's log, and masked in the output.
    pub(crate) fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }
}

pub(crate) struct Reader<'a> {
    call: &'a ModuleCall<'a>,
    specs: Vec<Spec>,
    /// What the task gave, under each argument's own name.
    given: Map,
    missing: Vec<&'static str>,
    faults: Vec<(ArgumentError, String)>,
}

impl<T: Argument> Field for T {
    fn read(reader: &mut Reader<'_>, spec: Spec) -> Self {
        if spec.exists.is_some_and(|rule| !rule(reader.call.rules())) {
            return Self::default();
        }
        let args = &reader.call.args;
        let mut given = args.get(spec.name);
        for (alias, value) in spec.aliases.iter().filter_map(|alias| Some((alias, args.get(*alias)?))) {
            if given.replace(value).is_some() {
                reader.call.warn(format!("Both option {} and its alias {alias} are set.", spec.name));
            }
        }
        match given {
            Some(value) => {
                reader.given.insert(spec.name, value.clone());
            }
            None if spec.is_required => reader.missing.push(spec.name),
            None => {}
        }
        // A null stands for "not given" only where the argument may be left without a value.
        let value = given
            .or(spec.default.as_ref())
            .filter(|value| !value.is_none() || spec.is_required || spec.default.is_some());
        let read = value.and_then(|value| {
            T::convert(value, spec.name, reader.call).map_err(|fault| reader.faults.push(fault)).ok()
        });
        reader.specs.push(spec);
        read.unwrap_or_default()
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(call: &'a ModuleCall<'a>) -> Self {
        Self { call, specs: Vec::new(), given: Map::new(), missing: Vec::new(), faults: Vec::new() }
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.given.get(name).or_else(|| self.specs.iter().find(|spec| spec.name == name)?.default.as_ref())
    }

    pub(crate) fn exclusive(&mut self, names: &[&str]) {
        if names.iter().filter(|name| self.given.contains_key(**name)).count() > 1 {
            match self.faults.iter_mut().find(|(fault, _)| *fault == ArgumentError::Exclusion) {
                Some((_, message)) => message.push_str(&format!(", {}", names.join("|"))),
                None => self.faults.push((
                    ArgumentError::Exclusion,
                    format!("parameters are mutually exclusive: {}", names.join("|")),
                )),
            }
        }
    }

    pub(crate) fn one_of(&mut self, names: &[&str]) {
        if names.iter().all(|name| self.value(name).is_none()) {
            self.faults.push((ArgumentError::Rule, format!("one of the following is required: {}", names.join(", "))));
        }
    }

    pub(crate) fn required_by(&mut self, name: &str, needed: &str) {
        let has = |name| self.value(name).is_some_and(|value| !value.is_none());
        if has(name) && !has(needed) {
            self.faults.push((ArgumentError::Rule, format!("missing parameter(s) required by '{name}': {needed}")));
        }
    }

    pub(crate) fn together(&mut self, names: &[&str]) {
        if !(1..names.len()).contains(&names.iter().filter(|name| self.given.contains_key(**name)).count()) {
            return;
        }
        self.faults.push((ArgumentError::Rule, format!("parameters are required together: {}", names.join(", "))));
    }

    /// When an argument has this value, the others must be given.
    pub(crate) fn required_if(&mut self, name: &str, value: impl Into<Value>, needed: &[&str]) {
        let value = value.into();
        let is_so = |given: &Value| value.as_bool().map_or(*given == value, |flag| given.to_flag() == Some(flag));
        let missing: Vec<_> = needed.iter().copied().filter(|name| self.value(name).is_none()).collect();
        if self.value(name).is_some_and(is_so) && !missing.is_empty() {
            let message = format!("{name} is {value} but all of the following are missing: {}", missing.join(", "));
            self.faults.push((ArgumentError::Rule, message));
        }
    }

    /// The same, unless an older release's rule lifts the demand.
    pub(crate) fn required_if_unless(
        &mut self,
        name: &str,
        value: impl Into<Value>,
        needed: &[&str],
        rule: fn(&Rules) -> bool,
    ) {
        if !rule(self.call.rules()) {
            self.required_if(name, value, needed);
        }
    }

    /// The aliases that the task gave, which `invocation` shows beside the arguments' own names.
    fn given_aliases(&self) -> Map {
        let aliases = self.specs.iter().filter(|spec| !spec.is_secret).flat_map(|spec| spec.aliases);
        aliases.filter_map(|alias| Some((*alias, self.call.args.get(*alias)?))).collect()
    }

    /// The values that the controller has to mask.
    pub(super) fn secrets(&self) -> impl Iterator<Item = String> {
        let values = self.specs.iter().filter(|spec| spec.is_secret).filter_map(|spec| self.given.get(spec.name));
        values.filter(|value| value.is_truthy()).map(Value::to_string)
    }

    /// Gives every argument as the host's log and `invocation` show it.
    pub(super) fn finish(mut self) -> ModuleResult<Map> {
        if !self.missing.is_empty() {
            self.missing.sort_unstable();
            self.faults
                .push((ArgumentError::Missing, format!("missing required arguments: {}", self.missing.join(", "))));
        }
        if let Some((_, message)) = self.faults.iter().min_by_key(|(fault, _)| fault) {
            return Err(fail(message));
        }
        self.refuse_unknown()?;
        let show = |spec: &Spec| match self.value(spec.name) {
            Some(_) if spec.is_secret => "$REDACTED$".into(),
            value => value.cloned().unwrap_or_default(),
        };
        Ok(self.specs.iter().map(|spec| (spec.name, show(spec))).collect())
    }

    fn refuse_unknown(&self) -> ModuleResult<()> {
        let is_known = |name: &str| self.specs.iter().any(|spec| spec.name == name || spec.aliases.contains(&name));
        let mut unknown: Vec<_> = self
            .call
            .args
            .keys()
            .map(Value::to_text)
            .filter(|name| !is_known(name))
            .map(|name| name.to_string())
            .collect();
        unknown.sort_unstable();
        let Some(first) = unknown.first() else { return Ok(()) };
        let mut names: Vec<_> = self.specs.iter().map(|spec| spec.name).filter(|name| !name.starts_with('_')).collect();
        let mut aliases: Vec<_> = self.specs.iter().flat_map(|spec| spec.aliases).copied().collect();
        names.sort_unstable();
        aliases.sort_unstable();
        let hint = nearest(first, names.iter().chain(&aliases).copied()).map(|name| format!(" Did you mean '{name}'?"));
        let aliases = if aliases.is_empty() { String::new() } else { format!(" ({})", aliases.join(", ")) };
        Err(fail(format!(
            "Unsupported parameters for ({}) module: {}. Supported parameters include: {}{aliases}.{}",
            self.call.module,
            unknown.join(", "),
            names.join(", "),
            hint.unwrap_or_default()
        )))
    }
}

impl<'a> ModuleCall<'a> {
    /// The module's checked arguments. The call is logged on the host once they are known to be good.
    pub(crate) fn arguments<T: Arguments>(&self) -> ModuleResult<T> {
        let mut reader = Reader::new(self);
        let arguments = T::read(&mut reader);
        self.secrets.borrow_mut().extend(reader.secrets());
        let aliases = if self.returns_invocation { reader.given_aliases() } else { Map::new() };
        let mut shown = reader.finish()?;
        if let Some(facility) = self.syslog_facility.as_ref().filter(|_| !self.no_log) {
            syslog::invocation(facility, self.request, &shown);
        }
        if self.returns_invocation {
            shown.update(&aliases);
            self.invocation.replace(Some(shown));
        }
        Ok(arguments)
    }

    /// For a module of which older releases take more arguments. Theirs judges a task that the newest would refuse.
    pub(crate) fn arguments_or_decline_older<T: Arguments>(&self) -> ModuleResult<T> {
        match self.arguments() {
            Err(_) if self.rules().package_changes_are_left_to_ansible => {
                Err(decline("This task's use of an older release's arguments"))
            }
            arguments => arguments,
        }
    }

    /// For a module whose arguments are secret only when another one says so.
    pub(crate) fn arguments_unlogged<T: Arguments>(&self) -> ModuleResult<T> {
        let mut reader = Reader::new(self);
        let arguments = T::read(&mut reader);
        reader.finish().map(|_| arguments)
    }
}
