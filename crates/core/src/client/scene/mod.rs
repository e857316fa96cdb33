//! What is drawn: every entity in view, brought to the frame's instant.

mod figures;
mod riders;
mod trust;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use panzer_schema::Record;

use self::figures::Figures;
use super::figure::Figure;
use super::smoothing::{Smoother, Smoothing};
use crate::catalog::{Catalog, Groups, Kind, copy_group};
use crate::replica::{Frame, Received, Screen};
use crate::simulation::{Due, SimulatedKind, Ticker, Track};
use crate::time::{Seconds, to_jiffies};
use crate::wire::Malformed;
use crate::wire::message::FullState;
use crate::wire::motion_header::MotionHeader;
use crate::wire::patch::Patch;
use crate::wire::payload;
use crate::wire::state::Update;
use crate::{ClientId, EntityId, EntityRef};

/// What has become of an update.
#[derive(Debug, PartialEq)]
pub(super) enum Taken {
    Yes,
    /// It has overtaken the message which would make sense of it.
    NotYet,
    /// It is the server's word on this entity, which the client predicts.
    ForOwner(EntityId),
}

/// What a show has changed.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Shown {
    pub entered: bool,
    pub transferred: bool,
}

/// When a state packet came.
#[derive(Debug, Clone, Copy)]
pub(super) struct Receipt {
    pub sequence: i64,
    /// In server time. `None` for updates that the stream carried, after packet `sequence`.
    pub arrival: Option<Seconds>,
    /// The time of the last frame.
    pub shown: Seconds,
}

#[derive(Debug)]
pub(super) struct Scene {
    catalog: Catalog,
    figures: Figures,
    /// What the server calls each entity in view.
    slots: Vec<Option<EntityId>>,
    /// How many times each entity has gone without the game having heard so.
    lingering: BTreeMap<EntityId, u32>,
    /// When entities with a lifetime end, in jiffies. A show may since have said otherwise.
    endings: BTreeSet<(i64, EntityId)>,
    smoother: Smoother,
}

impl Scene {
    pub fn new(catalog: Catalog) -> Self {
        let smoother = Smoother::new(&catalog);
        Self {
            catalog,
            figures: Figures::default(),
            slots: Vec::new(),
            lingering: BTreeMap::new(),
            endings: BTreeSet::new(),
            smoother,
        }
    }

    /// Whether an entity is in view, and has not gone.
    pub fn contains(&self, id: EntityId) -> bool {
        self.figures.get(&id).is_some_and(|figure| !figure.gone)
    }

