//! What the page shows: one room, at one tick. Its JSON is for the page alone.

use std::collections::{BTreeMap, BTreeSet};

use panzer_schema::model::{Leaf, LeafType, StructDef};
use serde::Serialize;

use super::ticks::Ticks;
use crate::{ClientId, ClientRef, EntityId, EntityRef, Server, Value};

/// These bound the time that a tick spends on a scene.
const MAX_ENTITIES: usize = 10_000;
pub const MAX_ROOMS: usize = 2000;
/// How many of a client's entities are searched for its name.
const MAX_NAMESAKES: usize = 4;

/// What the reader has chosen to look at.
#[derive(Default)]
pub struct Choice {
    pub room: Option<String>,
    client: Option<ClientId>,
    pub entity: Option<EntityId>,
}

impl Choice {
    pub fn from_query(query: &str) -> Self {
        let mut choice = Self::default();
        for (key, value) in form_urlencoded::parse(query.as_bytes()) {
            match &*key {
                "room" => choice.room = Some(value.into()),
                "client" => choice.client = value.parse().ok().map(ClientId::new),
                "entity" => choice.entity = value.parse().ok().map(EntityId::new),
                _ => {}
            }
        }
        choice
    }
}

#[derive(Serialize)]
pub struct Scene {
    totals: Totals,
    /// The number of clients in each.
    rooms: Vec<(String, usize)>,
    /// The one asked for, even if it is not open; or else the busiest.
    room: String,
    /// The schema's structs, which each entity's `kind` is an index into.
    kinds: Vec<String>,
    entities: Vec<Entity>,
    is_truncated: bool,
    clients: Vec<Client>,
    view: Option<View>,
}

/// For the whole server. Times are in seconds, and the page works out the rates.
#[derive(Serialize)]
struct Totals {
    time: f64,
    clients: usize,
    entities: usize,
    bytes_in: u64,
    bytes_out: u64,
    ticks: u64,
    tick_time: f64,
    longest_tick: f64,
}

#[derive(Serialize)]
struct Entity {
    id: u64,
    kind: usize,
    owner: Option<u32>,
    at: [f64; 3],
}

#[derive(Serialize)]
struct Client {
    id: u32,
    player: String,
    rtt: f32,
    loss: f32,
    down: u32,
    up: u32,
    pressure: f32,
    /// Seconds since it was heard from. Its `rtt` and `loss` are as old.
    silence: f32,
}

/// What the chosen client sees.
#[derive(Serialize)]
struct View {
    client: u32,
    centre: Option<[f64; 3]>,
    radius: Option<f64>,
    entities: Vec<u64>,
    /// How many that it sees are not its own. `None` if its view is a secret.
    others: Option<usize>,
}

impl Scene {
    pub fn read(server: &Server, ticks: &Ticks, choice: &Choice) -> Self {
        let mut rooms: BTreeMap<&str, usize> =
            server.rooms().take(MAX_ROOMS).map(|room| (room, 0)).collect();
        server.clients().for_each(|client| *rooms.entry(client.room()).or_default() += 1);
        let chosen = choice.room.as_deref().filter(|room| !room.is_empty());
        // The page takes a room that is not listed to be closed, however many there are.
        if let Some(room) = chosen.filter(|room| server.all_entities(room).next().is_some()) {
            rooms.entry(room).or_default();
        }
        let busiest = || Some(*rooms.iter().rev().max_by_key(|&(_, clients)| clients)?.0);
        let room = chosen.or_else(busiest).unwrap_or_default();

        let kinds = Kinds::of(server);
        let mut in_room = server.all_entities(room);
        let entities = in_room
            .by_ref()
            .take(MAX_ENTITIES)
            .filter(|e| !server.is_position_secret(e.id()))
            .filter_map(|e| Entity::read(&e, &kinds));
        let is_here = |client: &ClientRef<'_>| client.room() == room;
        let viewer = choice.client.and_then(|id| server.client(id)).filter(is_here);
        Self {
            totals: Totals::read(server, ticks),
            rooms: rooms.iter().map(|(&name, &clients)| (name.into(), clients)).collect(),
            room: room.into(),
            kinds: kinds.0.iter().map(|(def, _)| def.name.clone()).collect(),
            entities: entities.collect(),
            is_truncated: in_room.next().is_some(),
            clients: server
                .clients()
                .filter(is_here)
                .map(|c| Client::read(c, server, &kinds))
                .collect(),
            view: viewer.map(|client| View::read(client, server)),
        }
    }

