//! The `loop` variable of a `for` statement.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use churten_value::{Error, List, Object, Result, Value};
use parking_lot::Mutex;

use super::callable::Closure;
use crate::ast::For;
use crate::{Args, resolve, undefined};

#[derive(Debug)]
pub(crate) struct Loop {
    pub items: List,
    pub index: AtomicUsize,
    pub depth: usize,
    pub last_seen: Mutex<Option<Value>>,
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
