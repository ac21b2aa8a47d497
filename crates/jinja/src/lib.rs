//! Jinja as Ansible runs it: native types, Python's operators and methods, and undefined values that are both
//! chainable and strict. It knows nothing of hosts or files; an [`Environment`] supplies variables and plugins.

pub mod access;
mod args;
mod ast;
pub mod attributes;
pub mod calendar;
mod cell;
mod class;
mod depth;
pub mod encoding;
mod environment;
mod eval;
pub mod filters;
pub mod format;
mod growth;
mod identities;
mod integers;
mod joining;
mod lazy;
mod lexer;
mod marker;
mod markup;
pub mod methods;
mod namespace;
mod operator;
pub mod ops;
pub mod outline;
mod parser;
pub mod predicates;
mod resolve;
mod syntax;
mod template;

pub use args::{Arg, Args, Depth, Plugin};
pub use ast::{Mentions, Placement};
pub use environment::Environment;
pub use growth::Growth;
pub use joining::Joining;
pub use lazy::{Renderer, defer, unrendered};
pub use marker::{Marker, capture, is_lenient_undefined, is_omit, omit, undefined, undefined_name};
pub use resolve::{Finalization, finish, resolve, shallow};
pub use syntax::Syntax;
pub use template::{Expression, Template};
