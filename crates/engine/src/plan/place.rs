//! What a task inherits from the play, roles, includes and blocks around it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_builtins::Templar;
use churten_playbook::{Inherited, Keyword};
use churten_value::{Error, Map, Result, Str, Value};

use super::RoleUse;

#[derive(Clone, Default)]
pub(crate) struct Place {
    /// From the outermost to the nearest.
    pub(super) nearest: Vec<(Keyword, Value)>,
    /// Where the play's and the roles' keywords end. Any block's beat them, even one around an `import_role`.
    pub(super) roles_end: usize,
    pub when: Vec<Value>,
    pub tags: Vec<Value>,
    pub environment: Vec<Value>,
    pub module_defaults: Map,
    pub collections: Vec<Str>,
    /// Of blocks, imports and the task itself.
    pub vars: Map,
    /// Each `vars` that went into that, from the outermost.
    pub declared: Vec<Map>,
    /// Of includes, which beat `set_fact`.
    pub params: Vec<Param>,
    pub role: Option<Arc<RoleUse>>,
    /// The folders of the includes and imports that led here, as they were written, from the outermost.
    pub includers: Vec<PathBuf>,
    /// The folder of the task's own file.
    pub folder: Option<Arc<Path>>,
    /// Whether the task stands in a written block, with no import, include or role between.
    pub in_block: bool,
    /// How many dynamic includes led here.
    pub depth: usize,
}

#[derive(Clone)]
pub(crate) enum Param {
    Shared(Map),
    /// The loop variables of the include at this depth, which are each host's own.
    Item(usize),
}

/// One host's loop variables, for each include that it is inside.
#[derive(Clone, Default)]
pub(crate) struct Items(Option<Arc<ItemLayer>>);

struct ItemLayer {
    outer: Items,
    depth: usize,
    vars: Map,
    lane: u64,
}

impl Items {
    #[must_use]
    pub fn within(&self, depth: usize, vars: Map, lane: u64) -> Self {
        Self(Some(Arc::new(ItemLayer { outer: self.clone(), depth, vars, lane })))
    }

    /// Equal for the hosts that Ansible would take through this include together.
    pub fn lane(&self) -> u64 {
        self.0.as_ref().map_or(0, |layer| layer.lane)
    }

    pub fn at(&self, depth: usize) -> Option<&Map> {
        self.layers().find(|layer| layer.depth == depth).map(|layer| &layer.vars)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.layers().any(|layer| layer.vars.contains_key(name))
    }

    fn layers(&self) -> impl Iterator<Item = &ItemLayer> {
        std::iter::successors(self.0.as_deref(), |layer| layer.outer.0.as_deref())
    }
}

impl Place {
    /// Inside a block, import or task that has these keywords.
    #[must_use]
    pub fn with(&self, keywords: &Inherited) -> Self {
        let mut place = self.adding(keywords, self.nearest.len());
        place.vars.update(&keywords.vars);
        place.declared.extend((!keywords.vars.is_empty()).then(|| keywords.vars.clone()));
        place
    }

    /// Inside a play or role, whose variables have layers of their own.
    #[must_use]
    pub fn with_outer(&self, keywords: &Inherited) -> Self {
        let mut place = self.adding(keywords, self.roles_end);
        place.roles_end += place.nearest.len() - self.nearest.len();
        place
    }

    /// Under more conditions.
    #[must_use]
    pub fn under(&self, when: &[Value]) -> Self {
        Self { when: [&self.when, when].concat(), ..self.clone() }
    }

    fn adding(&self, keywords: &Inherited, at: usize) -> Self {
        let mut place = self.clone();
        place.nearest.splice(at..at, keywords.each().cloned());
        place.when.extend_from_slice(&keywords.when);
        place.tags.extend_from_slice(&keywords.tags);
        place.environment.extend_from_slice(&keywords.environment);
        // The nearest comes last, since one action may be named in several ways.
        keywords.module_defaults.keys().for_each(|name| drop(place.module_defaults.remove(name)));
        place.module_defaults.update(&keywords.module_defaults);
        if let Some(collections) = &keywords.collections {
            place.collections.clone_from(collections);
        }
        place
    }

    /// Each setting of a keyword, from the nearest outwards.
    pub fn written(&self, keyword: Keyword) -> impl Iterator<Item = &Value> {
        self.nearest.iter().rev().filter(move |(set, _)| *set == keyword).map(|(_, value)| value)
    }

    /// Whether a flag could be on for some host.
    pub fn may_be_on(&self, keyword: Keyword) -> bool {
        self.written(keyword).next().is_some_and(|value| !value.is_none() && value.to_flag() != Some(false))
    }

    /// The nearest setting that is not `omit`, if it has a value.
    pub fn keyword(&self, keyword: Keyword, templar: &Templar) -> Result<Option<Value>> {
        Ok(self.rendered(keyword, templar)?.filter(|value| !value.is_none()))
    }

    /// The nearest setting that is not `omit`, unless it was left empty. A template may still give `None`.
    pub fn rendered(&self, keyword: Keyword, templar: &Templar) -> Result<Option<Value>> {
        for written in self.written(keyword).take_while(|written| !written.is_none()) {
            if let Some(value) = render_keyword(keyword.name(), written, templar)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    pub fn flag(&self, keyword: Keyword, templar: &Templar) -> Result<Option<bool>> {
        let origin = self.written(keyword).next().and_then(Value::origin);
        self.keyword(keyword, templar)?
            .map(|value| flag(keyword.name(), &value).map_err(|error| error.at(origin)))
            .transpose()
    }

    pub fn number(&self, keyword: Keyword, templar: &Templar) -> Result<Option<f64>> {
        self.keyword(keyword, templar)?.map(|value| number(keyword.name(), &value)).transpose()
    }

    /// Where the task's files are looked for, before the playbook's folder.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = self.role.iter().flat_map(|role| role.folders.iter().rev().cloned()).collect();
        folders.extend(self.folder.as_deref().map(Path::to_owned).filter(|folder| !folders.contains(folder)));
        folders
    }
}

/// `None` for `omit`.
pub(crate) fn render_keyword(name: &str, written: &Value, templar: &Templar) -> Result<Option<Value>> {
    if written.is_plain() {
        return Ok(Some(written.clone()));
    }
    templar
        .render(written)
        .map_err(|error| error.context(format!("Error processing keyword '{name}'.")).at(written.origin()))
}

pub(crate) fn flag(name: &str, value: &Value) -> Result<bool> {
    value.to_flag().ok_or_else(|| unconvertible(name, value, "bool"))
}

pub(crate) fn number(name: &str, value: &Value) -> Result<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number: &f64| number.is_finite()).ok_or_else(|| unconvertible(name, value, "int"))
}

/// The value of one of our own variables that says how many go at once.
pub(crate) fn count(name: &str, written: &Value, templar: &Templar) -> Result<usize> {
    let value = templar.render(written)?.unwrap_or_default();
    let count = value.to_string().parse().ok().filter(|count| *count > 0);
    count.ok_or_else(|| {
        Error::failed(format!("{name} must be a whole number above 0, not {}.", value.repr())).at(written.origin())
    })
}

fn unconvertible(name: &str, value: &Value, kind: &str) -> Error {
    let message =
        format!("Error processing keyword '{name}': The value {} could not be converted to '{kind}'.", value.repr());
    Error::parse(message).at(value.origin())
}
