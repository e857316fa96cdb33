//! Finds annotations in a comment, and tells them from prose.

use crate::error::{Checked, Span, closest};
use crate::protection;
pub use crate::vocabulary::Tag;

/// Documentation tags that would otherwise be reported as misspellings of our annotations.
const LOOKALIKES: [&str; 8] =
    ["date", "package", "update", "updated", "def", "property", "section", "todo"];

/// A word in a comment.
#[derive(Debug, Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// One `@tag` and the words after it on its line. Those beyond its arguments are prose.
#[derive(Debug)]
pub struct Annotation<'a> {
    pub tag: Tag,
    pub span: Span,
    pub words: Vec<Word<'a>>,
}

/// Any other `@word`, and the words after it on its line.
///
/// Whether it is an annotation or prose depends on its struct. `c/protections.rs` decides that for
/// protections, and `resolve/traits.rs` for the rest, which are ignored with a warning where they
/// make no sense.
#[derive(Debug)]
pub struct Remark<'a> {
    /// The annotation that it names, if any.
    pub tag: Option<Tag>,
    /// As it is written, without the `@`.
    pub name: &'a str,
    pub span: Span,
    pub words: Vec<Word<'a>>,
    /// Whether it is in brackets or the like, on a line that starts as a sentence.
    pub is_aside: bool,
    /// Whether its line starts as a sentence.
    pub follows_prose: bool,
}

impl Remark<'_> {
    /// The protection that it names, if any.
    pub fn protection(&self) -> Option<Tag> {
        self.tag.filter(|tag| tag.is_protection())
    }
}

/// The name of every annotation.
pub fn names() -> impl Iterator<Item = &'static str> + Clone {
    Tag::all().map(Tag::name)
}

/// The annotation with this tag, if it is among `annotations`.
pub fn find<'h, 'a>(annotations: &'h [Annotation<'a>], tag: Tag) -> Option<&'h Annotation<'a>> {
    annotations.iter().find(|annotation| annotation.tag == tag)
}

/// The annotations and remarks in one comment. Each annotation has the words that its tag needs.
pub fn scan(source: &str, comment: Span) -> Checked<(Vec<Annotation<'_>>, Vec<Remark<'_>>)> {
    let text = &source[comment.start..comment.end];
    let text = if text.starts_with("/*") { &text[..text.len() - 2] } else { text };
    let (mut annotations, mut remarks) = (Vec::new(), Vec::new());
    let mut start = comment.start;
    for line in text.split_inclusive('\n') {
        scan_line(&words(line, start).collect::<Vec<_>>(), &mut annotations, &mut remarks)?;
        start += line.len();
    }
    annotations.iter().try_for_each(check_arguments)?;
    Ok((annotations, remarks))
}

fn scan_line<'a>(
    mut line: &[Word<'a>],
    annotations: &mut Vec<Annotation<'a>>,
    remarks: &mut Vec<Remark<'a>>,
) -> Checked<()> {
    // The words of the last annotation or remark, which any plain word is added to.
    let mut open: Option<&mut Vec<Word>> = None;
    let (mut follows_prose, mut awaits_default) = (false, false);
    while let [word, rest @ ..] = line {
        let plain = mention(*word);
        let is_strict = plain.and_then(|it| Tag::named(it.text)).is_some_and(Tag::is_strict);
        let may_protect = !is_strict && !std::mem::take(&mut awaits_default);
        if may_protect && let Some((remark, count)) = loose_protection(line, follows_prose) {
            open = Some(&mut remarks.push_mut(remark).words);
            line = &line[count..];
            continue;
        }
        line = rest;
        let Some(mention @ Word { text: name, span }) = plain else {
            match &mut open {
                Some(words) => words.push(*word),
                None => follows_prose |= word.text.contains(char::is_alphanumeric),
            }
            continue;
        };
        let words = Vec::new();
        open = Some(match recognise(mention)? {
            Some(tag) => {
                awaits_default = tag == Tag::Default;
                &mut annotations.push_mut(Annotation { tag, span, words }).words
            }
            None => {
                let tag = Tag::named(name);
                let remark = Remark { tag, name, span, words, is_aside: false, follows_prose };
                &mut remarks.push_mut(remark).words
            }
        });
    }
    Ok(())
}

