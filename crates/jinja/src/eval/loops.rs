//! The `for` statement.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_value::{Error, Result, Value};
use parking_lot::Mutex;

use super::loop_variable::Loop;
use super::state::{Output, State};
use crate::ast::For;
use crate::{Args, access};

impl State<'_> {
    pub(super) fn repeat(
        &mut self,
        repetition: &Arc<For>,
        source: &Value,
        depth: usize,
        output: &mut Output,
    ) -> Result<()> {
        let mut items = access::iterate(source)?;
        crate::depth::count_iterations(items.len())?;
        if let Some(filter) = &repetition.filter {
            let mut kept = Vec::new();
            for item in &items {
                if self
                    .scoped(|state| state.assign(&repetition.target, item.clone()).and_then(|()| state.holds(filter)))?
                {
                    kept.push(item.clone());
                }
            }
            items = kept.into();
        }
        if items.is_empty() {
            return self.scoped(|state| state.run(&repetition.otherwise, output));
        }
        let recursion = repetition.recursive.then(|| (repetition.clone(), self.closure()));
        let position =
            Arc::new(Loop { items: items.clone(), index: 0.into(), depth, last_seen: Mutex::default(), recursion });
        let name = "loop".into();
        for (index, item) in items.iter().enumerate() {
            position.index.store(index, Ordering::Relaxed);
            self.scoped(|state| {
                state.assign(&repetition.target, item.clone())?;
                if repetition.reads_loop {
                    state.bind(&name, Value::Object(position.clone()))?;
                }
                state.run(&repetition.body, output)
            })?;
        }
        Ok(())
    }

    /// `loop(items)` in a recursive loop.
    pub(super) fn recurse(&mut self, outer: &Loop, args: Args) -> Result<Value> {
        let Some((repetition, closure)) = &outer.recursion else {
            return Err(Error::failed("The loop must have the 'recursive' marker to be called recursively."));
        };
        let source = args.one("iterable")?;
        self.enter(closure, |state, output| state.repeat(repetition, &source, outer.depth + 1, output))
    }
}
