//! Calls: macros, methods and functions.

use std::sync::Arc;

use churten_value::{Error, Map, Result, Value};

use super::Loop;
use super::callable::{Callable, Closure};
use super::globals::CyclerOrJoiner;
use super::state::{Output, State};
use crate::ast::Macro;
use crate::{Args, Joining, Marker, access, capture, depth, methods, undefined};

impl State<'_> {
    pub(super) fn closure(&mut self) -> Closure {
        self.kept = self.kept.max(self.current + 1);
        Closure { rendering: self.id, frame: self.current, template: self.template.clone() }
    }

    pub(super) fn define(&mut self, definition: &Arc<Macro>) -> Value {
        Value::object(Callable::Macro(definition.clone(), self.closure()))
    }

    /// What `run` prints, in a new frame at the closure's place.
    pub(super) fn enter(
        &mut self,
        closure: &Closure,
        run: impl FnOnce(&mut Self, &mut Output) -> Result<()>,
    ) -> Result<Value> {
        if closure.rendering != self.id {
            return Err(Error::unsupported(
                "A macro cannot be called outside the template that defined or imported it.",
            ));
        }
        let outer = std::mem::replace(&mut self.template, closure.template.clone());
        let result = depth::descend(|| self.in_frame(Some(closure.frame), |state| state.captured(run)));
        self.template = outer;
        result
    }

    /// A marker as the callee is the result, and so is a failure.
    pub(super) fn call(&mut self, callee: &Value, args: Args) -> Result<Value> {
        if Marker::of(callee).is_some() {
            return Ok(callee.clone());
        }
        if self.joining != Joining::Values
            && let Some(Callable::Method(owner, name)) = callee.downcast()
            && let Some(result) = methods::call_keeping_undefined(owner, name, &args)?
        {
            return Ok(result);
        }
        capture(match callee.downcast::<Callable>() {
            Some(Callable::Macro(definition, closure)) => self.enter(closure, |state, output| {
                state.bind_parameters(definition, args)?;
                state.run(&definition.body, output)
            }),
            Some(Callable::Function(name)) if self.environment.has_function(name) => self.environment.call(name, args),
            _ if args.first_marker().is_some() && !self.only_stores(callee, &args) => {
                Ok(args.first_marker().cloned().unwrap_or_default())
            }
            Some(Callable::Function(name)) => self.call_global(name, args),
            Some(Callable::Method(owner, name)) => match (owner.downcast::<Loop>(), owner.downcast::<CyclerOrJoiner>())
            {
                (Some(position), _) => position.call(name, args),
                (_, Some(rotation)) => rotation.call(name, args),
                _ => methods::call(owner, name, args)
                    .map_err(|error| error.context(format!("{}.{name}() failed", owner.type_name()))),
            },
            Some(Callable::Block(name, skipped)) => {
                let frame = self.inheritance.top;
                args.none().and_then(|()| self.captured(|state, output| state.run_block(name, *skipped, frame, output)))
            }
            None => match (callee.downcast::<Loop>(), callee.downcast::<CyclerOrJoiner>()) {
                (Some(position), _) => self.recurse(position, args),
                (_, Some(rotation)) => rotation.call("next", args),
                _ => Err(Error::failed(format!("'{}' object is not callable", callee.type_name()))),
            },
        })
    }

    /// Where failures are not passed on, a call that only stores or returns an undefined argument goes ahead.
    pub(super) fn only_stores(&self, callee: &Value, args: &Args) -> bool {
        let is_key_defined = || args.positional.first().is_none_or(|key| Marker::of(key).is_none());
        match callee.downcast::<Callable>() {
            _ if self.joining == Joining::Values => false,
            Some(Callable::Function(name) | Callable::Method(_, name)) => match &**name {
                "get" | "setdefault" | "insert" | "update" | "dict" | "namespace" => is_key_defined(),
                _ => false,
            },
            _ => false,
        }
    }

    fn bind_parameters(&mut self, definition: &Macro, mut args: Args) -> Result<()> {
        let mut take = |name: &str| {
            let at = args.named.iter().position(|(key, _)| key == name)?;
            Some(args.named.remove(at).1)
        };
        let mut positional = args.positional.into_iter();
        for (name, default) in &definition.parameters {
            let value = match (positional.next().or_else(|| take(name)), default) {
                (Some(value), _) => value,
                (None, Some(default)) => self.eval(default)?,
                (None, None) => undefined(format!("parameter '{name}' was not provided")),
            };
            self.bind(name, value)?;
        }
        if definition.reads_caller {
            self.bind(&"caller".into(), take("caller").unwrap_or_else(|| undefined("No caller defined")))?;
        }
        let name = &definition.name;
        if definition.reads_kwargs {
            self.bind(&"kwargs".into(), args.named.into_iter().collect::<Map>().into())?;
        } else if let Some((extra, _)) = args.named.first() {
            return Err(Error::failed(format!("macro '{name}' takes no keyword argument '{extra}'")));
        }
        if definition.reads_varargs {
            self.bind(&"varargs".into(), access::tuple(positional))?;
        } else if positional.next().is_some() {
            let count = definition.parameters.len();
            return Err(Error::failed(format!("macro '{name}' takes not more than {count} argument(s)")));
        }
        Ok(())
    }
}
