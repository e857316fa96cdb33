//! `#define`, and the expansion of what it defines.

use std::collections::HashMap;
use std::rc::Rc;

use super::cursor::Cursor;
use super::lexer::{Kind, Token};
use crate::error::{Checked, Span};
use crate::limits;
use crate::sorting::sort_by_key;

/// What a header can assume, so that it takes the branches that it takes under gcc.
const PREDEFINED: [(&str, &str); 6] = [
    ("__STDC__", "1"),
    ("__STDC_VERSION__", "201112"),
    ("__GNUC__", "12"),
    ("__BYTE_ORDER__", "1234"),
    ("__ORDER_LITTLE_ENDIAN__", "1234"),
    ("__ORDER_BIG_ENDIAN__", "4321"),
];

struct Macro<'a> {
    name: Token<'a>,
    parameters: Option<HashMap<&'a str, usize>>,
    body: Vec<Token<'a>>,
}

/// The macros defined so far.
pub struct Macros<'a> {
    defined: HashMap<&'a str, Rc<Macro<'a>>>,
    /// The macros being expanded, which C does not expand again inside themselves.
    active: Vec<&'a str>,
    depth: usize,
    tokens_made: usize,
}

impl<'a> Macros<'a> {
    pub fn new() -> Self {
        let defined = PREDEFINED.map(|(name, text)| {
            let body = vec![Token { kind: Kind::Number, text, ..Token::default() }];
            (name, Rc::new(Macro { name: Token::default(), parameters: None, body }))
        });
        Self { defined: defined.into(), active: Vec::new(), depth: 0, tokens_made: 0 }
    }

    /// Reads the rest of a `#define` line.
    pub fn define(&mut self, line: &mut Cursor<'a>) -> Checked<()> {
        let name = line.name("the macro's name")?;
        let mut parameters = None;
        if line.sees("(") && line.peek().span.start == name.span.end {
            let names =
                split_arguments(line.bracketed()?).into_iter().map(|parameter| match parameter {
                    [word] => word.text,
                    _ => "__VA_ARGS__",
                });
            parameters = Some(names.zip(0..).collect());
        }
        let body = std::iter::from_fn(|| (!line.at_end()).then(|| line.take())).collect();
        self.defined.insert(name.text, Rc::new(Macro { name, parameters, body }));
        Ok(())
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    /// The header's own macros that take no arguments, in the order defined.
    pub fn object_names(&self) -> Vec<Token<'a>> {
        let objects = self.defined.values().filter(|found| found.parameters.is_none());
        let mut names: Vec<_> =
            objects.map(|found| found.name).filter(|name| name.kind == Kind::Word).collect();
        sort_by_key(&mut names, |name| name.span.start);
        names
    }

    /// `tokens`, with every macro replaced.
    pub fn expand(&mut self, tokens: &[Token<'a>]) -> Checked<Vec<Token<'a>>> {
        let mut output = Vec::new();
        let mut input = Cursor::new(tokens.to_vec());
        while !input.at_end() {
            let token = input.take();
            match self.defined.get(token.text).cloned() {
                Some(found)
                    if !self.active.contains(&token.text)
                        && (found.parameters.is_none() || input.sees("(")) =>
                {
                    self.depth += 1;
                    let expansion = self.invoke(&found, token.span, &mut input);
                    self.depth -= 1;
                    output.extend(expansion?);
                }
                _ => output.push(token),
            }
        }
        Ok(output)
    }

    fn invoke(
        &mut self,
        found: &Macro<'a>,
        span: Span,
        input: &mut Cursor<'a>,
    ) -> Checked<Vec<Token<'a>>> {
        if self.depth > limits::EXPRESSION_DEPTH {
            let message = format!("macros nest more than {} deep", limits::EXPRESSION_DEPTH);
            return span.fail(message, "write the value out");
        }
        let arguments = match &found.parameters {
            Some(parameters) => self.arguments(parameters, span, input)?,
            None => Vec::new(),
        };
        let mut body = Vec::new();
        for token in &found.body {
            let parameter = found.parameters.as_ref().and_then(|names| names.get(token.text));
            let argument = parameter.and_then(|&index| arguments.get(index));
            let replacement = argument.map_or(std::slice::from_ref(token), Vec::as_slice);
            self.spend(replacement.len().max(1), span)?;
            body.extend(replacement.iter().map(|&token| Token { span, ..token }));
        }
        self.active.push(found.name.text);
        let expansion = self.expand(&body);
        self.active.pop();
        expansion
    }

    fn arguments(
        &mut self,
        parameters: &HashMap<&str, usize>,
        span: Span,
        input: &mut Cursor<'a>,
    ) -> Checked<Vec<Vec<Token<'a>>>> {
        let inside = input.bracketed()?;
        self.spend(inside.len(), span)?;
        let mut arguments = split_arguments(inside);
        if let Some(&rest) = parameters.get("__VA_ARGS__") {
            let named: usize = arguments.iter().take(rest).map(|argument| argument.len() + 1).sum();
            arguments.truncate(rest);
            arguments.push(inside.get(named..).unwrap_or_default());
        }
        if arguments.len() != parameters.len() {
            return span
                .fail("this macro has the wrong number of arguments", "match its `#define`");
        }
        arguments.into_iter().map(|argument| self.expand(argument)).collect()
    }

    fn spend(&mut self, tokens: usize, span: Span) -> Checked<()> {
        self.tokens_made += tokens;
        if self.tokens_made > limits::EXPANDED_TOKENS {
            let message = format!("macros expand to more than {} tokens", limits::EXPANDED_TOKENS);
            return span.fail(message, "write the value out");
        }
        Ok(())
    }
}

/// Splits at the commas that lie outside parentheses.
fn split_arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let parts = tokens.split(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0 && token.text == ","
    });
    parts.collect()
}
