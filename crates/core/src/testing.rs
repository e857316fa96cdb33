//! What the parts' own tests share.

use std::net::Ipv4Addr;

use panzer_schema::Schema;

use crate::transport::{Command, Connection, ConnectionId, Delivery, Outgoing, Path};
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::message::FullState;
use crate::wire::payload;
use crate::wire::sample::Sample;
use crate::{ClientId, EntityId};

const HEADER: &str = "
    // @entity
    typedef struct {
        float x, y;   // @position @max-speed 10
        float vx, vy; // @velocity x
        float ammo;
        float hp;     // @server
    } runner;";

pub const RUNNER: Kind = 0;
/// A runner's groups.
pub const MOTION: usize = 0;
pub const AMMO: usize = 1;
pub const HP: usize = 2;

pub fn catalog() -> Catalog {
    Catalog::new(Schema::parse(HEADER).unwrap())
}

/// A runner's bytes, with 0 in the fields that are not named.
pub fn runner(fields: &[(&str, f64)]) -> Vec<u8> {
    let catalog = catalog();
    let (def, mut record) = (catalog.def(RUNNER), catalog.def(RUNNER).defaults.clone());
    for &(path, value) in fields {
        def.leaves.iter().find(|leaf| leaf.path == path).unwrap().set_number(&mut record, value);
    }
    record
}

/// One group of a runner's record.
pub fn sample(group: usize, time: f64, record: &[u8]) -> Sample {
    Sample {
        time,
        payload: payload::encode(catalog().def(RUNNER), group, record, Default::default()),
    }
}

/// A runner's full state, in slot 0 and at time 0.
pub fn full_state(
    entity: EntityId,
    owner: Option<ClientId>,
    epoch: u32,
    record: &[u8],
) -> FullState {
    let groups = [MOTION, AMMO, HP].map(|group| (epoch, sample(group, 0.0, record)));
    FullState {
        entity,
        kind: RUNNER,
        slot: 0,
        owner,
        sequence: 0,
        groups: groups.into(),
        ends_at: None,
        edit_counts: Vec::new(),
        overruled: None,
    }
}

pub fn connection(index: u32) -> Connection {
    Connection {
        id: ConnectionId { index, generation: 0 },
        path: Path { datagram_space: 1120, datagram_overhead: 40, is_lossless: false },
        address: (Ipv4Addr::LOCALHOST, 1).into(),
        secret: [index as u8; 16],
        is_verified: false,
    }
}

/// Takes the commands that are queued.
pub fn commands(out: &mut Outgoing) -> Vec<Command<Vec<u8>>> {
    let mut commands = Vec::new();
    out.drain(|command| {
        commands.push(match command {
            Command::Send(to, delivery, bytes) => Command::Send(to, delivery, bytes.to_vec()),
            Command::HangUp(connection) => Command::HangUp(connection),
            Command::Dial => Command::Dial,
            Command::Quit => Command::Quit,
        })
    });
    commands
}

/// Takes the reliable packets that are queued.
pub fn reliable_packets(out: &mut Outgoing) -> Vec<Vec<u8>> {
    let packet = |command| match command {
        Command::Send(_, Delivery::Reliable, bytes) => Some(bytes),
        _ => None,
    };
    commands(out).into_iter().filter_map(packet).collect()
}
