//! The C in a header: from text to laid-out structs, with their annotations attached.

mod attach;
pub mod constant;
mod cursor;
mod declaration;
mod defines;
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
use crate::sorting::sort_by_key;
use attach::Attachments;
use cursor::Cursor;
pub use recovery::SetAside;
use types::Type;

/// Everything that a header declares.
#[derive(Default)]
pub struct Header<'a> {
    pub structs: Vec<Structure<'a>>,
    /// Enum constants and `#define`d numbers, in the order declared.
    pub constants: Vec<Constant<'a>>,
    /// The constants by name, for annotations to use.
    pub numbers: HashMap<&'a str, Value>,
    /// What cannot travel, and was not asked to.
    pub set_aside: SetAside,
}

/// A named number.
pub struct Constant<'a> {
    pub name: &'a str,
    pub value: Value,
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
    sort_by_key(&mut parser.header.constants, |constant| constant.span.start);
    parser.settle_names()?;
    parser.set_aliases_aside();
    protections::settle(&mut parser.header.structs)?;
    Ok(parser.header)
}

impl<'a> Parser<'a> {
    fn add_integer(&mut self, name: lexer::Token<'a>, value: i64) {
        self.add_constant(name, value.into(), types::scalar_holding(value, value));
    }

    fn add_constant(&mut self, name: lexer::Token<'a>, value: Value, scalar: Scalar) {
        self.header.numbers.insert(name.text, value.clone());
        self.header.constants.push(Constant { name: name.text, value, scalar, span: name.span });
    }
}
