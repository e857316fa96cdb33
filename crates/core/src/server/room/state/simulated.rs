//! The simulated part of an entity, on a server that has the function for it.

use crate::publisher::ReadTime;
use crate::simulation::{
    Author, Coupling, DueTick, Follower, InputBuffer, InputQueue, SimulatedKind, Track,
};
use crate::time::Seconds;
use crate::wire::input_report::InputReport;
use crate::wire::motion_header::MotionHeader;
use crate::wire::sample::Sample;

/// Where the inputs of an entity that the server moves come from.
#[derive(Debug)]
enum Steering {
    Rules(InputBuffer),
    Owner(InputQueue),
}

impl Steering {
    fn new(
        sim: SimulatedKind,
        author: &Author,
        has_owner: bool,
        owner_from: i64,
        now: Seconds,
    ) -> Self {
        if has_owner {
            return Self::Owner(InputQueue::new(author, owner_from, now));
        }
        let (track, mut record) = (author.track(), author.track().state().to_vec());
        track.read_newest_inputs(sim, &mut record);
        let mut input_buffer = InputBuffer::new(sim, &record);
        input_buffer.start(sim, track.at(), &sim.inputs(&record));
        Self::Rules(input_buffer)
    }
}

/// An entity whose true state is the server's result. It runs on the room's timeline.
#[derive(Debug)]
pub(super) struct TrueSimulation {
    author: Author,
    steering: Steering,
}

impl TrueSimulation {
    /// Starts from a track. With `is_unsent`, viewers do not have that yet.
    pub fn new(
        sim: SimulatedKind,
        track: Track,
        is_unsent: bool,
        has_owner: bool,
        now: Seconds,
    ) -> Self {
        let at = track.at();
        let mut author = Author::new(track, at);
        if is_unsent {
            author.force_publish();
        }
        // An owner who has not spawned it has yet to hear of it.
        let owner_from = if is_unsent { sim.next_tick(now) } else { at };
        Self { steering: Steering::new(sim, &author, has_owner, owner_from, now), author }
    }

    pub fn track(&self) -> &Track {
        self.author.track()
    }

    /// The first tick that the room should not run yet, if it waits for an owner's inputs.
    pub fn waits_at(&self, sim: SimulatedKind, now: Seconds) -> Option<i64> {
        match &self.steering {
            Steering::Owner(queue) if !sim.simulated.inputs.is_empty() => queue.waits_at(now),
            _ => None,
        }
    }

    /// Whether a tick and all before it have been run with the owner's inputs.
    pub fn has_run_inputs(&self, sim: SimulatedKind, tick: i64) -> bool {
        match &self.steering {
            Steering::Owner(queue) if !sim.simulated.inputs.is_empty() => {
                queue.knows(tick) && tick < self.track().at() && !self.author.has_late_inputs()
            }
            _ => true,
        }
    }

    /// Goes to a later tick without running those between.
    pub fn skip_to(&mut self, sim: SimulatedKind, tick: i64) {
        self.author.skip_to(sim, tick);
    }

    /// Prepares this update's ticks, which end before `until`.
    pub fn begin_simulation(
        &mut self,
        sim: SimulatedKind,
        until: i64,
        coupling: Coupling,
        time: ReadTime,
    ) {
        let author = &mut self.author;
        author.begin_simulation(sim, until, coupling, time);
        match &mut self.steering {
            Steering::Rules(input_buffer) => {
                let ticks = author.track().at()..until;
                input_buffer.decide(sim, ticks, |change| author.push_input(sim, change));
            }
            Steering::Owner(queue) => queue.check_silence(sim, author, time.now),
        }
    }

    /// Skips the rest of this update's ticks. Dead reckoning could take it through a wall.
    pub fn give_up(&mut self, sim: SimulatedKind) {
        self.author.give_up(sim);
    }

    /// Handles an owner's report of its inputs from `time` on.
    pub fn receive(
        &mut self,
        sim: SimulatedKind,
        time: Seconds,
        report: InputReport,
        now: Seconds,
    ) {
        if let Steering::Owner(queue) = &mut self.steering {
            queue.receive(sim, &mut self.author, sim.ticks(time), report, now);
        }
    }

