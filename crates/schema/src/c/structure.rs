//! The bodies of structs and unions.

use super::layout::{Layout, Member};
use super::lexer::Token;
use super::types::{Base, no_union};
use super::{Declaration, Parser, Structure};
use crate::error::{Checked, Fault, Span};
use crate::limits;

fn too_deep(span: Span) -> Fault {
    span.fault(format!("structs nest more than {} deep", limits::NESTING), "flatten them")
}

fn twice(name: &str, span: Span) -> Fault {
    span.fault(format!("`{name}` is defined twice"), "rename or remove one")
}

/// Two meanings for one of the header's names are a mistake whether or not it is used.
pub fn defined_twice<T>(name: &str, span: Span) -> Checked<T> {
    Err(twice(name, span).firm())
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

    /// `union tag`. A body is refused, once it is read for the types that it defines.
    pub(super) fn union(&mut self) -> Checked<Base<'a>> {
        let keyword = self.cursor.take();
        self.packed()?;
        if let Some(tag) = self.tag()?.filter(|_| !self.cursor.sees("{")) {
            return Ok(Base::Union(tag.text));
        }
        let firm = self.body(&mut Structure::default()).err().filter(Fault::is_firm);
        Err(firm.unwrap_or_else(|| no_union(keyword.span)))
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
        // The members after a fault are read too, since they may define types that others use.
        let mut outcome = Ok(());
        while !self.cursor.sees("}") {
            if self.cursor.at_end() || self.cursor.sees("typedef") {
                let fix = "end it with `}`, its name and `;`";
                return outcome.and(open.span.fail("this struct is never closed", fix));
            }
            let first_token = self.cursor.at;
            if !self.cursor.eat(";")
                && !self.skip_assertion()?
                && let Err(fault) = self.member_declaration(structure, members)
            {
                self.set_aside(first_token, &fault)?;
                outcome = outcome.and(Err(fault));
            }
        }
        outcome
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
            if self.cursor.sees("=") || self.cursor.sees("{") {
                let fix = "give the value in a comment instead, as in `int lives; // @default 3`";
                return self
                    .cursor
                    .peek()
                    .span
                    .fail("a field of a C struct cannot have an initialiser", fix);
            }
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.expect(";")?;
        let annotations = self.attachments.for_field(first_token..self.cursor.at)?;
        let remarks = self.attachments.remarks(first_token..self.cursor.at);
        structure.declarations.push(Declaration {
            fields: first_field..structure.by_name.len(),
            annotations,
            remarks,
        });
        Ok(())
    }

    fn add_structure(
        &mut self,
        mut structure: Structure<'a>,
        tag: Option<Token<'a>>,
    ) -> Checked<Base<'a>> {
        let index = self.header.structs.len();
        if self.leaves + structure.leaves > limits::LEAVES || index == limits::STRUCTS {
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
        self.leaves += structure.leaves;
        self.header.structs.push(structure);
        Ok(Base::Struct(index))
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
        Some(_) => Err(twice(name.text, name.span)),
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
