//! The arguments of a call, bound to names as Python binds them, and the registry entry of a filter or test.

use churten_value::{Error, ErrorKind, List, Map, Result, Str, Value};

use crate::markup::Markup;
use crate::{Finalization, Marker, access, capture, finish, resolve, shallow};

#[derive(Clone, Debug, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Str, Value)>,
}

impl From<Vec<Value>> for Args {
    fn from(positional: Vec<Value>) -> Self {
        Self { positional, named: Vec::new() }
    }
}

impl Args {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }

    pub fn first_marker(&self) -> Option<&Value> {
        self.values().find(|value| Marker::of(value).is_some())
    }

    pub fn try_map(mut self, change: impl Fn(&Value) -> Result<Value>) -> Result<Self> {
        for value in self.positional.iter_mut().chain(self.named.iter_mut().map(|(_, value)| value)) {
            *value = change(value)?;
        }
        Ok(self)
    }

    /// Removes a keyword argument.
    pub fn take(&mut self, name: &'static str) -> Arg {
        let at = self.named.iter().position(|(key, _)| key == name);
        Arg { name, value: at.map(|at| self.named.remove(at).1) }
    }

    /// Removes the next positional argument, or else the keyword argument of this name.
    pub fn shift(&mut self, name: &'static str) -> Arg {
        if self.positional.is_empty() { self.take(name) } else { Arg { name, value: Some(self.positional.remove(0)) } }
    }

    /// Gives each name its argument, and refuses any that is left over.
    pub fn bind<const N: usize>(mut self, names: [&'static str; N]) -> Result<[Arg; N]> {
        if self.positional.len() > N {
            let given = self.positional.len();
            return Err(Error::failed(format!("It takes at most {N} arguments, but {given} were given.")));
        }
        let bound = names.map(|name| self.shift(name));
        match self.named.first() {
            None => Ok(bound),
            Some((name, _)) if names.contains(&&**name) => {
                Err(Error::failed(format!("It got multiple values for argument '{name}'.")))
            }
            Some((name, _)) => {
                Err(Error::failed(format!("It got an unexpected keyword argument '{name}'.")).suggesting(name, names))
            }
        }
    }

    /// Refuses any argument.
    pub fn none(self) -> Result<()> {
        self.bind([]).map(|[]| ())
    }

    /// The one argument, which must be there.
    pub fn one(self, name: &'static str) -> Result<Value> {
        let [only] = self.bind([name])?;
        only.required()
    }

    /// The positional arguments, refusing any keyword argument.
    pub fn rest(mut self) -> Result<Vec<Value>> {
        let rest = std::mem::take(&mut self.positional);
        self.none().map(|()| rest)
    }
}

/// One argument, which may be absent.
#[derive(Clone, Debug)]
pub struct Arg {
    pub name: &'static str,
    pub value: Option<Value>,
}

impl Arg {
    /// The value that a filter or test is applied to.
    pub fn input(value: Value) -> Self {
        Self { name: "input", value: Some(value) }
    }

    fn missing(&self) -> Error {
        Error::failed(format!("It is missing the required argument '{}'.", self.name))
    }

    pub fn required(&self) -> Result<Value> {
        self.value.clone().ok_or_else(|| self.missing())
    }

    /// The value, unless it is absent or `None`.
    pub fn given(&self) -> Option<&Value> {
        self.value.as_ref().filter(|value| !value.is_none())
    }

    pub fn or(&self, default: impl Into<Value>) -> Value {
        self.value.clone().unwrap_or_else(|| default.into())
    }

