//! The core's server and two clients, joined with no transport between them.

use std::net::Ipv4Addr;

use panzer::internal::core::Tick;
use panzer::internal::core::client::Client;
use panzer::internal::core::driver::Endpoint;
use panzer::internal::core::server::{self, Pass, Server};
use panzer::internal::core::transport::{
    Command, Connection, ConnectionId, Delivery, Incoming, Path,
};
use panzer::internal::schema::model::{LeafType, Role};
use panzer::{ClientEvent, Record, Schema, ServerEvent};

use super::{check_entity, check_finite, def};

/// The client that must come to no harm.
pub(super) const HONEST: usize = 0;
/// The client whose link is tampered with.
pub(super) const SUBJECT: usize = 1;
pub(super) const FRAME: f64 = 0.02;

const PATH: Path = Path { datagram_space: 1120, datagram_overhead: 38, is_lossless: false };

pub(super) type Packets = Vec<(Delivery, Vec<u8>)>;

pub(super) struct Rig {
    pub schema: Schema,
    pub server: Server,
    pub clients: [Client; 2],
    /// What each client has sent, and been sent, for the next tick to deliver.
    pub up: [Packets; 2],
    pub down: [Packets; 2],
    connections: [ConnectionId; 2],
    now: f64,
}

impl Rig {
    /// A server that both clients have joined.
    pub fn new(schema: Schema, view_radius: Option<f64>) -> Self {
        let settings = server::Settings {
            view_radius,
            max_clients: 4,
            max_rooms: 2,
            max_clients_per_room: Some(3),
            max_entities_per_owner: 8,
            ..Default::default()
        };
        let server = Server::new(schema.clone(), settings, Box::new(|_| Ok(Pass::default())));
        let clients = [(); 2].map(|()| Client::new(schema.clone(), Default::default()));
        let connections =
            [HONEST, SUBJECT].map(|peer| ConnectionId { index: peer as u32, generation: 0 });
        let (up, down) = Default::default();
        let mut rig = Self { schema, server, clients, up, down, connections, now: 0.0 };
        for def in rig.schema.model().structs.iter().filter(|def| def.traits.simulated.is_some()) {
            rig.server.simulate(&def.name).expect("it is simulated");
            // One client rolls back the whole scene, and the other each entity or none.
            if def.authoritative().is_some() {
                rig.clients[HONEST].simulate_together(&[&def.name]).expect("it is authoritative");
                rig.clients[SUBJECT].simulate(&def.name).expect("it is simulated");
            } else {
                rig.clients[HONEST].simulate(&def.name).expect("it is simulated");
            }
        }
        (0..5).for_each(|_| rig.tick(FRAME));
        assert!(rig.clients.iter().all(|client| client.id().is_some()), "the handshake failed");
        rig
    }

    /// Gives a client a new connection, as far as the server knows, and returns it.
    pub fn connect(&mut self, peer: usize) -> Incoming<'static> {
        let id = &mut self.connections[peer];
        self.server.handle(Incoming::Disconnected(*id));
        id.generation += 1;
        let (address, secret) = ((Ipv4Addr::LOCALHOST, 1).into(), [peer as u8; 16]);
        let connected = Incoming::Connected(Connection {
            id: *id,
            path: PATH,
            address,
            secret,
            is_verified: false,
        });
        self.server.handle(connected);
        connected
    }

    /// Tells a client that its connection has gone.
    pub fn disconnect(&mut self, peer: usize) {
        self.clients[peer].handle(Incoming::Disconnected(self.connections[peer]));
    }

    /// Gives everyone a turn, and checks all that they can see.
    pub fn tick(&mut self, seconds: f64) {
        self.now += seconds;
        self.server.begin_update(self.now);
        for (peer, packets) in std::mem::take(&mut self.up).into_iter().enumerate() {
            let id = self.connections[peer];
            packets
                .iter()
                .for_each(|(how, bytes)| self.server.handle(Incoming::Packet(id, *how, bytes)));
        }
        self.server.begin_simulation();
        run_ticks(&mut self.server, &self.schema);
        self.server.end_update(None);
        self.check_server();
        for (peer, packets) in std::mem::take(&mut self.down).into_iter().enumerate() {
            self.play_client(peer, &packets);
            self.check_client(peer);
        }
        self.server.outgoing().drain(|command| {
            if let Command::Send(to, delivery, bytes) = command {
                self.down[to.index as usize].push((delivery, bytes.to_vec()));
            }
        });
    }

    fn play_client(&mut self, peer: usize, packets: &Packets) {
        let (client, mut dialled) = (&mut self.clients[peer], false);
        client.begin_update(self.now);
        let id = self.connections[peer];
        packets.iter().for_each(|(how, bytes)| client.handle(Incoming::Packet(id, *how, bytes)));
        client.begin_simulation();
        run_ticks(client, &self.schema);
        client.end_update(None);
        client.outgoing().drain(|command| match command {
            Command::Send(_, delivery, bytes) => self.up[peer].push((delivery, bytes.to_vec())),
            Command::Dial => dialled = true,
            Command::HangUp(_) | Command::Quit => {}
        });
        if dialled {
            let connected = self.connect(peer);
            self.clients[peer].handle(connected);
        }
    }

    fn check_server(&mut self) {
        while let Some(event) = self.server.poll_event(|| 0.0) {
            if let ServerEvent::Game(event) = event {
                check_finite(def(&self.schema, event.kind()), event.bytes());
                let rewindings = self
                    .server
                    .seen_by_sender(&event)
                    .filter_map(|entity| self.server.rewind(&event, entity.id()));
                let mut tick = Tick::default();
                for mut rewinding in rewindings {
                    while self.server.next_rewound_tick(&mut rewinding, &mut tick) {
                        self.server.finish_rewound_tick(&mut rewinding, Some(&tick));
                    }
                    if let Some(seen) = self.server.rewound(rewinding) {
                        check_entity(&self.schema, &seen);
                    }
                }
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
        for entity in client.entities(None) {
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

/// Runs an update's ticks with a function that changes nothing, and now and then emits a `thud`.
fn run_ticks(endpoint: &mut impl Endpoint, schema: &Schema) {
    let mut tick = Tick::default();
    while endpoint.next_tick(0.0, &mut tick) {
        let may_emit = schema.model().structs[tick.function_index].authoritative().is_some();
        if let Ok(thud) = schema.record("thud")
            && may_emit
            && (tick.time / tick.dt).round() % 8.0 == 0.0
        {
            tick.emit(&thud).expect("it is @server");
        }
        endpoint.finish_tick(Some(&tick));
    }
}
