//! Parsed templates and expressions.

use std::sync::Arc;

use churten_value::{Error, Origin, Result};

use crate::Syntax;
use crate::ast::{Block, Body, Expr, Mentions};
use crate::lexer::{self, SyntaxError};
use crate::parser::Parser;

#[derive(Debug)]
pub struct Template {
    pub(crate) body: Body,
    pub(crate) blocks: Vec<Arc<Block>>,
    pub(crate) syntax: Syntax,
    /// For a whole file: where line 0 of the body would be.
    file: Option<Origin>,
    pub(crate) mentions: Mentions,
}

impl Template {
    /// With `file`, errors point to their line in it.
    pub fn parse(text: &str, syntax: &Syntax, file: Option<&std::path::Path>) -> Result<Arc<Self>> {
        let mut syntax = syntax.clone();
        let wrong = |error: Error, line| {
            error.at(file.map(|file| Origin::new(file, line, 0)).as_ref()).context("Syntax error in template")
        };
        let source = syntax.read_header(text).map_err(|error| wrong(error, 1))?;
        syntax.check().map_err(|error| wrong(error, 0))?;
        let header = u32::from(source.len() < text.len());
        let syntax_error =
            |syntax_error: SyntaxError| wrong(Error::failed(syntax_error.message), syntax_error.line + header);
        let mut parser = Parser::new(lexer::template(source, &syntax).map_err(syntax_error)?);
        let body = parser.statements(&[]).map_err(syntax_error)?;
        let file = file.map(|file| Origin::new(file, header, 0));
        Ok(Arc::new(Self { body, blocks: parser.blocks, syntax, file, mentions: parser.mentions }))
    }

    pub fn mentions(&self) -> &Mentions {
        &self.mentions
    }

    pub(crate) fn header_lines(&self) -> u32 {
        self.file.as_ref().map_or(0, |file| file.line)
    }

    pub(crate) fn locate(&self, error: Error, line: u32) -> Error {
        match &self.file {
            Some(file) => error.at(&Origin { line: file.line + line, ..file.clone() }),
            None => error,
        }
    }
}

#[derive(Debug)]
pub struct Expression {
    pub(crate) tree: Expr,
    pub(crate) mentions: Mentions,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Arc<Self>> {
        let syntax_error = |syntax_error: SyntaxError| {
            Error::failed(syntax_error.message).context(if Syntax::default().could_be_template(text) {
                "Syntax error in expression. Template delimiters are not supported in expressions"
            } else {
                "Syntax error in expression"
            })
        };
        let mut parser = Parser::new(lexer::expression(text).map_err(syntax_error)?);
        let tree = parser.whole_expression().map_err(syntax_error)?;
        Ok(Arc::new(Self { tree, mentions: parser.mentions }))
    }

    pub fn mentions(&self) -> &Mentions {
        &self.mentions
    }
}
