//! One entity that this client owns.

use panzer_schema::model::StructDef;

use super::list::OwnedList;
use super::prediction::{Prediction, PredictionTime};
use crate::groups::{Groups, copy_group};
use crate::outbox::{AT_ONCE, OutgoingUpdate, StoredSample};
use crate::publisher::{Publisher, ReadTime, WriteDetector, WriteTime};
use crate::replica::EASE;
use crate::simulation::{Follower, Functions, InputBuffer, SimulatedKind};
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};
use crate::wire::edit::{self, Edit};
use crate::wire::message::FullState;
use crate::wire::motion_header::MotionHeader;
use crate::wire::ownership::{Overwritten, PROVISIONAL_EPOCH};
use crate::wire::payload::{self, Payload};
use crate::wire::sample::Sample;

#[derive(Debug)]
pub(super) struct OwnedEntity {
    pub kind: Kind,
    /// The groups that an owner writes.
    groups: Groups,
    pub publisher: Publisher,
    pub write_detector: WriteDetector,
    /// Runs the simulated group, if this client or the server has a function for it.
    prediction: Option<Box<Prediction>>,
    /// If its kind is simulated.
    inputs: Option<Box<InputBuffer>>,
    /// What the game has written since the last frame, and in which groups.
    written: Vec<u8>,
    staged: Groups,
    /// Those of the staged groups that were written with an age of their own.
    aged: Vec<(Groups, Seconds)>,
    teleported: bool,
    /// How far behind the present it is drawn, because it was interpolated until this client gained
    /// it.
    behind: Seconds,
    pub epochs: Vec<u32>,
    /// The groups that have been written since its spawn. `None` once the spawn has been sent.
    written_since_spawn: Option<Groups>,
    /// Its state when it was taken, until the server grants the take.
    pub as_taken: Option<Box<Publisher>>,
    pub lists: Vec<OwnedList>,
}

impl OwnedEntity {
    /// Any pulses in `record` are cleared, and wait for its first tick.
    pub fn spawned(def: &StructDef, kind: Kind, record: &mut [u8], now: Seconds) -> Self {
        let inputs = SimulatedKind::of(def).map(|sim| {
            let mut inputs = Box::new(InputBuffer::new(sim, record));
            inputs.write(sim, record);
            inputs
        });
        Self {
            inputs,
            kind,
            groups: Groups::of_owner(def),
            publisher: Publisher::new(def, record, now),
            write_detector: WriteDetector::new(def, record),
            prediction: None,
            written: record.to_vec(),
            staged: Groups::default(),
            aged: Vec::new(),
            teleported: false,
            behind: 0.0,
            epochs: vec![0; def.groups.len()],
            written_since_spawn: Some(Groups::default()),
            as_taken: None,
            lists: Vec::new(),
        }
    }

    /// An entity that the server has given us, which was being drawn `behind` the present.
    pub fn granted(def: &StructDef, full_state: FullState, behind: Seconds, now: Seconds) -> Self {
        let mut owned = Self {
            behind,
            written_since_spawn: None,
            ..Self::spawned(def, full_state.kind, &mut def.defaults.clone(), now)
        };
        for (group, (epoch, sample)) in full_state.groups.into_iter().enumerate() {
            owned.epochs[group] = epoch;
            owned.publisher.adopt(def, group, sample);
        }
        let inputs = |sim| Box::new(InputBuffer::new(sim, owned.publisher.published()));
        owned.inputs = SimulatedKind::of(def).map(inputs);
        let lists = Groups::owners_lists(def).iter().zip(full_state.edit_counts);
        owned.lists = lists
            .map(|(group, edits)| {
                OwnedList::new(group, &owned.publisher.sample(group).payload, edits.is_last)
            })
            .collect();
        owned
    }

