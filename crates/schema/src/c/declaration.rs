//! A header's top level, and the parts that all declarations share.

use super::Parser;
use super::lexer::{Kind, Token};
use super::types::{Base, QUALIFIERS, Type};
use crate::error::{Checked, suggest};
use crate::limits;

/// Attributes other than `packed` that would change a layout.
const LAYOUT_ATTRIBUTES: [&str; 6] =
    ["aligned", "align", "mode", "vector_size", "ms_struct", "scalar_storage_order"];

impl<'a> Parser<'a> {
    /// Reads to the end of the header.
    pub(super) fn declarations(&mut self) -> Checked<()> {
        let mut linkage_blocks = 0;
        while !self.cursor.at_end() {
            if self.cursor.sees("extern") && self.cursor.ahead(1).kind == Kind::Quoted {
                self.cursor.at += 2;
                linkage_blocks += usize::from(self.cursor.eat("{"));
            } else if linkage_blocks > 0 && self.cursor.eat("}") {
                linkage_blocks -= 1;
            } else if !self.cursor.eat(";") {
                let (first_token, mut defined) = (self.cursor.at, None);
                if let Err(fault) = self.declaration(&mut defined) {
                    self.set_declaration_aside(first_token, defined, fault)?;
                }
            }
        }
        if linkage_blocks > 0 { self.cursor.expect("}") } else { Ok(()) }
    }

    /// Reads one declaration. `defined` becomes the struct that it defines, if it does.
    fn declaration(&mut self, defined: &mut Option<usize>) -> Checked<()> {
        let (first_token, structs_before) = (self.cursor.at, self.header.structs.len());
        while ["static", "extern", "const", "__extension__"]
            .iter()
            .any(|word| self.cursor.eat(word))
        {}
        let is_typedef = self.cursor.eat("typedef");
        if !is_typedef && !self.sees_definition() {
            self.skip_declaration()?;
            // What is said of a function or a variable is prose.
            self.attachments.remarks(first_token..self.cursor.at);
            return Ok(());
        }
        let ty = self.specifiers()?;
        if let Base::Struct(index) = ty.base
            && index >= structs_before
        {
            *defined = Some(index);
        }
        if is_typedef {
            self.typedef_names(&ty)?;
        } else {
            self.skip_declaration()?;
        }
        if let Some(index) = *defined {
            self.header.structs[index].annotations =
                self.attachments.for_struct(first_token..self.cursor.at)?;
            self.header.structs[index].remarks =
                self.attachments.remarks(first_token..self.cursor.at);
        }
        Ok(())
    }

    /// Whether a struct, enum or union with a body comes next.
    fn sees_definition(&self) -> bool {
        let ahead = |count| self.cursor.ahead(count).text;
        matches!(ahead(0), "struct" | "enum" | "union")
            && (matches!(ahead(1), "{" | ":" | "__attribute__" | "__declspec")
                || matches!(ahead(2), "{" | ":"))
    }

    fn typedef_names(&mut self, base: &Type<'a>) -> Checked<()> {
        loop {
            let (name, ty) = self.declarator(base, "a name for the type")?;
            let is_last = !self.cursor.eat(",");
            if is_last {
                self.cursor.expect(";")?;
            }
            match self.completed(ty.base) {
                _ if !ty.lengths.is_empty() => {}
                Base::Struct(index) => self.header.structs[index].adopt_typedef(name),
                Base::Tag(tag) => drop(self.early_typedefs.entry(tag).or_insert(name)),
                _ => {}
            }
            if let Some(old) = self.typedefs.insert(name.text, ty.clone())
                && (self.completed(old.base) != self.completed(ty.base)
                    || old.lengths != ty.lengths)
            {
                let message = format!("`{}` already names another type", name.text);
                return Err(name.span.fault(message, "rename one").firm());
            }
            if is_last {
                return Ok(());
            }
        }
    }

    /// Passes a function, variable or assertion, none of which bears on a struct.
    fn skip_declaration(&mut self) -> Checked<()> {
        let first = self.cursor.peek();
        let mut previous = "";
        while !self.cursor.eat(";") {
            let token = self.cursor.peek();
            match token.text {
                "{" if previous == ")" => return self.cursor.bracketed().map(drop),
                "{" if previous != "=" => return self.stray(first),
                "(" | "[" | "{" => drop(self.cursor.bracketed()?),
                "}" | ")" | "]" => {
                    return Err(self.cursor.unexpected("a declaration", "remove it"));
                }
                "" | "typedef" => return self.cursor.expect(";"),
                _ if self.sees_definition() => return self.stray(first),
                _ => drop(self.cursor.take()),
            }
            previous = if token.text == "(" { ")" } else { token.text };
        }
        Ok(())
    }

