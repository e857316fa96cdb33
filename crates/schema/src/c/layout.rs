//! Where gcc and LuaJIT put each member of a struct.

use super::types::{Base, Shape};
use crate::error::{Checked, Fault, Span};
use crate::limits;
use crate::model::{BitField, Element, Field, LeafType, Scalar};

/// A member that waits for its place, which depends on attributes that may follow the struct.
pub struct Member<'a> {
    /// `None` for a bit-field that only pads.
    pub name: Option<&'a str>,
    pub span: Span,
    pub base: Base<'a>,
    pub shape: Shape,
    pub width: Option<i128>,
}

/// A struct being filled.
pub struct Layout {
    pack: Option<usize>,
    bits_used: usize,
    pub align: usize,
    /// The most strictly aligned bit-field without a name.
    padding: (usize, Span),
}

/// The mistake of outgrowing a struct's size.
pub fn too_large(span: Span) -> Fault {
    let message = format!("a struct may take at most {} bytes", limits::STRUCT_BYTES);
    span.fault(message, "shorten its arrays, or split it")
}

impl Layout {
    /// An empty struct, none of whose members is aligned to more than `pack`.
    pub fn new(pack: Option<usize>) -> Self {
        Self { pack, bits_used: 0, align: 1, padding: Default::default() }
    }

    /// The finished struct's `sizeof`.
    pub fn size(&self) -> Checked<usize> {
        let (padding_align, span) = self.padding;
        if padding_align > self.align {
            let message = "compilers disagree on whether this padding aligns its struct";
            return span.fail(message, "give it a name, or the type of its neighbours");
        }
        Ok(self.bits_used.div_ceil(8).next_multiple_of(self.align))
    }

    /// Adds a member. Returns it as a field, unless it only pads.
    pub fn place(&mut self, member: Member) -> Checked<Option<Field>> {
        let align = member.shape.align.min(self.pack.unwrap_or(usize::MAX));
        let width = member.width.map(|width| checked_width(&member, width)).transpose()?;
        let start = match width {
            Some(width) => self.bit_field_start(&member, width, align)?,
            None => self.bits_used.next_multiple_of(8 * align),
        };
        let Shape { element, lengths, size, .. } = member.shape;
        self.bits_used = start + width.unwrap_or(8 * size);
        if self.bits_used > 8 * limits::STRUCT_BYTES {
            return Err(too_large(member.span));
        }
        let Some(name) = member.name else {
            if align > self.padding.0 {
                self.padding = (align, member.span);
            }
            return Ok(None);
        };
        self.align = self.align.max(align);
        let bits = width.map(|width| BitField { shift: (start % 8) as u32, width: width as u32 });
        Ok(Some(Field { name: name.into(), offset: start / 8, size, element, lengths, bits }))
    }

    /// A bit-field follows its neighbour, unless it would straddle two units of its type.
    fn bit_field_start(&self, member: &Member, width: usize, align: usize) -> Checked<usize> {
        // Where packing lowers the alignment, LuaJIT shrinks the unit to match if the bits allow.
        let unit = 8 * if width <= 8 * align { align } else { member.shape.size };
        let moves = width == 0 || self.bits_used % unit + width > unit;
        if self.pack.is_some() && moves {
            return member.span.fail(
                "compilers disagree on where this bit-field goes in a packed struct",
                "keep it within one byte, or do not pack the struct",
            );
        }
        Ok(if moves { self.bits_used.next_multiple_of(unit) } else { self.bits_used })
    }
}

fn checked_width(member: &Member, width: i128) -> Checked<usize> {
    let is_text = matches!(member.shape.element, Element::Leaf(LeafType::Text(_)));
    let most = match member.base {
        _ if !member.shape.lengths.is_empty() || is_text => None,
        Base::Number(Scalar::Bool) => Some(1),
        Base::Enum(_) | Base::Number(Scalar::I64 | Scalar::U64) => {
            let message = "a bit-field of an enum or a 64-bit type is not portable";
            return member.span.fail(message, "use `uint8_t`, `uint16_t` or `uint32_t`");
        }
        Base::Number(scalar) | Base::Char(scalar) if !scalar.is_float() => {
            Some(8 * scalar.size() as i128)
        }
        _ => None,
    };
    let Some(most) = most else {
        return member.span.fail("a bit-field must be an integer or a `bool`", "remove its width");
    };
    let least = member.name.is_some().into();
    if !(least..=most).contains(&width) {
        let message = format!("this bit-field cannot have {width} bits");
        return member.span.fail(message, format!("give it from {least} to {most}"));
    }
    Ok(width as usize)
}
