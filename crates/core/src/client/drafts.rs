//! What the game writes: the entities that this client owns, and its messages, in their order.
//!
//! Nothing is sent until the frame ends. So a spawn holds what was written after it, and a message
//! follows what was written before it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::draft::Draft;
use super::scene::Scene;
use crate::catalog::{Catalog, Groups, Kind};
use crate::link::{Link, Writes};
use crate::simulation::{Beat, Due, Ticker};
use crate::source::Reading;
use crate::time::Seconds;
use crate::wire::message::{Sample, Show, ToServer};
use crate::{ClientId, EntityId};

/// A message follows the movement of its sender's entities too, if there are no more than this.
const FEW_ENTITIES: usize = 8;

/// Something that the game has done in this frame.
#[derive(Debug)]
enum Deed {
    Spawn(EntityId),
    Despawn(EntityId),
    Event { message: Vec<u8>, reliable: bool },
    Leave,
}

/// The end of a frame.
pub(super) struct Dispatch<'a> {
    pub me: ClientId,
    pub link: &'a mut Link,
    /// On this machine's clock.
    pub now: Seconds,
    pub fixed_tick: bool,
}

#[derive(Debug)]
pub(super) struct Drafts {
    catalog: Catalog,
    drafts: BTreeMap<EntityId, Draft>,
    /// Despawned here, and not yet by the server. Each keeps its draft until the frame ends.
    buried: BTreeSet<EntityId>,
    /// How many of the drafts that is.
    dying: usize,
    deeds: VecDeque<Deed>,
    deed_bytes: usize,
    last_spawned: Option<EntityId>,
    /// The frame that the game has in hand, in server time.
    reading: Reading,
    /// How long before the next frame what is written in this one was true.
    age: Seconds,
}

impl Drafts {
    pub fn new(catalog: Catalog) -> Self {
        let (drafts, buried, dying, deeds, deed_bytes, last_spawned, reading, age) =
            Default::default();
        Self { catalog, drafts, buried, dying, deeds, deed_bytes, last_spawned, reading, age }
    }

    pub fn len(&self) -> usize {
        self.drafts.len() - self.dying
    }

    /// The bytes of the events that wait for the frame to end.
    pub fn waiting_bytes(&self) -> usize {
        self.deed_bytes
    }

    /// The kind of an entity, if it is one of these.
    pub fn kind(&self, id: EntityId) -> Option<Kind> {
        self.drafts.get(&id).filter(|_| !self.is_buried(id)).map(|draft| draft.kind)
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
            .insert(id, Draft::spawned(self.catalog.def(kind), kind, record, self.reading.now));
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
    pub fn begin_frame(&mut self, now: Seconds, step: Seconds) -> Vec<EntityId> {
        let last = Reading { now: self.reading.now + step, before: self.reading.before + step };
        let age = std::mem::take(&mut self.age);
        let mut overstepped = Vec::new();
        for (&id, draft) in &mut self.drafts {
            let def = self.catalog.def(draft.kind);
            if step != 0.0 {
                draft.shift(def, step);
            }
            overstepped.extend(draft.observe(def, last, now, age).then_some(id));
        }
        self.reading = Reading { now, before: last.now };
        overstepped
    }

    /// The server time of the frame that the game has in hand.
    pub fn now(&self) -> Seconds {
        self.reading.now
    }

    /// Readies those that are simulated for this frame's ticks, and lists them.
    pub fn aim(&mut self, ticker: &mut Ticker, delay: Seconds, scene: &Scene) {
        for (&id, draft) in &mut self.drafts {
            let (def, has_function) =
                (self.catalog.def(draft.kind), ticker.has_function(draft.kind));
            ticker.queue.extend(
                draft
                    .aim(def, has_function, self.reading, delay, || scene.fresh_tick(id))
                    .then_some(id),
            );
        }
    }

    pub fn due(&mut self, id: EntityId, beat: Beat) -> Option<Due<'_>> {
        self.drafts.get_mut(&id)?.due(beat)
    }

    /// Ends this frame's ticks. This share of any correction outlives it.
    pub fn end_ticks(&mut self, fade: f64) {
        for draft in self.drafts.values_mut() {
            draft.end_ticks(self.catalog.def(draft.kind), self.reading.now, fade);
        }
    }

    /// Whether the server moves any of them by its inputs.
    pub fn is_predicting(&self) -> bool {
        self.drafts.values().any(Draft::is_predicted)
    }

    /// Takes the server's word on an entity that is predicted, and returns whether it was wrong.
    pub fn confirm(&mut self, id: EntityId, sample: Sample) -> bool {
        self.drafts
            .get_mut(&id)
            .is_some_and(|draft| draft.confirm(self.catalog.def(draft.kind), sample))
    }

