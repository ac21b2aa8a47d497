//! The state of one rendering: its frames of local names, and its output.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use churten_value::{Error, Identity, Result, Str, Value, check_size};
use foldhash::HashMap;

use crate::ast::{Block, Mentions, Target};
use crate::namespace::Namespace;
use crate::{
    Environment, Finalization, Joining, Marker, Template, access, capture, cell, finish, identities, lazy, undefined,
};

pub(crate) struct State<'a> {
    pub(super) environment: &'a dyn Environment,
    pub(super) joining: Joining,
    /// Tells this rendering's macros from those that were passed in from another.
    pub(super) id: u64,
    pub(super) frames: Vec<Frame>,
    pub(super) current: usize,
    /// Frames below this index outlive their scope, since a macro may read them.
    pub(super) kept: usize,
    /// Each variable is rendered once, so that `{{ x }} {{ x }}` agree even if `x` is random.
    variables: HashMap<Str, Value>,
    /// Whether lists and mappings are put in cells when they get a name.
    sharing: bool,
    /// In a rendering that writes YAML, the identity from which on they are its own.
    pub(super) identities_since: Option<Identity>,
    pub(super) template: Option<Arc<Template>>,
    pub(super) inheritance: Inheritance,
}

#[derive(Default)]
pub(super) struct Frame {
    pub(super) names: Vec<(Str, Value)>,
    /// Where lookups go on. Without a parent they go to the variables.
    parent: Option<usize>,
    /// The top of a template that was imported without context, which cannot see the variables.
    pub(super) isolated: bool,
}

/// A block and the template that has it.
pub(super) type Version = (Arc<Block>, Arc<Template>);

/// The templates that extend each other, from the point of view of the one being rendered.
#[derive(Default)]
pub(super) struct Inheritance {
    /// Every version of each block, the most derived first.
    pub(super) blocks: HashMap<Str, Vec<Version>>,
    pub(super) parent: Option<Arc<Template>>,
    pub(super) top: usize,
}

/// What has been printed. A lone value keeps its type.
#[derive(Default)]
pub(super) enum Output {
    #[default]
    Empty,
    One(Value),
    Text(String),
}

impl Output {
    fn into_value(self, joining: Joining) -> Value {
        joining.result(match self {
            Self::Empty => None,
            Self::One(value) => Some(value),
            Self::Text(text) => Some(text.into()),
        })
    }
}

