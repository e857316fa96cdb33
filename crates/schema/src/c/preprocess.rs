//! The lines that start with `#`: conditions, macros and packing.

use super::Parser;
use super::cursor::Cursor;
use super::lexer::{Kind, Token};
use super::macros::Macros;
use crate::error::{Checked, Span, suggest};

const DIRECTIVES: [&str; 10] =
    ["define", "undef", "include", "pragma", "if", "ifdef", "ifndef", "elif", "else", "endif"];

/// What is left of a header once its directives are obeyed.
pub struct Output<'a> {
    pub tokens: Vec<Token<'a>>,
    pub macros: Macros<'a>,
    /// The stretches that a false condition hides, in order.
    pub hidden: Vec<Span>,
}

/// An `#if` that is not closed yet.
struct Condition {
    span: Span,
    live: bool,
    /// Whether no later branch can be taken.
    settled: bool,
}

struct Preprocessor<'a> {
    output: Output<'a>,
    conditions: Vec<Condition>,
    pack: Option<usize>,
    pushed_packs: Vec<Option<usize>>,
}

/// Obeys the directives among `tokens`.
pub fn run<'a>(mut tokens: &[Token<'a>]) -> Checked<Output<'a>> {
    let output = Output { tokens: Vec::new(), macros: Macros::new(), hidden: Vec::new() };
    let mut state =
        Preprocessor { output, conditions: Vec::new(), pack: None, pushed_packs: Vec::new() };
    let is_directive = |token: &Token| token.starts_line && token.text == "#";
    while let [first, rest @ ..] = tokens {
        let ends = |token: &Token| {
            if is_directive(first) { token.starts_line } else { is_directive(token) }
        };
        let length = 1 + rest.iter().position(ends).unwrap_or(rest.len());
        if is_directive(first) {
            state.directive(&tokens[..length])?;
        } else if state.live() {
            state.code(&tokens[..length])?;
        }
        tokens = &tokens[length..];
    }
    match state.conditions.last() {
        Some(open) => open.span.fail("this condition is never closed", "add `#endif`"),
        None => Ok(state.output),
    }
}

impl<'a> Preprocessor<'a> {
    fn live(&self) -> bool {
        self.conditions.last().is_none_or(|condition| condition.live)
    }

    fn code(&mut self, tokens: &[Token<'a>]) -> Checked<()> {
        let pack = self.pack;
        let expanded = self.output.macros.expand(tokens)?;
        if let Some(pragma) =
            expanded.iter().find(|token| matches!(token.text, "_Pragma" | "__pragma"))
        {
            return pragma
                .span
                .fail("a pragma operator is not supported", "write a `#pragma` line");
        }
        self.output.tokens.extend(expanded.into_iter().map(|token| Token { pack, ..token }));
        Ok(())
    }

    fn directive(&mut self, tokens: &[Token<'a>]) -> Checked<()> {
        let mut line = Cursor::new(tokens.to_vec());
        let (hash, name) = (line.take(), line.take());
        let was_live = self.live();
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                self.conditions.push(Condition {
                    span: name.span,
                    live: false,
                    settled: !was_live,
                });
                self.branch(name, &mut line)?;
            }
            "elif" | "elifdef" | "elifndef" | "else" => self.branch(name, &mut line)?,
            "endif" => _ = self.close(name)?,
            _ if was_live => self.command(name, &mut line)?,
            _ => {}
        }
        match (was_live, self.live(), self.output.hidden.last_mut()) {
            (true, false, _) => self.output.hidden.push(hash.span),
            (false, true, Some(hidden)) => hidden.end = hash.span.start,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: Token) -> Checked<Condition> {
        let stray = || name.span.fault(format!("`#{}` has no `#if`", name.text), "remove it");
        self.conditions.pop().ok_or_else(stray)
    }

    fn branch(&mut self, name: Token, line: &mut Cursor<'a>) -> Checked<()> {
        let Condition { span, settled, .. } = self.close(name)?;
        let live = !settled
            && match name.text {
                "else" => true,
                "if" | "elif" => self.holds(name, line)?,
                test => {
                    self.output.macros.is_defined(line.name("a macro's name")?.text)
                        != test.ends_with("ndef")
                }
            };
        self.conditions.push(Condition { span, live, settled: settled || live });
        Ok(())
    }

    fn holds(&mut self, name: Token, line: &mut Cursor<'a>) -> Checked<bool> {
        let truth = |token, holds| Token {
            kind: Kind::Number,
            text: if holds { "1" } else { "0" },
            ..token
        };
        let mut tokens = Vec::new();
        while !line.at_end() {
            let mut token = line.take();
            if token.text == "defined" {
                let parenthesised = line.eat("(");
                token =
                    truth(token, self.output.macros.is_defined(line.name("a macro's name")?.text));
                if parenthesised {
                    line.expect(")")?;
                }
            } else if token.text.starts_with("__has_") && line.sees("(") {
                line.bracketed()?;
                token = truth(token, token.text == "__has_attribute");
            }
            tokens.push(token);
        }
        let mut tokens = self.output.macros.expand(&tokens)?;
        if tokens.is_empty() {
            return name.span.fail("this condition is empty", "write one, or use `#ifdef`");
        }
        for token in tokens.iter_mut().filter(|token| token.kind == Kind::Word) {
            *token = truth(*token, token.text == "true");
        }
        Ok(Parser::default().evaluate(tokens)? != 0)
    }

    fn command(&mut self, name: Token, line: &mut Cursor<'a>) -> Checked<()> {
        match name.text {
            "define" => self.output.macros.define(line)?,
            "undef" => self.output.macros.undefine(line.name("a macro's name")?.text),
            "pragma" if line.eat("pack") => self.pragma_pack(line)?,
            "" | "pragma" | "include" | "warning" | "line" => {}
            "error" => {
                let fix = "a schema is read as C on no particular platform: guard this line";
                return name.span.fail("the header stops itself with `#error`", fix);
            }
            unknown => {
                let fix = suggest(unknown, DIRECTIVES, "a comment starts with `//`");
                return name.span.fail(format!("unknown directive `#{unknown}`"), fix);
            }
        }
        Ok(())
    }

    fn pragma_pack(&mut self, line: &mut Cursor<'a>) -> Checked<()> {
        line.expect("(")?;
        let first = line.peek();
        if line.eat("pop") {
            let stray = || {
                first.span.fault("there is no packing to pop", "start with `#pragma pack(push, 1)`")
            };
            self.pack = self.pushed_packs.pop().ok_or_else(stray)?;
        } else if line.eat("push") {
            self.pushed_packs.push(self.pack);
            if line.eat(",") {
                self.pack = Some(alignment(line)?);
            }
        } else {
            self.pack = if line.sees(")") { None } else { Some(alignment(line)?) };
        }
        line.expect(")")
    }
}

fn alignment(line: &mut Cursor) -> Checked<usize> {
    let token = line.take();
    let bytes = token.text.parse().ok().filter(|bytes| [1, 2, 4, 8, 16].contains(bytes));
    bytes.ok_or_else(|| token.span.fault("this is not a packing", "write 1, 2, 4, 8 or 16"))
}
