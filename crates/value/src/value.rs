//! The one value type, with Python's notions of truth and equality. Operators and methods belong to the evaluator.
//! Lists and mappings hold values, so their types are declared here too; only `list.rs` and `map.rs` touch their
//! fields.

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use indexmap::{Equivalent, IndexMap};

use crate::{Digits, Identity, Origin, Result, Str};

/// Cheap to clone. `Display` is Python's `str()`.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i128),
    /// Only an integer that does not fit `Int`.
    BigInt(Digits),
    Float(f64),
    Str(Str),
    Bytes(Arc<[u8]>),
    List(List),
    Tuple(List),
    Map(Map),
    Object(Arc<dyn Object>),
}

/// A value that is worked out when it is used, such as `hostvars` or vaulted text, or that has a type of its own.
pub trait Object: Any + Send + Sync + fmt::Debug {
    fn type_name(&self) -> &'static str;

    /// The ordinary value that this stands for, whole. `None` for an object that stands for itself, such as a date.
    fn resolve(&self) -> Result<Option<Value>>;

    /// The keys, if this is a mapping.
    fn keys(&self) -> Option<Vec<Value>> {
        None
    }

    /// Whether this is a mapping, whose entries `get` gives one at a time.
    fn is_mapping(&self) -> bool {
        false
    }

    /// One entry of a mapping, already rendered.
    fn get(&self, _key: &Value) -> Result<Option<Value>> {
        Ok(None)
    }

    /// Python's `str()`.
    fn display(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.type_name())
    }

    /// Python's `repr()`.
    fn repr(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display(f)
    }

    /// The encrypted form, if this is vaulted text.
    fn ciphertext(&self) -> Option<&str> {
        None
    }

    /// That of the list or mapping which this stands for.
    fn identity(&self) -> Option<Identity> {
        None
    }

    fn equals(&self, _other: &dyn Object) -> bool {
        false
    }
}

impl Value {
    pub fn object(object: impl Object) -> Self {
        Self::Object(Arc::new(object))
    }

    /// Python's name for the type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::BigInt(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Map(_) => "dict",
            Self::Object(object) => object.type_name(),
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn is_truthy(&self) -> bool {
        match self {
            Self::None => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::Bytes(bytes) => !bytes.is_empty(),
            Self::List(items) | Self::Tuple(items) => !items.is_empty(),
            Self::Map(entries) => !entries.is_empty(),
            Self::BigInt(_) | Self::Object(_) => true,
        }
    }

    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Str(text) => text.origin(),
            Self::List(items) | Self::Tuple(items) => items.origin(),
            Self::Map(entries) => entries.origin(),
            _ => None,
        }
    }

    /// The encrypted form of vaulted text, whether or not it has been decrypted yet.
    pub fn ciphertext(&self) -> Option<&str> {
        match self {
            Self::Str(text) => text.ciphertext(),
            Self::Object(object) => object.ciphertext(),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    /// The flag that a setting or argument means: `yes`, `on`, `1` and their kin, in any case.
    pub fn to_flag(&self) -> Option<bool> {
        match self {
            Self::Str(text) => match text.trim().to_ascii_lowercase().as_str() {
                "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
                "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
                _ => None,
            },
            other => [true, false].into_iter().find(|flag| *other == Self::Bool(*flag)),
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Int(number) = self { i64::try_from(*number).ok() } else { None }
    }

    /// Any number, a boolean included.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(*number),
            Self::BigInt(digits) => Some(digits.to_f64()),
            other => other.whole().map(|number| number as f64),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(Str::as_str)
    }

    pub fn as_text(&self) -> Option<&Str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// Python's `str()`, keeping a string's trust and origin.
    pub fn to_text(&self) -> Str {
        self.as_text().cloned().unwrap_or_else(|| self.to_string().into())
    }

    /// A list or a tuple.
    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(items) | Self::Tuple(items) = self { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }

    pub fn downcast<T: Object>(&self) -> Option<&T> {
        if let Self::Object(object) = self { (&**object as &dyn Any).downcast_ref() } else { None }
    }

    /// A total order for sorting a mapping's keys: numbers by value, then all else by its text.
    pub fn key_order(&self, other: &Self) -> std::cmp::Ordering {
        match (self.as_f64(), other.as_f64()) {
            (Some(a), Some(b)) => self.number_order(other).unwrap_or_else(|| a.total_cmp(&b)),
            (None, None) => self.to_text().cmp(&other.to_text()),
            (a, b) => b.is_some().cmp(&a.is_some()),
        }
    }

    /// The integer that this equals, since Python has `1 == 1.0 == True`.
    fn whole(&self) -> Option<i128> {
        match self {
            Self::Bool(flag) => Some(i128::from(*flag)),
            Self::Int(number) => Some(*number),
            Self::Float(number) if number.fract() == 0.0 && (i128::MIN as f64..i128::MAX as f64).contains(number) => {
                Some(*number as i128)
            }
            _ => None,
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::None, Self::None) => true,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::BigInt(a), Self::BigInt(b)) => a == b,
            (Self::BigInt(_), _) | (_, Self::BigInt(_)) => self.number_order(other).is_some_and(|order| order.is_eq()),
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Tuple(a), Self::Tuple(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => Arc::ptr_eq(a, b) || a.equals(&**b),
            (a, b) => a.whole().is_some_and(|a| Some(a) == b.whole()),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Str(text) => text.hash(state),
            Self::Bytes(bytes) => bytes.hash(state),
            Self::List(items) | Self::Tuple(items) => items[..].hash(state),
            // Equal maps may differ in order, so their entries are summed.
            Self::Map(entries) => {
                use std::hash::BuildHasher;
                let hasher = foldhash::fast::FixedState::default();
                entries.iter().fold(0_u64, |sum, entry| sum.wrapping_add(hasher.hash_one(entry))).hash(state);
            }
            Self::Float(number) if self.whole().is_none() => number.to_bits().hash(state),
            Self::BigInt(digits) => digits.to_f64().to_bits().hash(state),
            other => other.whole().hash(state),
        }
    }
}