    /// Hands the link what the game has done, before anything comes that could undo it.
    pub fn dispatch(&mut self, to: &mut Dispatch) {
        let mut carried = false;
        while let Some(deed) = self.deeds.pop_front() {
            let follows_writes =
                !matches!(deed, Deed::Spawn(_) | Deed::Event { reliable: false, .. });
            if follows_writes && !std::mem::replace(&mut carried, true) {
                self.carry(Writes::By(None), to);
            }
            match deed {
                Deed::Spawn(entity) => self.announce(entity, to.link),
                Deed::Despawn(entity) => {
                    self.carry(Writes::To(entity.handle_for(to.me)), to);
                    let time = self.drafts.remove(&entity).map(|draft| draft.seen_at(self.reading));
                    to.link.outbox.forget(entity.handle_for(to.me));
                    to.link.stream_out.push(&ToServer::Despawn { entity, time }.to_bytes());
                }
                Deed::Event { message, reliable } => to.link.send_event(&message, reliable),
                Deed::Leave => self.carry(Writes::All, to),
            }
        }
        (self.deed_bytes, self.dying) = (0, 0);
    }

    /// Hands the link whatever is news.
    pub fn publish(&mut self, to: &mut Dispatch) {
        for (&id, draft) in &mut self.drafts {
            let news = draft.publish(self.catalog.def(draft.kind), self.reading.now, to.fixed_tick);
            mark((id, draft), news, &self.catalog, self.reading.now, to);
        }
    }

    /// Draws all of them, or only one.
    pub fn draw(&self, only: Option<EntityId>, scene: &mut Scene) {
        let drafts = match only {
            Some(id) => self.drafts.range(id..=id),
            None => self.drafts.range(..),
        };
        for (&id, draft) in drafts {
            scene.draw_own(id, |record| {
                draft.read(self.catalog.def(draft.kind), self.reading, record)
            });
        }
    }

    /// Takes the show of an entity that is ours, now or still, and was drawn `behind` the present.
    /// Returns whether it overrules us.
    pub fn adopt(&mut self, show: Show, behind: Seconds) -> bool {
        let (def, now) = (self.catalog.def(show.kind), self.reading.now);
        if let Some(draft) = self.drafts.get_mut(&show.entity) {
            return draft.correct(def, show, now);
        }
        self.drafts.insert(show.entity, Draft::granted(def, show, behind, now));
        false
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
                    [shown, self.reading.now],
                    |group| draft.lead(group),
                    draft.track(),
                )
            })
            .is_some()
    }

    fn announce(&mut self, entity: EntityId, link: &mut Link) {
        let Some(draft) = self.drafts.get_mut(&entity) else { return };
        let (kind, (time, payloads)) = (draft.kind, draft.announce(self.catalog.def(draft.kind)));
        link.send_as_barrier(&ToServer::Spawn { entity, kind, time, payloads }.to_bytes());
    }

    fn carry(&mut self, writes: Writes, to: &mut Dispatch) {
        let moving = writes != Writes::By(None) || self.drafts.len() <= FEW_ENTITIES;
        let drafts = match writes {
            Writes::To(handle) => {
                let id = EntityId::from_handle(handle, to.me);
                self.drafts.range_mut(id..=id)
            }
            Writes::By(_) | Writes::All => self.drafts.range_mut(..),
        };
        for (&id, draft) in drafts {
            let news = draft.hurry(self.catalog.def(draft.kind), self.reading.now, moving);
            mark((id, draft), news, &self.catalog, self.reading.now, to);
        }
        to.link.carry(writes, &self.catalog, to.now, self.reading.now);
    }
}

fn mark(
    (id, draft): (EntityId, &Draft),
    news: Groups,
    catalog: &Catalog,
    server_time: Seconds,
    to: &mut Dispatch,
) {
    for group in news.iter() {
        let news = draft.news(catalog.def(draft.kind), group);
        to.link.mark((id.handle_for(to.me), group), news, catalog, [to.now, server_time]);
    }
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
            self.drafts.begin_frame(now, 0.0);
            let to =
                &mut Dispatch { me: ME, link: &mut Link::new(now, true), now, fixed_tick: false };
            self.drafts.dispatch(to);
            self.drafts.publish(to);
            to.link.outbox.handles().count()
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
        assert!(!owner.drafts.adopt(show(owner.id, Some(ME), 0, &theirs), 0.0));
        let only_y = Show { overruled: Some(vec![(1, 1)]), ..show(owner.id, Some(ME), 1, &theirs) };
        assert!(owner.drafts.adopt(only_y, 0.0));
        assert_eq!(owner.drawn(), runner(&[("x", 1.0), ("y", 9.0)]));
        assert!(owner.drafts.adopt(show(owner.id, Some(ME), 2, &theirs), 0.0));
        assert_eq!(owner.drawn(), theirs);
    }
}
