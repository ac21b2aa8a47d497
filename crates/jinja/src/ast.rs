//! The tree that a template parses to.

use std::sync::Arc;

use churten_value::{Str, Value};

use crate::operator::{Comparison, Operator};

#[derive(Debug)]
pub(crate) enum Expr {
    Const(Value),
    /// A string with Jinja's markers in it.
    Embedded(Str, Placement),
    Name(Str),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Attribute(Box<Expr>, Value),
    Item(Box<Expr>, Box<Expr>),
    Slice(Box<Expr>, Box<[Option<Expr>; 3]>),
    Call(Box<Expr>, Arguments),
    Filter(Box<Expr>, Box<FilterOrTestCall>),
    Test(Box<Expr>, Box<FilterOrTestCall>),
    Not(Box<Expr>),
    Sign(Operator, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    Concat(Vec<Expr>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    Choice {
        test: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
}

/// Where a string constant stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Elsewhere,
    LookupTerm,
    /// It is joined into a lookup's term with `~`, or is a value in its `template_vars`.
    NearLookupTerm,
}

/// A filter or test with its arguments.
#[derive(Debug)]
pub(crate) struct FilterOrTestCall {
    pub name: Str,
    pub arguments: Arguments,
}

pub(crate) type Arguments = Vec<(ArgumentKind, Expr)>;

#[derive(Debug, PartialEq)]
pub(crate) enum ArgumentKind {
    Positional,
    Named(Str),
    Spread,
    SpreadNamed,
}

#[derive(Debug)]
pub(crate) enum Target {
    Name(Str),
    Unpack(Vec<Target>),
    /// `namespace.attribute`
    Field(Str, Str),
}

pub(crate) type Body = Vec<(Statement, u32)>;

#[derive(Debug)]
pub(crate) enum Statement {
    Data(Str),
    Print(Expr),
    If(Vec<(Expr, u32, Body)>, Body),
    For(Arc<For>),
    Set(Target, Expr),
    SetBlock(Target, Vec<FilterOrTestCall>, Body),
    FilterBlock(Vec<FilterOrTestCall>, Body),
    With(Vec<(Target, Expr)>, Body),
    Autoescape(Expr, Body),
    Macro(Arc<Macro>),
    CallBlock { callee: Expr, arguments: Arguments, caller: Arc<Macro> },
    Block(Arc<Block>),
    Extends(Expr),
    Include { name: Expr, ignore_missing: bool, with_context: bool },
    Import { name: Expr, imported: Imported, with_context: bool },
}

#[derive(Debug)]
pub(crate) enum Imported {
    Module(Str),
    /// Each name, and the name that it is given.
    Names(Vec<(Str, Str)>),
}

#[derive(Debug)]
pub(crate) struct For {
    pub target: Target,
    pub source: Expr,
    pub filter: Option<Expr>,
    pub recursive: bool,
    /// Whether anything in the body can read `loop`.
    pub reads_loop: bool,
    pub body: Body,
    pub otherwise: Body,
}

#[derive(Debug)]
pub(crate) struct Macro {
    pub name: Str,
    pub parameters: Vec<(Str, Option<Expr>)>,
    pub reads_varargs: bool,
    pub reads_kwargs: bool,
    pub reads_caller: bool,
    pub body: Body,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub name: Str,
    pub scoped: bool,
    pub required: bool,
    pub body: Body,
}

/// What a template names, whether or not rendering gets there.
#[derive(Debug, Default)]
pub struct Mentions {
    /// Variables and functions, local ones too. A name may repeat.
    pub names: Vec<Str>,
    pub filters: Vec<Str>,
    pub tests: Vec<Str>,
    /// String constants, which may name a filter or test to `map` and its kin, or hold a template.
    pub strings: Vec<Str>,
    /// Whether it includes, imports or extends another template.
    pub loads: bool,
    /// Whether it calls a method that changes a list or mapping.
    pub mutates: bool,
}
