//! References to roles, and what a role holds.

use std::path::PathBuf;

use churten_release::Rules;
use churten_value::{Error, Map, Result, Str, Value};

use crate::block::Steps;
use crate::fields::Fields;
use crate::keywords::{Inherited, KeywordOwner};

/// An entry of a play's `roles` or of a role's `dependencies`.
#[derive(Clone, Debug, Default)]
pub struct RoleReference {
    /// May be a template.
    pub name: Value,
    pub keywords: Inherited,
    /// Every key that is no keyword.
    pub params: Map,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RoleLocation {
    pub name: Str,
    pub collection: Option<Str>,
    pub path: PathBuf,
}

/// The files to read in place of `main`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct EntryPoints {
    pub tasks: Option<Str>,
    pub vars: Option<Str>,
    pub defaults: Option<Str>,
    pub handlers: Option<Str>,
}

#[derive(Debug)]
pub struct Role {
    pub location: RoleLocation,
    pub entry_points: EntryPoints,
    /// More than one file's worth when `defaults/main` is a folder.
    pub defaults: Vec<Map>,
    pub vars: Vec<Map>,
    pub tasks: Steps,
    pub handlers: Steps,
    pub dependencies: Vec<RoleReference>,
    pub allow_duplicates: bool,
    /// Where its tasks' short names are looked for.
    pub collections: Vec<Str>,
    /// The argument specification of the entry point.
    pub specification: Option<Map>,
}

impl RoleLocation {
    pub fn full_name(&self) -> Str {
        self.collection.as_ref().map_or_else(|| self.name.clone(), |owner| format!("{owner}.{}", self.name).into())
    }
}

impl RoleReference {
    pub(crate) fn parse_list(value: &Value, dependencies: bool, rules: &Rules) -> Result<Vec<Self>> {
        let parse = |entry: &Value| match entry {
            Value::Str(_) | Value::Int(_) => Ok(Self { name: entry.to_text().into(), ..Self::default() }),
            _ => {
                let mut reference = Self::read(&mut Fields::new(entry, "Role")?, rules)?;
                if dependencies && reference.name.is_none() {
                    reference.name = reference.params.get_str("src").map(name_from_source).into();
                }
                if reference.name.as_str().is_none_or(str::is_empty) {
                    return Err(Error::parse("role definitions must contain a role name").at(entry.origin()));
                }
                Ok(reference)
            }
        };
        match value {
            Value::None => Ok(Vec::new()),
            Value::List(entries) => entries.iter().map(parse).collect(),
            other => Err(Error::parse("Roles must be given as a list.").at(other.origin())),
        }
    }

    pub(crate) fn read(fields: &mut Fields, rules: &Rules) -> Result<Self> {
        let role = fields.take("role");
        let name = fields.take("name");
        let keywords = Inherited::read(fields, KeywordOwner::Role, rules)?;
        Ok(Self { name: role.or(name).unwrap_or_default(), keywords, params: fields.rest().clone() })
    }
}

/// The folder that `ansible-galaxy` installs `URL[,VERSION[,NAME]]` into.
fn name_from_source(source: &str) -> &str {
    let mut parts = source.split(',').map(str::trim);
    let address = parts.next().unwrap_or_default();
    let last = address.rsplit('/').next().unwrap_or_default();
    parts.nth(1).unwrap_or(last.trim_end_matches(".git").trim_end_matches(".tar.gz"))
}
