//! In a struct that travels, makes sure that each word which asks for a protection gets it, or is
//! an error. In any other struct such a word is prose.

use super::Structure;
use super::attach::misplaced;
use crate::annotation::{Annotation, Remark, Tag, Word, check_arguments, find, unbracketed};
use crate::error::Checked;
use crate::model::Element;
use crate::protection;

/// What a remark is on.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    EntityOrEvent,
    /// A struct inside an entity or event.
    NestedStruct,
    Field,
}

/// Checks the remarks of every entity and event, and of the structs inside them.
pub fn settle(structs: &mut [Structure]) -> Checked<()> {
    let mut is_nested = vec![false; structs.len()];
    // A struct comes after those that it holds.
    for (index, structure) in structs.iter_mut().enumerate().rev() {
        let has = |tag| find(&structure.annotations, tag).is_some();
        let subject = match has(Tag::Entity) || has(Tag::Event) {
            true => Subject::EntityOrEvent,
            false if is_nested[index] => Subject::NestedStruct,
            false => continue,
        };
        for field in &structure.fields {
            if let Element::Struct(inner) = field.element {
                is_nested[inner] = true;
            }
        }
        settle_remarks(&mut structure.remarks, &mut structure.annotations, subject)?;
        for declaration in &mut structure.declarations {
            settle_remarks(&mut declaration.remarks, &mut declaration.annotations, Subject::Field)?;
        }
    }
    Ok(())
}

/// Checks some remarks, and makes annotations of the strict tags that were loosely spelt.
fn settle_remarks<'a>(
    remarks: &mut Vec<Remark<'a>>,
    annotations: &mut Vec<Annotation<'a>>,
    subject: Subject,
) -> Checked<()> {
    remarks.iter().try_for_each(|remark| check(remark, subject))?;
    // On a struct, `@server` stays a remark.
    let is_promoted = |tag: Tag| tag.is_strict() && (subject == Subject::Field || tag == Tag::To);
    for remark in remarks.extract_if(.., |remark| remark.protection().is_some_and(is_promoted)) {
        let Remark { tag: Some(tag), span, words, .. } = remark else { continue };
        let words = words.into_iter().map(|word| Word { text: unbracketed(word.text), ..word });
        let annotation = Annotation { tag, span, words: words.collect() };
        check_arguments(&annotation)?;
        if find(annotations, tag).is_some() {
            return span.fail(format!("{tag} is given twice"), "keep one");
        }
        annotations.push(annotation);
    }
    Ok(())
}

fn check(remark: &Remark, subject: Subject) -> Checked<()> {
    let Some(tag) = remark.protection() else { return check_lookalike(remark, subject) };
    match subject {
        Subject::Field if tag.suits_field() => Ok(()),
        Subject::EntityOrEvent if tag.suits_struct() && remark.is_aside => remark.span.fail(
            format!("{tag} could be an annotation or prose here"),
            "put it beside `@entity` or `@event`; in prose, wrap it in backticks",
        ),
        Subject::EntityOrEvent if tag.suits_struct() => Ok(()),
        _ => misplaced((tag, remark.span)),
    }
}

fn check_lookalike(remark: &Remark, subject: Subject) -> Checked<()> {
    // As in "@owner Ann", which says who looks after the code.
    let names_a_person =
        remark.name == "owner" && subject != Subject::Field && !remark.words.is_empty();
    let Some(tag) = protection::resembled_by(remark.name).filter(|_| !names_a_person) else {
        return Ok(());
    };
    let is_for_struct =
        tag.is_for_struct() || (tag.suits_struct() && subject == Subject::EntityOrEvent);
    let place = if is_for_struct { "beside `@entity` or `@event`" } else { "on the field" };
    remark.span.fail(
        format!("`@{}` is no annotation, so it would protect nothing", remark.name),
        format!("did you mean {tag}? Put that {place}; in prose, wrap the word in backticks"),
    )
}
