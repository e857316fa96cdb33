//! The simulated part of an entity that this client owns.

use crate::publisher::{Publisher, ReadTime};
use crate::simulation::{Author, Beat, Due, Predictor, Schedule, Track};
use crate::time::Seconds;
use crate::wire::message::Sample;
use crate::wire::motion_header::MotionHeader;

/// Inputs that were written during a stall count from this long before its end.
const LONGEST_FRAME: Seconds = 0.25;

#[derive(Debug)]
enum Mind {
    /// The client's result is the truth.
    Author(Author),
    /// The server's is. With the last report of inputs, and the last sample that has come.
    Predictor(Predictor, Sample, Sample),
}

#[derive(Debug)]
pub(super) struct Pilot {
    mind: Mind,
    schedule: Schedule,
    /// As the game last read it.
    shown: Vec<u8>,
}

impl Pilot {
    /// Starts from a sample. Ticks before `fresh` have been run here already.
    pub fn new(beat: Beat, sample: &Sample, fresh: i64) -> Self {
        let Track { at, state, .. } = Track::of(beat, sample);
        let mind = match beat.simulated.authoritative {
            true => {
                Mind::Predictor(Predictor::new(beat, sample, fresh), sample.clone(), sample.clone())
            }
            false => Mind::Author(Author::new(beat, sample, fresh)),
        };
        Self { mind, schedule: Schedule::new(at, &state), shown: state }
    }

    /// Notes that the sample which it started from was never sent.
    pub fn owe(&mut self) {
        if let Mind::Author(author) = &mut self.mind {
            author.start_afresh();
        }
    }

    pub fn track(&self) -> Option<&Track> {
        match &self.mind {
            Mind::Author(author) => Some(author.track()),
            Mind::Predictor(predictor, ..) => predictor.follower.track().map(|(track, _)| track),
        }
    }

    /// Takes what the game has written. Returns whether some of it is not the game's to write.
    pub fn write(&mut self, beat: Beat, record: &[u8], teleports: bool) -> bool {
        self.schedule.write(beat, record);
        let written = beat.written(record, &self.shown);
        match &mut self.mind {
            Mind::Author(author) if teleports || !written.is_empty() => {
                author.amend(
                    beat,
                    &written,
                    [&self.shown, record],
                    teleports || beat.is_teleport(&self.shown, record),
                );
                false
            }
            _ => !written.is_empty(),
        }
    }

    /// Decides the inputs of this frame's ticks, and of those that are `delay` ahead.
    pub fn aim(&mut self, beat: Beat, read_time: ReadTime, delay: Seconds) {
        let from = read_time.before.max(read_time.now - LONGEST_FRAME);
        let ticks = [from, read_time.now].map(|time| beat.after(time) + beat.ticks(delay));
        match &mut self.mind {
            Mind::Author(author) => {
                author.aim(beat, beat.after(read_time.now));
                self.schedule.decide(beat, ticks, |change| author.steer(change));
            }
            Mind::Predictor(predictor, ..) => {
                predictor.follower.aim(beat, read_time.now);
                self.schedule.decide(beat, ticks, |change| predictor.steer(beat, change));
            }
        }
    }

    pub fn due(&mut self, beat: Beat) -> Option<Due<'_>> {
        match &mut self.mind {
            Mind::Author(author) => author.due(beat),
            Mind::Predictor(predictor, ..) => predictor.due(beat),
        }
    }

    /// Ends the frame at `now`, which this share of any correction outlives.
    pub fn draw(&mut self, beat: Beat, now: Seconds, fade: f64) {
        match &mut self.mind {
            Mind::Author(author) => author.track().draw(beat, now, &[], &mut self.shown),
            Mind::Predictor(predictor, ..) => {
                predictor.follower.fade(fade);
                predictor.follower.draw(beat, now, &mut self.shown);
            }
        }
        self.schedule.read(beat, &mut self.shown);
    }

    pub fn read(&self, beat: Beat, record: &mut [u8]) {
        beat.copy(&beat.def.groups[beat.group()].leaves, &self.shown, record);
    }

    /// Returns whether there is something new for [`Self::sample`] to give.
    pub fn publish(
        &mut self,
        beat: Beat,
        publisher: &mut Publisher,
        now: Seconds,
        hurried: bool,
    ) -> bool {
        let group = beat.group();
        match &mut self.mind {
            Mind::Author(author) => {
                let sample = author.publish(beat, publisher.motion_header(group), now, hurried);
                sample.map(|sample| publisher.adopt(beat.def, group, sample)).is_some()
            }
            Mind::Predictor(predictor, report, _) => {
                let sample = predictor.publish(beat, self.schedule.decided_until(), now);
                sample.map(|sample| *report = sample).is_some()
            }
        }
    }

    /// What the server is to be sent, if that is not the source's sample.
    pub fn sample(&self) -> Option<&Sample> {
        match &self.mind {
            Mind::Author(_) => None,
            Mind::Predictor(_, report, _) => Some(report),
        }
    }

    /// Takes the server's word on an entity that is predicted. Returns whether the guess was wrong.
    pub fn confirm(&mut self, beat: Beat, sample: Sample) -> bool {
        let Mind::Predictor(predictor, _, last) = &mut self.mind else { return false };
        let teleport_count = |sample: &Sample| {
            MotionHeader::of(&beat.def.groups[beat.group()], &sample.payload).teleport_count
        };
        let teleports = teleport_count(&sample) != teleport_count(last);
        let is_wrong = *last != sample && predictor.confirm(beat, &sample, teleports);
        *last = sample;
        is_wrong && !teleports
    }

    /// Takes the leaves of a sample that the server has overruled.
    pub fn overrule(&mut self, beat: Beat, sample: &Sample, leaves: &[usize]) {
        match &mut self.mind {
            Mind::Author(author) => {
                let leaves: Vec<_> =
                    leaves.iter().copied().filter(|it| beat.simulated.state.contains(it)).collect();
                author.overrule(beat, &leaves, &Track::of(beat, sample).state);
            }
            // A later sample may have overtaken it, and that has the same news.
            Mind::Predictor(_, _, last) if last.time > sample.time => {}
            Mind::Predictor(predictor, _, last) => {
                predictor.confirm(beat, sample, true);
                *last = sample.clone();
            }
        }
    }
}
