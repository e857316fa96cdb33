//! Integer constant expressions, with C's types and conversions.

use super::Parser;
use super::cursor::Cursor;
use super::lexer::{Kind, Token};
use super::types::{Base, scalar_holding};
use crate::Value;
use crate::error::Checked;
use crate::limits;
use crate::model::Scalar;

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// The types that arithmetic happens in. Of two operands' types, the later one wins.
const RANKS: [Scalar; 4] = [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64];

#[derive(Clone, Copy)]
struct Integer {
    value: i128,
    /// An index into `RANKS`.
    rank: usize,
}

impl Integer {
    /// `value` as a cast to `scalar` leaves it.
    fn cast(value: i128, scalar: Scalar) -> Self {
        let unused = 128 - 8 * scalar.size();
        let value = match scalar {
            Scalar::Bool => (value != 0).into(),
            _ if scalar.is_signed() => value << unused >> unused,
            _ => value & (u128::MAX >> unused) as i128,
        };
        Self { value, rank: RANKS.iter().position(|&ranked| ranked == scalar).unwrap_or(0) }
    }

    fn truth(holds: bool) -> Self {
        Self { value: holds.into(), rank: 0 }
    }

    fn scalar(self) -> Scalar {
        RANKS[self.rank]
    }

    /// `None` where C leaves the result undefined.
    fn apply(self, operator: &str, other: Self) -> Option<Self> {
        if let "<<" | ">>" = operator {
            let count = usize::try_from(other.value)
                .ok()
                .filter(|&count| count < 8 * self.scalar().size())?;
            let shifted = if operator == "<<" { self.value << count } else { self.value >> count };
            return Some(Self::cast(shifted, self.scalar()));
        }
        let scalar = RANKS[self.rank.max(other.rank)];
        let [a, b] = [self, other].map(|operand| Self::cast(operand.value, scalar).value);
        let exact = match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" => a.checked_div(b)?,
            "%" => a.checked_rem(b)?,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            _ => return Some(Self::truth(compare(a, operator, b))),
        };
        Some(Self::cast(exact, scalar))
            .filter(|result| !scalar.is_signed() || result.value == exact)
    }
}

fn compare(a: i128, operator: &str, b: i128) -> bool {
    match operator {
        "||" => a != 0 || b != 0,
        "&&" => a != 0 && b != 0,
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        ">" => a > b,
        "<=" => a <= b,
        _ => a >= b,
    }
}

/// The value of an integer literal such as `12`, `0xFFu` or `0b101`.
pub fn literal_value(text: &str) -> Option<i128> {
    literal(text).map(|integer| integer.value)
}

