//! A place in a list of tokens.

use super::lexer::{Kind, Token};
use crate::error::{Checked, Fault, Span};
use crate::limits;

/// Hands out tokens in order, and then `Kind::End` for ever.
#[derive(Default)]
pub struct Cursor<'a> {
    tokens: Vec<Token<'a>>,
    /// The index of the next token.
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: Vec<Token<'a>>) -> Self {
        Self { tokens, at: 0 }
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens.get(self.at + count).copied().unwrap_or_else(|| Token {
            span: self.tokens.last().map(|last| last.span).unwrap_or_default(),
            ..Token::default()
        })
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    /// The tokens taken from index `first` on.
    pub fn since(&self, first: usize) -> &[Token<'a>] {
        &self.tokens[first..self.at]
    }

    pub fn at_end(&self) -> bool {
        self.at == self.tokens.len()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += usize::from(seen);
        seen
    }

    /// Takes `text`, or points at the place after the last token where it belongs.
    pub fn expect(&mut self, text: &str) -> Checked<()> {
        if self.eat(text) {
            return Ok(());
        }
        let message = format!("expected `{text}`, found {}", self.found());
        let end = self.tokens.get(self.at.saturating_sub(1)).map_or(0, |last| last.span.end);
        Span { start: end, end }.fail(message, format!("add `{text}` here"))
    }

    /// Takes an identifier.
    pub fn name(&mut self, what: &str) -> Checked<Token<'a>> {
        if self.peek().kind != Kind::Word {
            return Err(self.unexpected(what, "a name is made of ASCII letters, digits and `_`"));
        }
        Ok(self.take())
    }

    /// Takes an identifier that names a struct or field.
    pub fn short_name(&mut self, what: &str) -> Checked<Token<'a>> {
        let name = self.name(what)?;
        if name.text.len() > limits::NAME_BYTES {
            let message = format!("this name is longer than {} bytes", limits::NAME_BYTES);
            return name.span.fail(message, "shorten it");
        }
        Ok(name)
    }

    pub fn unexpected(&self, expected: &str, fix: &str) -> Fault {
        self.peek().span.fault(format!("expected {expected}, found {}", self.found()), fix)
    }

    /// Takes the bracket that comes next and all up to its partner. Returns what lay between.
    pub fn bracketed(&mut self) -> Checked<&[Token<'a>]> {
        let open = self.take();
        let (first, mut depth) = (self.at, 1);
        while depth > 0 {
            match self.take().text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                "" => {
                    return open
                        .span
                        .fail(format!("this `{}` is never closed", open.text), "close it");
                }
                _ => {}
            }
        }
        Ok(&self.tokens[first..self.at - 1])
    }

    fn found(&self) -> String {
        if self.at_end() { "the end".into() } else { format!("`{:.64}`", self.peek().text) }
    }
}
