//! One entity's fields, and the others that could be chosen. Its JSON is for the page alone.

use std::collections::BTreeSet;

use panzer_schema::model::{List, StructDef};
use serde::Serialize;

use crate::{ClientId, EntityId, EntityRef, Server, Value};

/// These bound the time that a tick spends on it.
const MAX_CHOICES: usize = 500;
const MAX_FIELDS: usize = 500;

#[derive(Serialize)]
pub struct Inspection {
    choices: Vec<Heading>,
    /// `None` if it has gone.
    chosen: Option<Heading>,
    /// Each path with its value, or with `None` if that is a secret.
    fields: Vec<(String, Option<String>)>,
    is_truncated: bool,
}

#[derive(Serialize)]
struct Heading {
    id: u64,
    kind: String,
    owner: Option<u32>,
}

impl Inspection {
    pub fn read(server: &Server, room: &str, id: Option<EntityId>) -> Self {
        let chosen = id.and_then(|id| server.entity(id));
        let mut all = chosen.iter().flat_map(|entity| {
            fields(def_of(server, entity), entity.bytes(), server.is_position_secret(entity.id()))
        });
        Self {
            choices: server
                .all_entities(room)
                .take(MAX_CHOICES)
                .map(|it| Heading::of(&it))
                .collect(),
            chosen: chosen.as_ref().map(Heading::of),
            fields: all.by_ref().take(MAX_FIELDS).collect(),
            is_truncated: all.next().is_some(),
        }
    }

    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("it has only numbers, texts and lists")
    }
}

impl Heading {
    fn of(entity: &EntityRef<'_>) -> Self {
        Self {
            id: entity.id().get(),
            kind: entity.kind().into(),
            owner: entity.owner().map(ClientId::get),
        }
    }
}

fn def_of<'a>(server: &'a Server, entity: &EntityRef<'_>) -> &'a StructDef {
    let structs = &server.schema().model().structs;
    structs
        .iter()
        .find(|def| def.name == entity.kind())
        .expect("an entity is of its server's schema")
}

/// A list shows only the elements that count. A secret one shows as its name alone.
fn fields<'a>(
    def: &'a StructDef,
    record: &'a [u8],
    is_position_secret: bool,
) -> impl Iterator<Item = (String, Option<String>)> {
    // A rider's position in the world would give away that of its parent.
    let is_secret =
        move |leaf| def.is_secret(leaf) || (is_position_secret && def.position.contains(&leaf));
    let lists = def.groups.iter().flat_map(|group| &group.lists);
    let shown = |list: &List| match is_secret(list.length) {
        true => 0,
        false => list.count(&def.leaves, record).unwrap_or(0),
    };
    let unused: BTreeSet<usize> = lists.clone().flat_map(|list| list.beyond(shown(list))).collect();
    let secret_lists =
        lists.filter(move |list| is_secret(list.length)).flat_map(|list| &list.paths);
    let leaves = def.leaves.iter().enumerate().filter(move |(index, _)| !unused.contains(index));
    let values = leaves.map(move |(index, leaf)| {
        let text = match Value::read(leaf, record) {
            // As an `f64`, a `float` would have digits that it never had.
            Value::Float(number) if leaf.span().len() == 4 => format!("{:?}", number as f32),
            value => value.to_string(),
        };
        (leaf.path.clone(), (!is_secret(index)).then_some(text))
    });
    values.chain(secret_lists.map(|path| (path.clone(), None)))
}