    fn stray(&mut self, first: Token) -> Checked<()> {
        if self.sees_definition() && self.cursor.peek().span == first.span {
            return self.cursor.expect(";");
        }
        let advice = "a schema is plain C, as in `typedef struct { … } name;`; is a `;` missing?";
        let keywords = ["typedef", "struct", "enum"].into_iter().filter(|&word| word != first.text);
        first.span.fail(
            format!("cannot read the declaration that starts with `{:.64}`", first.text),
            suggest(first.text, keywords, advice),
        )
    }

    /// Passes a static assertion, if one comes next.
    pub(super) fn skip_assertion(&mut self) -> Checked<bool> {
        let seen = self.cursor.sees("_Static_assert") || self.cursor.sees("static_assert");
        if seen {
            self.skip_declaration()?;
        }
        Ok(seen)
    }

    /// A name, and what its `*`, `[]` and `()` make of the `base` type.
    pub(super) fn declarator(
        &mut self,
        base: &Type<'a>,
        what: &str,
    ) -> Checked<(Token<'a>, Type<'a>)> {
        let (mut pointer, mut parentheses) = (false, 0);
        self.skip_qualifiers()?;
        while let "*" | "(" = self.cursor.peek().text {
            let star = self.cursor.take().text == "*";
            pointer |= star;
            parentheses += usize::from(!star);
            self.skip_qualifiers()?;
        }
        let name = self.cursor.short_name(what)?;
        let mut lengths = Vec::new();
        loop {
            match self.cursor.peek().text {
                "[" => lengths.push(self.array_length()?),
                ")" if parentheses > 0 => (parentheses, _) = (parentheses - 1, self.cursor.take()),
                "(" => (pointer, _) = (true, self.cursor.bracketed()?),
                _ if parentheses > 0 => self.cursor.expect(")")?,
                _ => break,
            }
        }
        self.skip_qualifiers()?;
        lengths.extend(&base.lengths);
        if lengths.len() > limits::NESTING {
            return name.span.fail(
                format!("an array may have at most {} dimensions", limits::NESTING),
                "flatten it",
            );
        }
        Ok((name, Type { base: if pointer { Base::Pointer } else { base.base }, lengths }))
    }

    fn array_length(&mut self) -> Checked<usize> {
        self.cursor.take();
        let span = self.cursor.peek().span;
        let length = if self.cursor.sees("]") { 0 } else { self.constant()? };
        if length < 1 {
            return span.fail(
                "an array needs a length of at least 1",
                "give it the most that it will hold",
            );
        }
        self.cursor.expect("]")?;
        Ok(usize::try_from(length).unwrap_or(usize::MAX))
    }

    /// Passes qualifiers and attributes, in a place where `packed` does not pack a struct.
    pub(super) fn skip_qualifiers(&mut self) -> Checked<()> {
        loop {
            let span = self.cursor.peek().span;
            if self.packed()? {
                return span.fail(
                    "`packed` does not pack a struct from here",
                    "put it right after `struct` or the closing `}`",
                );
            }
            if !QUALIFIERS.iter().any(|word| self.cursor.eat(word)) {
                return Ok(());
            }
        }
    }

    /// Passes attributes. Returns whether one of them is `packed`.
    pub(super) fn packed(&mut self) -> Checked<bool> {
        let mut packed = false;
        while let "__attribute__" | "__declspec" | "_Alignas" | "alignas" = self.cursor.peek().text
        {
            let keyword = self.cursor.take();
            if !self.cursor.sees("(") {
                self.cursor.expect("(")?;
            }
            let mut words =
                self.cursor.bracketed()?.iter().map(|token| token.text.trim_matches('_'));
            packed |= words.clone().any(|word| word == "packed");
            if keyword.text.ends_with("lignas")
                || words.any(|word| LAYOUT_ATTRIBUTES.contains(&word))
            {
                return keyword.span.fail(
                    "only the `packed` attribute may change a layout",
                    "remove this one, and add fields as padding if you need it",
                );
            }
        }
        Ok(packed)
    }
}
