//! A peer that speaks QUIC and writes Panzer's packets by hand, from `docs/protocol.md`.

use panzer::internal::transport::{
    Command, ConnectionId, Delivery, Dialler, Incoming, Socket, Transport, Trust,
};

use crate::harness::*;

/// The groups of `game.h`'s entities, numbered in the order of the structs' names.
pub const GROUPS: u64 = 11;
pub const CURSOR_POSITION: u64 = 0;
pub const TANK_HP: u64 = 8;
pub const TANK_AMMO: u64 = 9;
/// It loses and reorders nothing, since a rogue never sends anything again.
const LINK: &str = "2,0,0";

pub fn varints(values: &[u64]) -> Vec<u8> {
    let bytes = |&value: &u64| {
        let groups =
            std::iter::successors(Some(value), |rest| (*rest >= 0x80).then_some(rest >> 7));
        groups.map(|rest| rest as u8 & 0x7f | u8::from(rest >= 0x80) << 7)
    };
    values.iter().flat_map(bytes).collect()
}

/// A cursor's payload: no teleports, an exact x, and a y of 0.
pub fn cursor_payload(x: f32) -> Vec<u8> {
    (1 << 2 | u64::from(x.to_bits()) << 3).to_le_bytes()[..5].to_vec()
}

/// A state packet that acknowledges nothing, at time 0.
pub fn state_packet(sequence: u16, items: &[u8]) -> Vec<u8> {
    let (no_ack_delay, has_earlier) = (500 << 52, 1 << 61);
    let header: u64 = u64::from(sequence) & 0x3fff | no_ack_delay | has_earlier;
    [&header.to_le_bytes()[..], &[0, 0], items].concat()
}

/// The item that puts `bytes` at `offset` in the stream.
pub fn piece(offset: u64, bytes: &[u8]) -> Vec<u8> {
    [&varints(&[1, offset, bytes.len() as u64])[..], bytes].concat()
}

/// A message as the stream has it, after its length.
pub fn framed(message: &[u8]) -> Vec<u8> {
    [&varints(&[message.len() as u64])[..], message].concat()
}

pub struct Rogue {
    dialler: Dialler,
    /// While it is connected.
    pub connection: Option<ConnectionId>,
    /// The reliable packets that it has received.
    pub inbox: Vec<Vec<u8>>,
    pub state_packets: usize,
    sequence: u16,
    /// How much of its stream it has sent.
    offset: u64,
}

impl Rogue {
    /// Connects, and says nothing.
    pub fn lurk(stage: &mut Stage) -> Self {
        let socket = Box::new(stage.network.socket(Some(LINK.parse().unwrap())).0);
        let mut dialler =
            Dialler::new(socket, stage.server.local_addr(), Trust::Unverified).unwrap();
        dialler.run(Command::Dial);
        let mut rogue = Self {
            dialler,
            connection: None,
            inbox: Vec::new(),
            state_packets: 0,
            sequence: 0,
            offset: 0,
        };
        rogue.run(stage, 0.1);
        assert!(rogue.connection.is_some());
        rogue
    }

    /// Connects, and is admitted.
    pub fn join(stage: &mut Stage) -> Self {
        let rogue = Self::greet(stage);
        assert_eq!(rogue.inbox[0][0], 2, "a welcome");
        rogue
    }

    /// Connects, and says hello.
    pub fn greet(stage: &mut Stage) -> Self {
        let [(1, hash)] = stage.server.schema().outline().hashes[..] else {
            panic!("it has grown")
        };
        let mut hello = [&[1, 2, 0, 0, 0, 0, 0, 1, 1][..], &hash.to_le_bytes(), &[0]].concat();
        let mut nonce = [0; 16];
        stage.network.socket(None).0.random(&mut nonce);
        hello.push(0);
        hello.extend(nonce);
        hello.push(0);

        let mut rogue = Self::lurk(stage);
        rogue.send(Delivery::Reliable, &hello);
        rogue.run(stage, 0.1);
        rogue
    }

    /// The id of the entity that it makes with this serial number.
    pub fn entity(&self, serial: u64) -> u64 {
        u64::from(self.inbox[0][1]) << 27 | serial
    }

    pub fn send(&mut self, delivery: Delivery, packet: &[u8]) {
        if let Some(connection) = self.connection {
            self.dialler.run(Command::Send(connection, delivery, packet));
        }
    }

    pub fn send_message(&mut self, message: &[u8]) {
        self.send_stream(&framed(message));
    }

    /// Sends the next bytes of its stream.
    pub fn send_stream(&mut self, bytes: &[u8]) {
        self.send_state(&piece(self.offset, bytes));
        self.offset += bytes.len() as u64;
    }

    pub fn send_state(&mut self, items: &[u8]) {
        self.sequence = self.sequence.wrapping_add(1);
        self.send(Delivery::Unreliable, &state_packet(self.sequence, items));
    }

    /// `age` is zigzagged: odd is the future.
    pub fn send_update(&mut self, entity: u64, group: u64, age: u64, payload: &[u8]) {
        let handle = entity ^ self.entity(0);
        self.send_state(&[&varints(&[2 + handle * GROUPS + group, 0, age])[..], payload].concat());
    }

    pub fn pump(&mut self) {
        self.dialler.flush();
        self.dialler.poll(&mut |event| match event {
            Incoming::Connected(connection) => self.connection = Some(connection.id),
            Incoming::Disconnected(_) => self.connection = None,
            Incoming::Packet(_, Delivery::Reliable, bytes) => self.inbox.push(bytes.to_vec()),
            Incoming::Packet(..) => self.state_packets += 1,
        });
    }

    pub fn run(&mut self, stage: &mut Stage, seconds: f64) {
        stage.run_with(seconds, |_, _| self.pump());
    }

    /// The cause and text of the server's goodbye.
    pub fn goodbye(&self) -> Option<(u8, String)> {
        let packet = self.inbox.iter().find(|packet| packet[0] == 3)?;
        Some((packet[1], String::from_utf8_lossy(&packet[3..]).into_owned()))
    }
}
