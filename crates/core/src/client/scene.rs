//! What is drawn: every entity in view, brought to the frame's instant.

use std::collections::BTreeMap;

use panzer_schema::Record;

use super::smoothing::{Smoother, Smoothing};
use crate::catalog::{Catalog, Groups, Kind, copy_group};
use crate::motion::is_group_at_rest;
use crate::replica::{Frame, Received, Replica, Screen};
use crate::time::Seconds;
use crate::wire::Malformed;
use crate::wire::lead::Lead;
use crate::wire::message::Show;
use crate::wire::payload;
use crate::wire::state::Update;
use crate::{ClientId, EntityId, EntityRef};

#[derive(Debug)]
struct Figure {
    kind: Kind,
    owner: Option<ClientId>,
    /// Unknown for one's own entity until the server shows it.
    slot: Option<usize>,
    replica: Replica,
    /// For each group, the server's packet that brought its value.
    sequences: Vec<i64>,
    /// The groups that this client writes, which are drawn from its drafts.
    own: Groups,
    /// Whether it has gone, and is only there until the game has heard so.
    gone: bool,
}

impl Figure {
    fn new(catalog: &Catalog, kind: Kind, owner: Option<ClientId>, record: &[u8]) -> Self {
        let def = catalog.def(kind);
        let (replica, sequences) = (Replica::new(def, record), vec![0; def.groups.len()]);
        Self { kind, owner, slot: None, replica, sequences, own: Groups::default(), gone: false }
    }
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
    figures: BTreeMap<EntityId, Figure>,
    /// What the server calls each entity in view.
    slots: Vec<Option<EntityId>>,
    /// How many times each entity has gone without the game having heard so.
    lingering: BTreeMap<EntityId, u32>,
    smoother: Smoother,
}

impl Scene {
    pub fn new(catalog: Catalog) -> Self {
        let smoother = Smoother::new(&catalog);
        Self {
            catalog,
            figures: BTreeMap::new(),
            slots: Vec::new(),
            lingering: BTreeMap::new(),
            smoother,
        }
    }

    /// Whether an entity is in view, and has not gone.
    pub fn contains(&self, id: EntityId) -> bool {
        self.figures.get(&id).is_some_and(|figure| !figure.gone)
    }

    pub fn drawn(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.figures.get(&id).map(|figure| self.view(id, figure, &figure.replica.drawn))
    }

