//! Error recovery. A declaration that cannot be sent is set aside, and is an error only if
//! something uses it.

use std::collections::HashMap;

use super::Parser;
use super::lexer::{Kind, Token};
use super::types::Base;
use crate::error::{Checked, Fault, Span, suggest};

/// How a declaration of a type may start. Any other word may be a macro from an included file,
/// which could change the packing of all that follows.
const OPENERS: [&str; 12] = [
    "typedef",
    "struct",
    "union",
    "enum",
    "static",
    "extern",
    "const",
    "volatile",
    "__extension__",
    "__attribute__",
    "__declspec",
    "_Thread_local",
];
/// Each suggestion searches every name, so a header gets only this many.
const SUGGESTIONS: usize = 32;

/// The names of what cannot travel, each with the reason.
#[derive(Default)]
pub struct SetAside {
    faults: HashMap<String, Fault>,
    /// One name for each top-level declaration, in order.
    declared: Vec<String>,
    /// The first fault of a top-level declaration, with a name or not.
    pub(super) first: Option<Fault>,
    /// How many faults have been survived.
    count: usize,
}

impl SetAside {
    /// Why `name` cannot travel, if it was set aside.
    pub fn fault(&self, name: &str) -> Option<&Fault> {
        self.faults.get(name)
    }

    /// Each top-level declaration's name and fault.
    pub fn declarations(&self) -> impl Iterator<Item = (&str, &Fault)> {
        self.declared.iter().map(|name| (name.as_str(), &self.faults[name]))
    }

    pub(super) fn add(&mut self, name: &str, fault: &Fault) {
        self.faults.entry(name.into()).or_insert_with(|| fault.clone());
    }

    /// Fails if `name`, which is used at `span`, was set aside.
    pub(super) fn check(&self, name: &str, span: Span) -> Checked<()> {
        self.fault(name).map_or(Ok(()), |fault| Err(fault.clone().used_at(span)))
    }

    /// [`suggest`], until the header has had its share.
    pub(super) fn suggest<'a>(
        &self,
        word: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> String {
        let searched = if self.count < SUGGESTIONS { usize::MAX } else { 0 };
        suggest(word, candidates.into_iter().take(searched), otherwise)
    }
}

impl<'a> Parser<'a> {
    /// Moves from token `first` to the next of `ends` outside all brackets, which is not taken.
    /// Fails with `fault` if there is no telling where the declaration that has it ends.
    pub(super) fn skip_fault(&mut self, first: usize, ends: &[&str], fault: &Fault) -> Checked<()> {
        if fault.is_firm() {
            return Err(fault.clone());
        }
        self.header.set_aside.count += 1;
        self.cursor.at = first;
        let (mut bodies, mut previous) = (0, "");
        while !ends.contains(&self.cursor.peek().text) {
            let text = self.cursor.peek().text;
            bodies += usize::from(text == "{" && previous != "=");
            let is_sound = match text {
                "(" | "[" | "{" => bodies < 2 && self.cursor.bracketed().is_ok(),
                "" | ")" | "]" | "}" => false,
                "typedef" if !matches!(previous, "" | "__extension__") => false,
                _ => self.cursor.take().kind != Kind::End,
            };
            if !is_sound {
                return Err(fault.clone());
            }
            previous = text;
        }
        Ok(())
    }

    /// Passes the member or declaration from token `first`, and sets aside the tag that it defines.
    /// Fails with `fault` if an annotation says that it is to travel.
    pub(super) fn set_aside(&mut self, first: usize, fault: &Fault) -> Checked<()> {
        self.skip_fault(first, &[";"], fault)?;
        self.cursor.take();
        if !self.attachments.discard(first..self.cursor.at) {
            return Err(fault.clone());
        }
        if let Some(tag) = tag_in(self.cursor.since(first)) {
            self.header.set_aside.add(tag, fault);
        }
        Ok(())
    }

    /// Like [`Self::set_aside`], at the top level. `defined` is its struct, if that was laid out:
    /// whatever follows the body may change the layout.
    pub(super) fn set_declaration_aside(
        &mut self,
        first: usize,
        defined: Option<usize>,
        fault: Fault,
    ) -> Checked<()> {
        self.cursor.at = first;
        if !OPENERS.contains(&self.cursor.peek().text) {
            return Err(fault);
        }
        self.set_aside(first, &fault)?;
        let tokens = self.cursor.since(first);
        let mut names = typedefs_in(tokens);
        names.extend(tag_in(tokens));
        if let Some(index) = defined {
            self.withdraw(index, first);
        }
        let set_aside = &mut self.header.set_aside;
        names.iter().for_each(|name| set_aside.add(name, &fault));
        // A name in capitals may be a macro, as in `} PACKED name;`.
        let name = names.into_iter().min_by_key(|name| !name.contains(char::is_lowercase));
        set_aside.declared.extend(name.map(String::from));
        set_aside.first.get_or_insert(fault);
        Ok(())
    }

    /// Takes every name from a struct that the declaration from token `first` defined.
    fn withdraw(&mut self, index: usize, first: usize) {
        self.header.structs[index].name.clear();
        for Token { text, .. } in self.cursor.since(first) {
            if self.struct_tags.get(text) == Some(&index) {
                self.struct_tags.remove(text);
            }
            if self.typedefs.get(text).is_some_and(|ty| ty.base == Base::Struct(index)) {
                self.typedefs.remove(text);
            }
        }
    }

    /// Lets a program that asks for a typedef of something set aside hear why it cannot have it.
    pub(super) fn set_aliases_aside(&mut self) {
        let set_aside = &mut self.header.set_aside;
        let aliases = self.typedefs.iter().filter_map(|(&alias, ty)| match ty.base {
            Base::Tag(name) | Base::Union(name) | Base::Unknown(name) => {
                Some((alias, set_aside.fault(name)?.clone()))
            }
            _ => None,
        });
        for (alias, fault) in aliases.collect::<Vec<_>>() {
            set_aside.add(alias, &fault);
        }
    }
}

/// The tag of the outermost body in `tokens`. Those within it were met as members.
fn tag_in<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let head = &tokens[..tokens.iter().position(|token| token.text == "{")?];
    let [.., before, last] = head.split(|token| token.text == ":").next()? else { return None };
    let is_name = last.kind == Kind::Word && !OPENERS.contains(&last.text) && before.text != "##";
    is_name.then_some(last.text)
}

/// The words of an unreadable `typedef` that stand where a new name would.
fn typedefs_in<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    if !tokens.iter().take(2).any(|token| token.text == "typedef") {
        return Vec::new();
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    for (index, token) in tokens.iter().enumerate().skip(1) {
        depth += i32::from(matches!(token.text, "(" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}"));
        let is_name = match (depth, text(index - 1), text(index + 1), text(index + 2)) {
            (1, "*", ")", "(") => true,
            (_, "##", ..) | (_, _, "(" | "##", _) => false,
            (0, "}", ..) | (0, _, ";" | "," | "[", _) => true,
            // An attribute follows the name, unless it stands before the type or the body.
            (0, before, _, "(") => !OPENERS.contains(&before) && !OPENERS.contains(&token.text),
            _ => false,
        };
        names.extend((is_name && token.kind == Kind::Word).then_some(token.text));
    }
    names
}
