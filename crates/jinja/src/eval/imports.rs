//! Templates that use other templates: `include`, `import`, `extends` and blocks.

use std::fmt;
use std::sync::Arc;

use churten_value::{Error, Identity, Map, Object, Result, Str, Value};

use super::Callable;
use super::state::{Inheritance, Output, State};
use crate::ast::{Expr, Imported};
use crate::namespace::Namespace;
use crate::{Template, access, depth, identities, resolve, undefined};

/// What `import` binds. Its attributes are the names that the template set, and it prints as the template's text.
#[derive(Debug)]
struct TemplateModule {
    exports: Map,
    body: Value,
}

impl Object for TemplateModule {
    fn type_name(&self) -> &'static str {
        "TemplateModule"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok(self.exports.get(key).cloned())
    }

    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.body.is_none() { Ok(()) } else { write!(f, "{}", self.body) }
    }
}

impl Drop for TemplateModule {
    fn drop(&mut self) {
        depth::with_stack(|| drop(std::mem::take(&mut self.exports)));
    }
}

impl State<'_> {
    /// Runs a template in the current frame, and then the templates that it extends.
    pub(super) fn run_template(&mut self, template: &Arc<Template>, output: &mut Output) -> Result<()> {
        let inheritance = Inheritance { top: self.current, ..Inheritance::default() };
        let outer = (std::mem::replace(&mut self.inheritance, inheritance), self.template.take());
        let result = self.run_with_parents(template, output);
        (self.inheritance, self.template) = outer;
        result
    }

    fn run_with_parents(&mut self, template: &Arc<Template>, output: &mut Output) -> Result<()> {
        for block in &template.blocks {
            self.inheritance.blocks.entry(block.name.clone()).or_default().push((block.clone(), template.clone()));
        }
        if self.identities_since.is_none() && identities::writes_yaml(template.mentions()) {
            self.identities_since = Some(Identity::fresh());
        }
        self.template = Some(template.clone());
        self.run(&template.body, output)?;
        match self.inheritance.parent.take() {
            Some(parent) => depth::descend(|| self.run_with_parents(&parent, output)),
            None => Ok(()),
        }
    }

    /// The first template found of those that the expression names.
    fn find(&mut self, name: &Expr) -> Result<Result<Arc<Template>>> {
        let name = resolve(&self.eval(name)?)?;
        let syntax = self.template.as_ref().map(|template| template.syntax.clone()).unwrap_or_default();
        for candidate in name.as_list().map_or(std::slice::from_ref(&name), |names| names) {
            if let Some(template) = self.environment.load(&access::text(candidate)?, &syntax)? {
                return Ok(Ok(template));
            }
        }
        Ok(Err(Error::failed(format!("The template {} was not found in the search path.", name.repr()))))
    }

    pub(super) fn extend(&mut self, name: &Expr) -> Result<()> {
        let parent = self.find(name)??;
        match self.inheritance.parent.replace(parent) {
            Some(_) => Err(Error::failed("extended multiple times")),
            None => Ok(()),
        }
    }

    /// Runs another template, and returns the names that it set.
    fn run_other(&mut self, template: &Arc<Template>, with_context: bool, output: &mut Output) -> Result<Map> {
        depth::descend(|| {
            self.in_frame(with_context.then_some(self.current), |state| {
                state.frames[state.current].isolated = !with_context;
                state.run_template(template, output)?;
                Ok(state.frames[state.current]
                    .names
                    .iter()
                    .filter(|(name, _)| !name.starts_with('_'))
                    .cloned()
                    .collect())
            })
        })
    }

    pub(super) fn include(
        &mut self,
        name: &Expr,
        ignore_missing: bool,
        with_context: bool,
        output: &mut Output,
    ) -> Result<()> {
        match self.find(name)? {
            Err(_) if ignore_missing => Ok(()),
            template => self.run_other(&template?, with_context, output).map(drop),
        }
    }

    pub(super) fn import(&mut self, name: &Expr, imported: &Imported, with_context: bool) -> Result<()> {
        let template = self.find(name)??;
        let mut exports = Map::new();
        let body = self.captured(|state, output| {
            exports = state.run_other(&template, with_context, output)?;
            Ok(())
        })?;
        let body = resolve(&body)?;
        match imported {
            Imported::Module(name) => self.bind(name, Value::object(TemplateModule { exports, body })),
            Imported::Names(names) => names.iter().try_for_each(|(name, alias)| {
                let absent = || undefined(format!("the template does not export the requested name '{name}'"));
                self.bind(alias, exports.get(&**name).cloned().unwrap_or_else(absent))
            }),
        }
    }

    pub(super) fn run_block(&mut self, name: &Str, skipped: usize, frame: usize, output: &mut Output) -> Result<()> {
        let version = self.inheritance.blocks.get(name).and_then(|versions| versions.get(skipped)).cloned();
        let (block, template) =
            version.ok_or_else(|| Error::failed(format!("there is no parent block called '{name}'.")))?;
        if block.required && skipped == 0 {
            return Err(Error::failed(format!("Required block '{name}' not found")));
        }
        let outer = self.template.replace(template);
        let result = depth::descend(|| {
            self.in_frame(Some(frame), |state| {
                state.bind(&"super".into(), Value::object(Callable::Block(name.clone(), skipped + 1)))?;
                state.run(&block.body, output)
            })
        });
        self.template = outer;
        result
    }

    /// The variable `self`, whose attributes print the blocks.
    pub(super) fn block_references(&self) -> Value {
        let blocks = self.inheritance.blocks.keys().map(|name| (name, Value::object(Callable::Block(name.clone(), 0))));
        Value::object(Namespace(blocks.collect::<Map>().into()))
    }
}
