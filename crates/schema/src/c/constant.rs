//! The numbers that a `#define` or an annotation may hold: `0.01`, `0xFF`, `1/64`, `-pi`, `MAX_SPEED`.

use std::collections::HashMap;
use std::f64::consts::PI;

use super::expression::literal_value;
use crate::Value;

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
