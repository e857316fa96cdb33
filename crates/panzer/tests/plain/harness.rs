//! What the stories of plain peers share.

pub use panzer::{
    Client, ClientConfig, ClientEvent, EntityId, LinkProfile, Record, Schema, ServerConfig, Value,
};
use panzer_sim::Stage;
pub use panzer_sim::plain::{Original, PlainStage, Sighting};

pub const LAN: LinkProfile = LinkProfile::LAN;

/// A server and a gateway, and one native player that has joined.
pub fn stage_for(schema: Schema, config: ServerConfig) -> PlainStage {
    let mut stage = Stage::new(schema, config, 1).unwrap();
    stage.add(LAN, ClientConfig::default()).unwrap();
    let mut stage = PlainStage::new(stage, ClientConfig::default()).unwrap();
    stage.run(1.5);
    stage
}

/// The same on the built-in schema, with this many originals that have joined, with ids from 1.
pub fn tanks(config: ServerConfig, peers: usize) -> PlainStage {
    let mut stage = stage_for(Schema::tanks(), config);
    for _ in 0..peers {
        stage.join(LAN);
    }
    stage
}

pub fn record(schema: &Schema, name: &str, fields: &[(&str, f64)]) -> Record {
    let mut record = schema.record(name).unwrap();
    for &(path, value) in fields {
        record.set(path, value).unwrap();
    }
    record
}

pub fn tank(fields: &[(&str, f64)]) -> Record {
    record(&Schema::tanks(), "tank", fields)
}

pub fn number(record: &Record, path: &str) -> f64 {
    record.get(path).unwrap().to_string().parse().unwrap()
}

pub trait Story {
    fn native(&mut self) -> &mut Client;
    /// Adds an original, and runs until it has its id.
    fn join(&mut self, link: LinkProfile) -> usize;
    fn game(&self, peer: usize) -> &Original;
    /// The ids of the tanks that a peer has.
    fn ids(&self, peer: usize) -> Vec<u16>;
    /// The first entity of someone else's that the native player has in view.
    fn other(&mut self) -> (EntityId, Record);
    /// The packets of this type that a peer has received.
    fn packets(&self, peer: usize, kind: u8) -> Vec<Vec<u8>>;
    /// The events that the native player has received.
    fn heard(&self) -> Vec<Record>;
}

impl Story for PlainStage {
    fn native(&mut self) -> &mut Client {
        &mut self.stage.players[0].client
    }

    fn join(&mut self, link: LinkProfile) -> usize {
        let (peer, began) = (self.add(link, Some(Original::default())), self.stage.now());
        while self.game(peer).id.is_none() {
            assert!(self.stage.now() - began < 9.0, "no whois came");
            self.run(0.05);
        }
        self.run(0.2);
        peer
    }

    fn game(&self, peer: usize) -> &Original {
        self.peers[peer].game.as_ref().unwrap()
    }

    fn ids(&self, peer: usize) -> Vec<u16> {
        self.game(peer).tanks.keys().copied().collect()
    }

    fn other(&mut self) -> (EntityId, Record) {
        let client = self.native();
        let entity = client.all_entities().find(|entity| entity.owner() != client.id()).unwrap();
        (entity.id(), entity.record())
    }

    fn packets(&self, peer: usize, kind: u8) -> Vec<Vec<u8>> {
        let packets = self.peers[peer].frames.iter().flatten();
        packets.filter(|packet| packet[0] == kind).cloned().collect()
    }

    fn heard(&self) -> Vec<Record> {
        let contents = |event: &ClientEvent| match event {
            ClientEvent::Game(event) => Some(event.record()),
            _ => None,
        };
        self.stage.players[0].events.iter().filter_map(contents).collect()
    }
}