    /// Writes it under the provisional epoch until the server answers the take.
    pub fn assume_ownership(&mut self) {
        self.epochs.fill(PROVISIONAL_EPOCH);
        self.as_taken.get_or_insert_with(|| Box::new(self.publisher.clone()));
        for list in &mut self.lists {
            *list = OwnedList::new(list.group, list.expected(), false);
        }
    }

    /// Takes those of the `chosen` groups that an owner writes, and returns them. Any pulses in
    /// `record` are cleared.
    pub fn write(
        &mut self,
        def: &StructDef,
        chosen: Groups,
        record: &mut [u8],
        age: Option<Seconds>,
    ) -> Groups {
        let groups = self.groups.intersection(chosen);
        if let Some((sim, inputs)) = SimulatedKind::of(def).zip(self.inputs.as_mut())
            && groups.contains(sim.group())
        {
            inputs.write(sim, record);
        }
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
    /// Returns whether it wrote what only the server may.
    pub fn observe(&mut self, def: &StructDef, last: ReadTime, now: Seconds, age: Seconds) -> bool {
        let read_time = last.shifted(-self.behind);
        self.behind = (self.behind - (1.0 - EASE) * (now - last.now)).max(0.0);
        // Until its spawn has been sent, the game may still write all of it.
        let simulated_groups = match self.written_since_spawn {
            Some(_) => Groups::default(),
            None => self.simulated_groups(def),
        };
        let teleported = std::mem::take(&mut self.teleported);
        let staged = std::mem::take(&mut self.staged);
        let prediction = SimulatedKind::of(def)
            .zip(self.prediction.as_mut())
            .filter(|(sim, _)| staged.contains(sim.group()));
        let wrote_server_state = prediction
            .is_some_and(|(sim, prediction)| prediction.write(sim, &self.written, teleported));
        let rest = self.aged.iter().fold(staged, |rest, &(aged, _)| rest.without(aged));
        for (groups, age) in self.aged.drain(..).chain([(rest, age)]).filter(|it| !it.0.is_empty())
        {
            // A step from where it is drawn leaves it as far behind. Any other move is to the present.
            let at = WriteTime { read_time, step_time: now - age - self.behind, time: now - age };
            if self.write_detector.write(
                def,
                &mut self.publisher,
                groups.without(simulated_groups),
                &mut self.written,
                at,
            ) {
                self.behind = 0.0;
            }
        }
        if teleported {
            self.groups
                .without(simulated_groups)
                .iter()
                .for_each(|group| self.publisher.mark_teleport(def, group));
        }
        self.written_since_spawn = self.written_since_spawn.map(|written| written.union(staged));
        wrote_server_state
    }

    /// Prepares this frame's ticks, and returns whether it is simulated here. Ticks before `first_new_tick`
    /// have been run already.
    pub fn begin_simulation(
        &mut self,
        def: &StructDef,
        functions: &Functions,
        time: PredictionTime,
        first_new_tick: impl Fn() -> i64,
    ) -> bool {
        let sim = SimulatedKind::of(def)
            .filter(|it| self.groups.contains(it.group()) && self.written_since_spawn.is_none());
        let sim = sim.filter(|sim| functions.has(self.kind) || sim.simulated.authoritative);
        let Some((sim, inputs)) = sim.zip(self.inputs.as_mut()) else { return false };
        let prediction = self.prediction.get_or_insert_with(|| {
            let group = sim.group();
            let is_written = !sim.simulated.authoritative
                && self.publisher.observed_at(group) > self.publisher.sample(group).time + 0.001;
            if is_written {
                self.publisher.publish(def, group, self.publisher.observed_at(group));
            }
            let mut prediction = Box::new(Prediction::new(
                sim,
                self.publisher.sample(group),
                first_new_tick(),
                inputs,
            ));
            if is_written {
                prediction.force_publish();
            }
            prediction
        });
        prediction.begin_simulation(sim, functions.coupling(self.kind), time, inputs);
        true
    }

    pub fn prediction(&self) -> Option<&Prediction> {
        self.prediction.as_deref()
    }

    pub fn prediction_mut(&mut self) -> Option<&mut Prediction> {
        self.prediction.as_deref_mut()
    }

    /// Ends this frame's ticks, leaving this share of any correction.
    pub fn end_ticks(&mut self, def: &StructDef, fade: f64) {
        if let Some((sim, prediction)) = SimulatedKind::of(def).zip(self.prediction.as_mut()) {
            prediction.draw(sim, fade);
        }
    }

    /// What goes on simulating it, now that it is someone else's.
    pub fn take_follower(&mut self, def: &StructDef) -> Option<Follower> {
        let sample = self.publisher.sample(SimulatedKind::of(def)?.group());
        Some(self.prediction.take()?.into_follower(sample))
    }

    /// Whether the server moves it by its inputs.
    pub fn is_predicted(&self) -> bool {
        self.prediction().is_some_and(|prediction| prediction.predictor().is_some())
    }

    /// Reconciles the prediction with the server's sample, and returns whether it was wrong.
    pub fn reconcile(&mut self, def: &StructDef, sample: Sample) -> bool {
        let Some(sim) = SimulatedKind::of(def) else { return false };
        let predictor = self.prediction_mut().and_then(Prediction::predictor_mut);
        let is_wrong = predictor.is_some_and(|predictor| predictor.reconcile(sim, &sample));
        self.publisher.adopt(def, sim.group(), sample);
        is_wrong
    }

    /// When the last tick begins that is needed for the inputs so far to have had their effect. The
    /// server is told of that tick as soon as it has been run.
    pub fn hurry_inputs(&mut self, def: &StructDef) -> Option<Seconds> {
        let (sim, prediction) = (SimulatedKind::of(def)?, self.prediction.as_mut()?);
        let tick = prediction.last_input_tick(sim, self.inputs.as_ref()?);
        if let Some(predictor) = prediction.predictor_mut() {
            predictor.hurry(tick);
        }
        Some(sim.seconds(tick))
    }

    /// Has all of its inputs go with the next writes, since it is about to be despawned or released.
    pub fn end_inputs(&mut self, def: &StructDef) {
        if let Some((sim, prediction)) = SimulatedKind::of(def).zip(self.prediction.as_mut())
            && let Some(inputs) = &mut self.inputs
        {
            prediction.end_inputs(sim, inputs);
        }
    }

    /// Writes a group that is not simulated here, as dead reckoning has it at a time.
    pub fn read_group(&self, def: &StructDef, group: usize, time: Seconds, record: &mut [u8]) {
        self.publisher.read(def, group, time, record);
    }

    /// Writes it, as the game is to see it, into `record`.
    pub fn read(&self, def: &StructDef, read_time: ReadTime, record: &mut [u8]) {
        let time = read_time.now - self.behind;
        self.groups.iter().for_each(|group| self.publisher.read(def, group, time, record));
        self.write_detector.overlay(def, read_time, record);
        if let Some((sim, prediction)) = SimulatedKind::of(def).zip(self.prediction.as_ref()) {
            prediction.read(sim, record);
            self.inputs.iter().for_each(|inputs| inputs.read(sim, record));
        }
    }

    /// The time and the payloads for its spawn message, with all that has been written since the
    /// spawn.
    pub fn spawn_state(&mut self, catalog: &Catalog) -> (Seconds, Vec<Payload>) {
        let (def, known) = (catalog.def(self.kind), catalog.known_groups(self.kind));
        let written = self.written_since_spawn.take().unwrap_or_default();
        let times = (0..def.groups.len()).map(|group| self.publisher.observed_at(group));
        let time = times.fold(0.0, f64::max);
        if !written.is_empty() {
            (0..def.groups.len()).for_each(|group| self.publisher.publish(def, group, time));
        }
        let list = |group| match group < known {
            true => OwnedList::new(group, &self.publisher.sample(group).payload, true),
            false => OwnedList::new(
                group,
                &payload::encode(def, group, &def.defaults, Default::default()),
                false,
            ),
        };
        self.lists = Groups::owners_lists(def).iter().map(list).collect();
        (
            time,
            (0..def.groups.len())
                .map(|group| self.publisher.sample(group).payload.clone())
                .collect(),
        )
    }

    /// Publishes the groups that need it and are within their rate, and returns them.
    pub fn publish(&mut self, def: &StructDef, now: Seconds, fixed_tick: bool) -> Groups {
        let published = self.publisher.poll(def, self.polled_groups(def), now, fixed_tick);
        // What was written with a teleport goes with it.
        match self.publish_simulated(def, now, false) {
            simulated_groups
                if simulated_groups.iter().any(|group| self.outgoing(def, group).is_teleport) =>
            {
                simulated_groups.union(published).union(self.publish_now(def, now, true))
            }
            simulated_groups => simulated_groups.union(published),
        }
    }

    /// Like [`Self::publish`], whatever the rates. Groups that move are left out unless `moving`.
    pub fn publish_now(&mut self, def: &StructDef, now: Seconds, moving: bool) -> Groups {
        let groups = if moving { Groups::ALL } else { Groups::still(def) };
        let simulated_groups = if moving || self.is_predicted() {
            if let Some((sim, prediction)) = SimulatedKind::of(def).zip(self.prediction.as_mut())
                && let Some(inputs) = self.inputs.as_mut().filter(|_| !sim.simulated.authoritative)
            {
                prediction.decide_early(sim, now, inputs);
            }
            self.publish_simulated(def, now, true)
        } else {
            Groups::default()
        };
        self.publisher
            .poll_unthrottled(def, groups.intersection(self.polled_groups(def)), now)
            .union(simulated_groups)
    }

    /// Has all of it published again, since the server may have none of it.
    pub fn force_publish(&mut self) {
        self.publisher.force(self.groups);
        if let Some(prediction) = &mut self.prediction {
            prediction.force_publish();
        }
    }

    /// Has its prediction start again from the server's sample.
    pub fn drop_prediction(&mut self) {
        self.prediction = None;
    }

    /// Publishes its exact state, for a release.
    pub fn publish_last(&mut self, def: &StructDef, now: Seconds) -> Groups {
        let moving = self.polled_groups(def).without(Groups::still(def));
        self.publisher.force(
            moving
                .iter()
                .filter(|&group| !self.publisher.is_settled(Groups::only(group)))
                .collect(),
        );
        self.publish_now(def, now, true)
    }

    /// The time of the state that the game last read or wrote, in the frame before `read_time`.
    pub fn seen_at(&self, read_time: ReadTime) -> Seconds {
        self.groups
            .iter()
            .map(|group| self.publisher.observed_at(group))
            .fold(read_time.before, f64::max)
    }

    pub fn motion_header(&self, group: usize) -> MotionHeader {
        self.publisher.motion_header(group)
    }

    pub fn outgoing(&self, def: &StructDef, group: usize) -> OutgoingUpdate {
        let inputs = self
            .prediction
            .as_ref()
            .filter(|_| self.simulated_groups(def).contains(group))
            .and_then(|it| it.report())
            .map(|(report, _)| report);
        OutgoingUpdate {
            kind: self.kind,
            stored: StoredSample::Inline(inputs.unwrap_or(self.publisher.sample(group)).clone()),
            epoch: self.epochs[group],
            version: 0,
            writer: None,
            moves: !def.groups[group].quantities.is_empty(),
            is_teleport: inputs.is_none() && self.publisher.is_teleport(group),
            urgency: AT_ONCE,
        }
    }

    /// Adds an edit for each list that has changed, whatever its rate, with its values before and after.
    /// Returns what they cost together.
    pub fn take_edits(
        &mut self,
        catalog: &Catalog,
        handle: u64,
        now: Seconds,
        edits: &mut Vec<(Edit, [Payload; 2])>,
    ) -> usize {
        if self.lists.is_empty() {
            return 0;
        }
        let (def, known) = (catalog.def(self.kind), Groups::first(catalog.known_groups(self.kind)));
        let groups = self.polled_groups(def).intersection(Groups::lists(def)).intersection(known);
        self.publisher.poll_unthrottled(def, groups, now);
        let mut cost = 0;
        for list in self.lists.iter_mut().filter(|list| groups.contains(list.group)) {
            let (group, Sample { time, payload }) = (list.group, self.publisher.sample(list.group));
            if payload != list.expected() {
                cost += edit::cost(payload.len().max(list.expected().len()));
                let values = [list.expected().clone(), payload.clone()];
                let (before, steps) = list.edit(payload);
                edits.push((
                    Edit {
                        handle,
                        kind: self.kind,
                        group,
                        epoch: self.epochs[group],
                        time: *time,
                        before,
                        steps,
                    },
                    values,
                ));
            }
        }
        cost
    }

    pub fn confirm_edits(&mut self, group: usize, count: u64) {
        if let Some(list) = self.lists.iter_mut().find(|list| list.group == group) {
            list.confirm(count);
        }
    }

    /// What the game has overwritten since it took the entity.
    pub fn overwritten(&self, catalog: &Catalog, now: Seconds) -> Option<Overwritten> {
        let (def, known) = (catalog.def(self.kind), Groups::first(catalog.known_groups(self.kind)));
        let mut written = def.defaults.clone();
        self.groups.iter().for_each(|group| self.publisher.read(def, group, now, &mut written));
        Overwritten::between(
            def,
            self.groups.intersection(known),
            self.as_taken.as_ref()?.published(),
            &written,
        )
    }

    /// Whether it moves, or has moved since it was last published exactly.
    pub fn has_movement(&self, def: &StructDef) -> bool {
        !self.publisher.is_settled(self.groups.without(Groups::still(def)))
    }

    /// Whether viewers have it in motion.
    pub fn is_moving(&self, def: &StructDef) -> bool {
        self.groups.iter().any(|group| self.publisher.is_moving(def, group))
    }

    /// Shifts all times after the clock has stepped.
    pub fn shift(&mut self, def: &StructDef, step: Seconds) {
        self.publisher.shift(def, step);
        self.write_detector.shift(step);
    }

    /// See [`Publisher::postpone`].
    pub fn postpone(&mut self, def: &StructDef, now: Seconds) -> Option<Seconds> {
        self.written_since_spawn.and_then(|_| self.publisher.postpone(def, now))
    }

    fn publish_simulated(&mut self, def: &StructDef, now: Seconds, ignores_rate: bool) -> Groups {
        let prediction = SimulatedKind::of(def).zip(self.prediction.as_mut());
        // Until a take is granted, this client does not know the secrets that it would overwrite.
        let is_blind = self.as_taken.is_some()
            && def.authoritative().is_none()
            && !Groups::with_secrets(def).intersection(Groups::simulated(def)).is_empty();
        let has_published = !is_blind
            && prediction.is_some_and(|(sim, prediction)| {
                prediction.publish(sim, &mut self.publisher, now, ignores_rate)
            });
        if has_published { Groups::simulated(def) } else { Groups::default() }
    }

    /// The group that a function moves, here or on the server.
    fn simulated_groups(&self, def: &StructDef) -> Groups {
        match self.prediction.is_some() || def.authoritative().is_some() {
            true => Groups::simulated(def),
            false => Groups::default(),
        }
    }

    /// The groups that the publisher polls.
    fn polled_groups(&self, def: &StructDef) -> Groups {
        if self.written_since_spawn.is_some() {
            Groups::default()
        } else if self.as_taken.is_some() {
            // Until the grant, this client does not know the secrets that it would overwrite.
            self.groups.without(self.simulated_groups(def)).without(Groups::with_secrets(def))
        } else {
            self.groups.without(self.simulated_groups(def))
        }
    }
}
