//! The grammar of expressions, from the loosest binding to the tightest.

use churten_value::{Str, Value};

use super::Parser;
use crate::ast::{ArgumentKind, Arguments, Expr, FilterOrTestCall, Placement};
use crate::lexer::{Parsed, Token};
use crate::methods::names;
use crate::operator::{Comparison, Operator};

const COMPARISONS: [Comparison; 7] = [
    Comparison::Equal,
    Comparison::NotEqual,
    Comparison::Less,
    Comparison::LessOrEqual,
    Comparison::Greater,
    Comparison::GreaterOrEqual,
    Comparison::In,
];

impl Parser {
    /// One expression and nothing after it.
    pub fn whole_expression(&mut self) -> Parsed<Expr> {
        let expression = self.expression()?;
        if *self.peek() == Token::End { Ok(expression) } else { self.fail("chunk after expression") }
    }

    /// An expression, or several with commas, which make a tuple.
    pub(super) fn tuple(&mut self, item: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let ends = |parser: &Self| matches!(parser.peek(), Token::PrintEnd | Token::BlockEnd | Token::Symbol(")"));
        if ends(self) {
            return self.fail(format!("Expected an expression, got '{}'", self.peek()));
        }
        let first = self.nested(item)?;
        if !self.is(",") {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.eat(",") && !ends(self) {
            items.push(self.nested(item)?);
        }
        Ok(Expr::Tuple(items))
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let mut value = parser.either()?;
            while parser.eat("if") {
                parser.deepen()?;
                let test = Box::new(parser.either()?);
                let otherwise = if parser.eat("else") { Some(Box::new(parser.expression()?)) } else { None };
                value = Expr::Choice { test, then: Box::new(value), otherwise };
            }
            Ok(value)
        })
    }

    pub(super) fn either(&mut self) -> Parsed<Expr> {
        let mut left = self.both()?;
        while self.eat("or") {
            self.deepen()?;
            left = Expr::Or(Box::new(left), Box::new(self.both()?));
        }
        Ok(left)
    }

    fn both(&mut self) -> Parsed<Expr> {
        let mut left = self.negation()?;
        while self.eat("and") {
            self.deepen()?;
            left = Expr::And(Box::new(left), Box::new(self.negation()?));
        }
        Ok(left)
    }

    fn negation(&mut self) -> Parsed<Expr> {
        if self.eat("not") { Ok(Expr::Not(Box::new(self.nested(Self::negation)?))) } else { self.comparison() }
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        let first = self.sum()?;
        let mut rest = Vec::new();
        loop {
            if self.is("not") && self.is_at(1, "in") {
                self.at += 2;
                rest.push((Comparison::NotIn, self.sum()?));
            } else if let Some(comparison) = COMPARISONS.into_iter().find(|comparison| self.eat(comparison.symbol())) {
                rest.push((comparison, self.sum()?));
            } else {
                return Ok(if rest.is_empty() { first } else { Expr::Compare(Box::new(first), rest) });
            }
        }
    }

    fn binary(&mut self, operators: &[Operator], operand: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let mut left = operand(self)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator.symbol())) {
            self.deepen()?;
            left = Expr::Binary(*operator, Box::new(left), Box::new(operand(self)?));
        }
        Ok(left)
    }

    fn sum(&mut self) -> Parsed<Expr> {
        self.binary(&[Operator::Add, Operator::Subtract], Self::concatenation)
    }

    fn concatenation(&mut self) -> Parsed<Expr> {
        let first = self.product()?;
        if !self.is("~") {
            return Ok(first);
        }
        let mut parts = vec![first];
        while self.eat("~") {
            parts.push(self.product()?);
        }
        Ok(Expr::Concat(parts))
    }

    fn product(&mut self) -> Parsed<Expr> {
        self.binary(&[Operator::Multiply, Operator::Divide, Operator::FloorDivide, Operator::Modulo], Self::power)
    }

    fn power(&mut self) -> Parsed<Expr> {
        self.binary(&[Operator::Power], |parser| parser.nested(Self::filtered))
    }

    fn filtered(&mut self) -> Parsed<Expr> {
        let mut value = self.signed()?;
        loop {
            value = if self.eat("|") {
                Expr::Filter(Box::new(value), Box::new(self.filter()?))
            } else if self.eat("is") {
                self.test(value)?
            } else if self.eat("(") {
                Expr::Call(Box::new(value), self.arguments()?)
            } else {
                return Ok(value);
            };
            self.deepen()?;
        }
    }

    fn signed(&mut self) -> Parsed<Expr> {
        let value = match [Operator::Subtract, Operator::Add].into_iter().find(|sign| self.eat(sign.symbol())) {
            Some(sign) => Expr::Sign(sign, Box::new(self.nested(Self::signed)?)),
            None => self.primary()?,
        };
        self.postfix(value)
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let token = self.peek().clone();
        self.at += 1;
        Ok(match token {
            Token::Name(name) => match &*name {
                "true" | "True" => Expr::Const(true.into()),
                "false" | "False" => Expr::Const(false.into()),
                "none" | "None" => Expr::Const(Value::None),
                _ => {
                    self.mentions.names.push(name.clone());
                    Expr::Name(name)
                }
            },
            Token::Text(text) => self.string(text),
            Token::Number(number) => Expr::Const(number),
            Token::Symbol("(") if self.eat(")") => Expr::Tuple(Vec::new()),
            Token::Symbol("(") => {
                let inside = self.tuple(Self::expression)?;
                self.require(")")?;
                inside
            }
            Token::Symbol("[") => Expr::List(self.separated("]", Self::expression)?),
            Token::Symbol("{") => Expr::Map(self.separated("}", |parser| {
                let key = parser.expression()?;
                parser.require(":")?;
                Ok((key, parser.expression()?))
            })?),
            other => {
                self.at -= 1;
                return self.fail(format!("unexpected '{other}'"));
            }
        })
    }

    fn string(&mut self, mut text: Str) -> Expr {
        while let Token::Text(more) = self.peek() {
            text = format!("{text}{more}").into();
            self.at += 1;
        }
        self.mentions.strings.push(text.clone());
        if text.clone().with_trust(true).is_template() {
            Expr::Embedded(text, Placement::Elsewhere)
        } else {
            Expr::Const(text.into())
        }
    }

    fn postfix(&mut self, mut value: Expr) -> Parsed<Expr> {
        loop {
            value = if self.eat(".") {
                let field = self.peek().clone();
                self.at += 1;
                match field {
                    Token::Name(name) => {
                        self.mentions.mutates |= names::mutates(&name);
                        Expr::Attribute(Box::new(value), name.into())
                    }
                    Token::Number(index @ Value::Int(_)) => Expr::Item(Box::new(value), Box::new(Expr::Const(index))),
                    _ => return self.fail("expected name or number"),
                }
            } else if self.eat("[") {
                self.subscript(value)?
            } else if self.eat("(") {
                let mut arguments = self.arguments()?;
                if matches!(&value, Expr::Name(name) if matches!(&**name, "lookup" | "query" | "q")) {
                    for (kind, argument) in arguments.iter_mut().skip(1) {
                        match kind {
                            ArgumentKind::Positional => place_strings(argument, Placement::LookupTerm),
                            ArgumentKind::Named(name) if name == "template_vars" => {
                                place_strings(argument, Placement::NearLookupTerm);
                            }
                            _ => {}
                        }
                    }
                }
                Expr::Call(Box::new(value), arguments)
            } else {
                return Ok(value);
            };
            self.deepen()?;
        }
    }

    fn subscript(&mut self, value: Expr) -> Parsed<Expr> {
        let bound = |parser: &mut Self| (!parser.is(":") && !parser.is("]")).then(|| parser.expression()).transpose();
        let start = bound(self)?;
        if self.eat(":") {
            let stop = bound(self)?;
            let step = if self.eat(":") { bound(self)? } else { None };
            self.require("]")?;
            return Ok(Expr::Slice(Box::new(value), Box::new([start, stop, step])));
        }
        let key = match start {
            Some(first) if self.eat(",") => {
                Expr::Tuple([first].into_iter().chain(self.separated("]", Self::expression)?).collect())
            }
            key => {
                self.require("]")?;
                key.unwrap_or(Expr::Tuple(Vec::new()))
            }
        };
        Ok(Expr::Item(Box::new(value), Box::new(key)))
    }

    /// The arguments after an opening parenthesis.
    fn arguments(&mut self) -> Parsed<Arguments> {
        let mut names: Vec<Str> = Vec::new();
        self.separated(")", |parser| {
            let passing = if parser.eat("*") {
                ArgumentKind::Spread
            } else if parser.eat("**") {
                ArgumentKind::SpreadNamed
            } else if parser.is_at(1, "=") {
                let name = parser.name()?;
                parser.at += 1;
                if names.contains(&name) {
                    return parser.fail(format!("keyword argument repeated: {name}"));
                }
                names.push(name.clone());
                ArgumentKind::Named(name)
            } else if !names.is_empty() {
                return parser.fail("invalid syntax for function call expression");
            } else {
                ArgumentKind::Positional
            };
            Ok((passing, parser.expression()?))
        })
    }

    fn dotted_name(&mut self) -> Parsed<Str> {
        let mut name = self.name()?;
        while self.eat(".") {
            name = format!("{name}.{}", self.name()?).into();
        }
        Ok(name)
    }

    pub(super) fn filter(&mut self) -> Parsed<FilterOrTestCall> {
        let name = self.dotted_name()?;
        self.mentions.filters.push(name.clone());
        Ok(FilterOrTestCall { name, arguments: if self.eat("(") { self.arguments()? } else { Vec::new() } })
    }

    fn test(&mut self, value: Expr) -> Parsed<Expr> {
        let negated = self.eat("not");
        let name = self.dotted_name()?;
        self.mentions.tests.push(name.clone());
        let bare = match self.peek() {
            Token::Name(word) if word == "is" => return self.fail("You cannot chain multiple tests with is"),
            Token::Name(word) => !matches!(&**word, "else" | "or" | "and"),
            token => matches!(token, Token::Text(_) | Token::Number(_) | Token::Symbol("[" | "{")),
        };
        let arguments = if bare {
            let argument = self.primary()?;
            vec![(ArgumentKind::Positional, self.postfix(argument)?)]
        } else if self.eat("(") {
            self.arguments()?
        } else {
            Vec::new()
        };
        let test = Expr::Test(Box::new(value), Box::new(FilterOrTestCall { name, arguments }));
        Ok(if negated { Expr::Not(Box::new(test)) } else { test })
    }
}

fn place_strings(expression: &mut Expr, placement: Placement) {
    let place = |inner: &mut Expr| place_strings(inner, placement);
    match expression {
        Expr::Embedded(_, own) => *own = placement,
        Expr::List(items) | Expr::Tuple(items) => items.iter_mut().for_each(place),
        Expr::Map(entries) => entries.iter_mut().for_each(|(_, value)| place(value)),
        Expr::Concat(parts) => parts.iter_mut().for_each(|part| place_strings(part, Placement::NearLookupTerm)),
        Expr::Choice { then, otherwise, .. } => {
            place(then);
            otherwise.as_deref_mut().map(place);
        }
        _ => {}
    }
}
