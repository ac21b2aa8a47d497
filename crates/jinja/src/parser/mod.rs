//! Turns tokens into a tree. This file has the cursor; the grammar is in `expression` and `statement`.

mod expression;
mod statement;

use std::sync::Arc;

use churten_value::Str;

use crate::ast::{Block, Mentions};
use crate::lexer::{Parsed, SyntaxError, Token};

/// How deep the tree may be, so that dropping it cannot exhaust the stack.
const MAX_NESTING: usize = 500;

pub(crate) struct Parser {
    tokens: Vec<(Token, u32)>,
    at: usize,
    depth: usize,
    pub mentions: Mentions,
    pub blocks: Vec<Arc<Block>>,
}

impl Parser {
    pub fn new(tokens: Vec<(Token, u32)>) -> Self {
        Self { tokens, at: 0, depth: 0, mentions: Mentions::default(), blocks: Vec::new() }
    }

    fn ahead(&self, distance: usize) -> &Token {
        self.tokens.get(self.at + distance).map_or(&Token::End, |(token, _)| token)
    }

    fn peek(&self) -> &Token {
        self.ahead(0)
    }

    fn line(&self) -> u32 {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(1, |(_, line)| *line)
    }

    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(SyntaxError { message: message.into(), line: self.line() })
    }

    fn expected<T>(&self, what: impl std::fmt::Display) -> Parsed<T> {
        self.fail(match self.peek() {
            Token::End => format!("unexpected end of template, expected '{what}'."),
            other => format!("expected token '{what}', got '{other}'"),
        })
    }

    /// Whether the token at this distance is the given word or symbol.
    fn is_at(&self, distance: usize, text: &str) -> bool {
        match self.ahead(distance) {
            Token::Name(name) => name == text,
            Token::Symbol(symbol) => *symbol == text,
            _ => false,
        }
    }

    fn is(&self, text: &str) -> bool {
        self.is_at(0, text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    fn require(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(text) }
    }

    fn require_token(&mut self, token: &Token) -> Parsed<()> {
        if self.peek() != token {
            return self.expected(token);
        }
        self.at += 1;
        Ok(())
    }

    fn name(&mut self) -> Parsed<Str> {
        let Token::Name(name) = self.peek().clone() else { return self.expected("name") };
        self.at += 1;
        Ok(name)
    }

    /// Counts one more level of the tree, until the enclosing `nested` returns.
    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.fail(format!("nested deeper than the limit of {MAX_NESTING} levels"))
        } else {
            Ok(())
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let result = crate::depth::with_stack(|| parse(self));
        self.depth = depth;
        result
    }

    /// Items with commas between them, up to and including `closer`.
    fn separated<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.is(closer) {
                self.require(",")?;
            }
        }
        Ok(items)
    }
}
