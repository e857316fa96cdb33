//! The C in a header: from text to laid-out structs, with their annotations attached.

mod attach;
pub mod constant;
mod cursor;
mod declaration;
mod enumeration;
mod expression;
mod layout;
mod lexer;
mod macros;
mod naming;
mod preprocess;
mod protections;
mod recovery;
mod structure;
mod types;

use std::collections::HashMap;
use std::ops::Range;

use crate::Value;
use crate::annotation::{Annotation, Remark};
use crate::error::{Checked, Span};
use crate::model::{Field, Scalar};
use attach::Attachments;
use cursor::Cursor;
use macros::Macros;
pub use recovery::SetAside;
use types::Type;

/// Everything that a header declares.
#[derive(Default)]
pub struct Header<'a> {
    pub structs: Vec<Structure<'a>>,
    /// Enum constants and `#define`d integers, in the order declared.
    pub constants: Vec<Constant<'a>>,
    /// The constants by name, and `#define`d floats too, for annotations to use.
    pub numbers: HashMap<&'a str, Value>,
    /// What cannot travel, and was not asked to.
    pub set_aside: SetAside,
}

/// A named integer.
pub struct Constant<'a> {
    pub name: &'a str,
    pub value: i64,
    pub scalar: Scalar,
    span: Span,
}

/// One struct, laid out.
#[derive(Default)]
pub struct Structure<'a> {
    pub name: String,
    /// Where it gets its name.
    pub span: Span,
    pub size: usize,
    pub align: usize,
    pub fields: Vec<Field>,
    /// Indices into `fields`.
    pub by_name: HashMap<&'a str, usize>,
    pub declarations: Vec<Declaration<'a>>,
    pub annotations: Vec<Annotation<'a>>,
    pub remarks: Vec<Remark<'a>>,
    /// The numbers and texts inside it.
    leaves: usize,
    /// The levels of structs inside it.
    depth: usize,
    has_typedef: bool,
}

/// The fields up to one `;`, which share their annotations.
pub struct Declaration<'a> {
    pub fields: Range<usize>,
    pub annotations: Vec<Annotation<'a>>,
    pub remarks: Vec<Remark<'a>>,
}

/// Reads declarations, and remembers the names that they introduce.
#[derive(Default)]
struct Parser<'a> {
    cursor: Cursor<'a>,
    attachments: Attachments<'a>,
    header: Header<'a>,
    typedefs: HashMap<&'a str, Type<'a>>,
    struct_tags: HashMap<&'a str, usize>,
    enum_tags: HashMap<&'a str, Scalar>,
    /// Typedefs of tags whose struct is still to come.
    early_typedefs: HashMap<&'a str, lexer::Token<'a>>,
    open_structs: usize,
    expression_depth: usize,
    leaves: usize,
}

/// Parses a whole header.
pub fn parse(source: &str) -> Checked<Header<'_>> {
    let (tokens, comments) = lexer::scan(source)?;
    let mut output = preprocess::run(&tokens)?;
    let attachments = Attachments::new(source, &comments, &output)?;
    let mut parser =
        Parser { cursor: Cursor::new(output.tokens), attachments, ..Parser::default() };
    parser.declarations()?;
    parser.attachments.finish()?;
    parser.adopt_defines(&mut output.macros);
    parser.header.constants.sort_by_key(|constant| constant.span.start);
    parser.settle_names()?;
    parser.set_aliases_aside();
    protections::settle(&mut parser.header.structs)?;
    Ok(parser.header)
}

impl<'a> Parser<'a> {
    /// Keeps each `#define` that is a number. Any other is none of our business.
    fn adopt_defines(&mut self, macros: &mut Macros<'a>) {
        for name in macros.object_names() {
            let Ok(tokens) = macros.expand(&[name]) else { continue };
            if self.header.numbers.contains_key(name.text)
                || !tokens.iter().all(|token| self.knows(token))
            {
                continue;
            }
            let bare =
                tokens.iter().map(|token| token.text).filter(|text| !matches!(*text, "(" | ")"));
            let float = constant::parse(&bare.collect::<String>(), &self.header.numbers);
            match (self.evaluate(tokens).map(i64::try_from), float) {
                (Ok(Ok(value)), _) => self.add_constant(name, value),
                (_, Some(value)) => drop(self.header.numbers.insert(name.text, value)),
                _ => {}
            }
        }
    }

    /// Whether a token could be part of a number. Asking first saves a search for a suggestion.
    fn knows(&self, token: &lexer::Token) -> bool {
        token.kind != lexer::Kind::Word
            || matches!(token.text, "sizeof" | "struct" | "M_PI")
            || self.header.numbers.contains_key(token.text)
            || self.struct_tags.contains_key(token.text)
            || self.is_type(token.text)
    }

    fn add_constant(&mut self, name: lexer::Token<'a>, value: i64) {
        let scalar = types::scalar_holding(value, value);
        self.header.numbers.insert(name.text, value.into());
        self.header.constants.push(Constant { name: name.text, value, scalar, span: name.span });
    }
}
