//! Recognises a template that adds to one variable, such as `{{ names | default([]) + [item] }}`.

use crate::ast::{ArgumentKind, Expr, FilterOrTestCall, Statement};
use crate::operator::Operator;
use crate::template::Template;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// `name + a`, or `name + a + b`.
    Append,
    /// `name | combine(a)`, with none of that filter's options.
    Combine,
}

impl Template {
    /// How the template adds to the variable, if it is one expression that starts with it and does nothing else to it.
    pub fn growth_of(&self, name: &str) -> Option<Growth> {
        let [(Statement::Print(whole), _)] = &self.body[..] else { return None };
        match whole {
            Expr::Binary(Operator::Add, ..) => {
                let mut first = whole;
                while let Expr::Binary(Operator::Add, left, _) = first {
                    first = left;
                }
                is_variable(first, name).then_some(Growth::Append)
            }
            Expr::Filter(input, call) if is_call_of(call, &["combine"]) => {
                is_variable(input, name).then_some(Growth::Combine)
            }
            _ => None,
        }
    }
}

/// A `default` with one argument does nothing to a variable that is defined.
fn is_variable(expression: &Expr, name: &str) -> bool {
    match expression {
        Expr::Name(found) => found == name,
        Expr::Filter(input, call) => {
            is_call_of(call, &["default", "d"]) && call.arguments.len() == 1 && is_variable(input, name)
        }
        _ => false,
    }
}

fn is_call_of(call: &FilterOrTestCall, filters: &[&str]) -> bool {
    filters.contains(&call.name.trim_start_matches("ansible.builtin."))
        && call.arguments.iter().all(|(kind, _)| *kind == ArgumentKind::Positional)
}