impl<'a> State<'a> {
    pub fn new(environment: &'a dyn Environment, mentions: &Mentions, joining: Joining) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            environment,
            joining,
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            frames: vec![Frame::default()],
            current: 0,
            kept: 0,
            variables: HashMap::default(),
            sharing: mentions.mutates || mentions.loads,
            identities_since: identities::writes_yaml(mentions).then(Identity::fresh),
            template: None,
            inheritance: Inheritance::default(),
        }
    }

    pub fn render(&mut self, template: &Arc<Template>) -> Result<Value> {
        let mut output = Output::default();
        if let Err(error) = self.run_template(template, &mut output) {
            // Where rendering is lenient, what was printed so far is kept.
            for part in [capture(Err(error))?, undefined("template potentially truncated")] {
                let shown = finish(&part, Finalization::Printed, &|error| self.environment.failure(error))?;
                self.print(shown.unwrap_or_default(), &mut output)?;
            }
        }
        Ok(output.into_value(self.joining))
    }

    pub(super) fn print(&self, value: Value, output: &mut Output) -> Result<()> {
        let value = match self.joining {
            _ if self.inheritance.parent.is_some() => return Ok(()),
            Joining::Values if value.is_none() => return Ok(()),
            Joining::Values => value,
            _ if value.is_none() && self.environment.spells_none() => value,
            joining => joining.part(&value)?,
        };
        match output {
            Output::Empty => *output = Output::One(value),
            Output::One(first) => {
                let mut text = String::new();
                self.write(first, &mut text)?;
                self.write(&value, &mut text)?;
                *output = Output::Text(text);
            }
            Output::Text(text) => self.write(&value, text)?,
        }
        Ok(())
    }

    fn write(&self, value: &Value, text: &mut String) -> Result<()> {
        if let Value::Str(part) = value {
            text.push_str(part);
        } else if self.joining != Joining::Values {
            text.push_str(&value.to_string());
        } else if let Some(value) = finish(value, Finalization::Printed, &|error| self.environment.failure(error))? {
            text.push_str(&value.to_string());
        }
        check_size(text.len())
    }

    /// Runs in a new frame whose lookups go on in `parent`.
    pub(super) fn in_frame<T>(&mut self, parent: Option<usize>, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.current;
        let inner = self.frames.len();
        self.frames.push(Frame { parent, ..Frame::default() });
        self.current = inner;
        let result = run(self);
        self.current = outer;
        self.frames.truncate(inner.max(self.kept));
        result
    }

    pub(super) fn scoped<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.in_frame(Some(self.current), run)
    }

    /// What `run` prints, as a value. It is printed even in a template that extends another.
    pub(super) fn captured(&mut self, run: impl FnOnce(&mut Self, &mut Output) -> Result<()>) -> Result<Value> {
        let mut output = Output::default();
        let parent = self.inheritance.parent.take();
        let result = run(self, &mut output);
        self.inheritance.parent = parent;
        let value = result.map(|()| output.into_value(self.joining));
        if self.joining == Joining::Values { capture(value) } else { value }
    }

    pub(super) fn lookup(&mut self, name: &Str) -> Result<Value> {
        let mut isolated = false;
        for frame in std::iter::successors(self.frames.get(self.current), |frame| self.frames.get(frame.parent?)) {
            if let Some((_, value)) = frame.names.iter().find(|(known, _)| known == name) {
                return Ok(value.clone());
            }
            isolated = frame.isolated;
        }
        if !isolated {
            if let Some(value) = self.variables.get(name) {
                return Ok(value.clone());
            }
            if let Some(mut value) = self.environment.variable(name)? {
                // Where variables are rendered whole, each turn of a loop reads its own copy, which gets no anchor.
                if self.identities_since.is_some() && (self.joining == Joining::Values || self.current == 0) {
                    value = lazy::identify(&value, None);
                }
                let value = self.share(value)?;
                self.variables.insert(name.clone(), value.clone());
                return Ok(value);
            }
        }
        Ok(self.global(name).unwrap_or_else(|| crate::marker::undefined_name(name, format!("'{name}' is undefined"))))
    }

    pub(super) fn share(&self, value: Value) -> Result<Value> {
        if self.sharing { cell::share(value) } else { Ok(value) }
    }

    pub(super) fn bind(&mut self, name: &Str, mut value: Value) -> Result<()> {
        if self.identities_since.is_some() && self.joining != Joining::Values {
            value = lazy::identify(&value, self.identities_since);
        }
        let value = self.share(value)?;
        let names = &mut self.frames[self.current].names;
        match names.iter_mut().find(|(known, _)| known == name) {
            Some((_, slot)) => *slot = value,
            None => names.push((name.clone(), value)),
        }
        Ok(())
    }

    pub(super) fn assign(&mut self, target: &Target, value: Value) -> Result<()> {
        match target {
            Target::Name(name) => self.bind(name, value),
            Target::Unpack(targets) => {
                let items = access::iterate(&value)?;
                if items.len() != targets.len() {
                    let amount = if items.len() > targets.len() { "too many" } else { "not enough" };
                    let expected = targets.len();
                    let got = items.len();
                    return Err(Error::failed(format!("{amount} values to unpack (expected {expected}, got {got})")));
                }
                targets.iter().zip(&items).try_for_each(|(target, item)| self.assign(target, item.clone()))
            }
            Target::Field(name, field) => {
                let owner = self.lookup(name)?;
                let namespace = owner
                    .downcast::<Namespace>()
                    .ok_or_else(|| Error::failed("cannot assign attribute on non-namespace object"))?;
                let value = self.share(value)?;
                namespace.0.lock().insert(field, value);
                Ok(())
            }
        }
    }

    /// Gives a marker that is about to be printed the line that prints it.
    pub(super) fn located(&self, value: Value, line: u32) -> Value {
        match Marker::of(&value) {
            Some(error) => Value::object(Marker(self.locate(error.clone(), line))),
            None => value,
        }
    }

    pub(super) fn locate(&self, error: Error, line: u32) -> Error {
        match &self.template {
            Some(template) => template.locate(error, line),
            None => error,
        }
    }
}
