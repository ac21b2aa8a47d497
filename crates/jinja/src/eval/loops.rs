//! The `for` statement and its `loop` variable.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use churten_value::{Error, List, Object, Result, Value};
use parking_lot::Mutex;

use super::calls::Closure;
use super::{Output, State};
use crate::ast::For;
use crate::{Args, access, resolve, undefined};

#[derive(Debug)]
pub(crate) struct Loop {
    items: List,
    index: AtomicUsize,
    depth: usize,
    last_seen: Mutex<Option<Value>>,
    pub(super) recursion: Option<(Arc<For>, Closure)>,
}

impl Loop {
    pub fn field(&self, name: &str) -> Option<Value> {
        let index = self.index.load(Ordering::Relaxed);
        let length = self.items.len();
        let neighbour = |at: Option<usize>, which: &str| {
            at.and_then(|at| self.items.get(at))
                .cloned()
                .unwrap_or_else(|| undefined(format!("there is no {which} item")))
        };
        Some(match name {
            "index" => (index + 1).into(),
            "index0" => index.into(),
            "revindex" => (length - index).into(),
            "revindex0" => (length - index - 1).into(),
            "first" => (index == 0).into(),
            "last" => (index + 1 == length).into(),
            "length" => length.into(),
            "depth" => (self.depth + 1).into(),
            "depth0" => self.depth.into(),
            "previtem" => neighbour(index.checked_sub(1), "previous"),
            "nextitem" => neighbour(Some(index + 1), "next"),
            _ => return None,
        })
    }

    /// `loop.cycle()` and `loop.changed()`.
    pub fn call(&self, name: &str, args: Args) -> Result<Value> {
        let values = args.rest()?;
        if name == "changed" {
            let seen = Some(resolve(&values.into())?);
            return Ok((std::mem::replace(&mut *self.last_seen.lock(), seen.clone()) != seen).into());
        }
        let at = self.index.load(Ordering::Relaxed).checked_rem(values.len());
        at.map(|at| values[at].clone()).ok_or_else(|| Error::failed("no items for cycling given"))
    }
}

impl Object for Loop {
    fn type_name(&self) -> &'static str {
        "LoopContext"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }
}

impl State<'_> {
    pub(super) fn repeat(
        &mut self,
        repetition: &Arc<For>,
        source: &Value,
        depth: usize,
        output: &mut Output,
    ) -> Result<()> {
        let mut items = access::iterate(source)?;
        crate::depth::take_turns(items.len())?;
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