fn literal(text: &str) -> Option<Integer> {
    let text = text.to_ascii_lowercase();
    let number = text.trim_end_matches(['u', 'l']);
    let suffix = &text[number.len()..];
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x', ..] => (&number[2..], 16),
        [b'0', b'b', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    let value = u64::from_str_radix(digits, radix).ok()?.into();
    let allowed = |scalar: &Scalar| {
        let sign_suits = if scalar.is_signed() {
            !suffix.contains('u')
        } else {
            suffix.contains('u') || radix != 10 || scalar.size() == 8
        };
        sign_suits && (scalar.size() == 8 || !suffix.contains('l'))
    };
    RANKS
        .into_iter()
        .filter(allowed)
        .map(|scalar| Integer::cast(value, scalar))
        .find(|integer| integer.value == value)
}

fn character(text: &str) -> Option<Integer> {
    let byte = match text.as_bytes() {
        [b'\'', byte, b'\''] | [b'\'', b'\\', byte @ (b'\\' | b'\'' | b'"'), b'\''] => *byte,
        br"'\0'" => 0,
        br"'\t'" => b'\t',
        br"'\n'" => b'\n',
        br"'\r'" => b'\r',
        _ => return None,
    };
    Some(Integer::cast(byte.into(), Scalar::I32))
}

impl<'a> Parser<'a> {
    /// The value of `tokens`, which are one whole expression.
    pub(super) fn evaluate(&mut self, tokens: Vec<Token<'a>>) -> Checked<i128> {
        self.cursor = Cursor::new(tokens);
        let value = self.constant()?;
        if !self.cursor.at_end() {
            return Err(self.cursor.unexpected("an operator", "write an integer expression"));
        }
        Ok(value)
    }

    /// The value of the expression that comes next.
    pub(super) fn constant(&mut self) -> Checked<i128> {
        Ok(self.conditional()?.value)
    }

    fn deeper(&mut self, parse: fn(&mut Self) -> Checked<Integer>) -> Checked<Integer> {
        if self.expression_depth == limits::EXPRESSION_DEPTH {
            let message =
                format!("this expression nests more than {} deep", limits::EXPRESSION_DEPTH);
            return self.cursor.peek().span.fail(message, "write the value out");
        }
        self.expression_depth += 1;
        let result = parse(self);
        self.expression_depth -= 1;
        result
    }

    fn conditional(&mut self) -> Checked<Integer> {
        let condition = self.binary(0)?;
        if !self.cursor.eat("?") {
            return Ok(condition);
        }
        let yes = self.deeper(Self::conditional)?;
        self.cursor.expect(":")?;
        let no = self.deeper(Self::conditional)?;
        let chosen = if condition.value != 0 { yes } else { no };
        Ok(Integer::cast(chosen.value, RANKS[yes.rank.max(no.rank)]))
    }

    fn binary(&mut self, loosest: usize) -> Checked<Integer> {
        let mut left = self.deeper(Self::unary)?;
        loop {
            let operator = self.cursor.peek();
            let level = PRECEDENCE.iter().position(|level| level.contains(&operator.text));
            let Some(level) = level.filter(|&level| level >= loosest) else { return Ok(left) };
            self.cursor.take();
            left = left.apply(operator.text, self.binary(level + 1)?).ok_or_else(|| {
                operator.span.fault("this overflows or divides by zero", "check its operands")
            })?;
        }
    }

    fn unary(&mut self) -> Checked<Integer> {
        let token = self.cursor.take();
        match token.text {
            "+" | "-" | "~" | "!" => {
                let operand = self.deeper(Self::unary)?;
                Ok(match token.text {
                    "-" => Integer::cast(-operand.value, operand.scalar()),
                    "~" => Integer::cast(!operand.value, operand.scalar()),
                    "!" => Integer::truth(operand.value == 0),
                    _ => operand,
                })
            }
            "sizeof" => {
                self.cursor.expect("(")?;
                let ty = self.specifiers()?;
                self.cursor.expect(")")?;
                Ok(Integer::cast(self.shape(&ty, token.span)?.size as i128, Scalar::U64))
            }
            "(" if self.sees_type() => self.cast(token),
            "(" => {
                let inner = self.conditional()?;
                self.cursor.expect(")")?;
                Ok(inner)
            }
            _ => self.atom(token),
        }
    }

    fn cast(&mut self, open: Token) -> Checked<Integer> {
        let ty = self.specifiers()?;
        self.cursor.expect(")")?;
        match ty.base {
            Base::Number(scalar) | Base::Char(scalar) | Base::Enum(scalar)
                if !scalar.is_float() =>
            {
                Ok(Integer::cast(self.deeper(Self::unary)?.value, scalar))
            }
            _ => open.span.fail("this cast is not to a fixed-width integer", "remove it"),
        }
    }

    fn atom(&self, token: Token) -> Checked<Integer> {
        let Token { kind, text, span, .. } = token;
        match (kind, self.header.numbers.get(text)) {
            (_, Some(&Value::Integer(value))) => {
                let int = i32::try_from(value).map(|_| Scalar::I32);
                Ok(Integer::cast(value, int.unwrap_or(scalar_holding(value as i64, value as i64))))
            }
            (Kind::Word, _) => {
                self.header.set_aside.check(text, span)?;
                let known = self.header.constants.iter().map(|constant| constant.name);
                let advice = "define it above; included files are not read";
                let fix = self.header.set_aside.suggest(text, known, advice);
                span.fail(format!("unknown constant `{text:.64}`"), fix)
            }
            _ => literal(text).or_else(|| character(text)).ok_or_else(|| {
                span.fault("expected an integer", "write a whole number or a constant")
            }),
        }
    }
}
