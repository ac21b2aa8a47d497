//! Builds the tree of a JMESPath query, by precedence climbing.

use churten_value::{Error, Result, Value};

use super::lexer::{Token, tokens};

/// Bounds both the parser's recursion and the tree's height.
const MAX_NESTING: usize = 100;

pub(super) enum Node {
    Current,
    Constant(Value),
    Field(Value),
    Index(i64),
    Slice([Value; 3]),
    /// The current list with the lists in it opened.
    Flatten,
    /// The values of the current mapping.
    Values,
    /// The items of the current list that meet a condition.
    Where(Box<Node>),
    /// The node applied to each item of the current list, with the nulls dropped.
    Each(Box<Node>),
    /// The second applied to the result of the first.
    Then(Box<[Node; 2]>),
    Binary(&'static str, Box<[Node; 2]>),
    Not(Box<Node>),
    List(Vec<Node>),
    Mapping(Vec<(Value, Node)>),
    Call(Value, Vec<Node>),
    /// `&node`, which a function applies itself.
    Reference(Box<Node>),
}

pub(super) fn parse(query: &str) -> Result<Node> {
    let mut parser = Parser { tokens: tokens(query)?, at: 0, depth: 0 };
    let tree = parser.expression(0)?;
    if *parser.peek(0) == Token::End { Ok(tree) } else { Err(parser.unexpected()) }
}

struct Parser {
    tokens: Vec<(Token, usize)>,
    at: usize,
    depth: usize,
}

/// How tightly a symbol binds what is on its left.
fn power(symbol: &str) -> u8 {
    match symbol {
        "|" => 1,
        "||" => 2,
        "&&" => 3,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => 5,
        "[]" => 9,
        "*" => 20,
        "[?" => 21,
        "." => 40,
        "!" => 45,
        "[" => 55,
        _ => 0,
    }
}

fn then(first: Node, second: Node) -> Node {
    Node::Then(Box::new([first, second]))
}

impl Parser {
    fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.at + ahead).map_or(&Token::End, |(token, _)| token)
    }

    fn symbol(&self, ahead: usize) -> &'static str {
        if let Token::Symbol(symbol) = self.peek(ahead) { symbol } else { "" }
    }

    fn accept(&mut self, symbol: &str) -> bool {
        let found = self.symbol(0) == symbol;
        self.at += usize::from(found);
        found
    }

    fn close<T>(&mut self, symbol: &str, result: T) -> Result<T> {
        if self.accept(symbol) { Ok(result) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Error {
        Error::failed(
            self.tokens
                .get(self.at)
                .map_or("It ends too soon.".into(), |(_, column)| format!("Unexpected token at column {column}.")),
        )
    }

    fn expression(&mut self, floor: u8) -> Result<Node> {
        let outer = self.depth;
        self.deepen()?;
        let mut node = self.operand()?;
        while power(self.symbol(0)) > floor {
            self.deepen()?;
            node = self.continuation(node)?;
        }
        self.depth = outer;
        Ok(node)
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            Err(Error::failed(format!("It nests deeper than the limit of {MAX_NESTING} levels.")))
        } else {
            Ok(())
        }
    }

    fn operand(&mut self) -> Result<Node> {
        let token = self.peek(0).clone();
        self.at += 1;
        match token {
            Token::Name(name) if self.accept("(") => {
                let arguments =
                    if self.accept(")") { Vec::new() } else { self.separated(")", |parser| parser.expression(0))? };
                Ok(Node::Call(name, arguments))
            }
            Token::Name(name) | Token::QuotedName(name) => Ok(Node::Field(name)),
            Token::Literal(value) => Ok(Node::Constant(value)),
            Token::Symbol("@") => Ok(Node::Current),
            Token::Symbol("*") => self.projection(Node::Values, power("*")),
            Token::Symbol("&") => Ok(Node::Reference(self.expression(0)?.into())),
            Token::Symbol("!") => Ok(Node::Not(self.expression(power("!"))?.into())),
            Token::Symbol("(") => self.expression(0).and_then(|inner| self.close(")", inner)),
            Token::Symbol("{") => self.separated("}", Self::entry).map(Node::Mapping),
            Token::Symbol("[") if !self.is_subscript() => self.list(),
            Token::Symbol(open @ ("[" | "[]" | "[?")) => self.subscript(open),
            _ => {
                self.at -= 1;
                Err(self.unexpected())
            }
        }
    }

    fn continuation(&mut self, left: Node) -> Result<Node> {
        let symbol = self.symbol(0);
        if matches!(symbol, "*" | "!") {
            return Err(self.unexpected());
        }
        self.at += 1;
        let right = match symbol {
            "." if self.accept("*") => self.projection(Node::Values, power("."))?,
            "." => self.after_dot(power("."))?,
            "[" | "[]" | "[?" => self.subscript(symbol)?,
            "|" => self.expression(power("|"))?,
            _ => return Ok(Node::Binary(symbol, Box::new([left, self.expression(power(symbol))?]))),
        };
        Ok(then(left, right))
    }

    fn is_subscript(&self) -> bool {
        matches!(self.peek(0), Token::Number(_))
            || self.symbol(0) == ":"
            || (self.symbol(0), self.symbol(1)) == ("*", "]")
    }

    fn subscript(&mut self, open: &str) -> Result<Node> {
        let source = match open {
            "[]" => Node::Flatten,
            "[?" => self.expression(0).and_then(|condition| self.close("]", Node::Where(condition.into())))?,
            _ if self.accept("*") => self.close("]", Node::Current)?,
            _ => match self.bounds()? {
                index @ Node::Index(_) => return Ok(index),
                slice => slice,
            },
        };
        self.projection(source, power(if open == "[" { "*" } else { open }))
    }

    fn bounds(&mut self) -> Result<Node> {
        let mut bounds = [None; 3];
        let mut colons = 0;
        loop {
            if let Token::Number(number) = *self.peek(0) {
                bounds[colons] = Some(number);
                self.at += 1;
            }
            if colons == 2 || !self.accept(":") {
                break;
            }
            colons += 1;
        }
        let node = if colons > 0 {
            Node::Slice(bounds.map(Value::from))
        } else {
            Node::Index(bounds[0].ok_or_else(|| self.unexpected())?)
        };
        self.close("]", node)
    }

    /// What follows applies to each item that the source gives.
    fn projection(&mut self, source: Node, floor: u8) -> Result<Node> {
        let each = match self.symbol(0) {
            "[" | "[?" => self.expression(floor)?,
            _ if self.accept(".") => self.after_dot(floor)?,
            _ => Node::Current,
        };
        Ok(then(source, Node::Each(each.into())))
    }

    fn after_dot(&mut self, floor: u8) -> Result<Node> {
        match self.peek(0) {
            Token::Name(_) | Token::QuotedName(_) | Token::Symbol("*") => self.expression(floor),
            Token::Symbol("{") => self.operand(),
            _ => self.close("[", ()).and_then(|()| self.list()),
        }
    }

    fn list(&mut self) -> Result<Node> {
        self.separated("]", |parser| parser.expression(0)).map(Node::List)
    }

    fn entry(&mut self) -> Result<(Value, Node)> {
        let (Token::Name(key) | Token::QuotedName(key)) = self.peek(0).clone() else { return Err(self.unexpected()) };
        self.at += 1;
        Ok((self.close(":", key)?, self.expression(0)?))
    }

    fn separated<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        self.close(end, items)
    }
}
