//! The bodies of structs and enums.

use std::collections::HashSet;

use super::layout::{Layout, Member};
use super::lexer::Token;
use super::types::{Base, scalar_holding};
use super::{Declaration, Parser, Structure};
use crate::error::{Checked, Fault, Span};
use crate::limits;
use crate::model::Element;

fn too_deep(span: Span) -> Fault {
    span.fault(format!("structs nest more than {} deep", limits::NESTING), "flatten them")
}

fn defined_twice<T>(name: &str, span: Span) -> Checked<T> {
    span.fail(format!("`{name}` is defined twice"), "rename or remove one")
}

impl<'a> Parser<'a> {
    /// `struct tag`, with or without a body.
    pub(super) fn structure(&mut self) -> Checked<Base<'a>> {
        let keyword = self.cursor.take();
        let packed_before = self.packed()?;
        let tag = self.tag()?;
        if let Some(tag) = tag.filter(|_| !self.cursor.sees("{")) {
            return Ok(Base::Tag(tag.text));
        }
        let mut structure = Structure { span: tag.unwrap_or(keyword).span, ..Structure::default() };
        let members = self.body(&mut structure)?;
        let close = self.cursor.take();
        if close.pack != keyword.pack {
            return close
                .span
                .fail("the packing changes inside this struct", "move `#pragma pack` outside it");
        }
        let packed = self.packed()? || packed_before;
        lay_out(&mut structure, members, if packed { Some(1) } else { close.pack })?;
        self.add_structure(structure, tag)
    }

    /// The members, up to the closing brace.
    fn body(&mut self, structure: &mut Structure<'a>) -> Checked<Vec<Member<'a>>> {
        let open = self.cursor.take();
        if self.open_structs == limits::NESTING {
            return Err(too_deep(open.span));
        }
        self.open_structs += 1;
        let mut members = Vec::new();
        let outcome = self.members(open, structure, &mut members);
        self.open_structs -= 1;
        outcome.map(|()| members)
    }

    fn members(
        &mut self,
        open: Token,
        structure: &mut Structure<'a>,
        members: &mut Vec<Member<'a>>,
    ) -> Checked<()> {
        while !self.cursor.sees("}") {
            if self.cursor.at_end() || self.cursor.sees("typedef") {
                return open
                    .span
                    .fail("this struct is never closed", "end it with `}`, its name and `;`");
            }
            if !self.cursor.eat(";") && !self.skip_assertion()? {
                self.member_declaration(structure, members)?;
            }
        }
        Ok(())
    }

    fn member_declaration(
        &mut self,
        structure: &mut Structure<'a>,
        members: &mut Vec<Member<'a>>,
    ) -> Checked<()> {
        let (first_token, first_field) = (self.cursor.at, structure.by_name.len());
        let type_span = self.cursor.peek().span;
        let base = self.specifiers()?;
        loop {
            let (name, ty) = if self.cursor.sees(":") {
                (None, base.clone())
            } else {
                self.declarator(&base, "a name for the field").map(|(name, ty)| (Some(name), ty))?
            };
            let span = name.map_or(type_span, |name| name.span);
            let shape = self.shape(&ty, if ty.base == base.base { type_span } else { span })?;
            let width = self.cursor.eat(":").then(|| self.constant()).transpose()?;
            self.skip_qualifiers()?;
            if let Some(name) = name {
                add_name(structure, name)?;
            }
            members.push(Member {
                name: name.map(|name| name.text),
                span,
                base: ty.base,
                shape,
                width,
            });
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.expect(";")?;
        let annotations = self.attachments.for_field(first_token..self.cursor.at)?;
        structure
            .declarations
            .push(Declaration { fields: first_field..structure.by_name.len(), annotations });
        Ok(())
    }

    fn add_structure(
        &mut self,
        mut structure: Structure<'a>,
        tag: Option<Token<'a>>,
    ) -> Checked<Base<'a>> {
        let index = self.header.structs.len();
        self.leaves += structure.leaves;
        if self.leaves > limits::LEAVES || index == limits::STRUCTS {
            let message = format!(
                "a schema may hold at most {} structs and {} numbers",
                limits::STRUCTS,
                limits::LEAVES
            );
            return structure
                .span
                .fail(message, "shorten its arrays, and keep only the structs that travel");
        }
        if let Some(tag) = tag {
            if self.struct_tags.insert(tag.text, index).is_some() {
                return defined_twice(tag.text, tag.span);
            }
            structure.name = tag.text.into();
            if let Some(&name) = self.early_typedefs.get(tag.text) {
                structure.adopt_typedef(name);
            }
        }
        self.header.structs.push(structure);
        Ok(Base::Struct(index))
    }

    /// Names each struct that was declared in place after its field, and checks that no names clash.
    pub(super) fn check_names(&mut self) -> Checked<()> {
        let structs = &mut self.header.structs;
        if structs.is_empty() {
            let fix = "declare one, as in `typedef struct { float x, y; } player;`";
            return self.cursor.peek().span.fail("this header declares no struct", fix);
        }
        for index in (0..structs.len()).rev() {
            let (earlier, later) = structs.split_at_mut(index);
            let outer = &later[0];
            if outer.name.is_empty() {
                return outer
                    .span
                    .fail("this struct has no name", "write `typedef struct { … } name;`");
            }
            for field in &outer.fields {
                if let Element::Struct(inner) = field.element
                    && earlier[inner].name.is_empty()
                {
                    earlier[inner].name = format!("{}_{}", outer.name, field.name);
                }
            }
        }
        let mut seen = HashSet::new();
        match structs.iter().find(|structure| !seen.insert(&structure.name)) {
            Some(second) => defined_twice(&second.name, second.span),
            None => Ok(()),
        }
    }

    /// `enum tag`, with or without a body.
    pub(super) fn enumeration(&mut self) -> Checked<Base<'a>> {
        let keyword = self.cursor.take();
        let sized = || {
            keyword.span.fail(
                "an enum of a chosen size is not portable",
                "use a plain enum for the constants, and `uint8_t` for the field",
            )
        };
        if self.packed()? || self.cursor.sees(":") {
            return sized();
        }
        let tag = self.tag()?;
        if self.cursor.sees(":") && self.cursor.ahead(2).text == "{" {
            return sized();
        }
        if let Some(tag) = tag.filter(|_| !self.cursor.sees("{")) {
            return Ok(self
                .enum_tags
                .get(tag.text)
                .map_or(Base::Unknown(tag.text), |&scalar| Base::Enum(scalar)));
        }
        let first = self.header.constants.len();
        let (least, greatest) = self.enumerators()?;
        let scalar = scalar_holding(least, greatest);
        if self.packed()? || scalar.size() != 4 {
            return sized();
        }
        self.header.constants[first..].iter_mut().for_each(|constant| constant.scalar = scalar);
        self.enum_tags.extend(tag.map(|tag| (tag.text, scalar)));
        Ok(Base::Enum(scalar))
    }

    /// Reads `{ A, B = 2 }`. Returns bounds that hold every value and 0.
    fn enumerators(&mut self) -> Checked<(i64, i64)> {
        self.cursor.expect("{")?;
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        while !self.cursor.sees("}") {
            let name = self.cursor.name("a constant's name")?;
            if self.header.numbers.contains_key(name.text) {
                return defined_twice(name.text, name.span);
            }
            self.skip_qualifiers()?;
            if self.cursor.eat("=") {
                next = self.constant()?;
            }
            if !(i32::MIN.into()..=u32::MAX.into()).contains(&next) {
                return name
                    .span
                    .fail(format!("{next} does not fit an enum's 32 bits"), "use `#define`");
            }
            (least, greatest) = (least.min(next as i64), greatest.max(next as i64));
            self.add_constant(name, next as i64);
            next += 1;
            if !self.cursor.sees("}") {
                self.cursor.expect(",")?;
            }
        }
        self.cursor.take();
        Ok((least, greatest))
    }
}

