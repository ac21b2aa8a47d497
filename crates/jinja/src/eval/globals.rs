//! Jinja's global functions, and the objects that they make.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use churten_value::{Error, Object, Result, Str, Value, check_items};

use super::Callable;
use super::state::State;
use crate::namespace::Namespace;
use crate::operator::Operator;
use crate::{Arg, Args, methods, omit};

const FUNCTIONS: [&str; 6] = ["range", "dict", "namespace", "cycler", "joiner", "lipsum"];

impl State<'_> {
    pub(super) fn global(&self, name: &Str) -> Option<Value> {
        match &**name {
            "omit" => Some(omit()),
            "self" => Some(self.block_references()),
            _ if FUNCTIONS.contains(&&**name) || self.environment.has_function(name) => {
                Some(Value::object(Callable::Function(name.clone())))
            }
            _ => None,
        }
    }

    pub(super) fn call_global(&self, name: &str, args: Args) -> Result<Value> {
        Ok(match name {
            "range" => Value::object(Range::new(args)?),
            "dict" => Value::Map(methods::mapping_from(args)?).with_identity(None),
            "namespace" => {
                let mut fields = methods::mapping_from(args)?;
                for value in fields.to_mut().values_mut() {
                    *value = self.share(value.clone())?;
                }
                Value::object(Namespace(fields.into()))
            }
            "cycler" if args.positional.is_empty() => {
                return Err(Error::failed("at least one item has to be provided"));
            }
            "cycler" => Value::object(CyclerOrJoiner { items: args.rest()?, turn: 0.into(), is_joiner: false }),
            "joiner" => {
                let [separator] = args.bind(["sep"])?;
                Value::object(CyclerOrJoiner {
                    items: vec!["".into(), separator.or(", ")],
                    turn: 0.into(),
                    is_joiner: true,
                })
            }
            _ => filler(args)?.into(),
        })
    }
}

#[derive(Debug)]
struct Range {
    start: Value,
    stop: Value,
    step: Value,
}

impl Range {
    fn new(args: Args) -> Result<Self> {
        let [start, stop, step] = args.bind(["start", "stop", "step"])?;
        let step = step.optional(Arg::any_integer)?.unwrap_or(Value::Int(1));
        if !step.is_truthy() {
            Err(Error::failed("range() arg 3 must not be zero"))
        } else if stop.value.is_some() {
            Ok(Self { start: start.any_integer()?, stop: stop.any_integer()?, step })
        } else {
            Ok(Self { start: Value::Int(0), stop: start.any_integer()?, step })
        }
    }
}

impl Object for Range {
    fn type_name(&self) -> &'static str {
        "range"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        let backwards = Operator::Subtract.apply(self.start.clone(), &self.stop)?;
        let steps_backwards = Operator::FloorDivide.apply(backwards, &self.step)?;
        let length = -steps_backwards.as_f64().unwrap_or(0.0) as usize;
        check_items(length)?;
        let mut items = Vec::with_capacity(length);
        let mut number = self.start.clone();
        for _ in 0..length {
            items.push(number.clone());
            number = match (&number, &self.step) {
                (Value::Int(small), Value::Int(step)) if small.checked_add(*step).is_some() => Value::Int(small + step),
                _ => Operator::Add.apply(number, &self.step)?,
            };
        }
        Ok(Some(Value::List(items.into())))
    }

    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Value::Int(1) => write!(f, "range({}, {})", self.start, self.stop),
            step => write!(f, "range({}, {}, {step})", self.start, self.stop),
        }
    }
}

/// A `cycler`, which goes round its items, or a `joiner`, which stays at its last.
#[derive(Debug)]
pub(super) struct CyclerOrJoiner {
    items: Vec<Value>,
    turn: AtomicUsize,
    is_joiner: bool,
}

impl CyclerOrJoiner {
    fn current(&self) -> Value {
        self.items.get(self.turn.load(Ordering::Relaxed)).cloned().unwrap_or_default()
    }

    /// `next()` and `reset()`.
    pub fn call(&self, name: &str, args: Args) -> Result<Value> {
        args.none()?;
        let (value, turn) = match name {
            "reset" => (Value::None, 0),
            _ if self.is_joiner => (self.current(), 1),
            _ => (self.current(), (self.turn.load(Ordering::Relaxed) + 1) % self.items.len()),
        };
        self.turn.store(turn, Ordering::Relaxed);
        Ok(value)
    }
}

impl Object for CyclerOrJoiner {
    fn type_name(&self) -> &'static str {
        if self.is_joiner { "Joiner" } else { "Cycler" }
    }

    fn resolve(&self) -> Result<Option<Value>> {
        Ok(None)
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        Ok((key.as_str() == Some("current")).then(|| self.current()))
    }
}

/// `lipsum`: paragraphs of random Latin words.
fn filler(args: Args) -> Result<String> {
    const WORDS: [&str; 10] = ["lorem", "ipsum", "dolor", "sit", "amet", "elit", "sed", "tempor", "magna", "enim"];
    let [count, html, least, most] = args.bind(["n", "html", "min", "max"])?;
    let count = count.size_or(5)?;
    let html = html.flag_or(true)?;
    let least = least.size_or(20)?;
    let most = most.size_or(100)?.max(least + 1);
    check_items(count.saturating_mul(most))?;
    let paragraph = |_| {
        let words = (1..fastrand::usize(least..most)).filter_map(|_| fastrand::choice(WORDS));
        let text = ["Lorem"].into_iter().chain(words).collect::<Vec<_>>().join(" ");
        if html { format!("<p>{text}.</p>") } else { format!("{text}.") }
    };
    Ok((0..count).map(paragraph).collect::<Vec<_>>().join(if html { "\n" } else { "\n\n" }))
}
