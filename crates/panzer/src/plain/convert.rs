//! One field, from the type that one struct gives it to the type that another does.

use panzer_schema::model::{Leaf, LeafType, Scalar};

/// Stores the nearest value that `to` can hold. Both are text, or both are numbers.
pub(super) fn convert((from, source): (&Leaf, &[u8]), (to, target): (&Leaf, &mut [u8])) {
    match to.ty {
        LeafType::Text(_) => copy_text(&source[from.span()], &mut target[to.span()]),
        _ if !from.is_float() && !to.is_float() => {
            let (least, greatest) = to.integer_bounds();
            to.set_integer(target, from.integer(source).clamp(least, greatest));
        }
        LeafType::Number(Scalar::F32) => {
            to.set_number(target, from.number(source).clamp(f32::MIN.into(), f32::MAX.into()));
        }
        LeafType::Number(_) => to.set_number(target, from.number(source)),
    }
}

/// C reads a text up to its NUL and LÖVE throws on one that is not UTF-8, so the copy has both.
fn copy_text(source: &[u8], target: &mut [u8]) {
    let text = String::from_utf8_lossy(source.split(|&byte| byte == 0).next().unwrap_or_default());
    let length = text.floor_char_boundary(target.len().saturating_sub(1));
    target.fill(0);
    target[..length].copy_from_slice(&text.as_bytes()[..length]);
}

/// The angle that is the same direction as `angle` and nearest to `previous`.
pub(super) fn unwrapped(angle: f64, previous: f64, turn: f64) -> f64 {
    angle + ((previous - angle) / turn).round() * turn
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_ends_in_a_nul_and_never_inside_a_character() {
        let copied = |source: &[u8]| {
            let mut target = [9; 5];
            copy_text(source, &mut target);
            target
        };
        assert_eq!(&copied(b"ab\0cd"), b"ab\0\0\0");
        assert_eq!(&copied(b"abcde"), b"abcd\0");
        assert_eq!(&copied("abcé".as_bytes()), b"abc\0\0");
        assert_eq!(copied(b"a\xff"), "a\u{FFFD}\0".as_bytes());
    }
}
