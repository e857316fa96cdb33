//! What the original game's client makes of packets. Its numbers are that game's, not the schema's,
//! so that it also checks the built-in schema.

use std::collections::BTreeMap;

/// The size of the packet of each type, from 1.
const SIZES: [usize; 6] = [4, 68, 172, 6, 16, 64];
const LEAVE: u16 = 7;

/// What the game knows of one tank.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Sighting {
    pub name: String,
    pub model: u32,
    pub hp: u16,
    pub position: [f32; 3],
    pub yaw: f32,
    pub shots: usize,
}

/// A model of the original game's client. It panics wherever that would crash, and on whatever
/// else the gateway promises not to send.
#[derive(Debug, Default)]
pub struct Original {
    /// Its own id, once it has been told.
    pub id: Option<u16>,
    /// The tanks that it has had a create for, and no leave.
    pub tanks: BTreeMap<u16, Sighting>,
}

impl Original {
    /// A `player_name`, with the name once more after the struct, as the original sends it.
    pub fn name(name: &[u8]) -> Vec<u8> {
        let mut packet = [&[2, 0, 0, 0], name].concat();
        packet.resize(SIZES[1], 0);
        [&packet, name].concat()
    }

    /// A `player_action`.
    pub fn action(id: u16, action: u16) -> Vec<u8> {
        [[4, 0], id.to_le_bytes(), action.to_le_bytes()].concat()
    }

    /// A `player_update_c`.
    pub fn slow_update(hp: u16, cannon_x: f32) -> Vec<u8> {
        [&[5, 0, 0, 0], &hp.to_le_bytes()[..], &[0; 2], &cannon_x.to_le_bytes(), &[0; 4]].concat()
    }

    /// A `player_update_f` for a tank that drives along x.
    pub fn fast_update(x: f32, velocity_x: f32) -> Vec<u8> {
        let mut packet = vec![0; SIZES[5]];
        packet[0] = 6;
        packet[12..16].copy_from_slice(&x.to_le_bytes());
        packet[36..40].copy_from_slice(&velocity_x.to_le_bytes());
        packet
    }

    /// Takes the packets that came in one frame.
    pub fn frame(&mut self, packets: &[Vec<u8>]) {
        packets.iter().for_each(|packet| self.take(packet));
        assert!(self.id.is_none_or(|id| self.tanks.contains_key(&id)), "no tank of its own");
    }

    fn take(&mut self, packet: &[u8]) {
        let (kind, id) = (packet[0], u16::from_le_bytes(at(packet, 2)));
        assert_eq!(packet.len(), SIZES[usize::from(kind) - 1], "the size of packet {kind}");
        assert_ne!(id, 0, "ids start at 1");
        assert_eq!(self.id.is_none(), kind == 1, "whois comes first, and once");
        if kind == 1 {
            self.id = Some(id);
            return;
        }
        if kind == 3 {
            assert!(self.tanks.insert(id, Sighting::default()).is_none(), "two creates for {id}");
        }
        let Some(tank) = self.tanks.get_mut(&id) else { panic!("packet {kind} with no create") };
        match (kind, u16::from_le_bytes(at(packet, 4))) {
            (2, _) => tank.name = text(&packet[4..]),
            (3, _) => {
                (tank.name, tank.model) = (text(&packet[108..]), u32::from_le_bytes(at(packet, 8)));
                assert_eq!(tank.model >> 24, 1, "the top byte of a model");
                tank.hp = u16::from_le_bytes(at(packet, 24));
                tank.place(&floats(&packet[28..108])[4..]);
            }
            (4, LEAVE) => _ = self.tanks.remove(&id),
            (4, _) => tank.shots += 1,
            (5, hp) => (tank.hp, _) = (hp, floats(&packet[8..])),
            _ => tank.place(&floats(&packet[4..])[2..]),
        }
    }
}

impl Sighting {
    /// Takes a position, and the orientation that follows it.
    fn place(&mut self, numbers: &[f32]) {
        (self.position, self.yaw) = ([numbers[0], numbers[1], numbers[2]], numbers[5]);
    }
}

fn at<const N: usize>(packet: &[u8], offset: usize) -> [u8; N] {
    *packet[offset..].first_chunk().expect("a packet holds its fields")
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    let numbers: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    assert!(numbers.iter().all(|number| number.is_finite()), "not finite: {numbers:?}");
    numbers
}

fn text(bytes: &[u8]) -> String {
    let text = std::ffi::CStr::from_bytes_until_nul(bytes).expect("a name ends in a NUL");
    text.to_str().expect("a name is UTF-8").to_owned()
}
