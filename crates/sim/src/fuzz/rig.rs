//! The core's server and two clients, joined with no transport between them.

use std::net::Ipv4Addr;

use panzer::internal::core::client::{self, Client};
use panzer::internal::core::server::{self, Pass, Server};
use panzer::internal::core::{Command, Delivery};
use panzer::internal::schema::model::{LeafType, Role};
use panzer::{ClientEvent, Record, Schema, ServerEvent};

use super::{check_entity, check_finite, def};

/// The client that must come to no harm.
pub(super) const HONEST: usize = 0;
/// The client whose link is tampered with.
pub(super) const SUBJECT: usize = 1;
pub(super) const FRAME: f64 = 0.02;

pub(super) type Packets = Vec<(Delivery, Vec<u8>)>;

pub(super) struct Rig {
    pub schema: Schema,
    pub server: Server,
    pub clients: [Client; 2],
    /// What each client has sent, and been sent, for the next tick to deliver.
    pub up: [Packets; 2],
    pub down: [Packets; 2],
    now: f64,
}

impl Rig {
    /// A server that both clients have joined.
    pub fn new(schema: Schema, view_radius: Option<f64>) -> Self {
        let settings = server::Settings {
            flush_hz: 60.0,
            view_radius,
            budget_bytes_per_s: 64_000.0,
            timeout: 10.0,
            max_clients: 4,
            max_rooms: 2,
            max_clients_per_room: 3,
            max_entities_per_owner: 8,
            approve_joins: false,
            fixed_tick: false,
        };
        let server = Server::new(schema.clone(), settings, Box::new(|_| Ok(Pass::default())));
        let (room, credential) = Default::default();
        let settings = client::Settings {
            room,
            credential,
            timeout: 10.0,
            half_life: 0.05,
            fixed_tick: false,
        };
        let clients = [(); 2].map(|()| Client::new(schema.clone(), settings.clone(), 0.0));
        let (up, down) = Default::default();
        let mut rig = Self { schema, server, clients, up, down, now: 0.0 };
        (0..4).for_each(|_| rig.tick(FRAME));
        assert!(rig.clients.iter().all(|client| client.id().is_some()), "the handshake failed");
        rig
    }

    /// Gives a client a new connection, as far as the server knows.
    pub fn connect(&mut self, peer: usize) {
        self.server.handle_connect(peer, (Ipv4Addr::LOCALHOST, 1).into(), [peer as u8; 16]);
    }

    /// Gives everyone a turn, and checks all that they can see.
    pub fn tick(&mut self, seconds: f64) {
        self.now += seconds;
        self.server.begin_tick(self.now);
        for (peer, packets) in std::mem::take(&mut self.up).into_iter().enumerate() {
            packets.iter().for_each(|(how, bytes)| self.server.handle_packet(peer, *how, bytes));
        }
        self.server.end_tick();
        self.check_server();
        for (peer, packets) in std::mem::take(&mut self.down).into_iter().enumerate() {
            self.play_client(peer, &packets);
            self.check_client(peer);
        }
        self.server.outgoing.drain(|peer, command| {
            if let Command::Send(delivery, bytes) = command {
                self.down[peer].push((delivery, bytes.to_vec()));
            }
        });
    }

    fn play_client(&mut self, peer: usize, packets: &Packets) {
        let (client, mut dialled) = (&mut self.clients[peer], false);
        client.begin_frame(self.now);
        packets.iter().for_each(|(delivery, bytes)| client.handle_packet(*delivery, bytes));
        client.end_frame();
        client.outgoing.drain(|_, command| match command {
            Command::Send(delivery, bytes) => self.up[peer].push((delivery, bytes.to_vec())),
            Command::Dial => dialled = true,
            Command::HangUp => {}
        });
        if dialled {
            client.handle_connect();
            self.connect(peer);
        }
    }

    fn check_server(&mut self) {
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::Game(event) = event {
                check_finite(def(&self.schema, event.kind()), event.bytes());
                self.server.all_as_seen(&event).for_each(|seen| check_entity(&self.schema, &seen));
            }
        }
        self.server.entities("lobby", None).for_each(|entity| check_entity(&self.schema, &entity));
    }

    fn check_client(&mut self, peer: usize) {
        let (client, schema) = (&mut self.clients[peer], &self.schema);
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Game(event) => check_finite(def(schema, event.kind()), event.bytes()),
                ClientEvent::Disconnected(_) | ClientEvent::Reconnecting if peer == HONEST => {
                    panic!("the honest client got {event:?}")
                }
                _ => {}
            }
        }
        for entity in client.entities() {
            match peer {
                HONEST => check_entity(schema, &entity),
                _ => check_finite(def(schema, entity.kind()), entity.bytes()),
            }
        }
    }

    /// A record of each entity or each event, up to `most`, with its numbers from `value`.
    pub fn records(
        &self,
        entities: bool,
        most: usize,
        mut value: impl FnMut() -> f64,
    ) -> Vec<Record> {
        let structs = self.schema.model().structs.iter().enumerate();
        let wanted = structs.filter(|(_, def)| match def.role {
            Role::Entity { .. } => entities,
            Role::Event { .. } => !entities,
            Role::Record => false,
        });
        let records = wanted.take(most).map(|(index, def)| {
            let mut bytes = def.defaults.clone();
            for leaf in &def.leaves {
                match leaf.ty {
                    LeafType::Text(_) => bytes[leaf.span()].fill(value() as u8),
                    LeafType::Number(_) => leaf.set_number(&mut bytes, value()),
                }
            }
            self.schema.record_at(index, &bytes)
        });
        records.collect()
    }
}
