//! The `#define`s that are numbers, which become the schema's constants.

use super::Parser;
use super::constant::{self, Numbers, as_float};
use super::lexer::{Kind, Token};
use super::macros::Macros;
use crate::Value;
use crate::model::Scalar;

/// How deep the parentheses and signs of a float's expression may go.
const MAX_DEPTH: usize = 32;

impl<'a> Parser<'a> {
    /// Keeps each `#define` that is a number. Any other is none of our business.
    pub(super) fn adopt_defines(&mut self, macros: &mut Macros<'a>) {
        for name in macros.object_names() {
            let Ok(tokens) = macros.expand(&[name]) else { continue };
            if self.header.numbers.contains_key(name.text)
                || !tokens.iter().all(|token| self.knows(token))
            {
                continue;
            }
            let text: String = tokens.iter().map(|token| token.text).collect();
            if let Ok(Ok(value)) = self.evaluate(tokens).map(i64::try_from) {
                self.add_integer(name, value);
            } else if let Some((value, scalar)) = Arithmetic::evaluate(&text, &self.header.numbers)
            {
                self.add_constant(name, value, scalar);
            }
        }
    }

    /// Whether a token could be part of a number. Asking first saves a search for a suggestion.
    fn knows(&self, token: &Token) -> bool {
        token.kind != Kind::Word
            || matches!(token.text, "sizeof" | "struct" | "M_PI")
            || self.header.numbers.contains_key(token.text)
            || self.struct_tags.contains_key(token.text)
            || self.is_type(token.text)
    }
}

/// Reads `+ - * /`, parentheses and casts to floats, in a text without spaces.
struct Arithmetic<'a> {
    rest: &'a str,
    numbers: &'a Numbers<'a>,
    depth: usize,
}

/// A number, and its type in C.
type Typed = (Value, Scalar);

impl<'a> Arithmetic<'a> {
    fn evaluate(text: &'a str, numbers: &'a Numbers<'a>) -> Option<Typed> {
        let mut reader = Self { rest: text, numbers, depth: 0 };
        let (value, scalar) = reader.sum()?;
        let largest = if scalar == Scalar::F32 { f32::MAX.into() } else { f64::MAX };
        (reader.rest.is_empty() && as_float(&value).abs() <= largest).then_some((value, scalar))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).inspect(|rest| self.rest = rest).is_some()
    }

    fn sum(&mut self) -> Option<Typed> {
        self.chain(["+", "-"], |reader| reader.chain(["*", "/"], Self::operand))
    }

    fn chain(
        &mut self,
        operators: [&str; 2],
        next: fn(&mut Self) -> Option<Typed>,
    ) -> Option<Typed> {
        let mut result = next(self)?;
        while let Some(operator) = operators.into_iter().find(|operator| self.eat(operator)) {
            result = apply(result, operator, next(self)?)?;
        }
        Some(result)
    }

    fn operand(&mut self) -> Option<Typed> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        let operand = if self.eat("(float)") {
            (Value::Float(as_float(&self.operand()?.0)), Scalar::F32)
        } else if self.eat("(double)") {
            (Value::Float(as_float(&self.operand()?.0)), Scalar::F64)
        } else if let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) {
            apply((Value::Integer(0), Scalar::I64), sign, self.operand()?)?
        } else if self.eat("(") {
            self.sum().filter(|_| self.eat(")"))?
        } else {
            self.literal()?
        };
        self.depth -= 1;
        Some(operand)
    }

    /// The number at the front, which may have a signed exponent, as `1e-3` has.
    fn literal(&mut self) -> Option<Typed> {
        let ends = self.rest.match_indices(['+', '-', '*', '/', '(', ')']).map(|(at, _)| at);
        let mut candidates =
            ends.chain([self.rest.len()]).take(2).map(|end| self.rest.split_at(end));
        let (value, text, rest) = candidates
            .find_map(|(text, rest)| Some((constant::parse(text, self.numbers)?, text, rest)))?;
        self.rest = rest;
        Some(match value {
            Value::Float(_) if text.ends_with(['f', 'F']) => (value, Scalar::F32),
            Value::Float(_) => (value, Scalar::F64),
            Value::Integer(number) => (i64::try_from(number).ok()?.into(), Scalar::I64),
            _ => return None,
        })
    }
}

fn apply((left, left_type): Typed, operator: &str, (right, right_type): Typed) -> Option<Typed> {
    if let (&Value::Integer(a), &Value::Integer(b)) = (&left, &right) {
        let result = match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            _ => a.checked_div(b),
        };
        return Some((i64::try_from(result?).ok()?.into(), Scalar::I64));
    }
    let (a, b) = (as_float(&left), as_float(&right));
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        _ => a / b,
    };
    let is_double = [left_type, right_type].contains(&Scalar::F64);
    Some((Value::Float(result), if is_double { Scalar::F64 } else { Scalar::F32 }))
}
