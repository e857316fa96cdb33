//! One entity on a client: a replica, and a source as well while the client owns it.

use panzer_schema::model::StructDef;

use crate::catalog::{Catalog, Groups, Kind, copy_group};
use crate::replica::{Frame, Replica, Style};
use crate::source::Source;
use crate::time::Seconds;
use crate::{ClientId, EntityId, EntityRef};

/// How recent one group's value is.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Mark {
    /// The server's packet that brought it.
    pub sequence: i64,
    pub epoch: u32,
}

#[derive(Debug)]
pub(super) struct Owned {
    pub source: Source,
    pub groups: Groups,
    /// For each group of `drawn` that the game has written since the last frame, how old it is.
    pub staged_ages: Vec<Option<Seconds>>,
}

impl Owned {
    pub fn new(def: &StructDef, record: &[u8], now: Seconds) -> Box<Self> {
        let (source, staged_ages) = (Source::new(def, record, now), vec![None; def.groups.len()]);
        Box::new(Self { source, groups: Groups::of_owner(def), staged_ages })
    }
}

#[derive(Debug)]
pub(super) struct Entity {
    pub kind: Kind,
    pub owner: Option<ClientId>,
    /// Unknown for one's own entity until the server shows it.
    pub slot: Option<usize>,
    pub replica: Replica,
    pub marks: Vec<Mark>,
    pub owned: Option<Box<Owned>>,
}

impl Entity {
    pub fn new(def: &StructDef, kind: Kind, owner: Option<ClientId>, record: &[u8]) -> Self {
        let (replica, marks) = (Replica::new(def, record), vec![Mark::default(); def.groups.len()]);
        Self { kind, owner, slot: None, replica, marks, owned: None }
    }

    pub fn writes(&self, group: usize) -> bool {
        self.owned.as_ref().is_some_and(|owned| owned.groups.contains(group))
    }

    /// Hands what the game has set to the source.
    pub fn observe(&mut self, def: &StructDef, now: Seconds) {
        let Some(owned) = &mut self.owned else { return };
        for group in owned.groups.iter() {
            let Some(age) = owned.staged_ages[group].take() else { continue };
            owned.source.observe(def, group, &self.replica.drawn, now - age);
        }
    }

    pub fn draw(&mut self, def: &StructDef, style: Style, frame: Frame, now: Seconds) {
        for group in 0..def.groups.len() {
            match &self.owned {
                Some(owned) if owned.groups.contains(group) => {
                    owned.source.read(def, group, now, &mut self.replica.drawn);
                    copy_group(def, group, &self.replica.drawn, &mut self.replica.newest);
                }
                _ => self.replica.draw(def, group, style, frame),
            }
        }
    }

    pub fn view<'a>(&self, catalog: &'a Catalog, id: EntityId, bytes: &'a [u8]) -> EntityRef<'a> {
        EntityRef { catalog, id, kind: self.kind, owner: self.owner, bytes: bytes.into() }
    }
}
