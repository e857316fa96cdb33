//! The simulated part of an entity, on a server that has the function for it.

use crate::publisher::ReadTime;
use crate::simulation::{Author, Beat, Due, Follower, INPUTS_LAST, Schedule, Track};
use crate::time::Seconds;
use crate::wire::input_changes::InputChange;
use crate::wire::message::Sample;
use crate::wire::motion_header::MotionHeader;

/// An owner's inputs are taken up to this far ahead of the clock, and wait there for it.
const MOST_AHEAD: Seconds = 0.5;

/// Where the inputs of an entity that the server moves come from.
#[derive(Debug)]
enum Steering {
    Rules(Schedule),
    /// Its ticks run as its inputs come, so loss costs it nothing.
    Owner {
        known_until: i64,
        last: Vec<u8>,
    },
}

#[derive(Debug)]
pub(super) struct Drive {
    /// Unless a client's word is the truth.
    truth: Option<(Author, Steering)>,
    /// What the rules read of a client's entity: its last sample, of this version, run on to now.
    present: Follower,
    version: Option<u32>,
    /// What the rules have written since the last ticks.
    written: Option<Vec<u8>>,
}

impl Drive {
    pub fn new(beat: Beat, sample: &Sample, is_the_servers: bool) -> Self {
        let Track { at, state, .. } = Track::of(beat, sample);
        let steering = match (is_the_servers, beat.simulated.authoritative) {
            (true, _) => Some(Steering::Rules(Schedule::new(at, &state))),
            (false, true) => Some(Steering::Owner { known_until: at, last: state }),
            (false, false) => None,
        };
        let truth = steering.map(|steering| (Author::new(beat, sample, at), steering));
        Self { truth, present: Follower::default(), version: None, written: None }
    }

    /// Whether the server's result is the truth.
    pub fn is_truth(&self) -> bool {
        self.truth.is_some()
    }

    /// Readies it for this tick's round. The entity's present sample has this `version`.
    pub fn aim(&mut self, beat: Beat, read_time: ReadTime, sample: &Sample, version: u32) {
        let (until, was_written) = (beat.after(read_time.now), self.written.take().is_some());
        match &mut self.truth {
            Some((author, Steering::Rules(schedule))) => {
                author.aim(beat, until);
                return schedule
                    .decide(beat, [author.track().at, until], |change| author.steer(change));
            }
            Some((author, Steering::Owner { known_until, .. })) => {
                author.aim(beat, (*known_until).clamp(until - beat.ticks(INPUTS_LAST), until));
                // Whatever is run beyond the truth will be run again.
                self.present.has_run(i64::MAX);
            }
            None => {}
        }
        self.present.fade(0.0);
        if self.version.replace(version) != Some(version) {
            if was_written {
                self.present.forget_tracks();
            }
            self.present.take(
                Track::of(beat, sample),
                MotionHeader::of(&beat.def.groups[beat.group()], &sample.payload).teleport_count,
            );
        }
        self.present.aim(beat, read_time.now);
    }

    pub fn due(&mut self, beat: Beat) -> Option<Due<'_>> {
        self.truth
            .as_mut()
            .and_then(|(author, _)| author.due(beat))
            .or_else(|| self.present.due(beat))
    }

    /// Writes the group into `record`, as the rules are to read it.
    pub fn read(&self, beat: Beat, now: Seconds, record: &mut [u8]) {
        match (&self.written, &self.truth) {
            (Some(written), _) => beat.copy(&beat.def.groups[beat.group()].leaves, written, record),
            (None, Some((author, Steering::Rules(schedule)))) => {
                author.track().draw(beat, now, &[], record);
                schedule.read(beat, record);
            }
            (None, _) => self.present.draw_truth(beat, now, record),
        }
    }

    /// Takes what the rules write, having read `present`. Returns whether that changes the truth.
    pub fn write(&mut self, beat: Beat, record: &[u8], present: &[u8], teleports: bool) -> bool {
        let leaves = beat.written(record, present);
        let changes = teleports || !leaves.is_empty();
        let is_steered = matches!(self.truth, Some((_, Steering::Rules(_))));
        if changes || is_steered {
            self.written = Some(record.to_vec());
        }
        let Some((author, steering)) = &mut self.truth else { return false };
        if let Steering::Rules(schedule) = steering {
            schedule.write(beat, record);
        }
        if changes {
            let is_teleport = teleports || beat.is_teleport(present, record);
            let position = beat
                .def
                .position
                .iter()
                .filter(|leaf| is_teleport && beat.simulated.state.contains(leaf));
            author.amend(
                beat,
                &position.copied().chain(leaves).collect::<Vec<_>>(),
                [present, record],
                is_teleport,
            );
        }
        changes
    }

    /// Takes an owner's report of its inputs. It cannot take back any that it has announced.
    pub fn steer(&mut self, beat: Beat, report: &Sample, now: Seconds) {
        let Some((author, Steering::Owner { known_until, last })) = &mut self.truth else { return };
        let (report, horizon) = (Track::of(beat, report), beat.after(now + MOST_AHEAD));
        let mut changes = report.input_changes;
        changes.push_front(InputChange { tick: report.at, inputs: report.state });
        let end = changes.back().map_or(report.at, |change| change.tick).min(horizon);
        let in_force =
            changes.partition_point(|change| change.tick <= *known_until).saturating_sub(1);
        for InputChange { tick, inputs } in
            changes.drain(in_force..).filter(|it| it.tick.max(*known_until) < end)
        {
            if !beat.same(&beat.simulated.inputs, &inputs, last) {
                last.clone_from(&inputs);
                author.steer(InputChange {
                    tick: tick.max(*known_until).max(author.track().at),
                    inputs,
                });
            }
        }
        *known_until = end.max(*known_until);
    }

    /// Lets go of the controls for an owner that has fallen silent.
    pub fn release(&mut self, beat: Beat) {
        if let Some((author, Steering::Owner { last, known_until })) = &mut self.truth {
            last.clone_from(&beat.def.defaults);
            author.steer(InputChange {
                tick: author.track().at.max(*known_until),
                inputs: last.clone(),
            });
        }
    }

    /// The next sample, if the server makes them and there is news. The last had `header`.
    pub fn publish(
        &mut self,
        beat: Beat,
        header: MotionHeader,
        now: Seconds,
        hurried: bool,
    ) -> Option<Sample> {
        self.truth.as_mut()?.0.publish(beat, header, now, hurried)
    }

    /// Makes the truth exactly what an owner that has just been overruled goes on from.
    pub fn round(&mut self, beat: Beat) {
        self.truth.iter_mut().for_each(|(author, _)| author.round(beat));
    }
}
