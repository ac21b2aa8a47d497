//! The grammar of statements.

use std::sync::Arc;

use churten_value::Str;

use super::Parser;
use crate::ast::{Block, Body, Expr, FilterOrTestCall, For, Imported, Macro, Statement, Target};
use crate::lexer::{Parsed, Token};

impl Parser {
    /// Statements up to one of the words in `ends`, which is left unread; with none, up to the end of the text.
    pub fn statements(&mut self, ends: &[&str]) -> Parsed<Body> {
        let awaited = || match ends {
            [] => String::new(),
            _ => format!(" Jinja was looking for the following tags: '{}'.", ends.join("' or '")),
        };
        let mut body = Vec::new();
        loop {
            let token = self.peek().clone();
            let line = self.line();
            self.at += 1;
            match token {
                Token::Data(text) => body.push((Statement::Data(text), line)),
                Token::PrintStart => {
                    body.push((Statement::Print(self.tuple(Self::expression)?), line));
                    self.require_token(&Token::PrintEnd)?;
                }
                Token::BlockStart if ends.iter().any(|end| self.is(end)) => return Ok(body),
                Token::BlockStart => {
                    let Ok(tag) = self.name() else { return self.fail("tag name expected") };
                    let Some(statement) = self.nested(|parser| parser.statement(&tag))? else {
                        return self.fail(format!("Encountered unknown tag '{tag}'.{}", awaited()));
                    };
                    body.push((statement, line));
                    self.require_token(&Token::BlockEnd)?;
                }
                _ if ends.is_empty() => return Ok(body),
                _ => return self.fail(format!("Unexpected end of template.{}", awaited())),
            }
        }
    }

    /// The rest of an opening tag, and the statements after it.
    fn body(&mut self, ends: &[&str]) -> Parsed<Body> {
        self.eat(":");
        self.require_token(&Token::BlockEnd)?;
        self.statements(ends)
    }

    fn body_until(&mut self, end: &str) -> Parsed<Body> {
        let body = self.body(&[end])?;
        self.require(end)?;
        Ok(body)
    }

    fn statement(&mut self, tag: &str) -> Parsed<Option<Statement>> {
        self.mentions.loads |= matches!(tag, "extends" | "include" | "import" | "from");
        Ok(Some(match tag {
            "if" => self.branches()?,
            "for" => self.repetition()?,
            "set" => self.assignment()?,
            "with" => self.bindings()?,
            "block" => self.block()?,
            "call" => self.call_block()?,
            "from" => self.import_names()?,
            "print" => Statement::Print(self.expression()?),
            "extends" => Statement::Extends(self.expression()?),
            "autoescape" => Statement::Autoescape(self.expression()?, self.body_until("endautoescape")?),
            "filter" => {
                let first = self.filter()?;
                Statement::FilterBlock(self.filters(vec![first])?, self.body_until("endfilter")?)
            }
            "macro" => {
                let name = self.name()?;
                let parameters = self.parameters()?;
                Statement::Macro(self.macro_body(name, parameters, "endmacro")?)
            }
            "include" => {
                let name = self.expression()?;
                let ignore_missing = self.is_at(1, "missing") && self.eat("ignore") && self.eat("missing");
                Statement::Include { name, ignore_missing, with_context: self.context().unwrap_or(true) }
            }
            "import" => {
                let name = self.expression()?;
                self.require("as")?;
                let imported = Imported::Module(self.name()?);
                Statement::Import { name, imported, with_context: self.context().unwrap_or(false) }
            }
            _ => return Ok(None),
        }))
    }

