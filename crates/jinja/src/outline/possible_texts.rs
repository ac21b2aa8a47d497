//! The texts that a template could print.

use churten_value::{Str, Value};

use super::{short, type_of};
use crate::Template;
use crate::ast::{Body, Expr, Statement, Target};
use crate::operator::Operator;

/// Stands in a [`Template::possible_texts`] text for a value that only rendering can tell.
pub const HOLE: &str = "\u{fffc}";

/// More ways through a template than this are not followed.
const MAX_SKETCHES: usize = 32;

impl Template {
    /// The texts that it could print, with each loop taken once. A lone value that keeps its type is no text.
    pub fn possible_texts(&self) -> Vec<String> {
        let ways = sketch_body(&self.body, &mut Vec::new());
        ways.into_iter().filter(|way| way.is_text).map(|way| way.text).collect()
    }

    /// Whether it is one `{{ }}` and nothing else.
    pub fn is_one_expression(&self) -> bool {
        matches!(&self.body[..], [(Statement::Print(_), _)])
    }
}

#[derive(Clone, Default)]
struct PossibleText {
    text: String,
    is_text: bool,
}

/// The names that `set` has given a value of a known type.
type Locals<'a> = Vec<(&'a Str, &'static str)>;

fn followed_by(firsts: &[PossibleText], seconds: &[PossibleText]) -> Vec<PossibleText> {
    let join = |first: &PossibleText, second: &PossibleText| PossibleText {
        text: format!("{}{}", first.text, second.text),
        is_text: first.is_text || second.is_text || !(first.text.is_empty() || second.text.is_empty()),
    };
    firsts.iter().flat_map(|first| seconds.iter().map(move |second| join(first, second))).take(MAX_SKETCHES).collect()
}

fn sketch_body<'a>(body: &'a Body, locals: &mut Locals<'a>) -> Vec<PossibleText> {
    let mut ways = vec![PossibleText::default()];
    for (statement, _) in body {
        let next = match statement {
            Statement::Data(text) => vec![PossibleText { text: text.to_string(), is_text: true }],
            Statement::Print(expression) => sketch(expression, locals),
            Statement::If(branches, otherwise) => {
                let bodies = branches.iter().map(|(.., body)| body).chain([otherwise]);
                bodies.flat_map(|body| sketch_body(body, locals)).take(MAX_SKETCHES).collect()
            }
            Statement::For(repetition) => sketch_body(&repetition.body, locals),
            Statement::With(_, body) => sketch_body(body, locals),
            Statement::Set(Target::Name(name), value) => {
                locals.extend(type_of(value).map(|kind| (name, kind)));
                continue;
            }
            Statement::Set(..) | Statement::SetBlock(..) | Statement::Macro(_) | Statement::Import { .. } => continue,
            _ => vec![PossibleText { text: HOLE.into(), is_text: true }],
        };
        ways = followed_by(&ways, &next);
    }
    ways
}

fn sketch(expression: &Expr, locals: &Locals<'_>) -> Vec<PossibleText> {
    let in_turn = |parts: &[&Expr]| {
        parts.iter().fold(vec![PossibleText::default()], |ways, part| followed_by(&ways, &sketch(part, locals)))
    };
    let any_of = |parts: Vec<&Expr>| parts.iter().flat_map(|part| sketch(part, locals)).take(MAX_SKETCHES).collect();
    let kind = match expression {
        Expr::Const(Value::Str(text)) => return vec![PossibleText { text: text.to_string(), is_text: true }],
        Expr::Concat(parts) => return in_turn(&Vec::from_iter(parts)),
        Expr::Binary(Operator::Add, left, right) => {
            let is_text = |part| sketch(part, locals).iter().any(|way| way.is_text);
            if is_text(right) || matches!(**left, Expr::Const(Value::Str(_)) | Expr::Concat(_)) {
                return in_turn(&[left, right]);
            }
            None
        }
        Expr::Choice { then, otherwise: Some(otherwise), .. } => return any_of(vec![then, otherwise]),
        Expr::Filter(_, filter) if short(&filter.name) == "ternary" && !filter.arguments.is_empty() => {
            return any_of(filter.arguments.iter().map(|(_, branch)| branch).collect());
        }
        Expr::Name(name) => locals.iter().rev().find(|(local, _)| *local == name).map(|(_, kind)| *kind),
        _ => type_of(expression),
    };
    let text = match kind {
        Some("list") => "[]",
        Some("dict") => "{}",
        Some("bool") => "True",
        _ => HOLE,
    };
    vec![PossibleText { text: text.into(), is_text: false }]
}
