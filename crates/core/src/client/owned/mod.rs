//! What the game writes: the entities that this client owns, and its queued commands.
//!
//! Nothing is sent until the frame ends. So a spawn includes what was written after it, and a
//! message follows what was written before it.

mod corrections;
mod entity;
mod list;
mod predicted_events;
mod prediction;
mod restart;
mod send;
mod simulation;
mod unconfirmed;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use self::entity::OwnedEntity;
pub(super) use self::predicted_events::EventKey;
use self::predicted_events::PredictedEvents;
pub(super) use self::prediction::PredictionTime;
use self::restart::Restarting;
use self::send::EditPacer;
use self::simulation::SentReport;
use self::unconfirmed::{Sent, Unconfirmed};
use super::history::History;
use super::scene::Scene;
use crate::groups::Groups;
use crate::limits::MAX_INFO_BYTES;
use crate::outbox::Outbox;
use crate::publisher::ReadTime;
use crate::replica::Handoff;
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::edit::EditsApplied;
use crate::wire::message::{FullState, ToServer};
use crate::wire::ownership::OwnershipRequest;
use crate::wire::rooms::Destination;
use crate::{ClientId, EntityId};

/// Something that the game has done in this frame.
#[derive(Debug)]
enum QueuedCommand {
    Spawn(EntityId),
    Despawn(EntityId),
    Take(OwnershipRequest),
    Release(OwnershipRequest),
    ChangeRoom(Destination),
    Arrive,
    /// Has the server wait for the tick that begins at this time, before it acts on what follows.
    AfterInputs(Seconds),
    Event {
        message: Vec<u8>,
        /// If it is reliable, the same as it would be sent again after a restart.
        reliable: Option<ToServer>,
    },
    Leave,
}

impl QueuedCommand {
    /// Whether it must arrive after what the game wrote before it.
    fn follows_writes(&self) -> bool {
        match self {
            Self::Despawn(_) | Self::Release(_) | Self::ChangeRoom(_) | Self::Leave => true,
            Self::Spawn(_) | Self::Take(..) | Self::Arrive | Self::AfterInputs(_) => false,
            Self::Event { reliable, .. } => reliable.is_some(),
        }
    }
}

#[derive(Debug)]
pub(super) struct OwnedEntities {
    catalog: Catalog,
    me: ClientId,
    pub outbox: Outbox,
    entities: BTreeMap<EntityId, OwnedEntity>,
    /// Entities that were despawned here, until the server confirms it. Each stays in `entities`
    /// until the frame ends.
    despawned: BTreeSet<EntityId>,
    /// How many of those are still in `entities`.
    despawned_this_frame: usize,
    /// Entities that were released in this frame. They too stay in `entities` until it ends.
    released: BTreeSet<EntityId>,
    last_serial: u64,
    edits: EditPacer,
    /// The entities that the server has asked it to give up, each with the client that is stealing it.
    pub revoked: Vec<(EntityId, ClientId)>,
    commands: VecDeque<QueuedCommand>,
    command_bytes: usize,
    pub last_spawned: Option<EntityId>,
    unconfirmed: Unconfirmed,
    restarting: Option<Box<Restarting>>,
    /// The last of its spawns that the server knew of when that restarted.
    last_saved_spawn: Option<EntityId>,
    /// Those that were simulated in the last frame, and have inputs.
    steered: Vec<EntityId>,
    /// The time in the last `AfterInputs`.
    last_barrier: Seconds,
    reports_in_flight: VecDeque<SentReport>,
    pub predicted_events: PredictedEvents,
    /// The game's present frame, in server time.
    read_time: ReadTime,
    /// How long before the next frame what is written in this one was true.
    age: Seconds,
}

impl OwnedEntities {
    pub fn new(catalog: Catalog, me: ClientId) -> Self {
        Self {
            catalog,
            me,
            outbox: Outbox::default(),
            entities: BTreeMap::new(),
            despawned: BTreeSet::new(),
            despawned_this_frame: 0,
            released: BTreeSet::new(),
            last_serial: 0,
            edits: EditPacer::default(),
            revoked: Vec::new(),
            commands: VecDeque::new(),
            command_bytes: 0,
            last_spawned: None,
            unconfirmed: Unconfirmed::default(),
            restarting: None,
            last_saved_spawn: None,
            steered: Vec::new(),
            last_barrier: f64::NEG_INFINITY,
            reports_in_flight: VecDeque::new(),
            predicted_events: PredictedEvents::default(),
            read_time: ReadTime::default(),
            age: 0.0,
        }
    }

