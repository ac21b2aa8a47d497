//! What is collected while part of a plan is loaded. `tasks.rs` and `roles.rs` have the methods that load.
//! Loading changes nothing in the play: the roles and handlers that it meets are left for its caller to add.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use churten_builtins::Templar;
use churten_value::{Error, ErrorKind, Result, Value};

use crate::inherit::{IncludeItems, RoleExports, RoleInstance, TaskContext};
use crate::plan::HandlerGroup;
use crate::vars::{PlayContext, Scope, Viewpoint};

/// How deep imports and role dependencies may nest.
const MAX_NESTING: usize = 100;

pub(crate) struct PlanLoader<'a> {
    pub play: &'a Arc<PlayContext>,
    pub role_exports: Arc<RoleExports>,
    pub roles: Vec<Arc<RoleInstance>>,
    pub handlers: Vec<HandlerGroup>,
    pub(super) include_items: IncludeItems,
    /// Set if the shape of what was loaded depends on `include_items`.
    pub(super) item_read: Arc<AtomicBool>,
    nesting: usize,
}

impl<'a> PlanLoader<'a> {
    pub fn new(play: &'a Arc<PlayContext>, include_items: IncludeItems) -> Self {
        Self {
            play,
            role_exports: play.role_exports.read().clone(),
            roles: Vec::new(),
            handlers: Vec::new(),
            include_items,
            item_read: Arc::default(),
            nesting: 0,
        }
    }

    /// Renders with the variables that no host owns.
    pub(super) fn templar(&self, context: &TaskContext) -> Result<Templar> {
        let viewpoint = Viewpoint {
            host: None,
            context: Some(&Arc::new(context.clone())),
            include_items: self.include_items.clone(),
            role_exports: Some(self.role_exports.clone()),
        };
        let mut scope = Scope::new(self.play, viewpoint)?;
        scope.item_read = Some(self.item_read.clone());
        Ok(scope.templar())
    }

    /// Renders the name of what is imported.
    pub(super) fn render(&self, value: &Value, context: &TaskContext) -> Result<Value> {
        if value.is_plain() {
            return Ok(value.clone());
        }
        match self.templar(context)?.render(value) {
            Ok(rendered) => Ok(rendered.unwrap_or_default()),
            Err(error) if error.kind() == ErrorKind::Undefined => Err(error
                .context(format!("Error when evaluating variable in import path {}.", value.repr()))
                .with_kind(ErrorKind::Parse)
                .with_help(
                    "An import is read before any host runs, so it cannot use facts or the inventory's variables. \
                     An include can.",
                )),
            Err(error) => Err(error),
        }
    }

    pub(super) fn nested<T>(&mut self, load: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(Error::failed(format!(
                "A recursion loop was detected: imports and roles nest deeper than the limit of {MAX_NESTING}."
            ))
            .with_help("Check that no file imports itself, and that no role depends on one that depends on it."));
        }
        self.nesting += 1;
        let loaded = load(self);
        self.nesting -= 1;
        loaded
    }
}
