//! What the game writes: the entities that this client owns, and what is news in them.

use std::collections::{BTreeMap, BTreeSet};

use panzer_schema::model::StructDef;

use crate::catalog::{Catalog, Groups, Kind, copy_group};
use crate::link::News;
use crate::source::Source;
use crate::time::Seconds;
use crate::wire::message::{Show, ToServer};
use crate::{ClientId, EntityId};

#[derive(Debug)]
struct Draft {
    kind: Kind,
    /// The groups that an owner writes.
    groups: Groups,
    source: Source,
    /// What the game has written since the last frame…
    written: Vec<u8>,
    /// …and for each group that it has written, how old that is.
    ages: Vec<Option<Seconds>>,
    epochs: Vec<u32>,
}

impl Draft {
    fn new(def: &StructDef, kind: Kind, record: &[u8], now: Seconds) -> Self {
        Self {
            kind,
            groups: Groups::of_owner(def),
            source: Source::new(def, record, now),
            written: record.to_vec(),
            ages: vec![None; def.groups.len()],
            epochs: vec![0; def.groups.len()],
        }
    }
}

#[derive(Debug)]
pub(super) struct Drafts {
    catalog: Catalog,
    drafts: BTreeMap<EntityId, Draft>,
    /// Despawned here, and not yet by the server.
    buried: BTreeSet<EntityId>,
    last_spawned: Option<EntityId>,
}

