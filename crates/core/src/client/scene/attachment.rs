//! Draws an entity that has a `@parent` in world space, and converts the game's writes back.

use glam::DVec3;
use panzer_schema::model::StructDef;

use crate::EntityId;
use crate::replica::Frame;
use crate::riding::{self, ParentFrame, parent_of, position_of};
use crate::time::Seconds;

/// A position that a game works out from its parent's is off by this share, from rounding.
const ROUNDING: f64 = 1e-6;

#[derive(Debug, Default)]
pub(super) struct Attachment {
    pub world: Vec<u8>,
    /// Its parent's frame as last drawn. It is kept if the parent goes.
    parent_frame: ParentFrame,
    /// What was last drawn: its parent, its count of teleports, and its velocity in the world.
    drawn: Option<(Option<EntityId>, u8, DVec3)>,
    /// What is left of the jump that a change of parent would have caused.
    error: DVec3,
    /// The length of the last frame.
    frame: Seconds,
    /// Whether its owner's game counts the parent's velocity into its own.
    has_world_velocity: bool,
    /// The offset from the parent that the owner's game last wrote.
    written: DVec3,
}

impl Attachment {
    pub fn new(record: &[u8]) -> Self {
        Self { world: record.to_vec(), ..Self::default() }
    }

    pub fn parent_frame(&self) -> ParentFrame {
        self.parent_frame
    }

    /// Whether it has been drawn on no parent, at rest, and just as `local` is.
    pub fn shows(&self, local: &[u8]) -> bool {
        self.drawn.is_some_and(|(parent, _, velocity)| parent.is_none() && velocity == DVec3::ZERO)
            && self.world == local
    }

    /// Puts `local` on its parent as that is now drawn, if it is in view. With a count of `teleport_count`,
    /// a change of parent that is no teleport is eased in.
    pub fn draw(
        &mut self,
        def: &StructDef,
        local: &[u8],
        parent: Option<ParentFrame>,
        teleport_count: Option<u8>,
        frame: Frame,
    ) {
        let (id, (was_at, _)) = (parent_of(def, local), position_of(def, &self.world));
        let boards = self.drawn.is_some_and(|(before, ..)| before != id);
        self.parent_frame = match parent {
            Some(parent_frame) => parent_frame,
            None if boards => ParentFrame::at(was_at - position_of(def, local).0),
            None => self.parent_frame.stopped(),
        };
        self.place(def, local);

        let (at, rate) = position_of(def, &self.world);
        match self.drawn.zip(teleport_count) {
            Some(((_, before, _), teleport_count)) if before != teleport_count => {
                self.error = DVec3::ZERO
            }
            Some(((.., velocity), _)) if boards => {
                self.error = was_at + velocity * frame.elapsed - at
            }
            Some(_) => {}
            None => self.error = DVec3::ZERO,
        }
        self.error *= if self.error.length() < ROUNDING { 0.0 } else { frame.fade };
        if self.error != DVec3::ZERO {
            riding::change_position(def, &mut self.world, |at, rate| (at + self.error, rate));
        }
        let parent_velocity = if id.is_some() && !self.has_world_velocity {
            self.parent_frame.velocity_at(at)
        } else {
            DVec3::ZERO
        };
        self.drawn = Some((id, teleport_count.unwrap_or(0), rate + parent_velocity));
        self.frame = frame.elapsed;
    }

    /// Converts what the game has written from world space to its `parent`'s frame. The game had
    /// read it as drawn from `local`.
    pub fn localise(
        &mut self,
        def: &StructDef,
        record: &mut [u8],
        parent: ParentFrame,
        local: &[u8],
    ) {
        let ((at, rate), (read_at, read_rate)) =
            (position_of(def, record), position_of(def, &self.world));
        let (id, parent_velocity, written) =
            (parent_of(def, record), parent.velocity_at(at), record.to_vec());
        let stays_aboard = id.is_some() && id == parent_of(def, &self.world);
        // A position that the game writes is true of the next frame, when the parent has moved on.
        let moves = stays_aboard
            && def.traits.simulated.is_none()
            && at.distance(read_at) > ROUNDING * (1.0 + at.length());
        let parent_frame = if moves { parent.advanced(self.frame) } else { parent };

        let was = self.has_world_velocity;
        riding::localise(def, record, parent_frame, &self.world, local);
        let offset = position_of(def, record).0;
        if id.is_some()
            && def.traits.simulated.is_none()
            && (moves || !stays_aboard || rate != read_rate)
        {
            let seen = if moves && self.frame > 0.0 {
                parent_frame.turn((offset - self.written) / self.frame)
            } else {
                DVec3::ZERO
            };
            let [as_world, as_relative] =
                [rate - parent_velocity, rate].map(|relative| relative.distance(seen));
            self.has_world_velocity =
                if was { as_world < 2.0 * as_relative } else { 2.0 * as_world < as_relative };
            let relative = parent_frame.turn_back(if self.has_world_velocity {
                rate - parent_velocity
            } else {
                rate
            });
            riding::change_position(def, record, |at, _| (at, relative));
        }
        self.parent_frame = parent;
        self.written = offset;
        self.world = written;
    }

    /// Converts a record of this entity to world space.
    pub fn in_world(&self, def: &StructDef, local: &[u8]) -> Vec<u8> {
        let mut record = local.to_vec();
        self.parent_frame.to_world(def, &mut record);
        record
    }

    fn place(&mut self, def: &StructDef, local: &[u8]) {
        self.world.copy_from_slice(local);
        self.parent_frame.to_world(def, &mut self.world);
        if self.has_world_velocity && parent_of(def, local).is_some() {
            riding::change_position(def, &mut self.world, |at, rate| {
                (at, rate + self.parent_frame.velocity_at(at))
            });
        }
    }
}