    pub fn drawn(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.figures.get(&id).map(|figure| self.view(id, figure, figure.drawn().into()))
    }

    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        let figure = self.figures.get(&id)?;
        let (def, newest) = (self.catalog.def(figure.kind), &figure.replica.newest);
        Some(self.view(
            id,
            figure,
            figure.mount.as_ref().map_or(newest.into(), |it| it.in_world(def, newest).into()),
        ))
    }

    /// In the order of their ids.
    pub fn all_drawn(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.figures.iter().map(|(id, figure)| self.view(id, figure, figure.drawn().into()))
    }

    pub fn set_smoothing(&mut self, kind: Kind, smoothing: Smoothing) {
        self.smoother.set(kind, smoothing);
    }

    /// How far in the past each interpolated kind is drawn.
    pub fn lags(&self) -> impl Iterator<Item = (Kind, Seconds)> {
        self.smoother.lags()
    }

    /// How far behind the present an entity is drawn.
    pub fn lag(&self, id: EntityId) -> Seconds {
        let kind = self.figures.get(&id).filter(|figure| !figure.gone).map(|figure| figure.kind);
        self.lags().find(|&(lagging, _)| Some(lagging) == kind).map_or(0.0, |(_, lag)| lag)
    }

    /// How far behind the present the entities of a client, or of the server, are drawn.
    pub fn lag_of_owner(&self, owner: Option<ClientId>) -> Seconds {
        let has = |kind| {
            self.figures.iter().any(|(_, figure)| (figure.kind, figure.owner) == (kind, owner))
        };
        self.lags().filter(|&(kind, _)| has(kind)).map(|(_, lag)| lag).fold(0.0, f64::max)
    }

    /// The entity in a slot, if it has a lifetime. The server does not say when those go.
    pub fn mortal_in(&self, slot: usize) -> Option<EntityId> {
        self.slots
            .get(slot)
            .copied()?
            .filter(|id| self.figures.get(id).is_some_and(|it| it.ends_at.is_some()))
    }

    /// An entity whose lifetime is over, each once.
    pub fn next_ended(&mut self, now: Seconds) -> Option<EntityId> {
        loop {
            let &(jiffies, id) =
                self.endings.first().filter(|(jiffies, _)| *jiffies <= to_jiffies(now))?;
            self.endings.pop_first();
            if self
                .figures
                .get(&id)
                .is_none_or(|figure| figure.ends_at.map(to_jiffies) == Some(jiffies))
            {
                return Some(id);
            }
        }
    }

    /// Adds an entity that this client has spawned `now`.
    pub fn add_own(&mut self, id: EntityId, kind: Kind, me: ClientId, record: &[u8], now: Seconds) {
        let def = self.catalog.def(kind);
        let mut figure = Figure::new(def, kind, Some(me), record);
        (figure.own, figure.ends_at) =
            (Groups::of_owner(def), def.traits.lifetime.map(|seconds| now + seconds));
        self.endings.extend(figure.ends_at.map(|time| (to_jiffies(time), id)));
        self.figures.remove(&id);
        self.figures.get_or_insert(id, || figure);
    }

    /// Has an entity with a lifetime end so much later.
    pub fn prolong(&mut self, id: EntityId, delay: Seconds) {
        if let Some(ends_at) = self.figures.get_mut(&id).and_then(|it| it.ends_at.as_mut()) {
            *ends_at += delay;
            self.endings.insert((to_jiffies(*ends_at), id));
        }
    }

    /// Shows what the game has just written, so that it can be read back before the next frame.
    pub fn echo(&mut self, id: EntityId, groups: Groups, record: &[u8]) {
        let Some(Figure { kind, replica, mount, .. }) = self.figures.get_mut(&id) else { return };
        let def = self.catalog.def(*kind);
        groups.iter().for_each(|group| copy_group(def, group, record, &mut replica.drawn));
        if let Some(mount) = mount {
            let ignored = (0..def.groups.len()).filter(|&group| !groups.contains(group));
            ignored.for_each(|group| copy_group(def, group, &replica.drawn, &mut mount.world));
        }
    }

    /// Stops drawing an entity from its draft, and carries on from how it is drawn `now`. The
    /// last frame showed `shown`.
    pub fn take_over(
        &mut self,
        id: EntityId,
        [shown, now]: [Seconds; 2],
        header: impl Fn(usize) -> MotionHeader,
        track: Option<Track>,
    ) {
        let Some(Figure { kind, replica, own, follower, .. }) = self.figures.get_mut(&id) else {
            return;
        };
        let def = self.catalog.def(*kind);
        for group in std::mem::take(own).iter() {
            replica.take_over(def, group, [shown, now], header(group));
        }
        if let (Some(sim), Some(follower), Some(track)) = (SimulatedKind::of(def), follower, track)
        {
            follower.take_over(track, header(sim.group()).teleport_count);
        }
    }

    /// Takes an entity's whole state, apart from what `me` writes. The last frame showed `shown`.
    pub fn show(
        &mut self,
        show: &FullState,
        me: ClientId,
        shown: Seconds,
    ) -> Result<Shown, Malformed> {
        if self.slots.len() <= show.slot {
            self.slots.resize(show.slot + 1, None);
        }
        if self.slots[show.slot].replace(show.entity).is_some_and(|other| other != show.entity) {
            return Err(Malformed("two entities in one slot"));
        }
        self.remove_if_gone(show.entity);
        let (def, entered) = (self.catalog.def(show.kind), !self.contains(show.entity));
        let new = || Figure::new(def, show.kind, show.owner, &def.defaults);
        let figure = self.figures.get_or_insert(show.entity, new);
        if figure.kind != show.kind || *figure.slot.get_or_insert(show.slot) != show.slot {
            return Err(Malformed("an entity that changes its kind or slot"));
        }
        let (mut transferred, mut skipped) = (false, Groups::of_owner(def));
        if figure.trust.is_none_or(|trust| trust.is_answered) {
            transferred =
                figure.trust.take().map_or(figure.owner, |trust| trust.told) != show.owner;
            skipped = if show.owner == Some(me) { skipped } else { Groups::default() };
            (figure.owner, figure.own) = (show.owner, skipped);
        }
        let payload = |group: usize| (group, show.groups[group].1.payload.clone());
        figure.lists = Groups::lists(def).iter().map(payload).collect();

        let (screen, mut record) =
            (Screen { style: self.smoother.style(show.kind), shown }, vec![0; def.size]);
        for (group, (_, sample)) in show.groups.iter().enumerate() {
            if !skipped.contains(group) && show.sequence >= figure.sequences[group] {
                figure.sequences[group] = show.sequence;
                payload::apply(def, group, &sample.payload, &mut record);
                figure.apply(def, Received::of(group, sample, &record), screen);
            }
        }
        figure.ends_at = show.ends_at;
        self.endings.extend(show.ends_at.map(|time| (to_jiffies(time), show.entity)));
        Ok(Shown { entered, transferred })
    }

    /// Takes an update that is decoded in `record`.
    pub fn update(&mut self, update: &Update, record: &[u8], receipt: Receipt) -> Taken {
        let &Update { handle, kind, group, time, payload, .. } = update;
        let id = usize::try_from(handle).ok().and_then(|slot| *self.slots.get(slot)?);
        let figure =
            id.and_then(|id| self.figures.get_mut(&id)).filter(|figure| figure.kind == kind);
        let def = self.catalog.def(kind);
        // The show that settles a take or a release has this or newer, and is followed by more.
        if figure.as_ref().is_some_and(|figure| figure.trust.is_some()) && !def.groups[group].server
        {
            return Taken::Yes;
        }
        let is_predicted = || {
            SimulatedKind::of(def)
                .is_some_and(|it| it.simulated.authoritative && it.group() == group)
        };
        let Some((id, figure)) =
            id.zip(figure.filter(|it| !it.own.contains(group) || is_predicted()))
        else {
            return Taken::NotYet;
        };
        let last = figure.sequences[group];
        if receipt.sequence < last || (receipt.sequence == last && receipt.arrival.is_some()) {
            return Taken::Yes;
        }
        figure.sequences[group] = receipt.sequence;
        if figure.own.contains(group) {
            return Taken::ForOwner(id);
        }
        let gap = figure.replica.sampled_at(group).map_or(f64::INFINITY, |last| time - last);
        let screen = Screen { style: self.smoother.style(kind), shown: receipt.shown };
        let is_new = figure.apply(def, Received { group, time, payload, record }, screen);
        if let Some(arrival) =
            receipt.arrival.filter(|_| is_new && !def.groups[group].quantities.is_empty())
        {
            self.smoother.sample_arrived(kind, arrival - time, gap);
        }
        Taken::Yes
    }

    /// Takes a patch of a list. The last frame showed `shown`.
    pub fn patch(
        &mut self,
        patch: &Patch,
        record: &mut Vec<u8>,
        shown: Seconds,
    ) -> Result<(), Malformed> {
        let id = usize::try_from(patch.handle).ok().and_then(|slot| *self.slots.get(slot)?);
        let figure = id.and_then(|id| self.figures.get_mut(&id)).filter(|it| it.kind == patch.kind);
        let Some(Figure { lists, sequences, .. }) = figure else { return Ok(()) };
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
        self.figures.iter().filter(|(_, figure)| !figure.gone).map(|(id, _)| id).collect()
    }

    pub fn remove(&mut self, id: EntityId) {
        if let Some(slot) = self.figures.remove(&id).and_then(|figure| figure.slot) {
            self.slots[slot] = None;
        }
    }

    /// Takes an entity out of view, and returns its last state if it was in it. It can be read
    /// until it is forgotten.
    pub fn hide(&mut self, id: EntityId, time: Option<Seconds>) -> Option<Record> {
        let figure = self.figures.get_mut(&id).filter(|figure| !figure.gone)?;
        if let Some(slot) = figure.slot.take() {
            self.slots[slot] = None;
        }
        figure.gone = true;
        *self.lingering.entry(id).or_default() += 1;
        let last = figure.last(self.catalog.def(figure.kind), time);
        Some(self.catalog.schema.record_at(self.catalog.struct_index(figure.kind), &last))
    }

    /// The game has heard that an entity has gone. It may have come and gone again since.
    pub fn forget(&mut self, id: EntityId) {
        match self.lingering.remove(&id) {
            Some(times @ 2..) => _ = self.lingering.insert(id, times - 1),
            _ => self.remove_if_gone(id),
        }
    }

    pub fn forget_all_gone(&mut self) {
        while let Some((id, _)) = self.lingering.pop_first() {
            self.remove_if_gone(id);
        }
    }

    fn remove_if_gone(&mut self, id: EntityId) {
        if self.figures.get(&id).is_some_and(|figure| figure.gone) {
            self.figures.remove(&id);
        }
    }

    pub fn clear(&mut self) {
        self.figures.clear();
    }

    /// Readies the entities that others simulate for the frame at `time`, and lists them.
    pub fn begin_simulation(&mut self, time: Seconds, ticker: &mut Ticker) {
        let first = ticker.queue.len();
        self.figures.for_each_awake(|id, Figure { kind, follower, own, .. }| {
            if let Some(follower) = follower.as_mut().filter(|_| ticker.has_function(*kind))
                && let Some(sim) = SimulatedKind::of(self.catalog.def(*kind))
                    .filter(|it| !own.contains(it.group()))
            {
                follower.begin_simulation(sim, time - self.smoother.style(*kind).lag());
                ticker.queue.push(id);
            }
        });
        ticker.queue[first..].sort_unstable();
    }

    /// The kind of an entity, and whether it is its draft that is simulated.
    pub fn simulated(&self, id: EntityId) -> Option<(Kind, bool)> {
        let Figure { kind, own, .. } = self.figures.get(&id)?;
        Some((*kind, own.contains(SimulatedKind::of(self.catalog.def(*kind))?.group())))
    }

    pub fn due(&mut self, id: EntityId, sim: SimulatedKind) -> Option<Due<'_>> {
        self.figures.get_mut(&id)?.follower.as_mut()?.due(sim)
    }

    /// The first tick of an entity that has never been run here.
    pub fn fresh_tick(&self, id: EntityId) -> i64 {
        self.figures.get(&id).and_then(|figure| figure.follower.as_ref()).map_or(0, |it| it.fresh())
    }

    /// Brings all that others write to this frame.
    pub fn draw(&mut self, frame: Frame, ticker: &Ticker) {
        self.figures.draw(|figure| {
            let (def, style) = (self.catalog.def(figure.kind), self.smoother.style(figure.kind));
            let was_resting = figure.is_resting(def);
            figure.draw(def, style, frame, ticker.has_function(figure.kind));
            was_resting && figure.mount.as_ref().is_none_or(|it| it.shows(&figure.replica.drawn))
        });
    }

    /// An entity that may have changed or gone since it was last given.
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.figures.changes.take()
    }

    /// Follows how late samples come.
    pub fn advance(&mut self, elapsed: Seconds) {
        self.smoother.advance(elapsed);
    }

    /// Draws what this client writes of an entity, which `read` puts into a record.
    pub fn draw_own(&mut self, id: EntityId, read: impl FnOnce(&mut [u8])) {
        let Some(Figure { kind, replica, own, .. }) = self.figures.get_mut(&id) else { return };
        read(&mut replica.drawn);
        let def = self.catalog.def(*kind);
        own.iter().for_each(|group| copy_group(def, group, &replica.drawn, &mut replica.newest));
    }

    fn view<'a>(&'a self, id: EntityId, figure: &Figure, bytes: Cow<'a, [u8]>) -> EntityRef<'a> {
        let &Figure { kind, owner, .. } = figure;
        EntityRef { catalog: &self.catalog, id, kind, owner, bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AMMO, HP, RUNNER, catalog, runner, show};

    const ME: ClientId = ClientId::new(1);
    const ID: EntityId = EntityId::new(1);

    fn update(scene: &mut Scene, group: usize, sequence: i64, record: &[u8]) -> bool {
        let payload = &payload::encode(catalog().def(RUNNER), group, record, Default::default());
        let update = Update { handle: 0, kind: RUNNER, group, epoch: None, time: 0.0, payload };
        scene.update(&update, record, Receipt { sequence, arrival: Some(0.0), shown: 0.0 })
            == Taken::Yes
    }

    #[test]
    fn an_update_counts_after_its_show_and_unless_a_later_one_came_first() {
        let (scene, ammo) = (&mut Scene::new(catalog()), |count| runner(&[("ammo", count)]));
        assert!(!update(scene, AMMO, 1, &ammo(1.0)));
        let shown = scene.show(&show(ID, None, 0, &ammo(0.0)), ME, 0.0);
        assert_eq!(shown, Ok(Shown { entered: true, transferred: false }));
        assert!(update(scene, AMMO, 3, &ammo(3.0)) && update(scene, AMMO, 2, &ammo(2.0)));
        assert_eq!(scene.drawn(ID).unwrap().bytes(), ammo(3.0));
    }

    #[test]
    fn of_ones_own_entity_only_the_servers_fields_are_taken() {
        let (scene, theirs) = (&mut Scene::new(catalog()), runner(&[("ammo", 1.0), ("hp", 1.0)]));
        scene.add_own(ID, RUNNER, ME, &runner(&[("ammo", 5.0)]), 0.0);
        assert_eq!(scene.show(&show(ID, Some(ME), 0, &theirs), ME, 0.0), Ok(Shown::default()));
        assert!(update(scene, HP, 1, &theirs) && !update(scene, AMMO, 1, &theirs));
        assert_eq!(scene.drawn(ID).unwrap().bytes(), runner(&[("ammo", 5.0), ("hp", 1.0)]));
    }

    #[test]
    fn a_frame_draws_the_present_and_keeps_what_was_received() {
        let (scene, moving) = (&mut Scene::new(catalog()), runner(&[("vx", 2.0)]));
        scene.show(&show(ID, None, 0, &moving), ME, 0.0).unwrap();
        scene.draw(Frame { time: 3.0, elapsed: 3.0, fade: 0.0 }, &Ticker::default());
        assert_eq!(scene.drawn(ID).unwrap().position(), Some([6.0, 0.0, 0.0]));
        assert_eq!(scene.newest(ID).unwrap().bytes(), moving);
    }
}
