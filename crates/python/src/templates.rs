//! Lends templates the filters, tests and lookups that are written in Python.

use churten_builtins::{Args, Finalization, Kind, Marker, Plugins, Templar, finish, is_omit, resolve};
use churten_value::{Error, ErrorKind, Map, Result, Value, map};

use crate::{CallError, Python, PythonCall, values};

impl Plugins for Python {
    fn shadows(&self, kind: Kind, name: &str) -> bool {
        self.is_own(kind, name)
    }

    fn check_available(&self) -> Result<()> {
        self.parent().map(drop)
    }

    fn lacks_passlib(&self) -> bool {
        let has = |package: &str| {
            let folders = self.candidates().iter().take(1).flat_map(|candidate| &candidate.package_folders);
            folders.into_iter().any(|folder| folder.join(package).is_dir())
        };
        has("ansible") && !has("passlib")
    }

    fn has(&self, kind: Kind, name: &str) -> Result<bool> {
        match self.remembered("templates.has", map! { "kind" => kind.word(), "name" => name }) {
            Ok(has) => Ok(has.is_truthy()),
            Err(CallError::NoPython(_)) if !name.contains('.') && !self.is_own(kind, name) => Ok(false),
            Err(error) => Err(Error::from(error).context(format!("The {} '{name}' is not native.", kind.word()))),
        }
    }

    fn call(&self, kind: Kind, name: &str, args: Args, templar: &Templar) -> Result<Value> {
        let args = args.try_map(|value| match value {
            _ if values::is_shared_on_demand(value) || is_omit(value) || Marker::of(value).is_some() => {
                Ok(value.clone())
            }
            _ if kind == Kind::Lookup => Ok(rendered(&resolve_defined_parts(value)?)),
            _ => Ok(rendered(&resolve(value)?)),
        })?;
        let arguments = map! {
            "kind" => kind.word(), "name" => name, "positional" => Value::Tuple(args.positional.into_iter().collect()),
            "named" => args.named.into_iter().collect::<Map>(), "variables" => values::variables(templar),
        };
        let collection: Vec<&str> = name.split('.').take(2).collect();
        let collection = if name.contains('.') { collection.join(".") } else { "ansible.builtin".to_owned() };
        // This only saves time, and a parent that has died is replaced when the next worker is forked.
        let _ = self.parent()?.prepare(map! { "collection" => collection }, &self.folders.all());
        let base = templar.scope().base_dir();
        let result = Python::call(
            self,
            PythonCall { function: "templates.call", arguments, base: Some(&base), ..PythonCall::default() },
        );
        result.map_err(Error::from).map_err(|error| match (kind, error.kind()) {
            (Kind::Lookup, _) | (_, ErrorKind::Undefined) => error,
            _ => error.context(format!("The {} plugin '{name}' failed.", kind.word())),
        })
    }
}

/// An undefined part of a lookup's argument fails only if the lookup reads it.
fn resolve_defined_parts(value: &Value) -> Result<Value> {
    let keep =
        |error: Error| if error.kind() == ErrorKind::Undefined { Ok(Value::object(Marker(error))) } else { Err(error) };
    Ok(finish(value, Finalization::Operand, &keep)?.unwrap_or_default())
}

/// An argument has been rendered already, so what still looks like a template in it is only text.
fn rendered(value: &Value) -> Value {
    match value {
        _ if value.is_plain() => value.clone(),
        Value::Str(text) => text.clone().with_trust(false).into(),
        Value::List(items) | Value::Tuple(items) => items.iter().map(rendered).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key, rendered(value))).collect::<Map>().into(),
        other => other.clone(),
    }
}
