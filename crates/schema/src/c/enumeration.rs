//! Enums and their constants.

use super::Parser;
use super::constant::as_float;
use super::lexer::{Kind, Token};
use super::structure::defined_twice;
use super::types::{Base, scalar_holding};
use crate::error::Checked;
use crate::model::Scalar;

impl<'a> Parser<'a> {
    /// `enum tag`, with or without a body.
    pub(super) fn enumeration(&mut self) -> Checked<Base<'a>> {
        let keyword = self.cursor.take();
        let sized = || {
            keyword.span.fail(
                "an enum of a chosen size is not portable",
                "use a plain enum for the constants, and `uint8_t` for the field",
            )
        };
        let packed = self.packed()?;
        let tag = if self.cursor.sees(":") { None } else { self.tag()? };
        let is_sized = self.skip_underlying_type() || packed;
        if !self.cursor.sees("{") {
            let Some(tag) = tag.filter(|_| !is_sized) else { return sized() };
            let known = self.enum_tags.get(tag.text);
            return Ok(known.map_or(Base::Unknown(tag.text), |&scalar| Base::Enum(scalar)));
        }
        // The constants serve even if the type does not.
        let scalar = self.enumerators()?;
        if self.packed()? || is_sized || scalar.size() != 4 {
            return sized();
        }
        self.enum_tags.extend(tag.map(|tag| (tag.text, scalar)));
        Ok(Base::Enum(scalar))
    }

    /// Passes the `: uint8_t` before a body, if it comes next.
    fn skip_underlying_type(&mut self) -> bool {
        if !self.cursor.sees(":") {
            return false;
        }
        let words = (1..).take_while(|&count| self.cursor.ahead(count).kind == Kind::Word).count();
        let seen = self.cursor.ahead(words + 1).text == "{";
        self.cursor.at += if seen { words + 1 } else { 0 };
        seen
    }

    /// Reads `{ A, B = 2 }`, and returns the type that holds them all. A constant whose value
    /// cannot be worked out is set aside, with those that count on from it, and then this fails.
    fn enumerators(&mut self) -> Checked<Scalar> {
        self.cursor.expect("{")?;
        let first = self.header.constants.len();
        let (mut next, mut outcome) = (Ok(0), Ok(()));
        while !self.cursor.sees("}") {
            let name = self.cursor.name("a constant's name")?;
            if self.header.numbers.contains_key(name.text) {
                return defined_twice(name.text, name.span);
            }
            let after_name = self.cursor.at;
            next = self.enumerator(name, next);
            match &mut next {
                Ok(value) => {
                    self.add_integer(name, *value as i64);
                    *value += 1;
                }
                Err(fault) => {
                    self.skip_fault(after_name, &[",", "}"], fault)?;
                    self.header.set_aside.add(name.text, fault);
                    outcome = outcome.and(Err(fault.clone()));
                }
            }
            self.cursor.eat(",");
        }
        self.cursor.take();
        let constants = &mut self.header.constants[first..];
        let values = constants.iter().map(|constant| as_float(&constant.value) as i64);
        let scalar = scalar_holding(values.clone().fold(0, i64::min), values.fold(0, i64::max));
        constants.iter_mut().for_each(|constant| constant.scalar = scalar);
        outcome.map(|()| scalar)
    }

    /// The value of the constant `name`, which is `implied` unless it states one.
    fn enumerator(&mut self, name: Token, implied: Checked<i128>) -> Checked<i128> {
        self.skip_qualifiers()?;
        let value = if self.cursor.eat("=") { self.constant() } else { implied }?;
        if !(i32::MIN.into()..=u32::MAX.into()).contains(&value) {
            let message = format!("{value} does not fit an enum's 32 bits");
            return name.span.fail(message, "use `#define`");
        }
        if !self.cursor.sees("}") && !self.cursor.sees(",") {
            self.cursor.expect(",")?;
        }
        Ok(value)
    }
}
