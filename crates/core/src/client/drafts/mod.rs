//! What the game writes: the entities that this client owns, and its messages, in their order.
//!
//! Nothing is sent until the frame ends. So a spawn holds what was written after it, and a message
//! follows what was written before it.

mod dispatch;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use panzer_schema::model::StructDef;

pub(super) use self::dispatch::Dispatch;
use super::draft::Draft;
use super::scene::Scene;
use crate::catalog::{Catalog, Groups, Kind};
use crate::link::{Link, ListVersion};
use crate::publisher::ReadTime;
use crate::simulation::{Due, SimulatedKind, Ticker};
use crate::time::Seconds;
use crate::wire::message::{FullState, Sample};
use crate::wire::ownership::OwnershipRequest;
use crate::{ClientId, EntityId};

/// Something that the game has done in this frame.
#[derive(Debug)]
enum Deed {
    Spawn(EntityId),
    Despawn(EntityId),
    /// With its lists as they were taken.
    Take(OwnershipRequest, Vec<(usize, Arc<ListVersion>)>),
    Release(OwnershipRequest),
    ChangeRoom(String),
    Arrive,
    Event {
        message: Vec<u8>,
        reliable: bool,
    },
    Leave,
}

#[derive(Debug)]
pub(super) struct Drafts {
    catalog: Catalog,
    drafts: BTreeMap<EntityId, Draft>,
    /// Despawned here, and not yet by the server. Each keeps its draft until the frame ends.
    buried: BTreeSet<EntityId>,
    /// How many of the drafts that is.
    dying: usize,
    /// Given back in this frame, and likewise still there.
    released: BTreeSet<EntityId>,
    last_serial: u64,
    deeds: VecDeque<Deed>,
    deed_bytes: usize,
    last_spawned: Option<EntityId>,
    /// The frame that the game has in hand, in server time.
    read_time: ReadTime,
    /// How long before the next frame what is written in this one was true.
    age: Seconds,
}

impl Drafts {
    pub fn new(catalog: Catalog) -> Self {
        let (drafts, buried, dying, deeds, deed_bytes, last_spawned, read_time, age) =
            Default::default();
        let (released, last_serial) = Default::default();
        Self {
            catalog,
            drafts,
            buried,
            dying,
            released,
            last_serial,
            deeds,
            deed_bytes,
            last_spawned,
            read_time,
            age,
        }
    }

    pub fn len(&self) -> usize {
        self.drafts.len() - self.dying - self.released.len()
    }

    /// How many of them are authoritative, with inputs.
    pub fn controlled(&self) -> usize {
        let kinds = self.drafts.keys().filter_map(|&id| self.kind(id));
        kinds.filter(|&kind| self.catalog.def(kind).is_controlled()).count()
    }

    /// The bytes of the events that wait for the frame to end.
    pub fn waiting_bytes(&self) -> usize {
        self.deed_bytes
    }

    /// The kind of an entity, if it is one of these.
    pub fn kind(&self, id: EntityId) -> Option<Kind> {
        self.drafts
            .get(&id)
            .filter(|_| !self.is_buried(id) && !self.released.contains(&id))
            .map(|draft| draft.kind)
    }

    pub fn is_buried(&self, id: EntityId) -> bool {
        self.buried.contains(&id)
    }

    /// Whether viewers have any of them in motion.
    pub fn is_moving(&self) -> bool {
        self.drafts.values().any(|draft| draft.is_moving(self.catalog.def(draft.kind)))
    }

    /// Starts an entity of `me`'s, under an id that is not `taken`.
    pub fn spawn(
        &mut self,
        me: ClientId,
        kind: Kind,
        record: &[u8],
        taken: impl Fn(EntityId) -> bool,
    ) -> EntityId {
        let mut id = self.last_spawned.unwrap_or(EntityId::base(Some(me))).next();
        while taken(id) || self.is_buried(id) {
            id = id.next();
        }
        self.drafts
            .insert(id, Draft::spawned(self.catalog.def(kind), kind, record, self.read_time.now));
        self.deeds.push_back(Deed::Spawn(id));
        *self.last_spawned.insert(id)
    }

    /// Takes those of the `chosen` groups that an owner writes as of the next frame, or as of
    /// `age` before it, and returns them.
    pub fn write(
        &mut self,
        id: EntityId,
        chosen: Groups,
        record: &[u8],
        age: Option<Seconds>,
    ) -> Groups {
        let Some(draft) = self.drafts.get_mut(&id) else { return Groups::default() };
        draft.write(self.catalog.def(draft.kind), chosen, record, age)
    }

    /// Dates all that is written in this frame.
    pub fn as_of(&mut self, ago: Seconds) {
        self.age = ago;
    }

    pub fn teleport(&mut self, id: EntityId) {
        self.drafts.get_mut(&id).map(Draft::teleport);
    }

