//! The numbers that annotations take: `0.01`, `0xFF`, `1/64`, `-pi`, `MAX_SPEED`.

use std::collections::HashMap;
use std::f64::consts::PI;

use crate::Value;
use crate::annotation::{Annotation, Word};
use crate::c::literal_value;
use crate::error::{Checked, suggest};

/// A header's named numbers.
pub type Numbers<'a> = HashMap<&'a str, Value>;

/// A finite number: a literal or constant, or one times or over another.
pub fn parse(text: &str, numbers: &Numbers) -> Option<Value> {
    let Some((left, right)) = text.split_once(['*', '/']) else { return signed(text, numbers) };
    let (a, b) = (as_float(&signed(left, numbers)?), as_float(&signed(right, numbers)?));
    finite(if text.contains('*') { a * b } else { a / b })
}

fn signed(text: &str, numbers: &Numbers) -> Option<Value> {
    // Word processors and web pages turn a minus into these dashes.
    match text.strip_prefix(['-', '−', '–']) {
        Some(magnitude) => match unsigned(magnitude, numbers)? {
            Value::Integer(number) => Some(Value::Integer(-number)),
            other => Some(Value::Float(-as_float(&other))),
        },
        None => unsigned(text.strip_prefix('+').unwrap_or(text), numbers),
    }
}

fn unsigned(text: &str, numbers: &Numbers) -> Option<Value> {
    match text {
        _ if numbers.contains_key(text) => numbers.get(text).cloned(),
        "pi" | "PI" | "M_PI" => finite(PI),
        "true" => Some(Value::Integer(1)),
        "false" => Some(Value::Integer(0)),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.') => None,
        _ => literal_value(text)
            .map(Value::Integer)
            .or_else(|| finite(text.strip_suffix(['f', 'F']).unwrap_or(text).parse().ok()?)),
    }
}

fn finite(number: f64) -> Option<Value> {
    number.is_finite().then_some(Value::Float(number))
}

/// A number from [`parse`], as a float.
pub fn as_float(value: &Value) -> f64 {
    match *value {
        Value::Integer(number) => number as f64,
        Value::Float(number) => number,
        Value::Bool(_) | Value::Text(_) => 0.0,
    }
}

impl Word<'_> {
    /// This word as a number.
    pub fn number(&self, numbers: &Numbers) -> Checked<Value> {
        parse(self.text, numbers).ok_or_else(|| {
            let advice =
                "write a number such as `0.5` or `1/64` with no unit, or a constant's name";
            self.span.fault(
                format!("`{}` is not a number", self.text),
                suggest(self.text, numbers.keys().copied(), advice),
            )
        })
    }
}

impl Annotation<'_> {
    /// Its `N` arguments as numbers. What follows must not look like more of them.
    pub fn numbers<const N: usize>(&self, numbers: &Numbers) -> Checked<[Value; N]> {
        let mut values = [const { Value::Integer(0) }; N];
        for (value, word) in values.iter_mut().zip(&self.words) {
            *value = word.number(numbers)?;
        }
        let continues = |word: &&Word| {
            matches!(word.text, "*" | "/" | "+" | "|" | "<<")
                || word.text.contains(|c: char| c.is_ascii_digit())
                    && parse(word.text, numbers).is_some()
        };
        match self.words.get(N).filter(continues) {
            Some(extra) => {
                extra.span.fail(format!("{} has too many arguments", self.tag), self.tag.usage())
            }
            None => Ok(values),
        }
    }

    /// Its one argument, which must lie between `least` and `greatest`.
    pub fn number_within(&self, least: f64, greatest: f64, numbers: &Numbers) -> Checked<f64> {
        let [number] = self.numbers(numbers)?.map(|value| as_float(&value));
        if !(least..=greatest).contains(&number) {
            let sign = if least > 0.0 { "positive, " } else { "" };
            let message = format!("{} must be {sign}from {least:?} to {greatest:?}", self.tag);
            return self.words[0].span.fail(message, self.tag.usage());
        }
        Ok(number)
    }
}