impl Structure<'_> {
    /// A struct goes by its first typedef.
    pub(super) fn adopt_typedef(&mut self, name: Token) {
        if !self.has_typedef {
            (self.name, self.span, self.has_typedef) = (name.text.into(), name.span, true);
        }
    }
}

fn add_name<'a>(structure: &mut Structure<'a>, name: Token<'a>) -> Checked<()> {
    let index = structure.by_name.len();
    if index == limits::FIELDS {
        return name
            .span
            .fail(format!("a struct may have at most {} fields", limits::FIELDS), "use arrays");
    }
    match structure.by_name.insert(name.text, index) {
        Some(_) => defined_twice(name.text, name.span),
        None => Ok(()),
    }
}

fn lay_out(structure: &mut Structure, members: Vec<Member>, pack: Option<usize>) -> Checked<()> {
    let mut layout = Layout::new(pack);
    for member in members {
        if member.shape.depth >= limits::NESTING {
            return Err(too_deep(member.span));
        }
        structure.depth = structure.depth.max(member.shape.depth);
        structure.leaves += member.shape.leaves;
        structure.fields.extend(layout.place(member)?);
    }
    if structure.fields.is_empty() {
        return structure.span.fail(
            "this struct has no fields, which C does not allow",
            "add one, such as `uint8_t unused;`",
        );
    }
    (structure.size, structure.align) = (layout.size()?, layout.align);
    Ok(())
}
