//! Runs statements.

use churten_value::{Result, Value};

use super::state::{Output, State};
use crate::ast::{Body, Expr, FilterOrTestCall, Statement, Target};
use crate::depth;
use crate::namespace::Namespace;
use crate::operator::Operator;

impl State<'_> {
    pub(super) fn run(&mut self, body: &Body, output: &mut Output) -> Result<()> {
        depth::with_stack(|| {
            body.iter().try_for_each(|(statement, line)| {
                self.statement(statement, *line, output).map_err(|error| self.locate(error, *line))
            })
        })
    }

    fn statement(&mut self, statement: &Statement, line: u32, output: &mut Output) -> Result<()> {
        match statement {
            Statement::Data(text) => self.print(text.into(), output),
            Statement::Print(_) if self.inheritance.parent.is_some() => Ok(()),
            Statement::Print(expression) => {
                let value = self.eval(expression)?;
                self.print(self.located(value, line), output)
            }
            Statement::If(branches, otherwise) => {
                for (test, line, body) in branches {
                    if self.holds(test).map_err(|error| self.locate(error, *line))? {
                        return self.run(body, output);
                    }
                }
                self.run(otherwise, output)
            }
            Statement::For(repetition) => {
                let source = self.eval(&repetition.source)?;
                self.repeat(repetition, &source, 0, output)
            }
            Statement::Set(target, expression) => self.set(target, expression),
            Statement::SetBlock(target, filters, body) => {
                let value = self.filtered(filters, body)?;
                self.assign(target, value)
            }
            Statement::FilterBlock(filters, body) => {
                let value = self.filtered(filters, body)?;
                self.print(self.located(value, line), output)
            }
            Statement::With(bindings, body) => {
                let values = bindings.iter().map(|(_, value)| self.eval(value)).collect::<Result<Vec<_>>>()?;
                self.scoped(|state| {
                    bindings.iter().zip(values).try_for_each(|((target, _), value)| state.assign(target, value))?;
                    state.run(body, output)
                })
            }
            // With native types, Jinja escapes nothing that is printed.
            Statement::Autoescape(enabled, body) => {
                self.eval(enabled).and_then(|_| self.scoped(|state| state.run(body, output)))
            }
            Statement::Macro(definition) => {
                let value = self.define(definition);
                self.bind(&definition.name, value)
            }
            Statement::CallBlock { callee, arguments, caller } => {
                let callee = self.eval(callee)?;
                let mut args = self.arguments(arguments)?;
                args.named.push(("caller".into(), self.define(caller)));
                let value = self.call(&callee, args)?;
                self.print(self.located(value, line), output)
            }
            Statement::Block(_) if self.inheritance.parent.is_some() => Ok(()),
            Statement::Block(block) => {
                let frame = if block.scoped { self.current } else { self.inheritance.top };
                self.run_block(&block.name, 0, frame, output)
            }
            Statement::Extends(name) => self.extend(name),
            Statement::Include { name, ignore_missing, with_context } => {
                self.include(name, *ignore_missing, *with_context, output)
            }
            Statement::Import { name, imported, with_context } => self.import(name, imported, *with_context),
        }
    }

    fn filtered(&mut self, filters: &[FilterOrTestCall], body: &Body) -> Result<Value> {
        let value = self.scoped(|state| state.captured(|state, output| state.run(body, output)))?;
        filters.iter().try_fold(value, |value, filter| self.filter(filter, value))
    }

    fn set(&mut self, target: &Target, expression: &Expr) -> Result<()> {
        let value = match (target, expression) {
            // In `ns.list = ns.list + [item]` the namespace lets go of the list first, so that it grows in place.
            (Target::Field(name, field), Expr::Binary(Operator::Add, left, right)) => {
                let left = self.eval(left)?;
                let right = self.eval(right)?;
                if let (Some(namespace), Value::List(_), Value::List(_)) =
                    (self.lookup(name)?.downcast::<Namespace>(), &left, &right)
                {
                    namespace.0.lock().insert(field, Value::None);
                }
                Operator::Add.apply(left, &right).and_then(|sum| churten_value::check_extent(&sum).map(|()| sum))?
            }
            _ => self.eval(expression)?,
        };
        self.assign(target, value)
    }
}
