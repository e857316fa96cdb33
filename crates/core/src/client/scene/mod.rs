//! What is drawn: every entity in view, brought to the frame's instant.

mod attachment;
mod entities;
mod entity;
mod jitter_buffer;
mod ownership;
mod riders;
mod simulation;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use panzer_schema::Record;

use self::entities::SceneEntities;
use self::entity::SceneEntity;
use self::jitter_buffer::JitterBuffer;
pub use self::jitter_buffer::Smoothing;
pub(super) use self::simulation::PastEntity;
use super::history::History;
use crate::groups::{Groups, copy_group};
use crate::replica::{Frame, Handoff, Received, Screen};
use crate::simulation::{Follower, Functions, SimulatedKind};
use crate::time::{Seconds, to_jiffies};
use crate::wire::Malformed;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::items::Update;
use crate::wire::message::FullState;
use crate::wire::motion_header::MotionHeader;
use crate::wire::ownership::OwnershipRequest;
use crate::wire::patch::Patch;
use crate::wire::payload;
use crate::{ClientId, EntityId, EntityRef};

/// What the scene did with an update.
#[derive(Debug, PartialEq)]
pub(super) enum UpdateOutcome {
    Applied,
    /// It has overtaken the entity's full state, so it must be sent again.
    TooEarly,
    /// It is the server's state of this entity, which the client predicts.
    ToReconcile(EntityId),
}

/// What a full state has changed.
#[derive(Debug, Default, PartialEq)]
pub(super) struct FullStateOutcome {
    pub entered: bool,
    pub transferred: bool,
}

/// When a state packet came.
#[derive(Debug, Clone, Copy)]
pub(super) struct Receipt {
    pub sequence: i64,
    /// In server time. `None` for updates from the reliable stream, which count as following packet
    /// `sequence`.
    pub arrival: Option<Seconds>,
    /// The time of the last frame.
    pub shown: Seconds,
}

#[derive(Debug)]
pub(super) struct Scene {
    catalog: Catalog,
    entities: SceneEntities,
    /// The entity in each of the server's slots.
    slots: Vec<Option<EntityId>>,
    /// How many removals of each entity the game has yet to poll.
    unpolled_removals: BTreeMap<EntityId, u32>,
    /// When entities with a lifetime end, in jiffies. A later full state may have changed that.
    endings: BTreeSet<(i64, EntityId)>,
    jitter_buffer: JitterBuffer,
    /// Those that a restarted server has not sent again yet.
    stale: BTreeSet<EntityId>,
    pub history: Option<Box<History>>,
}

impl Scene {
    pub fn new(catalog: Catalog, history: Option<Box<History>>) -> Self {
        let jitter_buffer = JitterBuffer::new(&catalog);
        Self {
            catalog,
            entities: SceneEntities::default(),
            slots: Vec::new(),
            unpolled_removals: BTreeMap::new(),
            endings: BTreeSet::new(),
            jitter_buffer,
            stale: BTreeSet::new(),
            history,
        }
    }

    /// Whether an entity is in view, and has not gone.
    pub fn contains(&self, id: EntityId) -> bool {
        self.entities.get(&id).is_some_and(|entity| !entity.gone)
    }

