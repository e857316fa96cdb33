//! `@entity` and `@event`, and what each allows.

use crate::annotation::{Annotation, Tag, find};
use crate::c::Structure;
use crate::error::{Checked, suggest};
use crate::limits;
use crate::model::{Audience, Leaf, LeafType, Role};
use crate::number::Numbers;

/// Annotations that mean nothing without another.
const NEEDS: [(Tag, Tag); 8] = [
    (Tag::Global, Tag::Entity),
    (Tag::Priority, Tag::Entity),
    (Tag::Unreliable, Tag::Event),
    (Tag::To, Tag::Event),
    (Tag::Welcome, Tag::Packet),
    (Tag::Spawns, Tag::Packet),
    (Tag::Updates, Tag::Packet),
    (Tag::Leaves, Tag::Packet),
];

/// The role that a struct's annotations give it.
pub fn of(structure: &Structure, numbers: &Numbers) -> Checked<Role> {
    let get = |tag| find(&structure.annotations, tag);
    if structure.name.len() > limits::NAME_BYTES {
        let message =
            format!("the name `{}` is longer than {} bytes", structure.name, limits::NAME_BYTES);
        return structure.span.fail(message, "give this struct a shorter name of its own");
    }
    for (tag, needed) in NEEDS {
        if let (Some(annotation), None) = (get(tag), get(needed)) {
            return annotation
                .span
                .fail(format!("{tag} needs {needed}"), format!("add {needed}, or remove {tag}"));
        }
    }
    match (get(Tag::Entity), get(Tag::Event).or(get(Tag::Packet))) {
        (Some(_), Some(other)) => other
            .span
            .fail(format!("an entity cannot also be {}", other.tag), "declare a second struct"),
        (Some(_), None) => {
            let priority = get(Tag::Priority).map(|given| given.number_within(0.001, 1e6, numbers));
            Ok(Role::Entity {
                global: get(Tag::Global).is_some(),
                priority: priority.unwrap_or(Ok(1.0))?,
            })
        }
        _ if get(Tag::Event).is_some() => {
            check_event_fields(structure)?;
            let to = get(Tag::To).map_or(Ok(Audience::All), audience)?;
            Ok(Role::Event { reliable: get(Tag::Unreliable).is_none(), to })
        }
        _ => Ok(Role::Record),
    }
}

fn audience(to: &Annotation) -> Checked<Audience> {
    let word = to.words[0];
    match word.text {
        "all" => Ok(Audience::All),
        "near" => Ok(Audience::Near),
        "server" => Ok(Audience::Server),
        other => {
            let fix = suggest(other, ["all", "near", "server"], "write `all`, `near` or `server`");
            word.span.fail(format!("an event cannot go to `{other}`"), fix)
        }
    }
}

/// Only an event's own fields are checked: a nested struct may be shared with an entity.
fn check_event_fields(structure: &Structure) -> Checked<()> {
    let mut annotations =
        structure.declarations.iter().flat_map(|declaration| &declaration.annotations);
    match annotations
        .find(|found| matches!(found.tag, Tag::Server | Tag::Rate | Tag::Tolerance | Tag::MaxSpeed))
    {
        Some(found) => found.span.fail(
            format!("{} has no meaning in an event", found.tag),
            "remove it, or make the struct an `@entity`",
        ),
        None => Ok(()),
    }
}

/// Checks that a struct is small enough for the way that it travels.
pub fn check_size(role: Role, structure: &Structure, leaves: &[Leaf]) -> Checked<()> {
    let within = |what: &str, size: usize, limit: usize, fix: &str| {
        if size <= limit {
            return Ok(());
        }
        structure.span.fail(format!("{what} takes {size} bytes, but the limit is {limit}"), fix)
    };
    match role {
        Role::Record => Ok(()),
        Role::Entity { .. } => {
            for leaf in leaves {
                if let LeafType::Text(length) = leaf.ty {
                    let what = format!("the entity's text `{}`", leaf.path);
                    within(
                        &what,
                        length,
                        limits::ENTITY_TEXT_BYTES,
                        "shorten it, or send it in an event",
                    )?;
                }
            }
            within(
                "this entity",
                structure.size,
                limits::ENTITY_BYTES,
                "split it into several entities",
            )
        }
        Role::Event { reliable: true, .. } => within(
            "this event",
            structure.size,
            limits::RELIABLE_EVENT_BYTES,
            "send it in several parts",
        ),
        Role::Event { reliable: false, .. } => {
            let worst = |leaf: &Leaf| match leaf.ty {
                LeafType::Number(scalar) => scalar.size() + 2,
                LeafType::Text(length) => length + 2,
            };
            let fix = "shrink it to fit one datagram, or remove `@unreliable`";
            within(
                "at worst, this unreliable event",
                leaves.iter().map(worst).sum(),
                limits::UNRELIABLE_EVENT_BYTES,
                fix,
            )
        }
    }
}