    pub fn despawn(&mut self, id: EntityId) {
        self.buried.insert(id);
        self.dying += 1;
        self.deeds.push_back(Deed::Despawn(id));
    }

    /// Makes an entity ours on trust, as it is in a `show` that is `behind` the present.
    pub fn take(&mut self, show: FullState, behind: Seconds) -> OwnershipRequest {
        let (request, def) = (self.next_request(show.entity), self.catalog.def(show.kind));
        // One that was given back in this very frame has never gone.
        if self.released.remove(&request.entity) {
            self.deeds
                .retain(|deed| !matches!(deed, Deed::Release(it) if it.entity == request.entity));
        }
        let lists = if self.drafts.contains_key(&request.entity) {
            Vec::new()
        } else {
            list_versions(def, &show)
        };
        let granted = || Draft::granted(def, show, behind, self.read_time.now);
        self.drafts.entry(request.entity).or_insert_with(granted).assume();
        self.deeds.push_back(Deed::Take(request, lists));
        request
    }

    /// Gives an entity to the server, with all that has been written to it.
    pub fn give_back(&mut self, id: EntityId) -> OwnershipRequest {
        let request = self.next_request(id);
        self.released.insert(id);
        self.deeds.push_back(Deed::Release(request));
        request
    }

    fn next_request(&mut self, entity: EntityId) -> OwnershipRequest {
        (self.last_serial, self.deed_bytes) = (self.last_serial + 1, self.deed_bytes + 16);
        OwnershipRequest { entity, serial: self.last_serial }
    }

    pub fn change_room(&mut self, room: &str) {
        self.deed_bytes += room.len();
        self.deeds.push_back(Deed::ChangeRoom(room.to_owned()));
    }

    /// Says that what the game does from here on is meant for the room of the last move.
    pub fn arrive(&mut self) {
        self.deeds.push_back(Deed::Arrive);
    }

    pub fn send(&mut self, message: Vec<u8>, reliable: bool) {
        self.deed_bytes += message.len();
        self.deeds.push_back(Deed::Event { message, reliable });
    }

    /// Has all that was written sent ahead of a goodbye.
    pub fn leave(&mut self) {
        self.deeds.push_back(Deed::Leave);
    }

    /// Starts the frame at `now`, in server time, after a `step` of the clock. Returns the entities of
    /// which the game has written what only the server may.
    pub fn begin_frame(&mut self, now: Seconds, step: Seconds, scene: &mut Scene) -> Vec<EntityId> {
        let last = self.read_time.shifted(step);
        let age = std::mem::take(&mut self.age);
        let mut overstepped = Vec::new();
        for (&id, draft) in &mut self.drafts {
            let def = self.catalog.def(draft.kind);
            if step != 0.0 {
                draft.shift(def, step);
            }
            let delay = draft.postpone(def, now).inspect(|&delay| scene.prolong(id, delay));
            let read = last.shifted(delay.unwrap_or(0.0));
            overstepped.extend(draft.observe(def, read, now, age).then_some(id));
        }
        self.read_time = ReadTime { now, before: last.now };
        overstepped
    }

    /// The server time of the frame that the game has in hand.
    pub fn now(&self) -> Seconds {
        self.read_time.now
    }

    /// Readies those that are simulated for this frame's ticks, and lists them.
    pub fn begin_simulation(&mut self, ticker: &mut Ticker, delay: Seconds, scene: &Scene) {
        for (&id, draft) in &mut self.drafts {
            let (def, has_function) =
                (self.catalog.def(draft.kind), ticker.has_function(draft.kind));
            ticker.queue.extend(
                draft
                    .begin_simulation(def, has_function, self.read_time, delay, || {
                        scene.fresh_tick(id)
                    })
                    .then_some(id),
            );
        }
    }

