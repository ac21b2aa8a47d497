//! The variables, plugins and other templates that a template names.

use churten_value::{Str, Value};

use super::short;
use crate::ast::{ArgumentKind, Arguments, Body, Expr, FilterOrTestCall, Statement};
use crate::{Expression, Template};

/// One thing that a template names, with its line.
#[derive(Debug, PartialEq)]
pub enum Use {
    Variable(Str),
    /// With the variable that it is applied to directly, if there is one.
    Filter(Str, Option<Str>),
    Test(Str),
    Lookup(Str),
    /// A template that is included, imported or extended.
    Template(Str),
}

impl Expression {
    pub fn uses(&self) -> Vec<(Use, u32)> {
        let mut uses = Uses::default();
        uses.expression(&self.tree);
        uses.found
    }
}

impl Template {
    pub fn uses(&self) -> Vec<(Use, u32)> {
        let mut uses = Uses { header: self.header_lines(), ..Uses::default() };
        uses.body(&self.body);
        uses.found
    }
}

#[derive(Default)]
struct Uses {
    found: Vec<(Use, u32)>,
    header: u32,
    line: u32,
}

impl Uses {
    fn add(&mut self, used: Use) {
        self.found.push((used, self.header + self.line));
    }

    fn body(&mut self, body: &Body) {
        for (statement, line) in body {
            self.line = *line;
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Data(_) => {}
            Statement::Print(value) | Statement::Set(_, value) => self.expression(value),
            Statement::If(branches, otherwise) => {
                for (test, line, body) in branches {
                    self.line = *line;
                    self.expression(test);
                    self.body(body);
                }
                self.body(otherwise);
            }
            Statement::For(repetition) => {
                self.each([&repetition.source].into_iter().chain(&repetition.filter));
                self.body(&repetition.body);
                self.body(&repetition.otherwise);
            }
            Statement::SetBlock(_, filters, body) | Statement::FilterBlock(filters, body) => {
                filters.iter().for_each(|filter| self.filter(filter, None));
                self.body(body);
            }
            Statement::With(bindings, body) => {
                self.each(bindings.iter().map(|(_, value)| value));
                self.body(body);
            }
            Statement::Autoescape(_, body) => self.body(body),
            Statement::Macro(definition) => {
                self.each(definition.parameters.iter().flat_map(|(_, default)| default));
                self.body(&definition.body);
            }
            Statement::CallBlock { callee, arguments, caller } => {
                self.expression(callee);
                self.arguments(arguments);
                self.body(&caller.body);
            }
            Statement::Block(block) => self.body(&block.body),
            Statement::Extends(name) | Statement::Include { name, .. } | Statement::Import { name, .. } => match name {
                Expr::Const(Value::Str(name)) => self.add(Use::Template(name.clone())),
                computed => self.expression(computed),
            },
        }
    }

    fn each<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn arguments(&mut self, arguments: &Arguments) {
        self.each(arguments.iter().map(|(_, argument)| argument));
    }

    fn filter(&mut self, filter: &FilterOrTestCall, variable: Option<Str>) {
        self.add(Use::Filter(filter.name.clone(), variable));
        match (short(&filter.name), text_at(&filter.arguments, 0), text_at(&filter.arguments, 1)) {
            ("map", Some(name), _) => self.add(Use::Filter(name, None)),
            ("select" | "reject", Some(name), _) | ("selectattr" | "rejectattr", _, Some(name)) => {
                self.add(Use::Test(name))
            }
            _ => {}
        }
        self.arguments(&filter.arguments);
    }

    fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::Const(_) | Expr::Embedded(..) => {}
            Expr::Name(name) => self.add(Use::Variable(name.clone())),
            Expr::List(items) | Expr::Tuple(items) | Expr::Concat(items) => self.each(items),
            Expr::Map(entries) => self.each(entries.iter().flat_map(|(key, value)| [key, value])),
            Expr::Attribute(inner, _) | Expr::Not(inner) | Expr::Sign(_, inner) => self.expression(inner),
            Expr::Item(left, right) | Expr::Binary(_, left, right) | Expr::And(left, right) | Expr::Or(left, right) => {
                self.each([&**left, &**right]);
            }
            Expr::Slice(inner, bounds) => self.each([&**inner].into_iter().chain(bounds.iter().flatten())),
            Expr::Call(callee, arguments) => {
                match (&**callee, text_at(arguments, 0)) {
                    (Expr::Name(name), Some(lookup)) if matches!(&**name, "lookup" | "query" | "q") => {
                        let file = text_at(arguments, 1).filter(|_| short(&lookup) == "template");
                        self.add(Use::Lookup(lookup));
                        file.into_iter().for_each(|file| self.add(Use::Template(file)));
                    }
                    _ => self.expression(callee),
                }
                self.arguments(arguments);
            }
            Expr::Filter(input, filter) => {
                self.expression(input);
                self.filter(filter, if let Expr::Name(name) = &**input { Some(name.clone()) } else { None });
            }
            Expr::Test(input, test) => {
                self.expression(input);
                self.add(Use::Test(test.name.clone()));
                self.arguments(&test.arguments);
            }
            Expr::Compare(first, rest) => self.each([&**first].into_iter().chain(rest.iter().map(|(_, next)| next))),
            Expr::Choice { test, then, otherwise } => {
                self.each([test, then].into_iter().chain(otherwise).map(|part| &**part))
            }
        }
    }
}

/// A positional argument that is a string constant.
fn text_at(arguments: &Arguments, index: usize) -> Option<Str> {
    match arguments.get(index)? {
        (ArgumentKind::Positional, Expr::Const(Value::Str(text))) => Some(text.clone()),
        _ => None,
    }
}
