//! Finds annotations in a comment, and tells them from prose.

use std::fmt;

use crate::error::{Checked, Span, closest};

/// Every annotation. Those from `Entity` on belong to structs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    Position,
    Velocity,
    Steers,
    Angle,
    Quaternion,
    Step,
    Range,
    Tolerance,
    Rate,
    Server,
    MaxSpeed,
    Default,
    Entity,
    Global,
    Priority,
    Event,
    Unreliable,
    To,
    Packet,
    Welcome,
    Spawns,
    Updates,
    Leaves,
}

/// Each tag, its name, and an example of the arguments that it cannot do without.
const TAGS: [(Tag, &str, &str); 23] = [
    (Tag::Position, "position", ""),
    (Tag::Velocity, "velocity", "position"),
    (Tag::Steers, "steers", "velocity"),
    (Tag::Angle, "angle", ""),
    (Tag::Quaternion, "quaternion", ""),
    (Tag::Step, "step", "0.01"),
    (Tag::Range, "range", "0 100"),
    (Tag::Tolerance, "tolerance", "0.05"),
    (Tag::Rate, "rate", "20"),
    (Tag::Server, "server", ""),
    (Tag::MaxSpeed, "max-speed", "12"),
    (Tag::Default, "default", "100"),
    (Tag::Entity, "entity", ""),
    (Tag::Global, "global", ""),
    (Tag::Priority, "priority", "2"),
    (Tag::Event, "event", ""),
    (Tag::Unreliable, "unreliable", ""),
    (Tag::To, "to", "near"),
    (Tag::Packet, "packet", "1"),
    (Tag::Welcome, "welcome", ""),
    (Tag::Spawns, "spawns", "tank"),
    (Tag::Updates, "updates", "tank"),
    (Tag::Leaves, "leaves", "tank"),
];

/// Documentation tags that look like slips for ours. All others are far enough away.
const LOOKALIKES: [&str; 8] =
    ["date", "package", "update", "updated", "def", "property", "section", "todo"];

impl Tag {
    pub fn is_for_struct(self) -> bool {
        self >= Self::Entity
    }

    /// A fix that shows the annotation written properly.
    pub fn usage(self) -> String {
        let (_, name, example) = TAGS[self as usize];
        format!("write it like `{}`", format!("@{name} {example}").trim_end())
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`@{}`", TAGS[*self as usize].1)
    }
}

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
/// Release 0.1 read these as prose, so none can make a header fail. Those that have a meaning now
/// keep it only where it makes sense, which `resolve/traits.rs` decides.
#[derive(Debug)]
pub struct Remark<'a> {
    pub name: &'a str,
    pub span: Span,
    pub words: Vec<Word<'a>>,
}

/// The remarks that have a meaning on a struct…
pub const STRUCT_REMARKS: [&str; 7] =
    ["simulated", "authoritative", "lifetime", "server", "timed", "persistent", "shared"];
/// …and on a field.
pub const FIELD_REMARKS: [&str; 6] =
    ["input", "carried", "parent", "timed", "length", "owner-only"];

/// The name of every annotation.
pub fn names() -> impl Iterator<Item = &'static str> + Clone {
    TAGS.iter().map(|&(_, name, _)| name).chain(STRUCT_REMARKS).chain(FIELD_REMARKS)
}

/// The annotation with this tag, if it is among `annotations`.
pub fn find<'h, 'a>(annotations: &'h [Annotation<'a>], tag: Tag) -> Option<&'h Annotation<'a>> {
    annotations.iter().find(|annotation| annotation.tag == tag)
}

/// The annotations and remarks in one comment. Each annotation has the words that its tag needs.
pub fn scan(source: &str, comment: Span) -> Checked<(Vec<Annotation<'_>>, Vec<Remark<'_>>)> {
    let text = &source[comment.start..comment.end];
    let text = if text.starts_with("/*") { &text[..text.len() - 2] } else { text };
    let mut annotations: Vec<Annotation> = Vec::new();
    let mut remarks: Vec<Remark> = Vec::new();
    let mut start = comment.start;
    for line in text.split_inclusive('\n') {
        let mut open: Option<&mut Vec<Word>> = None;
        for word in words(line, start) {
            let Some(mention @ Word { text: name, span }) = mention(word) else {
                open.iter_mut().for_each(|words| words.push(word));
                continue;
            };
            open = Some(match recognise(mention)? {
                Some(tag) => {
                    &mut annotations.push_mut(Annotation { tag, span, words: Vec::new() }).words
                }
                None => &mut remarks.push_mut(Remark { name, span, words: Vec::new() }).words,
            });
        }
        start += line.len();
    }
    annotations.iter().try_for_each(check_arguments)?;
    Ok((annotations, remarks))
}

fn check_arguments(annotation: &Annotation) -> Checked<()> {
    let Annotation { tag, span, words } = annotation;
    if words.len() < TAGS[*tag as usize].2.split_whitespace().count() {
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

fn recognise(mention: Word) -> Checked<Option<Tag>> {
    let Word { text, span } = mention;
    let name = text
        .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_')
        .next()
        .unwrap_or_default();
    match TAGS.iter().find(|(_, known, _)| *known == name) {
        Some(&(tag, ..)) if name == text => Ok(Some(tag)),
        Some(&(tag, ..)) => span.fail(format!("{tag} must be followed by a space"), tag.usage()),
        None if name == "reliable" => span.fail(
            "unknown annotation `@reliable`",
            "remove it: events are reliable unless `@unreliable`",
        ),
        None => match near_miss(name) {
            Some(known) => {
                let known = closest(name, names()).unwrap_or(known);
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
    let name = name.to_lowercase();
    if name.len() < 2 || LOOKALIKES.contains(&name.as_str()) {
        return None;
    }
    let mut names = TAGS.iter().map(|&(_, known, _)| known);
    let joined = name.trim_end_matches(|c: char| c.is_ascii_digit());
    closest(joined, names.clone())
        .or_else(|| names.find(|known| name.len() >= 3 && known.starts_with(&name)))
}
