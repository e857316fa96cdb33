//! The types that a declaration can name, and the reasons why some cannot travel.

use super::Parser;
use super::lexer::{Kind, Token};
use crate::error::{Checked, Fault, Span};
use crate::limits;
use crate::model::{Element, LeafType, Scalar};
use crate::sorting::sort_by_key;

const FIXED_WIDTH: [(&str, Scalar); 14] = [
    ("bool", Scalar::Bool),
    ("_Bool", Scalar::Bool),
    ("int8_t", Scalar::I8),
    ("uint8_t", Scalar::U8),
    ("int16_t", Scalar::I16),
    ("uint16_t", Scalar::U16),
    ("int32_t", Scalar::I32),
    ("uint32_t", Scalar::U32),
    ("int64_t", Scalar::I64),
    ("uint64_t", Scalar::U64),
    ("char16_t", Scalar::U16),
    ("char32_t", Scalar::U32),
    ("float", Scalar::F32),
    ("double", Scalar::F64),
];
const KEYWORDS: [&str; 9] =
    ["signed", "unsigned", "char", "short", "int", "long", "float", "double", "void"];
const PLATFORM_TYPES: [&str; 11] = [
    "size_t",
    "ssize_t",
    "ptrdiff_t",
    "intptr_t",
    "uintptr_t",
    "intmax_t",
    "uintmax_t",
    "wchar_t",
    "time_t",
    "off_t",
    "clock_t",
];
/// Words that may stand anywhere in a declaration without changing a layout.
pub const QUALIFIERS: [&str; 3] = ["const", "volatile", "__extension__"];

/// A type, with typedefs seen through.
#[derive(Clone)]
pub struct Type<'a> {
    pub base: Base<'a>,
    /// Array lengths, outermost first.
    pub lengths: Vec<usize>,
}

