//! Splits a header into tokens and comments.

use crate::error::{Checked, Span};

/// The sorts of token. Anything unknown is a `Symbol`, since it may lie in text that is skipped.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Quoted,
    Symbol,
    #[default]
    End,
}

/// One token of C.
#[derive(Debug, Clone, Copy, Default)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Where it is written or, if it comes from a macro, where that is used.
    pub span: Span,
    pub starts_line: bool,
    /// The `#pragma pack` in force.
    pub pack: Option<usize>,
}

const PAIRS: [&str; 9] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "##"];

/// The tokens and the comments of `source`.
pub fn scan(source: &str) -> Checked<(Vec<Token<'_>>, Vec<Span>)> {
    let (mut tokens, mut comments) = (Vec::new(), Vec::new());
    let (mut start, mut starts_line) = (0, true);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let span = |length| Span { start, end: start + length };
        start += if rest.starts_with("\\\n") {
            2
        } else if first.is_whitespace() || first == '\u{FEFF}' {
            starts_line |= first == '\n';
            first.len_utf8()
        } else if rest.starts_with("//") || rest.starts_with("/*") {
            let unclosed = || span(2).fault("this comment never ends", "close it with `*/`");
            let length = comment_length(rest).ok_or_else(unclosed)?;
            comments.push(span(length));
            length
        } else {
            let (kind, length) = token(rest, first);
            tokens.push(Token {
                kind,
                text: &rest[..length],
                span: span(length),
                starts_line,
                pack: None,
            });
            starts_line = false;
            length
        };
    }
    Ok((tokens, comments))
}

fn comment_length(rest: &str) -> Option<usize> {
    if let Some(inside) = rest.strip_prefix("/*") {
        return inside.find("*/").map(|length| length + 4);
    }
    let mut line_ends = rest.match_indices('\n').map(|(at, _)| at);
    Some(line_ends.find(|&at| !rest[..at].ends_with('\\')).unwrap_or(rest.len()))
}

fn token(rest: &str, first: char) -> (Kind, usize) {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    match first {
        '0'..='9' => (Kind::Number, rest.find(|c| !in_word(c) && c != '.').unwrap_or(rest.len())),
        '"' | '\'' => quoted(rest),
        _ if in_word(first) => (Kind::Word, rest.find(|c| !in_word(c)).unwrap_or(rest.len())),
        _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => (Kind::Symbol, 2),
        _ => (Kind::Symbol, first.len_utf8()),
    }
}

/// A string or character. Like gcc, this lets a lone quote swallow the rest of its line.
fn quoted(rest: &str) -> (Kind, usize) {
    let quote = rest.as_bytes()[0];
    let mut escaped = false;
    for (at, byte) in rest.bytes().enumerate().skip(1) {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'\n' => return (Kind::Symbol, at),
            _ if byte == quote => return (Kind::Quoted, at + 1),
            _ => {}
        }
    }
    (Kind::Symbol, rest.len())
}
