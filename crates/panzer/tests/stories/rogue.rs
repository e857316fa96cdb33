//! A peer that speaks ENet and writes Panzer's packets by hand, from `docs/protocol.md`.

use panzer::internal::transport::enet::{Host, Protocol};
use panzer::internal::transport::{Command, Delivery, Incoming, Transport};

use crate::harness::*;

/// The groups of `game.h`'s entities, numbered in the order of the structs' names.
pub const GROUPS: u64 = 11;
pub const CURSOR_POSITION: u64 = 0;
pub const TANK_HP: u64 = 8;
pub const TANK_AMMO: u64 = 9;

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

pub struct Rogue {
    pub host: Host,
    pub connected: bool,
    /// The reliable packets that it has received.
    pub inbox: Vec<Vec<u8>>,
    pub state_packets: usize,
    sequence: u16,
}

impl Rogue {
    /// Connects, and says nothing.
    pub fn lurk(stage: &mut Stage) -> Self {
        let mut host = Host::towards(
            Box::new(stage.network.socket(Some(LAN)).0),
            stage.server.local_addr(),
            Protocol::Panzer,
        );
        host.run(Command::Dial);
        let mut rogue =
            Self { host, connected: false, inbox: Vec::new(), state_packets: 0, sequence: 0 };
        rogue.run(stage, 0.1);
        assert!(rogue.connected);
        rogue
    }

    /// Connects, and is admitted.
    pub fn join(stage: &mut Stage) -> Self {
        let schema = stage.server.schema().clone();
        let mut kinds: Vec<_> =
            schema.model().structs.iter().filter(|def| !def.groups.is_empty()).collect();
        kinds.sort_by_key(|def| &def.name);
        let mut hello = vec![1, 1, 0, 0, 0, kinds.len() as u8];
        for def in kinds {
            hello.extend(
                [&[def.name.len() as u8], def.name.as_bytes(), &def.fingerprint.to_le_bytes()]
                    .concat(),
            );
        }
        hello.push(0);

        let mut rogue = Self::lurk(stage);
        rogue.send(Delivery::Reliable, &hello);
        rogue.run(stage, 0.1);
        assert_eq!(rogue.inbox[0][0], 2, "a welcome");
        rogue
    }

    /// The id of the entity that it makes with this serial number.
    pub fn entity(&self, serial: u64) -> u64 {
        u64::from(self.inbox[0][2]) << 27 | serial
    }

    pub fn send(&mut self, delivery: Delivery, packet: &[u8]) {
        self.host.send_to_server(delivery, packet);
    }

    pub fn send_message(&mut self, message: &[u8]) {
        self.send(
            Delivery::Reliable,
            &[&[4], &varints(&[message.len() as u64])[..], message].concat(),
        );
    }

    /// Sends a state packet that acknowledges nothing.
    pub fn send_state(&mut self, items: &[u8]) {
        self.sequence = self.sequence.wrapping_add(1);
        self.send(
            Delivery::Unreliable,
            &[&self.sequence.to_le_bytes()[..], &[0; 9], &varints(&[2000]), items].concat(),
        );
    }

    /// `age` is zigzagged: odd is the future.
    pub fn send_update(&mut self, entity: u64, group: u64, age: u64, payload: &[u8]) {
        let handle = entity ^ self.entity(0);
        self.send_state(&[&varints(&[1 + handle * GROUPS + group, 0, age])[..], payload].concat());
    }

    pub fn pump(&mut self) {
        self.host.flush();
        self.host.poll(&mut |event| match event {
            Incoming::Connected(_) => self.connected = true,
            Incoming::Disconnected(_) => self.connected = false,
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
