//! Evaluates expressions.

use churten_value::{Error, List, Map, Result, Value, check_extent, check_size};

use super::Callable;
use super::state::State;
use crate::ast::{ArgumentKind, Arguments, Expr, FilterOrTestCall};
use crate::class::Class;
use crate::marker::LenientUndefined;
use crate::{Args, Joining, Marker, access, attributes, depth, identities, lazy, ops, shallow};

impl State<'_> {
    pub fn eval(&mut self, expression: &Expr) -> Result<Value> {
        match expression {
            Expr::Const(value) => Ok(value.clone()),
            Expr::Name(name) => self.lookup(name),
            _ => depth::with_stack(|| self.compound(expression)).and_then(|value| check_extent(&value).map(|()| value)),
        }
    }

    pub(super) fn holds(&mut self, expression: &Expr) -> Result<bool> {
        access::truth(&self.eval(expression)?)
    }

    fn compound(&mut self, expression: &Expr) -> Result<Value> {
        match expression {
            Expr::Const(_) | Expr::Name(_) => self.eval(expression),
            Expr::Embedded(text, placement) => self.environment.embedded(text, *placement),
            Expr::List(items) => self.list(items).map(Value::List),
            Expr::Tuple(items) => self.list(items).map(Value::Tuple),
            Expr::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, value)| Ok((access::key(&self.eval(key)?)?, self.eval(value)?)));
                entries.collect::<Result<Map>>().map(Value::Map)
            }
            Expr::Attribute(owner, name) if self.joining != Joining::Values && name.as_str() == Some("__class__") => {
                let class_name = self.environment.filter("type_debug", self.eval(owner)?, Args::default())?;
                Ok(Value::object(Class(class_name.to_text())))
            }
            Expr::Attribute(owner, name) => attributes::attribute(&self.eval(owner)?, name),
            Expr::Item(owner, key) => {
                let (owner, key) = (self.eval(owner)?, self.eval(key)?);
                // A list finds nothing under an undefined index, where a mapping fails to hash the key.
                if self.joining != Joining::Values && Marker::is_undefined(&key) && !access::is_mapping(&owner) {
                    return Ok(key);
                }
                attributes::item(&owner, &key)
            }
            Expr::Slice(owner, bounds) => {
                let owner = self.eval(owner)?;
                let [start, stop, step] =
                    bounds.each_ref().map(|bound| bound.as_ref().map_or(Ok(Value::None), |bound| self.eval(bound)));
                access::slice(&owner, &[start?, stop?, step?])
            }
            Expr::Call(callee, arguments) => {
                let callee = self.eval(callee)?;
                let args = self.arguments(arguments)?;
                let may_give_undefined = match callee.downcast() {
                    Some(Callable::Function(name)) => **name == *"undef",
                    Some(Callable::Method(_, name)) => {
                        matches!(&**name, "get" | "setdefault") && self.only_stores(&callee, &args)
                    }
                    _ => false,
                };
                let result = self.call(&callee, args)?;
                if Marker::of(&result).is_some() && !(may_give_undefined && Marker::is_undefined(&result)) {
                    return self.environment.failed_call(result);
                }
                let is_function = matches!(callee.downcast(), Some(Callable::Function(_)));
                if is_function && self.identities_since.is_some() {
                    return Ok(lazy::identify(&result, self.identities_since));
                }
                Ok(result)
            }
            Expr::Filter(input, filter) => {
                let input = self.eval(input)?;
                self.filter(filter, input)
            }
            Expr::Test(input, test) => {
                let input = self.eval(input)?;
                let args = self.arguments(&test.arguments)?;
                self.environment.test(&test.name, input, args)
            }
            Expr::Not(operand) => Ok((!self.holds(operand)?).into()),
            Expr::Sign(sign, operand) => ops::signed(*sign, &self.eval(operand)?),
            Expr::Binary(operator, left, right) => operator.apply(self.eval(left)?, &self.eval(right)?),
            Expr::And(left, right) | Expr::Or(left, right) => {
                let left = self.eval(left)?;
                if access::truth(&left)? == matches!(expression, Expr::Or(..)) { Ok(left) } else { self.eval(right) }
            }
            Expr::Concat(parts) => {
                let mut text = String::new();
                for part in parts {
                    text.push_str(&access::text(&self.eval(part)?)?);
                    check_size(text.len())?;
                }
                Ok(text.into())
            }
            Expr::Compare(first, rest) => {
                let mut left = self.eval(first)?;
                for (comparison, right) in rest {
                    let right = self.eval(right)?;
                    if !comparison.holds(&left, &right)? {
                        return Ok(false.into());
                    }
                    left = right;
                }
                Ok(true.into())
            }
            Expr::Choice { test, then, otherwise } => match (self.holds(test)?, otherwise) {
                (true, _) => self.eval(then),
                (false, Some(otherwise)) => self.eval(otherwise),
                (false, None) => Ok(Value::object(LenientUndefined)),
            },
        }
    }

    fn list(&mut self, items: &[Expr]) -> Result<List> {
        items.iter().map(|item| self.eval(item)).collect()
    }

    pub(super) fn filter(&mut self, filter: &FilterOrTestCall, input: Value) -> Result<Value> {
        let args = self.arguments(&filter.arguments)?;
        if self.identities_since.is_none() {
            return self.environment.filter(&filter.name, input, args);
        }
        let identify = |value: &Value| lazy::identify(value, self.identities_since);
        let input = identify(&input);
        let args = args.try_map(|value| Ok(identify(value)))?;
        let operands: Vec<_> = args.values().chain([&input]).map(Value::identity).collect();
        let passes_operand = identities::passes_operand(&filter.name, &args);
        let mut result = self.environment.filter(&filter.name, input, args)?;
        if operands.contains(&result.identity()) && !passes_operand {
            result = result.with_identity(None);
        }
        Ok(identify(&result))
    }

    pub(super) fn arguments(&mut self, arguments: &Arguments) -> Result<Args> {
        let mut args = Args::default();
        for (passing, expression) in arguments {
            let value = self.eval(expression)?;
            match passing {
                ArgumentKind::Positional => args.positional.push(value),
                ArgumentKind::Named(name) => args.named.push((name.clone(), value)),
                ArgumentKind::Spread => args.positional.extend_from_slice(&access::iterate(&value)?),
                ArgumentKind::SpreadNamed => {
                    let Value::Map(entries) = shallow(&value)? else {
                        return Err(Error::failed(format!(
                            "argument after ** must be a mapping, not {}",
                            value.type_name()
                        )));
                    };
                    for (name, value) in &entries {
                        let name = name.as_text().ok_or_else(|| Error::failed("keywords must be strings"))?;
                        args.named.push((name.clone(), value.clone()));
                    }
                }
            }
        }
        Ok(args)
    }
}