    pub fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<Due<'_>> {
        self.drafts.get_mut(&id)?.due(sim)
    }

    /// Ends this frame's ticks. This share of any correction outlives it.
    pub fn end_ticks(&mut self, fade: f64) {
        for draft in self.drafts.values_mut() {
            draft.end_ticks(self.catalog.def(draft.kind), self.read_time.now, fade);
        }
    }

    /// Whether the server moves any of them by its inputs.
    pub fn is_predicting(&self) -> bool {
        self.drafts.values().any(Draft::is_predicted)
    }

    /// Takes the server's word on an entity that is predicted, and returns whether it was wrong.
    pub fn reconcile(&mut self, id: EntityId, sample: Sample) -> bool {
        self.drafts
            .get_mut(&id)
            .is_some_and(|draft| draft.reconcile(self.catalog.def(draft.kind), sample))
    }

    /// Draws all of them, or only one.
    pub fn draw(&self, only: Option<EntityId>, scene: &mut Scene) {
        let drafts = match only {
            Some(id) => self.drafts.range(id..=id),
            None => self.drafts.range(..),
        };
        for (&id, draft) in drafts {
            scene.draw_own(id, |record| {
                draft.read(self.catalog.def(draft.kind), self.read_time, record)
            });
        }
    }

    /// Takes the show of an entity that is ours, now or still, and was drawn `behind` the present.
    /// Returns whether it overrules us.
    pub fn adopt(
        &mut self,
        show: FullState,
        behind: Seconds,
        me: ClientId,
        link: &mut Link,
    ) -> bool {
        let (def, now, id) = (self.catalog.def(show.kind), self.read_time.now, show.entity);
        let lists = list_versions(def, &show);
        let (mut renewed, mut unsure, mut is_overruled) = (Groups::ALL, Groups::default(), false);
        match self.drafts.get_mut(&id) {
            None => _ = self.drafts.insert(id, Draft::granted(def, show, behind, now)),
            Some(draft) => match draft.settle(def, &show, now) {
                Some(settled) => (unsure, is_overruled) = settled,
                None => {
                    renewed = draft.correct(def, show, now);
                    is_overruled = !renewed.is_empty();
                }
            },
        }
        for (group, list_version) in lists.into_iter().filter(|&(group, _)| renewed.contains(group))
        {
            link.lists.rebase(
                (id.handle_for(me), group),
                (!unsure.contains(group)).then_some(list_version),
            );
        }
        is_overruled
    }

    /// Leaves an entity that is no longer ours to the scene, and returns whether it was.
    pub fn release(&mut self, id: EntityId, scene: &mut Scene, shown: Seconds) -> bool {
        self.draw(Some(id), scene);
        self.buried.remove(&id);
        let draft = self.drafts.remove(&id);
        draft
            .map(|draft| {
                scene.take_over(
                    id,
                    [shown, self.read_time.now],
                    |group| draft.motion_header(group),
                    draft.track(),
                )
            })
            .is_some()
    }
}

fn list_versions(def: &StructDef, show: &FullState) -> Vec<(usize, Arc<ListVersion>)> {
    Groups::lists(def)
        .iter()
        .map(|group| (group, ListVersion::new(&show.groups[group].1.payload)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{RUNNER, catalog, runner, show};

    const ME: ClientId = ClientId::new(1);

    struct Owner {
        drafts: Drafts,
        scene: Scene,
        id: EntityId,
    }

    impl Owner {
        fn new() -> Self {
            let (mut drafts, mut scene) = (Drafts::new(catalog()), Scene::new(catalog()));
            let id = drafts.spawn(ME, RUNNER, &runner(&[]), |_| false);
            scene.add_own(id, RUNNER, ME, &runner(&[]), 0.0);
            Self { drafts, scene, id }
        }

        /// Writes a frame, and returns how many groups are news.
        fn frame(&mut self, now: Seconds, state: &[u8]) -> usize {
            self.drafts.write(self.id, Groups::ALL, state, None);
            self.drafts.begin_frame(now, 0.0, &mut self.scene);
            let to =
                &mut Dispatch { me: ME, link: &mut Link::new(now, true), now, fixed_tick: false };
            self.drafts.dispatch(to);
            self.drafts.publish(to);
            to.link.outbox.keys().count()
        }

        fn drawn(&mut self) -> Vec<u8> {
            self.drafts.draw(None, &mut self.scene);
            self.scene.drawn(self.id).unwrap().bytes().to_vec()
        }
    }

    #[test]
    fn only_what_differs_from_the_spawn_and_is_the_owners_to_write_is_news() {
        let (mut owner, state) = (Owner::new(), |ammo| runner(&[("ammo", ammo), ("hp", ammo)]));
        let news =
            [(1.0, 1.0), (2.0, 2.0), (3.0, 2.0)].map(|(now, ammo)| owner.frame(now, &state(ammo)));
        assert_eq!(news, [0, 1, 0]);
    }

    #[test]
    fn a_show_overrules_only_with_a_new_epoch_and_only_the_fields_that_it_names() {
        let (mut owner, theirs) = (Owner::new(), runner(&[("x", 9.0), ("y", 9.0)]));
        owner.frame(1.0, &runner(&[("x", 1.0), ("y", 1.0)]));
        assert!(!owner.drafts.adopt(
            show(owner.id, Some(ME), 0, &theirs),
            0.0,
            ME,
            &mut Link::new(0.0, true)
        ));
        let only_y =
            FullState { overruled: Some(vec![(1, 1)]), ..show(owner.id, Some(ME), 1, &theirs) };
        assert!(owner.drafts.adopt(only_y, 0.0, ME, &mut Link::new(0.0, true)));
        assert_eq!(owner.drawn(), runner(&[("x", 1.0), ("y", 9.0)]));
        assert!(owner.drafts.adopt(
            show(owner.id, Some(ME), 2, &theirs),
            0.0,
            ME,
            &mut Link::new(0.0, true)
        ));
        assert_eq!(owner.drawn(), theirs);
    }
}
