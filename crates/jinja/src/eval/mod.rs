//! Walks the tree of a template or an expression.

pub(crate) mod callable;
mod calls;
mod expression;
mod globals;
mod imports;
pub(crate) mod loop_variable;
mod loops;
mod state;
mod statement;

use std::sync::Arc;

use churten_value::{Result, Value};

pub(crate) use callable::Callable;
pub(crate) use loop_variable::Loop;
use state::State;

use crate::template::{Expression, Template};
use crate::{Environment, Joining, depth};

impl Template {
    /// The result may still hold markers and lazy values: see [`crate::resolve`].
    pub fn render(self: &Arc<Self>, environment: &dyn Environment, joining: Joining) -> Result<Value> {
        depth::descend(|| State::new(environment, &self.mentions, joining).render(self))
    }
}

impl Expression {
    pub fn evaluate(&self, environment: &dyn Environment, joining: Joining) -> Result<Value> {
        depth::descend(|| State::new(environment, &self.mentions, joining).eval(&self.tree))
    }
}
