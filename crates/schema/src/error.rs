//! What can go wrong with a header or a record, and how it is told.

use std::fmt;

/// A header that cannot be read or used.
///
/// It displays as a whole report: `file:line:column`, the source line and the fix.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct SchemaError {
    pub(crate) report: String,
}

// `unwrap` and `fn main() -> Result` print with `Debug`, and the report must stay readable there.
impl fmt::Debug for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl SchemaError {
    /// A problem with a file as a whole.
    pub(crate) fn of_file(message: &str, fix: &str) -> Self {
        Self { report: format!("error: {message}\n  = help: {fix}") }
    }
}

/// A value or buffer that does not suit its struct.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// The schema has no such struct.
    #[error("the schema has no struct `{name}`{}", hint(.suggestion))]
    #[non_exhaustive]
    UnknownStruct {
        /// The name asked for.
        name: String,
        /// A similar name that exists.
        suggestion: Option<String>,
    },
    /// The header declares this struct, but it holds something that cannot travel.
    #[error("`{name}` cannot be used: {}", .cause.report.trim_start_matches("error: "))]
    #[non_exhaustive]
    UnusableStruct {
        /// The name asked for.
        name: String,
        /// What is wrong with it, and where.
        cause: SchemaError,
    },
    /// The struct has no number or text at this path.
    #[error("`{record}` has no field `{field}`{}", hint(.suggestion))]
    #[non_exhaustive]
    UnknownField {
        /// The struct's name.
        record: String,
        /// The path asked for.
        field: String,
        /// A similar path that exists.
        suggestion: Option<String>,
    },
    /// The field cannot hold this number.
    #[error("{value} does not fit `{field}`, which holds {holds}")]
    #[non_exhaustive]
    DoesNotFit {
        /// The field's path.
        field: String,
        /// The number, as text.
        value: String,
        /// What the field can hold, in words.
        holds: String,
    },
    /// The text is longer than its array.
    #[error("a text of {length} bytes does not fit `{field}`, which holds {capacity}")]
    #[non_exhaustive]
    TextTooLong {
        /// The field's path.
        field: String,
        /// The text's length in bytes.
        length: usize,
        /// The array's length.
        capacity: usize,
    },
    /// The field holds another kind of value.
    #[error("`{field}` holds {expected}, not {found}")]
    #[non_exhaustive]
    WrongType {
        /// The field's path.
        field: String,
        /// What it holds, in words.
        expected: &'static str,
        /// What it was given, in words.
        found: &'static str,
    },
    /// The buffer ends before the struct does.
    #[error("`{record}` takes {size} bytes, but only {length} were given")]
    #[non_exhaustive]
    ShortBuffer {
        /// The struct's name.
        record: String,
        /// The struct's size.
        size: usize,
        /// The buffer's length.
        length: usize,
    },
}

fn hint(suggestion: &Option<String>) -> String {
    suggestion.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// The first `size` bytes of a buffer that should hold the struct `record`.
pub(crate) fn exact<'a>(
    record: &str,
    size: usize,
    bytes: &'a [u8],
) -> Result<&'a [u8], RecordError> {
    let short = || RecordError::ShortBuffer { record: record.into(), size, length: bytes.len() };
    bytes.get(..size).ok_or_else(short)
}

/// A stretch of the header's text, in bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// A mistake here.
    pub fn fault(self, message: impl Into<String>, fix: impl Into<String>) -> Fault {
        Fault {
            span: self,
            message: message.into(),
            fix: fix.into(),
            used_at: None,
            is_firm: false,
        }
    }

    /// Fails with a mistake here.
    pub fn fail<T>(self, message: impl Into<String>, fix: impl Into<String>) -> Checked<T> {
        Err(self.fault(message, fix))
    }
}

/// A mistake in a header, before it is rendered.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub span: Span,
    pub message: String,
    pub fix: String,
    /// Where the declaration that holds it is used.
    pub used_at: Option<Span>,
    is_firm: bool,
}

/// The outcome of a step in reading a header.
pub(crate) type Checked<T> = Result<T, Fault>;

impl Fault {
    /// Makes it refuse the header even if it lies in a declaration that nothing uses.
    pub fn firm(self) -> Self {
        Self { is_firm: true, ..self }
    }

    pub fn is_firm(&self) -> bool {
        self.is_firm
    }

    /// Adds the place that makes it matter.
    pub fn used_at(self, span: Span) -> Self {
        Self { used_at: Some(span), ..self }
    }

    pub fn span(&self) -> Span {
        self.span
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// Where the line that holds byte `at` begins.
pub(crate) fn line_start(source: &str, at: usize) -> usize {
    source[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The candidate of which `word` is most likely a misspelling.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let slips = if word.len() <= 5 { 1 } else { 2 };
    candidates
        .into_iter()
        .filter(|name| {
            name.len().abs_diff(word.len()) <= slips && name.len() <= crate::limits::PATH_BYTES
        })
        .map(|name| (strsim::osa_distance(&word, &name.to_ascii_lowercase()), name))
        .filter(|&(distance, _)| distance <= slips)
        .min()
        .map(|(_, name)| name)
}

/// A fix for an unknown `word`: the closest candidate, or else the advice given.
pub(crate) fn suggest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    otherwise: &str,
) -> String {
    closest(word, candidates).map_or(otherwise.into(), |name| format!("did you mean `{name}`?"))
}