    pub fn len(&self) -> usize {
        self.entities.len() - self.despawned_this_frame - self.released.len()
    }

    /// In order.
    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.entities.keys().copied().filter(|&id| self.kind(id).is_some())
    }

    /// How many of them are authoritative, with inputs.
    pub fn controlled(&self) -> usize {
        let kinds = self.entities.keys().filter_map(|&id| self.kind(id));
        kinds.filter(|&kind| self.catalog.def(kind).is_controlled()).count()
    }

    /// The bytes of the events that wait for the frame to end.
    pub fn waiting_bytes(&self) -> usize {
        self.command_bytes
    }

    /// The kind of an entity, if it is one of these.
    pub fn kind(&self, id: EntityId) -> Option<Kind> {
        self.entities
            .get(&id)
            .filter(|_| !self.is_despawned(id) && !self.released.contains(&id))
            .map(|owned| owned.kind)
    }

    pub fn is_despawned(&self, id: EntityId) -> bool {
        self.despawned.contains(&id)
    }

    /// Whether viewers have any of them in motion.
    pub fn is_moving(&self) -> bool {
        self.entities.values().any(|owned| owned.is_moving(self.catalog.def(owned.kind)))
    }

    /// Spawns an entity, under an id that is not `taken`.
    pub fn spawn(
        &mut self,
        kind: Kind,
        record: &mut [u8],
        taken: impl Fn(EntityId) -> bool,
    ) -> EntityId {
        let mut id = self.last_spawned.unwrap_or(EntityId::base(Some(self.me))).next();
        while taken(id) || self.is_despawned(id) {
            id = id.next();
        }
        self.entities.insert(
            id,
            OwnedEntity::spawned(self.catalog.def(kind), kind, record, self.read_time.now),
        );
        self.commands.push_back(QueuedCommand::Spawn(id));
        *self.last_spawned.insert(id)
    }

    /// Takes those of the `chosen` groups that an owner writes as of the next frame, or as of
    /// `age` before it, and returns them.
    pub fn write(
        &mut self,
        id: EntityId,
        chosen: Groups,
        record: &mut [u8],
        age: Option<Seconds>,
    ) -> Groups {
        let Some(owned) = self.entities.get_mut(&id) else { return Groups::default() };
        owned.write(self.catalog.def(owned.kind), chosen, record, age)
    }

    /// Dates all that is written in this frame.
    pub fn as_of(&mut self, ago: Seconds) {
        self.age = ago;
    }

    pub fn teleport(&mut self, id: EntityId) {
        if let Some(owned) = self.entities.get_mut(&id) {
            owned.teleport();
        }
    }

    pub fn despawn(&mut self, id: EntityId) {
        self.despawned.insert(id);
        self.despawned_this_frame += 1;
        self.push_command(QueuedCommand::Despawn(id));
    }

    /// Makes an entity ours until the server answers, starting from a state that is `behind` the
    /// present.
    pub fn take(&mut self, full_state: FullState, behind: Seconds) -> OwnershipRequest {
        let (request, def) =
            (self.next_request(full_state.entity), self.catalog.def(full_state.kind));
        // A take cancels a release in the same frame.
        if self.released.remove(&request.entity) {
            self.commands
                .retain(|command| !matches!(command, QueuedCommand::Release(it) if it.entity == request.entity));
        }
        let granted = || OwnedEntity::granted(def, full_state, behind, self.read_time.now);
        self.entities.entry(request.entity).or_insert_with(granted).assume_ownership();
        self.commands.push_back(QueuedCommand::Take(request));
        request
    }

    /// Gives an entity to the server, with all that has been written to it.
    pub fn give_back(&mut self, id: EntityId) -> OwnershipRequest {
        let request = self.next_request(id);
        self.released.insert(id);
        self.push_command(QueuedCommand::Release(request));
        request
    }

    /// Queues a command. One that follows the game's writes also follows its inputs, which take effect
    /// only at their ticks.
    fn push_command(&mut self, command: QueuedCommand) {
        if command.follows_writes()
            && let Some(time) = self.hurry_inputs().filter(|&time| time != self.last_barrier)
        {
            self.last_barrier = time;
            self.commands.push_back(QueuedCommand::AfterInputs(time));
        }
        self.commands.push_back(command);
    }

    fn next_request(&mut self, entity: EntityId) -> OwnershipRequest {
        self.last_serial += 1;
        self.command_bytes += 16;
        OwnershipRequest { entity, serial: self.last_serial }
    }

    pub fn change_room(&mut self, destination: Destination) {
        self.command_bytes += MAX_INFO_BYTES;
        self.push_command(QueuedCommand::ChangeRoom(destination));
    }

    /// Confirms a change of room. What the game does from here on is meant for the new room.
    pub fn arrive(&mut self) {
        self.commands.push_back(QueuedCommand::Arrive);
    }

    pub fn send(&mut self, message: Vec<u8>, reliable: Option<ToServer>) {
        self.command_bytes += message.len();
        self.push_command(QueuedCommand::Event { message, reliable });
    }

    /// Has all that was written sent ahead of a goodbye.
    pub fn leave(&mut self) {
        self.commands.push_back(QueuedCommand::Leave);
    }

    /// Starts the frame at server time `now`, after the clock has stepped by `step`. Returns the
    /// entities in which the game has written fields that only the server's function may.
    pub fn begin_frame(&mut self, now: Seconds, step: Seconds, scene: &mut Scene) -> Vec<EntityId> {
        let last = self.read_time.shifted(step);
        let age = std::mem::take(&mut self.age);
        let mut overruled = Vec::new();
        for (&id, owned) in &mut self.entities {
            let def = self.catalog.def(owned.kind);
            if step != 0.0 {
                owned.shift(def, step);
            }
            let delay = owned.postpone(def, now).inspect(|&delay| scene.prolong(id, delay));
            let read = last.shifted(delay.unwrap_or(0.0));
            overruled.extend(owned.observe(def, read, now, age).then_some(id));
        }
        self.read_time = ReadTime { now, before: last.now };
        overruled
    }

    /// The server time of the game's present frame.
    pub fn now(&self) -> Seconds {
        self.read_time.now
    }

    pub fn read_time(&self) -> ReadTime {
        self.read_time
    }

    /// Says whether the server may restart, and so need again what it has not confirmed.
    pub fn keep_unconfirmed(&mut self, is_kept: bool) {
        self.unconfirmed.is_kept = is_kept;
    }

    /// Keeps what it has published in the history.
    pub fn note_samples(&self, history: &mut History) {
        for (&id, owned) in self.entities.iter().filter(|(id, _)| self.kind(**id).is_some()) {
            let def = self.catalog.def(owned.kind);
            if !history.has(id) {
                let samples = (0..def.groups.len()).map(|group| owned.publisher.sample(group));
                history.note_entity((id, owned.kind, Some(self.me)), None, samples);
            }
            for group in Groups::of_owner(def).iter() {
                let sample = owned.publisher.sample(group);
                history.note_sample(id, group, sample.time, &sample.payload);
            }
        }
    }

    /// Draws all of them, or only one.
    pub fn draw(&self, only: Option<EntityId>, scene: &mut Scene) {
        let entities = match only {
            Some(id) => self.entities.range(id..=id),
            None => self.entities.range(..),
        };
        for (&id, owned) in entities {
            scene.draw_own(id, |record| {
                owned.read(self.catalog.def(owned.kind), self.read_time, record)
            });
        }
    }

    /// Applies the full state of an entity that the server says is ours, and that was drawn `behind`
    /// the present. Returns whether it overrules what the game wrote.
    pub fn adopt(&mut self, full_state: FullState, behind: Seconds) -> bool {
        let (def, now, id) =
            (self.catalog.def(full_state.kind), self.read_time.now, full_state.entity);
        match self.entities.get_mut(&id) {
            Some(owned) => owned.adopt(def, &full_state, now),
            None => {
                // What it wrote as an earlier owner must not be taken for this one's.
                self.unconfirmed
                    .retain(|sent| matches!(sent, Sent::Message(_)) || sent.entity() != Some(id));
                self.entities.insert(id, OwnedEntity::granted(def, full_state, behind, now));
                false
            }
        }
    }

    pub fn confirm_edits(&mut self, EditsApplied { entity, group, count, .. }: EditsApplied) {
        if let Some(owned) = self.entities.get_mut(&entity) {
            owned.confirm_edits(group, count);
        }
    }

    /// Hands an entity that is no longer ours over to the scene. The last frame showed `shown`.
    pub fn disown(&mut self, id: EntityId, scene: &mut Scene, shown: Seconds) {
        self.draw(Some(id), scene);
        self.despawned.remove(&id);
        if let Some(mut owned) = self.entities.remove(&id) {
            let follower = owned.take_follower(self.catalog.def(owned.kind));
            let handoff = Handoff { shown, now: self.read_time.now };
            scene.take_over(id, handoff, |group| owned.motion_header(group), follower);
            self.outbox.forget(id.handle_for(self.me));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::channel::{Budget, Channel, Side};
    use crate::testing::{RUNNER, catalog, full_state, runner};

    const ME: ClientId = ClientId::new(1);

    struct Owner {
        owned: OwnedEntities,
        scene: Scene,
        id: EntityId,
    }

    impl Owner {
        fn new() -> Self {
            let (mut owned, mut scene) =
                (OwnedEntities::new(catalog(), ME), Scene::new(catalog(), None));
            let id = owned.spawn(RUNNER, &mut runner(&[]), |_| false);
            scene.add_own(id, RUNNER, ME, &runner(&[]), 0.0);
            Self { owned, scene, id }
        }

        /// Writes a frame, and returns how many groups are sent.
        fn frame(&mut self, now: Seconds, state: &[u8]) -> usize {
            self.owned.write(self.id, Groups::ALL, &mut state.to_vec(), None);
            self.owned.begin_frame(now, 0.0, &mut self.scene);
            let mut channel = Channel::new(Side::Client, Budget::new(1e5, 60.0, now), now);
            self.owned.outbox = Outbox::default();
            self.owned.send_commands(&mut channel, now);
            self.owned.publish(&mut channel, now, false);
            self.owned.outbox.handles().count()
        }

        fn drawn(&mut self) -> Vec<u8> {
            self.owned.draw(None, &mut self.scene);
            self.scene.drawn(self.id).unwrap().bytes().to_vec()
        }
    }

    #[test]
    fn only_what_differs_from_the_spawn_and_is_the_owners_to_write_is_sent() {
        let (mut owner, state) = (Owner::new(), |ammo| runner(&[("ammo", ammo), ("hp", ammo)]));
        let updates =
            [(1.0, 1.0), (2.0, 2.0), (3.0, 2.0)].map(|(now, ammo)| owner.frame(now, &state(ammo)));
        assert_eq!(updates, [0, 1, 0]);
    }

    #[test]
    fn a_full_state_overrules_only_with_a_new_epoch_and_only_the_fields_that_it_names() {
        let (mut owner, theirs) = (Owner::new(), runner(&[("x", 9.0), ("y", 9.0)]));
        owner.frame(1.0, &runner(&[("x", 1.0), ("y", 1.0)]));
        assert!(!owner.owned.adopt(full_state(owner.id, Some(ME), 0, &theirs), 0.0));
        let only_y = FullState {
            overruled: Some(vec![(1, 1)]),
            ..full_state(owner.id, Some(ME), 1, &theirs)
        };
        assert!(owner.owned.adopt(only_y, 0.0));
        assert_eq!(owner.drawn(), runner(&[("x", 1.0), ("y", 9.0)]));
        assert!(owner.owned.adopt(full_state(owner.id, Some(ME), 2, &theirs), 0.0));
        assert_eq!(owner.drawn(), theirs);
    }
}
