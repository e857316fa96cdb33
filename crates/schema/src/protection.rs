//! Recognises a protection, however a comment spells it.
//!
//! An unknown `@word` is usually prose. But if `@owner_only` were ignored, a secret would go to
//! everyone. So a protection counts in any spelling, and a word that resembles one is an error.

use strsim::osa_distance;

use crate::error::closest;
use crate::vocabulary::Tag;

/// Words that people write in place of a protection, in lower case and without separators.
const SYNONYMS: [(Tag, &str); 5] = [
    (
        Tag::OwnerOnly,
        "clientonly confidential hide local localonly nosend nosync onlyme onlyowner own ownonly \
         personal playeronly self selfonly sensitive",
    ),
    (Tag::Server, "admin adminonly host hostonly protected readonly rulesonly srv trusted"),
    (Tag::Authoritative, "anticheat auth authorised authorized authority"),
    (Tag::MaxSpeed, "maxvel maxvelocity speedcap speedlimit topspeed"),
    (Tag::To, "toserver tonear"),
];

/// Words that give a name away wherever they stand in it, as in `@top-secret`.
const TELLING_PARTS: [(Tag, &str); 2] =
    [(Tag::OwnerOnly, "hidden owner private secret"), (Tag::Authoritative, "authority")];

/// In lower case, with nothing but its letters and digits.
fn squash(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

fn protections() -> impl Iterator<Item = Tag> {
    Tag::all().filter(|tag| tag.is_protection())
}

/// The protection that `text` spells, whatever its case, separators and brackets.
pub fn spelt_by(text: &str) -> Option<Tag> {
    let text = squash(text);
    protections().find(|tag| squash(tag.name()) == text)
}

/// The protection that `name` is a synonym of, contains, or nearly spells.
pub fn resembled_by(name: &str) -> Option<Tag> {
    let squashed = squash(name);
    let parts: Vec<String> = name.split(|c: char| !c.is_alphanumeric()).map(squash).collect();
    let is_synonym = |word: &str| word == squashed;
    let is_part = |word: &str| parts.iter().any(|part| part == word);
    let listed = |table: &[(Tag, &str)], is_it: &dyn Fn(&str) -> bool| {
        table.iter().find(|(_, words)| words.split(' ').any(is_it)).map(|&(tag, _)| tag)
    };
    // `@to` is too short to tell from other words, and "observer" only happens to hold "server".
    let unobserved = squashed.replace("observer", "");
    let is_near = |tag: &Tag| {
        let protection = squash(tag.name());
        *tag != Tag::To
            && (unobserved.contains(&protection) || closest(&unobserved, [&*protection]).is_some())
    };
    let is_slip = ["private", "secret"].iter().any(|word| osa_distance(word, &squashed) == 1);
    listed(&SYNONYMS, &is_synonym)
        .or_else(|| protections().filter(is_near).last())
        .or_else(|| listed(&TELLING_PARTS, &is_part))
        .or_else(|| is_slip.then_some(Tag::OwnerOnly))
}
