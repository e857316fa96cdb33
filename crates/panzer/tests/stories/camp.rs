//! A third game for the stories: things that are shared, kept secret and listed.

use panzer::{ClientId, Struct};

pub use crate::arcade::edit;
use crate::harness::*;

panzer::schema!(pub mod structs = "tests/stories/camp.h");
pub use structs::{
    Ball, Box as Crate, Camper, Cart, Diver, Item, Ledger, Limpet, Mine, Puck, Sack, Sled, Spy,
    Trail,
};

pub fn camp(config: ServerConfig, players: usize, link: LinkProfile, seed: u64) -> Stage {
    seated(empty(structs::schema(), config, seed), players, link)
}

pub fn id_of(stage: &Stage, player: usize) -> ClientId {
    stage.players[player].client.id().unwrap()
}

/// An entity of the server's that has come into everyone's view.
pub fn placed<T: Struct>(stage: &mut Stage, state: &T) -> EntityId {
    let id = stage.server.spawn("lobby", state).unwrap();
    stage.run(1.0);
    id
}

/// The owner, on which the server and every player must agree.
#[track_caller]
pub fn owner(stage: &Stage, id: EntityId) -> Option<ClientId> {
    let owner = stage.server.entity(id).unwrap().owner();
    for client in stage.players.iter().map(|player| &player.client).filter(|it| it.id().is_some()) {
        assert_eq!(client.entity(id).unwrap().owner(), owner);
    }
    owner
}

pub fn grants(stage: &Stage, player: usize) -> usize {
    let me = Some(id_of(stage, player));
    stage.count(
        player,
        |event| matches!(event, ClientEvent::Transferred { owner, .. } if *owner == me),
    )
}

impl Sled {
    pub fn of(items: &[u16]) -> Self {
        let mut sled = Self { count: items.len() as u8, ..Self::default() };
        sled.loot[..items.len()].copy_from_slice(items);
        sled
    }

    pub fn items(&self) -> Vec<u16> {
        self.loot[..self.count.into()].to_vec()
    }

    /// A copy whose items have been changed.
    pub fn with(&self, change: impl FnOnce(&mut Vec<u16>)) -> Self {
        let mut items = self.items();
        change(&mut items);
        Self { gold: self.gold, ..Self::of(&items) }
    }
}

pub fn refusals(stage: &Stage, player: usize) -> usize {
    stage.count(player, |event| matches!(event, ClientEvent::Refused { .. }))
}
