//! An annotation's arguments, as numbers.

use crate::Value;
use crate::annotation::{Annotation, Word};
pub use crate::c::constant::{Numbers, as_float, parse};
use crate::error::{Checked, suggest};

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
