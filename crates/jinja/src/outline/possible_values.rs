//! The values that an expression could end with.

use churten_value::Value;

use super::{short, type_of};
use crate::Expression;
use crate::ast::Expr;

/// One of the values that an expression could end with.
#[derive(Debug, PartialEq)]
pub struct PossibleValue {
    pub source: Source,
    /// Set if it is the result only when its truth is this, as on the left of `and` and `or`.
    pub only_if: Option<bool>,
}

#[derive(Debug, PartialEq)]
pub enum Source {
    /// Something of this Python type.
    Type(&'static str),
    /// A variable, then the keys that are read from it.
    Path(Vec<Value>),
    Unknown,
}

impl Expression {
    pub fn possible_values(&self) -> Vec<PossibleValue> {
        possible_values(&self.tree, None)
    }
}

fn possible_values(expression: &Expr, only_if: Option<bool>) -> Vec<PossibleValue> {
    let either = |left, ends_if: bool, right| {
        let left = if only_if == Some(!ends_if) { Vec::new() } else { possible_values(left, Some(ends_if)) };
        left.into_iter().chain(possible_values(right, only_if)).collect()
    };
    let source = match expression {
        Expr::And(left, right) => return either(left, false, right),
        Expr::Or(left, right) => return either(left, true, right),
        Expr::Choice { then, otherwise, .. } => {
            return [then].into_iter().chain(otherwise).flat_map(|branch| possible_values(branch, only_if)).collect();
        }
        Expr::Filter(input, filter) if matches!(short(&filter.name), "default" | "d") => {
            // With a second argument, a false input gives way to the default too.
            let kept = if filter.arguments.len() > 1 { Some(true) } else { only_if };
            let input = if only_if.is_some() && kept != only_if { Vec::new() } else { possible_values(input, kept) };
            let default = filter.arguments.first().map(|(_, default)| possible_values(default, only_if));
            let empty = || (only_if != Some(true)).then_some(PossibleValue { source: Source::Type("str"), only_if });
            return input.into_iter().chain(default.unwrap_or_else(|| empty().into_iter().collect())).collect();
        }
        Expr::Const(value) if only_if.is_some_and(|truth| truth != value.is_truthy()) => return Vec::new(),
        Expr::List(items) if only_if == Some(items.is_empty()) => return Vec::new(),
        Expr::Map(entries) if only_if == Some(entries.is_empty()) => return Vec::new(),
        _ => type_of(expression)
            .map(Source::Type)
            .or_else(|| path(expression).map(Source::Path))
            .unwrap_or(Source::Unknown),
    };
    vec![PossibleValue { source, only_if }]
}

fn path(expression: &Expr) -> Option<Vec<Value>> {
    let (holder, key) = match expression {
        Expr::Name(name) => return Some(vec![name.into()]),
        Expr::Attribute(holder, key) => (holder, key),
        Expr::Item(holder, key) => (holder, if let Expr::Const(key) = &**key { key } else { return None }),
        _ => return None,
    };
    Some([path(holder)?, vec![key.clone()]].concat())
}