    /// Positions are rounded here, off the tick, since that halves the text.
    pub fn json(mut self) -> String {
        for entity in &mut self.entities {
            entity.at = entity.at.map(|coordinate| (coordinate * 1e3).round() / 1e3);
        }
        serde_json::to_string(&self).expect("a scene has only numbers, texts and lists")
    }
}

/// Each struct, and its text field called `name` if it has one that is no secret.
struct Kinds<'a>(Vec<(&'a StructDef, Option<&'a Leaf>)>);

impl<'a> Kinds<'a> {
    fn of(server: &'a Server) -> Self {
        let name_field = |def: &'a StructDef| {
            let is_name = |leaf: &Leaf| leaf.path == "name" && matches!(leaf.ty, LeafType::Text(_));
            def.leaves
                .iter()
                .position(is_name)
                .filter(|&it| !def.is_secret(it))
                .map(|it| &def.leaves[it])
        };
        let structs = server.schema().model().structs.iter();
        Self(structs.map(|def| (def, name_field(def))).collect())
    }

    fn index(&self, entity: &EntityRef<'_>) -> Option<usize> {
        self.0.iter().position(|(def, _)| def.name == entity.kind())
    }

    fn name_of(&self, entity: &EntityRef<'_>) -> Option<String> {
        match Value::read(self.0[self.index(entity)?].1?, entity.bytes()) {
            Value::Text(name) if !name.is_empty() => Some(name),
            _ => None,
        }
    }
}

impl Totals {
    fn read(server: &Server, ticks: &Ticks) -> Self {
        let stats = server.stats();
        Self {
            time: server.time().as_secs_f64(),
            clients: stats.clients,
            entities: stats.entities,
            bytes_in: stats.bytes_in,
            bytes_out: stats.bytes_out,
            ticks: stats.ticks,
            tick_time: stats.tick_time.as_secs_f64(),
            longest_tick: ticks.longest().as_secs_f64(),
        }
    }
}

impl Entity {
    fn read(entity: &EntityRef<'_>, kinds: &Kinds<'_>) -> Option<Self> {
        Some(Self {
            id: entity.id().get(),
            kind: kinds.index(entity)?,
            owner: entity.owner().map(ClientId::get),
            at: entity.position()?,
        })
    }
}

impl Client {
    /// A player is called what its token says, or else what its entity does.
    fn read(client: ClientRef<'_>, server: &Server, kinds: &Kinds<'_>) -> Self {
        let mut owned = client.owned().take(MAX_NAMESAKES);
        let entity_name = || owned.find_map(|id| kinds.name_of(&server.entity(id)?));
        let link = client.stats();
        Self {
            id: client.id().get(),
            player: client.player().map(String::from).or_else(entity_name).unwrap_or_default(),
            rtt: link.rtt.as_secs_f32(),
            loss: link.loss as f32,
            down: link.down_bytes_per_s as u32,
            up: link.up_bytes_per_s as u32,
            pressure: client.budget_pressure() as f32,
            silence: client.silence().as_secs_f32(),
        }
    }
}

impl View {
    fn read(client: ClientRef<'_>, server: &Server) -> Self {
        let owned: BTreeSet<_> = client.owned().collect();
        let (id, radius) = (client.id().get(), server.view_radius());
        if client.is_view_secret() {
            let entities = owned.iter().map(|id| id.get()).collect();
            return Self { client: id, centre: None, radius, entities, others: None };
        }
        Self {
            client: id,
            centre: client.view_centre(),
            radius,
            entities: client.in_view().take(MAX_ENTITIES).map(|id| id.get()).collect(),
            others: Some(client.in_view().filter(|id| !owned.contains(id)).count()),
        }
    }
}