    fn typed<T>(&self, wanted: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<T> {
        let value = shallow(self.value.as_ref().ok_or_else(|| self.missing())?)?;
        convert(&value)
            .ok_or_else(|| Error::failed(format!("The {} must be {wanted}, not {}.", self.label(), value.type_name())))
    }

    fn label(&self) -> String {
        if self.name == "input" { self.name.into() } else { format!("argument '{}'", self.name) }
    }

    pub fn text(&self) -> Result<Str> {
        self.typed("a string", |value| value.as_text().cloned())
    }

    pub fn text_or(&self, default: &str) -> Result<Str> {
        Ok(self.optional(Self::text)?.unwrap_or_else(|| default.into()))
    }

    pub fn int(&self) -> Result<i64> {
        self.typed("an integer", |value| value.as_i64().or(value.as_bool().map(i64::from)))
    }

    /// An integer of any size.
    pub fn any_integer(&self) -> Result<Value> {
        self.typed("an integer", |value| match value {
            Value::Int(_) | Value::BigInt(_) => Some(value.clone()),
            _ => value.as_bool().map(|flag| u8::from(flag).into()),
        })
    }

    pub fn int_or(&self, default: i64) -> Result<i64> {
        Ok(self.optional(Self::int)?.unwrap_or(default))
    }

    /// A count or width, a negative one taken as 0.
    pub fn size_or(&self, default: usize) -> Result<usize> {
        Ok(self.optional(Self::int)?.map_or(default, |size| usize::try_from(size).unwrap_or(0)))
    }

    pub fn number(&self) -> Result<f64> {
        self.typed("a number", Value::as_f64)
    }

    pub fn map(&self) -> Result<Map> {
        self.typed("a mapping", |value| value.as_map().cloned())
    }

    /// The items of anything that Python can iterate over.
    pub fn items(&self) -> Result<List> {
        access::iterate(&self.required()?)
    }

    /// Python's truth of the value.
    pub fn flag_or(&self, default: bool) -> Result<bool> {
        self.value.as_ref().map_or(Ok(default), access::truth)
    }

    pub fn optional<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Option<T>> {
        self.given().map(|_| read(self)).transpose()
    }
}

/// How ordinary the values must be that a filter or test gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// As they come, markers too.
    Raw,
    /// No marker, but lazy values stay lazy.
    Lazy,
    /// An ordinary list or mapping on the outside, which may hold lazy values and markers.
    Shallow,
    /// Ordinary throughout, but for vaulted text.
    Vaulted,
    Deep,
}

/// A filter or test that takes `C` as its context.
pub struct Plugin<C: ?Sized> {
    pub name: &'static str,
    pub depth: Depth,
    /// Whether it reads the world outside the template, which a task may be changing.
    pub observes: bool,
    /// Whether it may fail with the kind `Declined`, for which its caller keeps the arguments.
    pub may_decline: bool,
    /// Whether the text that it makes from escaped text counts as escaped too.
    keeps_markup: bool,
    pub function: fn(&C, Value, Args) -> Result<Value>,
}

impl<C: ?Sized> Plugin<C> {
    pub const fn new(name: &'static str, depth: Depth, function: fn(&C, Value, Args) -> Result<Value>) -> Self {
        Self { name, depth, observes: false, may_decline: false, keeps_markup: false, function }
    }

    #[must_use]
    pub const fn observing(self) -> Self {
        Self { observes: true, ..self }
    }

    #[must_use]
    pub const fn declining(self) -> Self {
        Self { may_decline: true, ..self }
    }

    #[must_use]
    pub const fn keeping_markup(self) -> Self {
        Self { keeps_markup: true, ..self }
    }

    /// A marker among the arguments is the result, and so is a failure, unless the plugin declines.
    /// `kind` is `filter` or `test`.
    pub fn run(&self, kind: &str, context: &C, input: Value, args: Args) -> Result<Value> {
        if self.depth != Depth::Raw {
            if Marker::of(&input).is_some() {
                return Ok(input);
            } else if let Some(marker) = args.first_marker() {
                return Ok(marker.clone());
            }
        }
        let stays_markup = self.keeps_markup && Markup::of(&input).is_some();
        let prepare = match self.depth {
            Depth::Raw | Depth::Lazy => None,
            Depth::Shallow => Some(shallow as fn(&Value) -> Result<Value>),
            Depth::Vaulted => {
                Some((|value: &Value| Ok(finish(value, Finalization::Vaulted, &Err)?.unwrap_or_default())) as _)
            }
            Depth::Deep => Some(resolve as _),
        };
        let prepared = match prepare {
            Some(prepare) => prepare(&input).and_then(|input| Ok((input, args.try_map(prepare)?))),
            None => Ok((input, args)),
        };
        let (input, args) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return capture(Err(error)),
        };
        match (self.function)(context, input, args) {
            Ok(Value::Str(text)) if stays_markup => Ok(Markup::value(text)),
            Ok(result) => Ok(result),
            Err(error) if error.is_declined() && self.may_decline => Err(error),
            Err(error) if error.interruption().is_some() || error.kind() == ErrorKind::Undefined => capture(Err(error)),
            Err(error) => {
                let error = error.context(format!("The {kind} plugin '{}' failed", self.full_name()));
                capture(Err(error.with_kind(ErrorKind::Failed)))
            }
        }
    }

    pub fn full_name(&self) -> String {
        if self.name.contains('.') { self.name.into() } else { format!("ansible.builtin.{}", self.name) }
    }
}