impl Drafts {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, drafts: BTreeMap::new(), buried: BTreeSet::new(), last_spawned: None }
    }

    pub fn len(&self) -> usize {
        self.drafts.len()
    }

    /// The kind of an entity, if it is one of these.
    pub fn kind(&self, id: EntityId) -> Option<Kind> {
        self.drafts.get(&id).map(|draft| draft.kind)
    }

    pub fn sources(&self) -> impl Iterator<Item = (EntityId, &Source)> {
        self.drafts.iter().map(|(&id, draft)| (id, &draft.source))
    }

    /// An id for `me` to spawn under, which is not `taken`.
    pub fn next_id(&mut self, me: ClientId, taken: impl Fn(EntityId) -> bool) -> EntityId {
        let mut id = self.last_spawned.unwrap_or(EntityId::base(Some(me))).next();
        while taken(id) {
            id = id.next();
        }
        *self.last_spawned.insert(id)
    }

    /// Starts an entity, and returns the message that tells the server.
    pub fn spawn(&mut self, id: EntityId, kind: Kind, record: &[u8], time: Seconds) -> ToServer {
        let def = self.catalog.def(kind);
        let draft = Draft::new(def, kind, record, time);
        let payloads =
            (0..def.groups.len()).map(|group| draft.source.sample(group).payload.clone());
        let spawn = ToServer::Spawn { entity: id, kind, time, payloads: payloads.collect() };
        self.drafts.insert(id, draft);
        spawn
    }

    /// Takes those of the `chosen` groups that an owner writes as what they will have been `age`
    /// before the next frame, and returns them.
    pub fn write(&mut self, id: EntityId, chosen: Groups, record: &[u8], age: Seconds) -> Groups {
        let Some(draft) = self.drafts.get_mut(&id) else { return Groups::default() };
        let groups = draft.groups.intersection(chosen);
        for group in groups.iter() {
            copy_group(self.catalog.def(draft.kind), group, record, &mut draft.written);
            draft.ages[group] = Some(age);
        }
        groups
    }

    /// Makes viewers snap to the entity's next samples.
    pub fn jump(&mut self, id: EntityId) {
        let Some(Draft { kind, groups, source, .. }) = self.drafts.get_mut(&id) else { return };
        groups.iter().for_each(|group| source.jump(self.catalog.def(*kind), group));
    }

    /// Dates what the game has written since the last frame.
    pub fn observe(&mut self, now: Seconds) {
        for draft in self.drafts.values_mut() {
            let def = self.catalog.def(draft.kind);
            for group in draft.groups.iter() {
                let Some(age) = draft.ages[group].take() else { continue };
                draft.source.observe(def, group, &draft.written, now - age);
            }
        }
    }

    /// Hands each group that is news to `send`.
    pub fn publish(
        &mut self,
        now: Seconds,
        fixed_tick: bool,
        mut send: impl FnMut(EntityId, usize, News),
    ) {
        for (&id, Draft { kind, groups, source, epochs, .. }) in &mut self.drafts {
            for group in source.poll(self.catalog.def(*kind), *groups, now, fixed_tick).iter() {
                let sample = source.sample(group).clone();
                send(id, group, News { kind: *kind, sample, epoch: epochs[group], version: 0 });
            }
        }
    }

    /// Whether viewers have any of them in motion.
    pub fn is_moving(&self) -> bool {
        self.drafts.values().any(|Draft { kind, groups, source, .. }| {
            groups.iter().any(|group| source.is_moving(self.catalog.def(*kind), group))
        })
    }

    /// Takes the show of an entity that is ours, now or still. Returns whether it overrules us.
    pub fn adopt(&mut self, show: Show, now: Seconds) -> bool {
        let (def, gained) = (self.catalog.def(show.kind), self.kind(show.entity).is_none());
        let new = || Draft::new(def, show.kind, &def.defaults, now);
        let (draft, mut corrected) = (self.drafts.entry(show.entity).or_insert_with(new), false);
        for (group, (epoch, sample)) in show.groups.into_iter().enumerate() {
            let overruled = std::mem::replace(&mut draft.epochs[group], epoch) != epoch;
            if draft.groups.contains(group) && (gained || overruled) {
                draft.source.adopt(def, group, sample);
                corrected = !gained;
            }
        }
        corrected
    }

    /// Lets go of an entity that is no longer ours, and returns whether it was.
    pub fn release(&mut self, id: EntityId) -> bool {
        self.buried.remove(&id);
        self.drafts.remove(&id).is_some()
    }

    /// Ends an entity here, ahead of the server.
    pub fn bury(&mut self, id: EntityId) {
        self.drafts.remove(&id);
        self.buried.insert(id);
    }

    pub fn is_buried(&self, id: EntityId) -> bool {
        self.buried.contains(&id)
    }

    pub fn clear(&mut self) {
        self.drafts.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AMMO, RUNNER, catalog, runner, show};

    const ME: ClientId = ClientId::new(1);

    fn with_one() -> (Drafts, EntityId) {
        let mut drafts = Drafts::new(catalog());
        let id = drafts.next_id(ME, |_| false);
        drafts.spawn(id, RUNNER, &runner(&[]), 0.0);
        (drafts, id)
    }

    /// Writes a frame, and returns each group that is news, with its epoch.
    fn frame(drafts: &mut Drafts, id: EntityId, now: Seconds, state: &[u8]) -> Vec<(usize, u32)> {
        drafts.write(id, Groups::ALL, state, 0.0);
        drafts.observe(now);
        let mut news = Vec::new();
        drafts.publish(now, false, |_, group, it| news.push((group, it.epoch)));
        news
    }

    #[test]
    fn only_what_differs_and_is_the_owners_to_write_is_news() {
        let (mut drafts, id) = with_one();
        let state = runner(&[("ammo", 1.0), ("hp", 1.0)]);
        assert_eq!(frame(&mut drafts, id, 1.0, &state), [(AMMO, 0)]);
        assert_eq!(frame(&mut drafts, id, 2.0, &state), []);
    }

    #[test]
    fn a_show_overrules_only_with_a_new_epoch_which_later_news_carries() {
        let ((mut drafts, id), theirs) = (with_one(), runner(&[("ammo", 9.0)]));
        assert!(!drafts.adopt(show(id, Some(ME), 0, &theirs), 0.0));
        assert_eq!(frame(&mut drafts, id, 1.0, &runner(&[])), []);
        assert!(drafts.adopt(show(id, Some(ME), 1, &theirs), 1.0));
        assert_eq!(frame(&mut drafts, id, 2.0, &runner(&[])), [(AMMO, 1)]);
    }
}