    /// Releases its keys, and takes its inputs from a new owner or from the rules.
    pub fn change_owner(&mut self, sim: SimulatedKind, has_owner: bool, now: Seconds) {
        self.author.release_inputs(sim);
        self.steering = Steering::new(sim, &self.author, has_owner, sim.next_tick(now), now);
    }

    /// A new sample, if viewers need one. The last had this `header`.
    pub fn publish(
        &mut self,
        sim: SimulatedKind,
        header: MotionHeader,
        ignores_rate: bool,
    ) -> Option<Sample> {
        self.author.publish(sim, header, ignores_rate)
    }

    fn read(&self, sim: SimulatedKind, record: &mut [u8]) {
        sim.copy(&sim.def.groups[sim.group()].leaves, self.track().state(), record);
        if let Steering::Rules(input_buffer) = &self.steering {
            input_buffer.read(sim, record);
        }
    }

    fn write(
        &mut self,
        sim: SimulatedKind,
        record: &mut [u8],
        present: &[u8],
        teleports: bool,
    ) -> bool {
        if let Steering::Rules(input_buffer) = &mut self.steering {
            input_buffer.write(sim, record);
        }
        let leaves = sim.written(record, present);
        let changes = teleports || !leaves.is_empty();
        if changes {
            self.author.amend(sim, &leaves, record, teleports || sim.is_teleport(present, record));
        }
        changes
    }
}

/// An entity whose true state is its owner's result. The rules read its last sample, run on to now.
#[derive(Debug)]
pub(super) struct FollowedSimulation {
    follower: Follower,
    /// What the rules have written since the last ticks.
    written: Option<Vec<u8>>,
}

impl FollowedSimulation {
    pub fn new(sim: SimulatedKind, sample: &Sample) -> Self {
        Self { follower: Follower::new(sim, sample), written: None }
    }

    /// Prepares the ticks up to `now`, from the entity's present sample.
    pub fn begin_simulation(&mut self, sim: SimulatedKind, sample: &Sample, now: Seconds) {
        self.follower.fade(0.0);
        if self.written.take().is_some() {
            let first_new_tick = self.follower.first_new_tick();
            self.follower = Follower::new(sim, sample);
            self.follower.has_run(first_new_tick);
        }
        self.follower.receive(sim, sample);
        self.follower.begin_simulation(sim, now);
    }

    fn read(&self, sim: SimulatedKind, now: Seconds, record: &mut [u8]) {
        if let Some(written) = &self.written {
            return sim.copy(&sim.def.groups[sim.group()].leaves, written, record);
        }
        self.follower.track().draw(sim, now, &[], record);
        self.follower.track().read_newest_inputs(sim, record);
    }
}

#[derive(Debug)]
pub(super) enum ServerSimulation {
    True(Box<TrueSimulation>),
    Followed(Box<FollowedSimulation>),
}

impl ServerSimulation {
    pub fn track(&self) -> &Track {
        match self {
            Self::True(simulation) => simulation.track(),
            Self::Followed(simulation) => simulation.follower.track(),
        }
    }

    /// Whether the entity's newest `sample` has come since its ticks were last run.
    pub fn is_behind(&self, sample: &Sample) -> bool {
        matches!(self, Self::Followed(it) if it.written.is_none() && it.follower.sample() != sample)
    }

    pub fn due(&mut self, sim: SimulatedKind) -> Option<DueTick<'_>> {
        match self {
            Self::True(simulation) => simulation.author.due(sim),
            Self::Followed(simulation) => simulation.follower.due(sim),
        }
    }

    /// Writes the group into `record`, as the rules are to read it.
    pub fn read(&self, sim: SimulatedKind, now: Seconds, record: &mut [u8]) {
        match self {
            Self::True(simulation) => simulation.read(sim, record),
            Self::Followed(simulation) => simulation.read(sim, now, record),
        }
    }

    /// Applies what the rules write, having read `present`, and clears any pulses in `record`. Returns
    /// whether that changes a state over which the server has authority.
    pub fn write(
        &mut self,
        sim: SimulatedKind,
        record: &mut [u8],
        present: &[u8],
        teleports: bool,
    ) -> bool {
        match self {
            Self::True(simulation) => simulation.write(sim, record, present, teleports),
            Self::Followed(simulation) => {
                if teleports || !sim.written(record, present).is_empty() {
                    simulation.written = Some(record.to_vec());
                }
                false
            }
        }
    }
}
