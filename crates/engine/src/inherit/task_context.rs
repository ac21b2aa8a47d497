//! The keywords, variables and folders that apply at one place in a play. Nothing in it is rendered.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use churten_builtins::Templar;
use churten_playbook::{Inherited, Keyword};
use churten_value::{Map, Result, Str, Value};

use super::role_instance::RoleInstance;
use crate::keywords::{render_keyword, to_flag, to_number};

#[derive(Clone, Default)]
pub(crate) struct TaskContext {
    /// From the outermost to the nearest.
    pub nearest: Vec<(Keyword, Value)>,
    /// Where the play's and the roles' keywords end. Any block's beat them, even one around an `import_role`.
    pub roles_end: usize,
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
    pub include_vars: Vec<IncludeVars>,
    pub role: Option<Arc<RoleInstance>>,
    /// The folders of the includes and imports that led here, as they were written, from the outermost.
    pub includers: Vec<PathBuf>,
    /// The folder of the task's own file.
    pub folder: Option<Arc<Path>>,
    /// Whether the task stands in a written block, with no import, include or role between.
    pub is_in_block: bool,
    /// How many dynamic includes led here.
    pub depth: usize,
}

#[derive(Clone)]
pub(crate) enum IncludeVars {
    Shared(Map),
    /// The loop variables of the include at this depth, which are each host's own.
    Item(usize),
}

impl TaskContext {
    /// Inside a block, import or task that has these keywords.
    #[must_use]
    pub fn with(&self, keywords: &Inherited) -> Self {
        let mut context = self.adding(keywords, self.nearest.len());
        context.vars.update(&keywords.vars);
        if !keywords.vars.is_empty() {
            context.declared.push(keywords.vars.clone());
        }
        context
    }

    /// Inside a play or role, whose variables have layers of their own.
    #[must_use]
    pub fn with_outer(&self, keywords: &Inherited) -> Self {
        let mut context = self.adding(keywords, self.roles_end);
        context.roles_end += context.nearest.len() - self.nearest.len();
        context
    }

    /// Under more conditions.
    #[must_use]
    pub fn under(&self, when: &[Value]) -> Self {
        Self { when: [&self.when, when].concat(), ..self.clone() }
    }

    fn adding(&self, keywords: &Inherited, at: usize) -> Self {
        let mut context = self.clone();
        context.nearest.splice(at..at, keywords.each().cloned());
        context.when.extend_from_slice(&keywords.when);
        context.tags.extend_from_slice(&keywords.tags);
        context.environment.extend_from_slice(&keywords.environment);
        // The nearest comes last, since one action may be named in several ways.
        for name in keywords.module_defaults.keys() {
            context.module_defaults.remove(name);
        }
        context.module_defaults.update(&keywords.module_defaults);
        if let Some(collections) = &keywords.collections {
            context.collections.clone_from(collections);
        }
        context
    }

    /// Each setting of a keyword, from the nearest outwards.
    pub fn written(&self, keyword: Keyword) -> impl Iterator<Item = &Value> {
        self.nearest.iter().rev().filter(move |(set, _)| *set == keyword).map(|(_, value)| value)
    }

    /// A flag whose nearest setting is `true` or `false` itself, and no template.
    pub fn literal_flag(&self, keyword: Keyword) -> Option<bool> {
        self.written(keyword).next().and_then(Value::as_bool)
    }

    /// Whether a flag could be on for some host.
    pub fn may_be_on(&self, keyword: Keyword) -> bool {
        self.written(keyword).next().is_some_and(|value| !value.is_none() && value.to_flag() != Some(false))
    }

    /// The nearest setting that is not `omit`, if it has a value.
    #[inline]
    pub fn keyword(&self, keyword: Keyword, templar: &Templar) -> Result<Option<Value>> {
        Ok(self.rendered(keyword, templar)?.filter(|value| !value.is_none()))
    }

    /// The nearest setting that is not `omit`, unless it was left empty. A template may still give `None`.
    #[inline]
    pub fn rendered(&self, keyword: Keyword, templar: &Templar) -> Result<Option<Value>> {
        for written in self.written(keyword).take_while(|written| !written.is_none()) {
            if let Some(value) = render_keyword(keyword.name(), written, templar)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    #[inline]
    pub fn flag(&self, keyword: Keyword, templar: &Templar) -> Result<Option<bool>> {
        let Some(nearest) = self.written(keyword).next() else { return Ok(None) };
        self.keyword(keyword, templar)?
            .map(|value| to_flag(keyword.name(), &value).map_err(|error| error.at(nearest.origin())))
            .transpose()
    }

    #[inline]
    pub fn number(&self, keyword: Keyword, templar: &Templar) -> Result<Option<f64>> {
        self.keyword(keyword, templar)?.map(|value| to_number(keyword.name(), &value)).transpose()
    }

    /// Where the task's files are looked for, before the playbook's folder.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = self.role.iter().flat_map(|role| role.folders.iter().rev().cloned()).collect();
        folders.extend(self.folder.as_deref().map(Path::to_owned).filter(|folder| !folders.contains(folder)));
        folders
    }
}