    fn branches(&mut self) -> Parsed<Statement> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat("elif") {
            let line = self.line();
            branches.push((self.tuple(Self::either)?, line, self.body(&["elif", "else", "endif"])?));
        }
        Ok(Statement::If(branches, self.otherwise("endif")?))
    }

    fn otherwise(&mut self, end: &str) -> Parsed<Body> {
        if self.eat("else") { self.body_until(end) } else { self.require(end).map(|()| Vec::new()) }
    }

    fn repetition(&mut self) -> Parsed<Statement> {
        let target = self.targets()?;
        self.require("in")?;
        let source = self.tuple(Self::either)?;
        let filter = if self.eat("if") { Some(self.expression()?) } else { None };
        let recursive = self.eat("recursive");
        let start = self.mentions.names.len();
        let body = self.body(&["endfor", "else"])?;
        let reads_loop = self.mentions.loads || self.is_named_since(start, "loop") || !self.blocks.is_empty();
        let otherwise = self.otherwise("endfor")?;
        Ok(Statement::For(Arc::new(For { target, source, filter, recursive, reads_loop, body, otherwise })))
    }

    fn is_named_since(&self, start: usize, name: &str) -> bool {
        self.mentions.names.iter().skip(start).any(|named| named == name)
    }

    fn targets(&mut self) -> Parsed<Target> {
        let first = self.target()?;
        if !self.is(",") {
            return Ok(first);
        }
        let mut targets = vec![first];
        while self.eat(",") && !self.is(")") && !self.is("in") {
            targets.push(self.target()?);
        }
        Ok(Target::Unpack(targets))
    }

    fn target(&mut self) -> Parsed<Target> {
        if self.eat("(") {
            let inside = self.nested(Self::targets)?;
            return self.require(")").map(|()| inside);
        }
        let name = self.name()?;
        if matches!(&*name, "true" | "false" | "none" | "True" | "False" | "None") {
            return self.fail(format!("can't assign to '{name}'"));
        }
        Ok(if self.eat(".") { Target::Field(name, self.name()?) } else { Target::Name(name) })
    }

    fn assignment(&mut self) -> Parsed<Statement> {
        let target = self.targets()?;
        if self.eat("=") {
            return Ok(Statement::Set(target, self.tuple(Self::expression)?));
        }
        Ok(Statement::SetBlock(target, self.filters(Vec::new())?, self.body_until("endset")?))
    }

    fn filters(&mut self, mut filters: Vec<FilterOrTestCall>) -> Parsed<Vec<FilterOrTestCall>> {
        while self.eat("|") {
            filters.push(self.filter()?);
        }
        Ok(filters)
    }

    fn bindings(&mut self) -> Parsed<Statement> {
        let mut bindings = Vec::new();
        while *self.peek() != Token::BlockEnd {
            if !bindings.is_empty() {
                self.require(",")?;
            }
            let target = self.targets()?;
            self.require("=")?;
            bindings.push((target, self.expression()?));
        }
        Ok(Statement::With(bindings, self.body_until("endwith")?))
    }

    fn block(&mut self) -> Parsed<Statement> {
        let name = self.name()?;
        let scoped = self.eat("scoped");
        let required = self.eat("required");
        let body = self.body_until("endblock")?;
        self.eat(&name);
        if self.blocks.iter().any(|block| block.name == name) {
            return self.fail(format!("block '{name}' defined twice"));
        }
        let block = Arc::new(Block { name, scoped, required, body });
        self.blocks.push(block.clone());
        Ok(Statement::Block(block))
    }

    fn parameters(&mut self) -> Parsed<Vec<(Str, Option<Expr>)>> {
        self.require("(")?;
        let mut defaulted = false;
        self.separated(")", |parser| {
            let name = parser.name()?;
            let default = if parser.eat("=") { Some(parser.expression()?) } else { None };
            if defaulted && default.is_none() {
                return parser.fail("non-default argument follows default argument");
            }
            defaulted = default.is_some();
            Ok((name, default))
        })
    }

    fn macro_body(&mut self, name: Str, parameters: Vec<(Str, Option<Expr>)>, end: &str) -> Parsed<Arc<Macro>> {
        let start = self.mentions.names.len();
        let body = self.body_until(end)?;
        let [reads_varargs, reads_kwargs, reads_caller] = ["varargs", "kwargs", "caller"]
            .map(|special| self.is_named_since(start, special) && !parameters.iter().any(|(name, _)| name == special));
        Ok(Arc::new(Macro { name, parameters, reads_varargs, reads_kwargs, reads_caller, body }))
    }

    fn call_block(&mut self) -> Parsed<Statement> {
        let parameters = if self.is("(") { self.parameters()? } else { Vec::new() };
        let Expr::Call(callee, arguments) = self.expression()? else { return self.fail("expected call") };
        let caller = self.macro_body("caller".into(), parameters, "endcall")?;
        Ok(Statement::CallBlock { callee: *callee, arguments, caller })
    }

    /// `with context` or `without context`, if either comes next.
    fn context(&mut self) -> Option<bool> {
        let with = self.is("with");
        ((with || self.is("without")) && self.is_at(1, "context")).then(|| {
            self.at += 2;
            with
        })
    }

    fn import_names(&mut self) -> Parsed<Statement> {
        let name = self.expression()?;
        self.require("import")?;
        let mut names = Vec::new();
        let context = loop {
            if let Some(context) = self.context() {
                break Some(context);
            }
            let original = self.name()?;
            if original.starts_with('_') {
                return self.fail("names starting with an underline can not be imported");
            }
            let alias = if self.eat("as") { self.name()? } else { original.clone() };
            names.push((original, alias));
            if !self.eat(",") {
                break self.context();
            }
        };
        Ok(Statement::Import { name, imported: Imported::Names(names), with_context: context.unwrap_or(false) })
    }
}
