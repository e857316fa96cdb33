//! A room, as a file has it.

use std::collections::BTreeMap;

use panzer_schema::model::StructDef;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::file::{damaged, require};
use crate::checks::check_room_name;
use crate::limits::MAX_LAYERS;
use crate::limits::{MAX_CLIENTS, MAX_CREDENTIAL, MAX_TIME_S};
use crate::room_options::RoomOptions;
use crate::time::Seconds;
use crate::wire::catalog::Catalog;
use crate::wire::control::Secret;
use crate::wire::payload;
use crate::{ClientId, EntityId, Error};

/// By this a server knows a secret again, though nobody who reads it can tell what that is.
pub(crate) type SecretHash = [u8; 32];

pub(crate) fn hash(secret: &Secret) -> SecretHash {
    Sha256::digest(secret).into()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedRoom {
    pub name: String,
    pub time: Seconds,
    pub options: SavedOptions,
    /// The name of each layer that has one, from the lowest bit on.
    pub layers: Vec<String>,
    /// Longest-standing first.
    pub members: Vec<SavedMember>,
    /// Those of each owner are in the order in which it got them.
    pub entities: Vec<SavedEntity>,
}

/// See [`RoomOptions`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedOptions {
    pub max_clients: Option<u32>,
    pub password: Option<String>,
    pub locked: Option<bool>,
    pub listed: Option<bool>,
    pub keep: Option<bool>,
    pub info: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedMember {
    pub id: u32,
    pub identity: Identity,
    pub layers: Option<u32>,
}

/// Who a client is, apart from its id.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// `None` only in what a client has recorded, since it knows nobody's ticket.
    pub ticket: Option<SecretHash>,
    /// Whom its token names.
    pub player: Option<String>,
    /// The only room that its token opens.
    pub only_room: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedEntity {
    pub id: u64,
    /// As the wire numbers it.
    pub kind: u16,
    pub owner: Option<u32>,
    /// Its C bytes. A rider's are relative to its parent.
    #[serde(with = "serde_bytes")]
    pub record: Vec<u8>,
    /// What is left of its `@lifetime`.
    pub seconds_left: Option<Seconds>,
    pub visibility: Option<Box<Visibility>>,
}

/// What the rules have said about who may see one entity.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Visibility {
    pub layers: Option<u32>,
    /// Whether each of these clients sees it, whatever the layers.
    pub exceptions: BTreeMap<u32, bool>,
}

impl SavedRoom {
    /// Checks all that a server relies on, since a checksum does not say who wrote a file. Numbers are
    /// clamped to their `@range`, as any write is.
    pub fn check(&mut self, catalog: &Catalog) -> Result<(), Error> {
        require(self.time.abs() <= MAX_TIME_S, "its time is absurd")?;
        self.options.check(&self.name)?;
        require(self.layers.len() <= MAX_LAYERS, "it has too many layers")?;
        self.members.iter().try_for_each(SavedMember::check)?;
        let members: FxHashSet<u32> = self.members.iter().map(|member| member.id).collect();
        require(members.len() == self.members.len(), "it has a client twice")?;
        require(members.len() <= MAX_CLIENTS, "it has too many clients")?;
        let mut ids = FxHashSet::default();
        for entity in &mut self.entities {
            let (id, def) = (EntityId::new(entity.id), def_of(catalog, entity.kind)?);
            require(entity.record.len() == def.size, "an entity has the wrong size")?;
            require(entity.owner.is_none_or(|it| members.contains(&it)), "an owner is missing")?;
            let is_sane = |left: Seconds| left.abs() <= MAX_TIME_S;
            require(entity.seconds_left.is_none_or(is_sane), "a lifetime is absurd")?;
            payload::prepare(def, &mut entity.record).map_err(|it| damaged(&it.to_string()))?;
            require(id.is_valid() && ids.insert(id), "an entity's id is wrong")?;
        }
        Ok(())
    }
}

impl Identity {
    pub fn has_ticket_of(&self, other: &Self) -> bool {
        self.ticket.is_some() && self.ticket == other.ticket
    }

    pub fn is_player_of(&self, other: &Self) -> bool {
        self.player.is_some() && self.player == other.player
    }
}

impl From<SavedOptions> for RoomOptions {
    fn from(
        SavedOptions { max_clients, password, locked, listed, keep, info }: SavedOptions,
    ) -> Self {
        Self {
            max_clients: max_clients.map(|it| it as usize),
            password,
            locked,
            listed,
            keep,
            info,
        }
    }
}

#[doc(hidden)]
impl From<RoomOptions> for SavedOptions {
    fn from(
        RoomOptions { max_clients, password, locked, listed, keep, info }: RoomOptions,
    ) -> Self {
        Self { max_clients: max_clients.map(|it| it as u32), password, locked, listed, keep, info }
    }
}

/// Never shows the password.
impl SavedOptions {
    pub fn check(&self, room: &str) -> Result<(), Error> {
        let options = RoomOptions::default().changed(self.clone().into());
        check_room_name(room).and(options).map(drop).map_err(|it| damaged(&it.to_string()))
    }
}

impl SavedMember {
    pub fn check(&self) -> Result<(), Error> {
        let Identity { player, only_room, .. } = &self.identity;
        let is_short = |text: &String| text.len() <= MAX_CREDENTIAL;
        let is_valid = ClientId::new(self.id).is_valid();
        require(is_valid && player.iter().chain(only_room).all(is_short), "a client is wrong")
    }
}

fn def_of(catalog: &Catalog, kind: u16) -> Result<&StructDef, Error> {
    let kind = catalog.kind_from_wire(kind.into(), true);
    kind.map(|kind| catalog.def(kind)).map_err(|_| damaged("an entity is of no known kind"))
}