impl Equivalent<Value> for str {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self)
    }
}

macro_rules! conversions {
    ($($source:ty => |$name:ident| $value:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($name: $source) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    bool => |flag| Self::Bool(flag);
    i32 => |number| Self::Int(number.into());
    i64 => |number| Self::Int(number.into());
    i128 => |number| Self::Int(number);
    u8 => |number| Self::Int(number.into());
    u16 => |number| Self::Int(number.into());
    u32 => |number| Self::Int(number.into());
    u64 => |number| Self::Int(number.into());
    usize => |number| Self::Int(number as i128);
    f64 => |number| Self::Float(number);
    &str => |text| Self::Str(text.into());
    String => |text| Self::Str(text.into());
    &String => |text| text.as_str().into();
    std::borrow::Cow<'_, str> => |text| text.as_ref().into();
    &std::path::Path => |path| path.to_string_lossy().into();
    Str => |text| Self::Str(text);
    &Str => |text| Self::Str(text.clone());
    &Value => |value| value.clone();
    List => |items| Self::List(items);
    Map => |entries| Self::Map(entries);
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl Value {
    pub fn identity(&self) -> Option<Identity> {
        match self {
            Self::List(items) | Self::Tuple(items) => items.identity(),
            Self::Map(entries) => entries.identity(),
            Self::Object(object) => object.identity(),
            _ => None,
        }
    }

    /// Only a list, a tuple or a mapping takes one.
    #[must_use]
    pub fn with_identity(self, identity: Option<Identity>) -> Self {
        match self {
            _ if self.identity() == identity => self,
            Self::List(items) => Self::List(items.with_identity(identity)),
            Self::Tuple(items) => Self::Tuple(items.with_identity(identity)),
            Self::Map(entries) => Self::Map(entries.with_identity(identity)),
            other => other,
        }
    }
}

#[derive(Clone, Default)]
pub struct List(pub(crate) Arc<ListContent>);

#[derive(Clone, Default)]
pub(crate) struct ListContent {
    pub items: Vec<Value>,
    pub origin: Option<Arc<Origin>>,
    pub identity: Option<Identity>,
    pub summary: OnceLock<Summary>,
    /// Set by the first search, and filled by the second.
    pub index: OnceLock<Box<OnceLock<HashMap<Str, usize>>>>,
}

pub(crate) type Entries = IndexMap<Value, Value, foldhash::fast::RandomState>;

/// Reads go through `IndexMap`'s methods, and take a `&str` or a `&Value` as the key.
#[derive(Clone, Default)]
pub struct Map(pub(crate) Arc<MapContent>);

#[derive(Clone, Default)]
pub(crate) struct MapContent {
    pub entries: Entries,
    pub origin: Option<Arc<Origin>>,
    pub identity: Option<Identity>,
    pub summary: OnceLock<Summary>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    pub has_template_or_object: bool,
    pub has_tuple: bool,
    pub has_trusted_text: bool,
    /// Vaulted text is not counted. A mapping that is worked out when it is read is, since it may hold anything.
    pub has_untrusted_text: bool,
    /// Reading this back from its `repr` would fail, or would lose something.
    pub has_more_than_literals: bool,
    pub depth: usize,
    /// In bytes, with a part that is shared counted each time that it appears.
    pub size: usize,
}
