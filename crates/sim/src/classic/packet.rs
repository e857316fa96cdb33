//! The posts' `player_update_f`: an id and fifteen floats.

use glam::DVec3;

use crate::Pose;

pub(super) const FAST_SIZE: usize = 64;
/// The 5 Hz packet, whose HP and cannon only cost bytes here.
pub(super) const SLOW_SIZE: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(super) struct Update {
    pub id: u16,
    /// In the struct's padding. It stands in for ENet's sequencing, which drops late packets.
    pub sequence: u16,
    pub pose: Pose,
}

impl Update {
    pub fn to_bytes(self) -> [u8; FAST_SIZE] {
        let Pose { position: p, velocity: v, heading, turn_rate, turret, turret_rate } = self.pose;
        let floats = [
            turret,
            turret_rate,
            p.x,
            p.y,
            p.z,
            0.0,
            0.0,
            heading,
            v.x,
            v.y,
            v.z,
            0.0,
            0.0,
            turn_rate,
        ];
        let mut bytes = [0; FAST_SIZE];
        bytes[..2].copy_from_slice(&self.id.to_le_bytes());
        bytes[2..4].copy_from_slice(&self.sequence.to_le_bytes());
        for (to, float) in bytes[4..].as_chunks_mut().0.iter_mut().zip(floats) {
            *to = (float as f32).to_le_bytes();
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let bytes: &[u8; FAST_SIZE] = bytes.try_into().ok()?;
        let float = |index: usize| f64::from(f32::from_le_bytes(bytes[4..].as_chunks().0[index]));
        let vector = |index| DVec3::new(float(index), float(index + 1), float(index + 2));
        let pose = Pose {
            turret: float(0),
            turret_rate: float(1),
            position: vector(2),
            heading: float(7),
            velocity: vector(8),
            turn_rate: float(13),
        };
        let [id, sequence] = [0, 2].map(|at| u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        Some(Self { id, sequence, pose })
    }
}

/// The posts' one step: each value plus its velocity times `elapsed`, in a straight line.
pub(super) fn step(pose: &mut Pose, elapsed: f64) {
    pose.position += pose.velocity * elapsed;
    pose.heading += pose.turn_rate * elapsed;
    pose.turret += pose.turret_rate * elapsed;
}