    pub fn drawn(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.entities.get(&id).map(|entity| self.view(id, entity, entity.drawn().into()))
    }

    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        let entity = self.entities.get(&id)?;
        let (def, newest) = (self.catalog.def(entity.kind), &entity.replica.newest);
        Some(self.view(
            id,
            entity,
            entity.attachment.as_ref().map_or(newest.into(), |it| it.in_world(def, newest).into()),
        ))
    }

    /// In the order of their ids.
    pub fn all_drawn(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.entities.iter().map(|(id, entity)| self.view(id, entity, entity.drawn().into()))
    }

    pub fn set_smoothing(&mut self, kind: Kind, smoothing: Smoothing) {
        self.jitter_buffer.set(kind, smoothing);
    }

    /// How far in the past each interpolated kind is drawn.
    pub fn lags(&self) -> impl Iterator<Item = (Kind, Seconds)> {
        self.jitter_buffer.lags()
    }

    /// How far behind the present an entity is drawn.
    pub fn lag(&self, id: EntityId) -> Seconds {
        let kind = self.entities.get(&id).filter(|entity| !entity.gone).map(|entity| entity.kind);
        self.lags().find(|&(lagging, _)| Some(lagging) == kind).map_or(0.0, |(_, lag)| lag)
    }

    /// How far behind the present the entities of a client, or of the server, are drawn.
    pub fn lag_of_owner(&self, owner: Option<ClientId>) -> Seconds {
        let has = |kind| {
            self.entities.iter().any(|(_, entity)| (entity.kind, entity.owner) == (kind, owner))
        };
        self.lags().filter(|&(kind, _)| has(kind)).map(|(_, lag)| lag).fold(0.0, f64::max)
    }

    /// The entity in a slot, if it has a lifetime. The server reuses such a slot without sending a
    /// removal.
    pub fn with_lifetime_in(&self, slot: usize) -> Option<EntityId> {
        self.slots
            .get(slot)
            .copied()?
            .filter(|id| self.entities.get(id).is_some_and(|it| it.ends_at.is_some()))
    }

    /// An entity whose lifetime is over, each once.
    pub fn next_ended(&mut self, now: Seconds) -> Option<EntityId> {
        loop {
            let &(jiffies, id) =
                self.endings.first().filter(|(jiffies, _)| *jiffies <= to_jiffies(now))?;
            self.endings.pop_first();
            if self
                .entities
                .get(&id)
                .is_none_or(|entity| entity.ends_at.map(to_jiffies) == Some(jiffies))
            {
                return Some(id);
            }
        }
    }

    /// Adds an entity that this client has spawned `now`.
    pub fn add_own(&mut self, id: EntityId, kind: Kind, me: ClientId, record: &[u8], now: Seconds) {
        let def = self.catalog.def(kind);
        let mut entity = SceneEntity::new(def, kind, Some(me), record);
        entity.own = Groups::of_owner(def);
        entity.appeared_at = now;
        entity.ends_at = def.traits.lifetime.map(|seconds| now + seconds);
        self.endings.extend(entity.ends_at.map(|time| (to_jiffies(time), id)));
        self.entities.remove(&id);
        self.entities.get_or_insert(id, || entity);
    }

    /// Has an entity with a lifetime end so much later.
    pub fn prolong(&mut self, id: EntityId, delay: Seconds) {
        if let Some(ends_at) = self.entities.get_mut(&id).and_then(|it| it.ends_at.as_mut()) {
            *ends_at += delay;
            self.endings.insert((to_jiffies(*ends_at), id));
        }
    }

    /// Shows what the game has just written, so that it can be read back before the next frame.
    pub fn echo(&mut self, id: EntityId, groups: Groups, record: &[u8]) {
        let Some(SceneEntity { kind, replica, attachment, .. }) = self.entities.get_mut(&id) else {
            return;
        };
        let def = self.catalog.def(*kind);
        groups.iter().for_each(|group| copy_group(def, group, record, &mut replica.drawn));
        if let Some(attachment) = attachment {
            let ignored = (0..def.groups.len()).filter(|&group| !groups.contains(group));
            ignored.for_each(|group| copy_group(def, group, &replica.drawn, &mut attachment.world));
        }
    }

    /// Starts to draw an entity that this client no longer owns as a remote one.
    pub fn take_over(
        &mut self,
        id: EntityId,
        handoff: Handoff,
        header: impl Fn(usize) -> MotionHeader,
        predicted: Option<Follower>,
    ) {
        let Some(SceneEntity { kind, replica, own, follower, .. }) = self.entities.get_mut(&id)
        else {
            return;
        };
        let def = self.catalog.def(*kind);
        for group in std::mem::take(own).iter() {
            replica.take_over(def, group, handoff, header(group));
        }
        if let Some(predicted) = predicted {
            *follower = Some(Box::new(predicted));
        }
    }

    /// Applies an entity's full state, apart from what `me` writes. The last frame showed `shown`.
    pub fn apply_full_state(
        &mut self,
        full_state: &FullState,
        me: ClientId,
        shown: Seconds,
    ) -> Result<FullStateOutcome, Malformed> {
        if self.slots.len() <= full_state.slot {
            self.slots.resize(full_state.slot + 1, None);
        }
        if self.slots[full_state.slot]
            .replace(full_state.entity)
            .is_some_and(|other| other != full_state.entity)
        {
            return Err(Malformed("two entities in one slot"));
        }
        self.remove_if_gone(full_state.entity);
        let (def, entered) = (self.catalog.def(full_state.kind), !self.contains(full_state.entity));
        let new = || SceneEntity::new(def, full_state.kind, full_state.owner, &def.defaults);
        let entity = self.entities.get_or_insert(full_state.entity, new);
        if entity.kind != full_state.kind
            || *entity.slot.get_or_insert(full_state.slot) != full_state.slot
        {
            return Err(Malformed("an entity that changes its kind or slot"));
        }
        let (mut transferred, mut skipped) = (false, Groups::of_owner(def));
        if entity.pending.is_none_or(|pending| pending.is_answered) {
            transferred =
                entity.pending.take().map_or(entity.owner, |pending| pending.reported_owner)
                    != full_state.owner;
            skipped = if full_state.owner == Some(me) { skipped } else { Groups::default() };
            entity.owner = full_state.owner;
            entity.own = skipped;
        }
        let payload = |group: usize| (group, full_state.groups[group].1.payload.clone());
        entity.lists = Groups::lists(def).iter().map(payload).collect();

        let (screen, mut record) =
            (Screen { style: self.jitter_buffer.style(full_state.kind), shown }, vec![0; def.size]);
        for (group, (_, sample)) in full_state.groups.iter().enumerate() {
            if !skipped.contains(group) && full_state.sequence >= entity.sequences[group] {
                entity.sequences[group] = full_state.sequence;
                payload::apply(def, group, &sample.payload, &mut record);
                entity.apply(def, Received::of(group, sample, &record), screen);
            }
        }
        if let Some(history) = &mut self.history {
            let samples = full_state.groups.iter().map(|(_, sample)| sample);
            history.note_entity(
                (full_state.entity, full_state.kind, full_state.owner),
                full_state.ends_at,
                samples,
            );
        }
        entity.ends_at = full_state.ends_at;
        self.endings.extend(full_state.ends_at.map(|time| (to_jiffies(time), full_state.entity)));
        Ok(FullStateOutcome { entered, transferred })
    }

    /// Applies an update that is decoded in `record`.
    pub fn update(&mut self, update: &Update, record: &[u8], receipt: Receipt) -> UpdateOutcome {
        let &Update { handle, kind, group, time, payload, .. } = update;
        let id = usize::try_from(handle).ok().and_then(|slot| *self.slots.get(slot)?);
        let entity =
            id.and_then(|id| self.entities.get_mut(&id)).filter(|entity| entity.kind == kind);
        let def = self.catalog.def(kind);
        // While a take or a release is pending, updates are skipped. The full state that settles it
        // is at least as new.
        if entity.as_ref().is_some_and(|entity| entity.pending.is_some())
            && !def.groups[group].server
        {
            return UpdateOutcome::Applied;
        }
        let is_predicted = || {
            SimulatedKind::of(def)
                .is_some_and(|it| it.simulated.authoritative && it.group() == group)
        };
        let Some((id, entity)) =
            id.zip(entity.filter(|it| !it.own.contains(group) || is_predicted()))
        else {
            return UpdateOutcome::TooEarly;
        };
        let last = entity.sequences[group];
        if receipt.sequence < last || (receipt.sequence == last && receipt.arrival.is_some()) {
            return UpdateOutcome::Applied;
        }
        entity.sequences[group] = receipt.sequence;
        if let Some(history) = &mut self.history {
            history.note_sample(id, group, time, payload);
        }
        if entity.own.contains(group) {
            return UpdateOutcome::ToReconcile(id);
        }
        let gap = entity.replica.sampled_at(group).map_or(f64::INFINITY, |last| time - last);
        let screen = Screen { style: self.jitter_buffer.style(kind), shown: receipt.shown };
        let is_new = entity.apply(def, Received { group, time, payload, record }, screen);
        if let Some(arrival) =
            receipt.arrival.filter(|_| is_new && !def.groups[group].quantities.is_empty())
        {
            self.jitter_buffer.sample_arrived(kind, arrival - time, gap);
        }
        UpdateOutcome::Applied
    }

    /// Applies a patch of a list. The last frame showed `shown`.
    pub fn patch(
        &mut self,
        patch: &Patch,
        record: &mut Vec<u8>,
        shown: Seconds,
    ) -> Result<(), Malformed> {
        let id = usize::try_from(patch.handle).ok().and_then(|slot| *self.slots.get(slot)?);
        let entity =
            id.and_then(|id| self.entities.get_mut(&id)).filter(|it| it.kind == patch.kind);
        let Some(SceneEntity { lists, sequences, .. }) = entity else { return Ok(()) };
        let Some((_, last)) = lists.iter_mut().find(|(group, _)| *group == patch.group) else {
            return Ok(());
        };
        *last = patch.apply(&self.catalog, last, record)?;
        let (payload, receipt) =
            (last.clone(), Receipt { sequence: sequences[patch.group], arrival: None, shown });
        self.update(&patch.update(&payload), record, receipt);
        Ok(())
    }

    /// The entities that have not gone.
    pub fn ids(&self) -> Vec<EntityId> {
        self.entities.iter().filter(|(_, entity)| !entity.gone).map(|(id, _)| id).collect()
    }

    /// Keeps an event in the history, if there is one.
    pub fn note_event(
        &mut self,
        kind: Kind,
        payload: &[u8],
        sender: Option<ClientId>,
        time: Seconds,
    ) {
        if let Some(history) = &mut self.history {
            history.note_event(kind, payload, sender, time);
        }
    }

    /// Forgets all that the old channel numbered. Any take or release is over, but for those sent again.
    pub fn begin_restart(&mut self, last_release: impl Fn(EntityId) -> Option<OwnershipRequest>) {
        self.slots.clear();
        self.stale = self.ids().into_iter().collect();
        for id in &self.stale {
            let Some(entity) = self.entities.get_mut(id) else { continue };
            entity.slot = None;
            entity.sequences.fill(0);
            match (&mut entity.pending, last_release(*id)) {
                (Some(pending), Some(release)) => {
                    (pending.serial, pending.is_answered) = (release.serial, false);
                    entity.owner = None;
                }
                (Some(pending), None) => pending.is_answered = true,
                (None, _) => {}
            }
        }
    }

    /// Notes that the restarted server has an entity, or is about to.
    pub fn keep(&mut self, id: EntityId) {
        self.stale.remove(&id);
    }

    pub fn take_stale(&mut self) -> BTreeSet<EntityId> {
        std::mem::take(&mut self.stale)
    }

    pub fn remove(&mut self, id: EntityId) {
        if let Some(history) = &mut self.history {
            history.note_removal(id);
        }
        if let Some(slot) = self.entities.remove(&id).and_then(|entity| entity.slot) {
            self.slots[slot] = None;
        }
    }

    /// Removes an entity from the view, and returns its last state if it was in it. It can be read
    /// until it is forgotten.
    pub fn remove_from_view(&mut self, id: EntityId, time: Option<Seconds>) -> Option<Record> {
        let entity = self.entities.get_mut(&id).filter(|entity| !entity.gone)?;
        if let Some(slot) = entity.slot.take() {
            self.slots[slot] = None;
        }
        entity.gone = true;
        if let Some(history) = &mut self.history {
            history.note_removal(id);
        }
        *self.unpolled_removals.entry(id).or_default() += 1;
        let last = entity.last(self.catalog.def(entity.kind), time);
        Some(self.catalog.schema.record_at(self.catalog.struct_index(entity.kind), &last))
    }

    /// The game has polled an entity's removal. The entity may have entered and left again since.
    pub fn forget(&mut self, id: EntityId) {
        match self.unpolled_removals.remove(&id) {
            Some(times @ 2..) => _ = self.unpolled_removals.insert(id, times - 1),
            _ => self.remove_if_gone(id),
        }
    }

    pub fn forget_all_gone(&mut self) {
        while let Some((id, _)) = self.unpolled_removals.pop_first() {
            self.remove_if_gone(id);
        }
    }

    fn remove_if_gone(&mut self, id: EntityId) {
        if self.entities.get(&id).is_some_and(|entity| entity.gone) {
            self.entities.remove(&id);
        }
    }

    pub fn clear(&mut self) {
        self.entities.clear();
    }

    /// Brings all that others write to this frame.
    pub fn draw(&mut self, frame: Frame, functions: &Functions) {
        self.entities.draw(|entity| {
            let (def, style) =
                (self.catalog.def(entity.kind), self.jitter_buffer.style(entity.kind));
            let was_resting = entity.is_resting(def);
            entity.draw(def, style, frame, functions.has(entity.kind));
            was_resting
                && entity.attachment.as_ref().is_none_or(|it| it.shows(&entity.replica.drawn))
        });
    }

    /// An entity that may have changed or gone since it was last given.
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.entities.changes.take()
    }

    /// Adapts the jitter buffer's delays.
    pub fn advance(&mut self, elapsed: Seconds) {
        self.jitter_buffer.advance(elapsed);
    }

    /// Draws what this client writes of an entity, which `read` puts into a record.
    pub fn draw_own(&mut self, id: EntityId, read: impl FnOnce(&mut [u8])) {
        let Some(SceneEntity { kind, replica, own, .. }) = self.entities.get_mut(&id) else {
            return;
        };
        read(&mut replica.drawn);
        let def = self.catalog.def(*kind);
        own.iter().for_each(|group| copy_group(def, group, &replica.drawn, &mut replica.newest));
    }

    fn view<'a>(
        &'a self,
        id: EntityId,
        entity: &SceneEntity,
        bytes: Cow<'a, [u8]>,
    ) -> EntityRef<'a> {
        let &SceneEntity { kind, owner, .. } = entity;
        EntityRef { catalog: &self.catalog, id, kind, owner, bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AMMO, HP, RUNNER, catalog, full_state, runner};

    const ME: ClientId = ClientId::new(1);
    const ID: EntityId = EntityId::new(1);

    fn update(scene: &mut Scene, group: usize, sequence: i64, record: &[u8]) -> bool {
        let payload = &payload::encode(catalog().def(RUNNER), group, record, Default::default());
        let update = Update { handle: 0, kind: RUNNER, group, epoch: None, time: 0.0, payload };
        scene.update(&update, record, Receipt { sequence, arrival: Some(0.0), shown: 0.0 })
            == UpdateOutcome::Applied
    }

    #[test]
    fn an_update_counts_after_its_full_state_and_unless_a_later_one_came_first() {
        let (scene, ammo) = (&mut Scene::new(catalog(), None), |count| runner(&[("ammo", count)]));
        assert!(!update(scene, AMMO, 1, &ammo(1.0)));
        let shown = scene.apply_full_state(&full_state(ID, None, 0, &ammo(0.0)), ME, 0.0);
        assert_eq!(shown, Ok(FullStateOutcome { entered: true, transferred: false }));
        assert!(update(scene, AMMO, 3, &ammo(3.0)) && update(scene, AMMO, 2, &ammo(2.0)));
        assert_eq!(scene.drawn(ID).unwrap().bytes(), ammo(3.0));
    }

    #[test]
    fn of_ones_own_entity_only_the_servers_fields_are_taken() {
        let (scene, theirs) =
            (&mut Scene::new(catalog(), None), runner(&[("ammo", 1.0), ("hp", 1.0)]));
        scene.add_own(ID, RUNNER, ME, &runner(&[("ammo", 5.0)]), 0.0);
        assert_eq!(
            scene.apply_full_state(&full_state(ID, Some(ME), 0, &theirs), ME, 0.0),
            Ok(FullStateOutcome::default())
        );
        assert!(update(scene, HP, 1, &theirs) && !update(scene, AMMO, 1, &theirs));
        assert_eq!(scene.drawn(ID).unwrap().bytes(), runner(&[("ammo", 5.0), ("hp", 1.0)]));
    }

    #[test]
    fn a_frame_draws_the_present_and_keeps_what_was_received() {
        let (scene, moving) = (&mut Scene::new(catalog(), None), runner(&[("vx", 2.0)]));
        scene.apply_full_state(&full_state(ID, None, 0, &moving), ME, 0.0).unwrap();
        scene.draw(Frame { time: 3.0, elapsed: 3.0, fade: 0.0 }, &Functions::default());
        assert_eq!(scene.drawn(ID).unwrap().position(), Some([6.0, 0.0, 0.0]));
        assert_eq!(scene.newest(ID).unwrap().bytes(), moving);
    }
}