/// The protection that a line starts with, and how many of its words spell that: `(@owner-only)`,
/// `@Owner_Only` or `@owner only`. A word in brackets that only resembles one has no tag.
fn loose_protection<'a>(line: &[Word<'a>], follows_prose: bool) -> Option<(Remark<'a>, usize)> {
    let first = line[0];
    let (before, name) = first.text.split_once('@')?;
    let is_email = before.ends_with(char::is_alphanumeric);
    let is_bracketed = mention(first).is_none();
    if is_email || first.text.contains('`') {
        return None;
    }
    let spelling = |count: usize| {
        let more = line.get(1..count)?.iter().map(|word| word.text);
        let tag = protection::spelt_by(&more.fold(name.to_owned(), |all, more| all + more))?;
        let next = line.get(count).map_or("", |word| unbracketed(word.text));
        let is_prose = match tag {
            // As in "(@to do)".
            Tag::To => !matches!(next, "all" | "near" | "server"),
            // As in "clamped @ server".
            Tag::Server | Tag::MaxSpeed => name.is_empty() && follows_prose,
            _ => false,
        };
        (!is_prose).then_some((Some(tag), count))
    };
    let is_lookalike = || is_bracketed && protection::resembled_by(name).is_some();
    let (tag, count) =
        (1..=3).find_map(spelling).or_else(|| is_lookalike().then_some((None, 1)))?;
    let span = Span { start: first.span.start + before.len(), end: line[count - 1].span.end };
    let (name, is_aside) = (unbracketed(name), is_bracketed && follows_prose);
    Some((Remark { tag, name, span, words: Vec::new(), is_aside, follows_prose }, count))
}

/// A word without the brackets and quotes that close after it.
pub fn unbracketed(word: &str) -> &str {
    word.trim_end_matches([')', ']', '}', '>', '"', '\'', '*'])
}

/// Fails if an annotation lacks a word that its tag needs.
pub fn check_arguments(annotation: &Annotation) -> Checked<()> {
    let Annotation { tag, span, words } = annotation;
    if words.len() < tag.argument_count() {
        return span.fail(format!("{tag} is incomplete"), tag.usage());
    }
    Ok(())
}

/// Splits at white space, keeps a "quoted text" whole, and drops the punctuation of prose.
fn words(line: &str, line_start: usize) -> impl Iterator<Item = Word<'_>> {
    let mut rest = line;
    let mut previous = "";
    let all = std::iter::from_fn(move || {
        rest = rest.trim_start();
        let start = line_start + line.len() - rest.len();
        let quoted = rest.strip_prefix('"').filter(|_| previous.ends_with("@default"));
        let length = match quoted.and_then(|inside| inside.find('"')) {
            Some(length) => length + 2,
            None => word_length(rest),
        };
        (previous, rest) = rest.split_at(length);
        let text = previous.trim_end_matches([',', ';', '.']);
        (length > 0).then_some(Word { text, span: Span { start, end: start + text.len() } })
    });
    all.filter(|word| !word.text.is_empty())
}

/// Up to white space, or to an `@` that follows a comma or semicolon.
fn word_length(rest: &str) -> usize {
    let ends = |&(at, c): &(usize, char)| {
        c.is_whitespace() || c == '@' && rest[..at].ends_with([',', ';'])
    };
    rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)
}

/// The `@name` that a word is, if nothing but a comment's own marks come before the `@`.
fn mention(word: Word<'_>) -> Option<Word<'_>> {
    let text = word.text.trim_start_matches(['/', '*', '!', '<']);
    let span = Span { start: word.span.end - text.len(), ..word.span };
    text.strip_prefix('@').map(|name| Word { text: name.trim_end_matches('*'), span })
}

/// The strict tag that an `@word` names. A near miss is an error.
fn recognise(mention: Word) -> Checked<Option<Tag>> {
    let Word { text, span } = mention;
    let name = text
        .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
        .next()
        .unwrap_or_default();
    match Tag::named(name).filter(|tag| tag.is_strict()) {
        Some(tag) if name == text => Ok(Some(tag)),
        Some(tag) => span.fail(format!("{tag} must be followed by a space"), tag.usage()),
        None if name == "reliable" => span.fail(
            "unknown annotation `@reliable`",
            "remove it: events are reliable unless `@unreliable`",
        ),
        None => match near_miss(name) {
            Some(known) => {
                // `@toserver` is nearest to `@server`, which means the other direction.
                let to = protection::resembled_by(name).filter(|&tag| tag == Tag::To);
                let known = to.map(Tag::name).or(closest(name, names())).unwrap_or(known);
                span.fail(
                    format!("unknown annotation `@{name}`"),
                    format!("did you mean `@{known}`?"),
                )
            }
            None => Ok(None),
        },
    }
}

fn near_miss(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    if name.len() < 2 || LOOKALIKES.contains(&name.as_str()) {
        return None;
    }
    let mut names = Tag::all().filter(|tag| tag.is_strict()).map(Tag::name);
    let joined = name.trim_end_matches(|c: char| c.is_ascii_digit());
    closest(joined, names.clone())
        .or_else(|| names.find(|known| name.len() >= 3 && known.starts_with(&name)))
}