/// A type without its array lengths. Those that cannot travel are an error only in a field.
#[derive(Clone, Copy, PartialEq)]
pub enum Base<'a> {
    Number(Scalar),
    /// `char` or `unsigned char`, whose arrays are text.
    Char(Scalar),
    Enum(Scalar),
    Struct(usize),
    /// `struct tag`, which may be defined later.
    Tag(&'a str),
    Pointer,
    Union(&'a str),
    Platform(&'a str),
    Unknown(&'a str),
}

/// What a type amounts to as a field.
pub struct Shape {
    pub element: Element,
    pub lengths: Vec<usize>,
    pub size: usize,
    pub align: usize,
    pub leaves: usize,
    pub depth: usize,
}

/// The type that gcc gives an enum with these bounds.
pub fn scalar_holding(least: i64, greatest: i64) -> Scalar {
    match (least, greatest) {
        (0.., ..=0xFFFF_FFFF) => Scalar::U32,
        (-0x8000_0000.., ..=0x7FFF_FFFF) => Scalar::I32,
        _ => Scalar::I64,
    }
}

/// The mistake of sending a union.
pub fn no_union(span: Span) -> Fault {
    span.fault(
        "a union cannot travel: nothing says which member is in use",
        "give each member a field of its own, or make one event for each",
    )
}

fn fixed_width(name: &str) -> Option<Scalar> {
    FIXED_WIDTH.iter().find(|(known, _)| *known == name).map(|&(_, scalar)| scalar)
}

/// The type that some keywords spell, in any order.
fn spelt(mut words: Vec<&str>) -> Option<Base<'static>> {
    let (signed, unsigned) = (words.contains(&"signed"), words.contains(&"unsigned"));
    let pick = |with_sign, without| Base::Number(if unsigned { without } else { with_sign });
    words.retain(|word| !word.ends_with("signed"));
    sort_by_key(&mut words, |&it| it);
    Some(match words[..] {
        _ if signed && unsigned => return None,
        ["char"] if signed => Base::Number(Scalar::I8),
        ["char"] => Base::Char(if unsigned { Scalar::U8 } else { Scalar::I8 }),
        ["short"] | ["int", "short"] => pick(Scalar::I16, Scalar::U16),
        [] | ["int"] => pick(Scalar::I32, Scalar::U32),
        ["long", "long"] | ["int", "long", "long"] => pick(Scalar::I64, Scalar::U64),
        ["long"] | ["int", "long"] => Base::Platform("long"),
        _ if signed || unsigned => return None,
        ["double", "long"] => Base::Platform("long double"),
        [word] => fixed_width(word).map_or(Base::Unknown("void"), Base::Number),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// Whether a type comes next.
    pub(super) fn sees_type(&self) -> bool {
        self.is_type(self.cursor.peek().text)
    }

    /// Whether `text` is a type's name or one of its keywords.
    pub(super) fn is_type(&self, text: &str) -> bool {
        KEYWORDS.contains(&text) || fixed_width(text).is_some() || self.typedefs.contains_key(text)
    }

    /// The type that a declaration starts with.
    pub(super) fn specifiers(&mut self) -> Checked<Type<'a>> {
        self.skip_qualifiers()?;
        let first = self.cursor.peek();
        let base = match first.text {
            "struct" => self.structure()?,
            "enum" => self.enumeration()?,
            "union" => self.union()?,
            text if KEYWORDS.contains(&text) => self.keywords()?,
            _ if first.kind != Kind::Word => {
                return Err(self.cursor.unexpected("a type", "declare a field like `float x;`"));
            }
            _ => return Ok(self.named_type()),
        };
        Ok(Type { base, lengths: Vec::new() })
    }

    fn named_type(&mut self) -> Type<'a> {
        let name = self.cursor.take().text;
        let base = match (fixed_width(name), self.typedefs.get(name)) {
            (Some(scalar), _) => Base::Number(scalar),
            (_, Some(ty)) => return ty.clone(),
            _ if PLATFORM_TYPES.contains(&name) || name.contains("int_fast") => {
                Base::Platform(name)
            }
            _ => Base::Unknown(name),
        };
        Type { base, lengths: Vec::new() }
    }

    fn keywords(&mut self) -> Checked<Base<'a>> {
        let span = self.cursor.peek().span;
        let mut words = Vec::new();
        while KEYWORDS.contains(&self.cursor.peek().text) {
            words.push(self.cursor.take().text);
            self.skip_qualifiers()?;
        }
        spelt(words).ok_or_else(|| {
            span.fault("these words do not make a type", "use a type such as `int32_t` or `float`")
        })
    }

    /// The name after `struct`, `enum` or `union`, if there is one.
    pub(super) fn tag(&mut self) -> Checked<Option<Token<'a>>> {
        if self.cursor.sees("{") {
            Ok(None)
        } else {
            self.cursor.short_name("a name or `{`").map(Some)
        }
    }

    /// Measures a type that is used at `span`, or says why it cannot be a field.
    pub(super) fn shape(&self, ty: &Type, span: Span) -> Checked<Shape> {
        let mut lengths = ty.lengths.clone();
        let leaf = |ty, size, align| (Element::Leaf(ty), size, align, 1, 0);
        let (element, size, align, leaves, depth) = match self.completed(ty.base) {
            Base::Char(_) if let Some(length) = lengths.pop() => {
                leaf(LeafType::Text(length), length, 1)
            }
            Base::Number(scalar) | Base::Char(scalar) | Base::Enum(scalar) => {
                leaf(LeafType::Number(scalar), scalar.size(), scalar.size())
            }
            Base::Struct(index) => {
                let inner = &self.header.structs[index];
                (Element::Struct(index), inner.size, inner.align, inner.leaves, inner.depth + 1)
            }
            refused => return self.refuse(refused, span),
        };
        let count = lengths.iter().fold(1usize, |count, &length| count.saturating_mul(length));
        if count.saturating_mul(size) > limits::STRUCT_BYTES {
            return Err(super::layout::too_large(span));
        }
        Ok(Shape { element, lengths, size: count * size, align, leaves: count * leaves, depth })
    }

    /// `base`, with a tag replaced by its struct if that is defined by now.
    pub(super) fn completed<'b>(&self, base: Base<'b>) -> Base<'b> {
        match base {
            Base::Tag(tag) => self.struct_tags.get(tag).map_or(base, |&index| Base::Struct(index)),
            _ => base,
        }
    }

    fn refuse<T>(&self, base: Base, span: Span) -> Checked<T> {
        if let Base::Tag(name) | Base::Union(name) | Base::Unknown(name) = base {
            self.header.set_aside.check(name, span)?;
        }
        match base {
            Base::Union(_) => Err(no_union(span)),
            Base::Platform(name) => span.fail(
                format!("the size of `{name:.64}` differs between platforms"),
                if name == "long double" {
                    "use `double`"
                } else {
                    "use a fixed-width type: `int32_t`, `uint32_t`, `int64_t` or `uint64_t`"
                },
            ),
            Base::Tag(tag) => span.fail(
                format!("`struct {tag}` is not defined yet"),
                self.header.set_aside.suggest(
                    tag,
                    self.struct_tags.keys().copied(),
                    "define it above; a struct cannot hold itself",
                ),
            ),
            Base::Unknown(name) => {
                span.fail(format!("unknown type `{name:.64}`"), self.type_advice(name))
            }
            _ => span.fail(
                "a pointer cannot travel: it means nothing on another machine",
                "store the data itself, as in `char name[32]`, or an integer id",
            ),
        }
    }

    fn type_advice(&self, name: &str) -> String {
        if self.struct_tags.contains_key(name) {
            return format!("write `struct {name}`");
        }
        if self.enum_tags.contains_key(name) {
            return format!("write `enum {name}`");
        }
        let built_in = FIXED_WIDTH.iter().map(|&(known, _)| known).chain(KEYWORDS);
        let known = built_in.chain(self.typedefs.keys().copied()).filter(|&known| known != name);
        self.header.set_aside.suggest(
            name,
            known,
            "use a type such as `int32_t`, or define it above; included files are not read",
        )
    }
}
