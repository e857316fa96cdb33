//! A mistake in a header, set out with its line and its fix.

use crate::error::{Fault, SchemaError, Span, line_start};

impl Fault {
    /// The report for `source`, which came from `file`.
    pub fn render(&self, file: &str, source: &str) -> SchemaError {
        SchemaError { report: report(self, Severity::Error, file, source) }
    }

    /// The same, for a mistake that does not stop the header from being used.
    pub fn warning(&self, file: &str, source: &str) -> String {
        report(self, Severity::Warning, file, source)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Error,
    Warning,
}

/// The line in which a span starts: its number, where it starts, and its text.
fn line_of(source: &str, span: Span) -> (usize, usize, &str) {
    let start = line_start(source, span.start);
    let text = source[start..].lines().next().unwrap_or_default();
    (source[..start].matches('\n').count() + 1, start, text)
}

#[cfg(not(target_family = "wasm"))]
fn report(fault: &Fault, severity: Severity, file: &str, source: &str) -> String {
    use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

    let snippet = |span: Span| {
        let (number, start, line) = line_of(source, span);
        let marked = span.start - start..(span.end - start).min(line.len());
        let snippet = Snippet::source(line).path(file).line_start(number);
        snippet.annotation(AnnotationKind::Primary.span(marked))
    };
    let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(&fault.message);
    let mut groups =
        vec![title.element(snippet(fault.span)).element(Level::HELP.message(&fault.fix))];
    let note = |span| Level::NOTE.secondary_title("it is used here").element(snippet(span));
    groups.extend(fault.used_at.map(note));
    Renderer::plain().render(&groups)
}

/// With no underlining, which would be a tenth of what every player of a web game downloads.
#[cfg(target_family = "wasm")]
fn report(fault: &Fault, severity: Severity, file: &str, source: &str) -> String {
    let place = |span| {
        let (number, _, line) = line_of(source, span);
        format!("{file}:{number}: {}", line.trim())
    };
    let level = if severity == Severity::Error { "error" } else { "warning" };
    let note = fault.used_at.map(|span| format!("\n  = it is used at {}", place(span)));
    let (message, fix, note) = (&fault.message, &fault.fix, note.unwrap_or_default());
    format!("{level}: {message}\n  --> {}\n  = help: {fix}{note}", place(fault.span))
}
