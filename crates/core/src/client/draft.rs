//! One entity that this client owns.

use panzer_schema::model::StructDef;

use crate::catalog::{Groups, Kind, copy_group};
use crate::link::News;
use crate::replica::EASE;
use crate::source::{Hands, Reading, Source, Writing};
use crate::time::Seconds;
use crate::wire::lead::Lead;
use crate::wire::message::Show;
use crate::wire::payload::Payload;

#[derive(Debug)]
pub(super) struct Draft {
    pub kind: Kind,
    /// The groups that an owner writes.
    groups: Groups,
    source: Source,
    hands: Hands,
    /// What the game has written since the last frame, and in which groups.
    written: Vec<u8>,
    staged: Groups,
    /// Groups of it that have an age of their own.
    aged: Vec<(Groups, Seconds)>,
    teleported: bool,
    /// How far behind the present it is drawn, having been interpolated until it became ours.
    behind: Seconds,
    epochs: Vec<u32>,
    /// Until the server is told of it: the groups that have been written since its spawn.
    unannounced: Option<Groups>,
}

impl Draft {
    pub fn spawned(def: &StructDef, kind: Kind, record: &[u8], now: Seconds) -> Self {
        Self {
            kind,
            groups: Groups::of_owner(def),
            source: Source::new(def, record, now),
            hands: Hands::new(def, record),
            written: record.to_vec(),
            staged: Groups::default(),
            aged: Vec::new(),
            teleported: false,
            behind: 0.0,
            epochs: vec![0; def.groups.len()],
            unannounced: Some(Groups::default()),
        }
    }

    /// An entity that the server has given us, which was being drawn `behind` the present.
    pub fn granted(def: &StructDef, show: Show, behind: Seconds, now: Seconds) -> Self {
        let mut draft =
            Self { behind, unannounced: None, ..Self::spawned(def, show.kind, &def.defaults, now) };
        for (group, (epoch, sample)) in show.groups.into_iter().enumerate() {
            draft.epochs[group] = epoch;
            draft.source.adopt(def, group, sample);
        }
        draft
    }

    /// Takes those of the `chosen` groups that an owner writes, and returns them.
    pub fn write(
        &mut self,
        def: &StructDef,
        chosen: Groups,
        record: &[u8],
        age: Option<Seconds>,
    ) -> Groups {
        let groups = self.groups.intersection(chosen);
        groups.iter().for_each(|group| copy_group(def, group, record, &mut self.written));
        self.staged = self.staged.union(groups);
        self.aged.iter_mut().for_each(|(aged, _)| *aged = aged.without(groups));
        self.aged.extend(age.map(|age| (groups, age)));
        groups
    }

    /// Makes viewers snap to what has been written.
    pub fn teleport(&mut self) {
        self.teleported = true;
    }

    /// Dates what the game has written since the frame of `last`. Most is `age` before `now`.
    pub fn observe(&mut self, def: &StructDef, last: Reading, now: Seconds, age: Seconds) {
        let reading = Reading { now: last.now - self.behind, ..last };
        self.behind = (self.behind - (1.0 - EASE) * (now - last.now)).max(0.0);
        let staged = std::mem::take(&mut self.staged);
        let rest = self.aged.iter().fold(staged, |rest, &(aged, _)| rest.without(aged));
        for (groups, age) in self.aged.drain(..).chain([(rest, age)]).filter(|it| !it.0.is_empty())
        {
            let at = Writing { reading, step_time: now - age, time: now - age };
            if self.hands.write(def, &mut self.source, groups, &mut self.written, at) {
                self.behind = 0.0;
            }
        }
        if std::mem::take(&mut self.teleported) {
            self.groups.iter().for_each(|group| self.source.jump(def, group));
        }
        self.unannounced = self.unannounced.map(|written| written.union(staged));
    }

    /// Writes it, as the game is to see it, into `record`.
    pub fn read(&self, def: &StructDef, reading: Reading, record: &mut [u8]) {
        let time = reading.now - self.behind;
        self.groups.iter().for_each(|group| self.source.read(def, group, time, record));
        self.hands.overlay(def, reading, record);
    }

    /// The time and the payloads of its spawn, with all that has been written since.
    pub fn announce(&mut self, def: &StructDef) -> (Seconds, Vec<Payload>) {
        let written = self.unannounced.take().unwrap_or_default();
        let times = (0..def.groups.len()).map(|group| self.source.observed_at(group));
        let time = times.fold(0.0, f64::max);
        if !written.is_empty() {
            (0..def.groups.len()).for_each(|group| self.source.publish(def, group, time));
        }
        (
            time,
            (0..def.groups.len()).map(|group| self.source.sample(group).payload.clone()).collect(),
        )
    }

    /// Publishes what is news and within its rate, and returns those groups.
    pub fn publish(&mut self, def: &StructDef, now: Seconds, fixed_tick: bool) -> Groups {
        self.source.poll(def, self.announced(), now, fixed_tick)
    }

    /// Like [`Self::publish`], whatever the rates. Groups that move are left out unless `moving`.
    pub fn hurry(&mut self, def: &StructDef, now: Seconds, moving: bool) -> Groups {
        let groups = if moving { Groups::ALL } else { Groups::still(def) };
        self.source.hurry(def, groups.intersection(self.announced()), now)
    }

    pub fn lead(&self, group: usize) -> Lead {
        self.source.lead(group)
    }

    pub fn news(&self, group: usize) -> News {
        News {
            kind: self.kind,
            sample: self.source.sample(group).clone(),
            epoch: self.epochs[group],
            version: 0,
            writer: None,
            jumped: self.source.has_jumped(group),
        }
    }

    /// Whether viewers have it in motion.
    pub fn is_moving(&self, def: &StructDef) -> bool {
        self.groups.iter().any(|group| self.source.is_moving(def, group))
    }

    /// Takes what a show overrules, and returns whether it overrules anything.
    pub fn correct(&mut self, def: &StructDef, show: Show, now: Seconds) -> bool {
        let mut corrected = false;
        for (group, (epoch, sample)) in show.groups.into_iter().enumerate() {
            let known = std::mem::replace(&mut self.epochs[group], epoch);
            if known == epoch || !self.groups.contains(group) {
                continue;
            }
            let is_news = |began: u32| epoch.wrapping_sub(began) < epoch.wrapping_sub(known);
            let all = &def.groups[group].leaves;
            let leaves = show.overruled.as_ref().map_or(all.clone(), |overruled| {
                let here = overruled
                    .iter()
                    .filter(|(leaf, began)| is_news(*began) && all.binary_search(leaf).is_ok());
                here.map(|&(leaf, _)| leaf).collect()
            });
            match leaves.len() < all.len() {
                true => self.source.amend(def, group, sample, &leaves, now),
                false => self.source.adopt(def, group, sample),
            }
            self.hands.let_go(def, |leaf| leaves.contains(&leaf));
            corrected = true;
        }
        corrected
    }

    /// Follows a step of the clock.
    pub fn shift(&mut self, def: &StructDef, step: Seconds) {
        self.source.shift(def, step);
        self.hands.shift(step);
    }

    fn announced(&self) -> Groups {
        if self.unannounced.is_some() { Groups::default() } else { self.groups }
    }
}