    pub fn newest(&self, id: EntityId) -> Option<EntityRef<'_>> {
        self.figures.get(&id).map(|figure| self.view(id, figure, &figure.replica.newest))
    }

    /// In the order of their ids.
    pub fn all_drawn(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.figures.iter().map(|(&id, figure)| self.view(id, figure, &figure.replica.drawn))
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

    /// Adds an entity that this client has spawned.
    pub fn add_own(&mut self, id: EntityId, kind: Kind, me: ClientId, record: &[u8]) {
        let (figure, def) =
            (Figure::new(&self.catalog, kind, Some(me), record), self.catalog.def(kind));
        self.figures.insert(id, Figure { own: Groups::of_owner(def), ..figure });
    }

    /// Shows what the game has just written, so that it can be read back before the next frame.
    pub fn echo(&mut self, id: EntityId, groups: Groups, record: &[u8]) {
        let Some(Figure { kind, replica, .. }) = self.figures.get_mut(&id) else { return };
        let def = self.catalog.def(*kind);
        groups.iter().for_each(|group| copy_group(def, group, record, &mut replica.drawn));
    }

    /// Stops drawing an entity from its draft, and carries on from how it is drawn `now`. The
    /// last frame showed `shown`.
    pub fn take_over(
        &mut self,
        id: EntityId,
        [shown, now]: [Seconds; 2],
        lead: impl Fn(usize) -> Lead,
    ) {
        let Some(Figure { kind, replica, own, .. }) = self.figures.get_mut(&id) else { return };
        for group in std::mem::take(own).iter() {
            replica.take_over(self.catalog.def(*kind), group, [shown, now], lead(group));
        }
    }

    /// Takes an entity's whole state, apart from what `me` writes. The last frame showed `shown`.
    pub fn show(&mut self, show: &Show, me: ClientId, shown: Seconds) -> Result<Shown, Malformed> {
        if self.slots.len() <= show.slot {
            self.slots.resize(show.slot + 1, None);
        }
        if self.slots[show.slot].replace(show.entity).is_some_and(|other| other != show.entity) {
            return Err(Malformed("two entities in one slot"));
        }
        self.remove_if_gone(show.entity);
        let (def, entered) = (self.catalog.def(show.kind), !self.contains(show.entity));
        let new = || Figure::new(&self.catalog, show.kind, show.owner, &def.defaults);
        let figure = self.figures.entry(show.entity).or_insert_with(new);
        if figure.kind != show.kind || *figure.slot.get_or_insert(show.slot) != show.slot {
            return Err(Malformed("an entity that changes its kind or slot"));
        }
        let transferred = std::mem::replace(&mut figure.owner, show.owner) != show.owner;
        figure.own = if show.owner == Some(me) { Groups::of_owner(def) } else { Groups::default() };

        let (screen, mut record) =
            (Screen { style: self.smoother.style(show.kind), shown }, vec![0; def.size]);
        for (group, (_, sample)) in show.groups.iter().enumerate() {
            if !figure.own.contains(group) && show.sequence >= figure.sequences[group] {
                figure.sequences[group] = show.sequence;
                payload::apply(def, group, &sample.payload, &mut record);
                figure.replica.apply(def, Received::of(group, sample, &record), screen);
            }
        }
        Ok(Shown { entered, transferred })
    }

    /// Takes an update that is decoded in `record`. Returns false for one that has overtaken the
    /// message which would make sense of it.
    pub fn update(&mut self, update: &Update, record: &[u8], receipt: Receipt) -> bool {
        let &Update { handle, kind, group, time, payload, .. } = update;
        let slot = usize::try_from(handle).ok().and_then(|slot| self.slots.get(slot));
        let figure = slot.and_then(|id| self.figures.get_mut(id.as_ref()?));
        let Some(figure) = figure.filter(|it| it.kind == kind && !it.own.contains(group)) else {
            return false;
        };
        let last = figure.sequences[group];
        if receipt.sequence > last || (receipt.sequence == last && receipt.arrival.is_none()) {
            figure.sequences[group] = receipt.sequence;
            let gap = figure.replica.sampled_at(group).map_or(f64::INFINITY, |last| time - last);
            let def = self.catalog.def(kind);
            let screen = Screen { style: self.smoother.style(kind), shown: receipt.shown };
            let is_new =
                figure.replica.apply(def, Received { group, time, payload, record }, screen);
            if let Some(arrival) =
                receipt.arrival.filter(|_| is_new && !def.groups[group].channels.is_empty())
            {
                self.smoother.sample_arrived(kind, arrival - time, gap);
            }
        }
        true
    }

    pub fn remove(&mut self, id: EntityId) {
        if let Some(slot) = self.figures.remove(&id).and_then(|figure| figure.slot) {
            self.slots[slot] = None;
        }
    }

    /// Takes an entity out of view, and returns its last state if it was in it. It can be read
    /// until it is forgotten.
    pub fn hide(&mut self, id: EntityId) -> Option<Record> {
        let figure = self.figures.get_mut(&id).filter(|figure| !figure.gone)?;
        if let Some(slot) = figure.slot.take() {
            self.slots[slot] = None;
        }
        figure.gone = true;
        *self.lingering.entry(id).or_default() += 1;
        // What is at rest has ended where it was last put, however far its picture has got.
        let (def, mut last) = (self.catalog.def(figure.kind), figure.replica.drawn.clone());
        let newest = &figure.replica.newest;
        let resting = (0..def.groups.len()).filter(|&group| is_group_at_rest(def, group, newest));
        for group in resting.filter(|&group| !figure.own.contains(group)) {
            copy_group(def, group, newest, &mut last);
        }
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

    /// Brings all that others write to this frame.
    pub fn draw(&mut self, frame: Frame) {
        self.smoother.advance(frame.elapsed);
        for figure in self.figures.values_mut() {
            let (def, style) = (self.catalog.def(figure.kind), self.smoother.style(figure.kind));
            for group in (0..def.groups.len()).filter(|&group| !figure.own.contains(group)) {
                figure.replica.draw(def, group, style, frame);
            }
        }
    }

    /// Draws what this client writes of an entity, which `read` puts into a record.
    pub fn draw_own(&mut self, id: EntityId, read: impl FnOnce(&mut [u8])) {
        let Some(Figure { kind, replica, own, .. }) = self.figures.get_mut(&id) else { return };
        read(&mut replica.drawn);
        let def = self.catalog.def(*kind);
        own.iter().for_each(|group| copy_group(def, group, &replica.drawn, &mut replica.newest));
    }

    fn view<'a>(&'a self, id: EntityId, figure: &Figure, bytes: &'a [u8]) -> EntityRef<'a> {
        let &Figure { kind, owner, .. } = figure;
        EntityRef { catalog: &self.catalog, id, kind, owner, bytes: bytes.into() }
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
        scene.add_own(ID, RUNNER, ME, &runner(&[("ammo", 5.0)]));
        assert_eq!(scene.show(&show(ID, Some(ME), 0, &theirs), ME, 0.0), Ok(Shown::default()));
        assert!(update(scene, HP, 1, &theirs) && !update(scene, AMMO, 1, &theirs));
        assert_eq!(scene.drawn(ID).unwrap().bytes(), runner(&[("ammo", 5.0), ("hp", 1.0)]));
    }

    #[test]
    fn a_frame_draws_the_present_and_keeps_what_was_received() {
        let (scene, moving) = (&mut Scene::new(catalog()), runner(&[("vx", 2.0)]));
        scene.show(&show(ID, None, 0, &moving), ME, 0.0).unwrap();
        scene.draw(Frame { time: 3.0, elapsed: 3.0, fade: 0.0 });
        assert_eq!(scene.drawn(ID).unwrap().position(), Some([6.0, 0.0, 0.0]));
        assert_eq!(scene.newest(ID).unwrap().bytes(), moving);
    }
}
