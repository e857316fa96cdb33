//! The jitter buffer: how each kind of entity is drawn, and by how much an interpolated kind is
//! delayed.

use std::time::Duration;

use panzer_schema::model::StructDef;

use crate::limits::MAX_REWIND_S;
use crate::motion::position_quantity;
use crate::replica::{MAX_SAMPLE_INTERVAL, Style};
use crate::time::Seconds;
use crate::wire::catalog::{Catalog, Kind};

/// While the delay changes, drawn time runs at most this much fast or slow.
const MAX_WARP: f64 = 0.1;
/// The adaptive delay waits for the next sample, with a margin for one that is late.
const INTERVALS_OF_DELAY: f64 = 1.2;
const JITTERS_OF_DELAY: f64 = 2.5;

/// How other people's entities are drawn between updates.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Smoothing {
    /// Where it is now, by dead reckoning, with corrections fading by half-life. The default.
    Extrapolated,
    /// Where it was, this long behind the newest updates: late, but never somewhere it has not
    /// been, as long as updates come within the delay. With the link's latency, it is at most a second.
    Interpolated(Duration),
    /// Interpolated, with the shortest delay that the update rate and the link allow. The default
    /// for an entity whose `@position` has no `@velocity`.
    Adaptive,
    /// The method of the LÖVE und PANZER posts: move by the velocity, then a tenth of the way to
    /// the last target, each frame. It is here for comparison.
    Classic,
}

#[derive(Debug)]
struct KindState {
    smoothing: Smoothing,
    /// The time between updates of its position, at its full rate.
    period: Seconds,
    /// The measured time between updates, for a kind with no velocity. Frames and flushes make it
    /// longer than `period`.
    interval: Option<Seconds>,
    /// The mean age of samples as they arrive, and their mean distance from it.
    age: Seconds,
    jitter: Seconds,
    samples: u32,
    /// How far in the past it is drawn: the interpolation delay.
    lag: Seconds,
}

impl KindState {
    fn new(def: &StructDef) -> Self {
        let position = position_quantity(def);
        let predictable = def.traits.simulated.is_some()
            || position.is_none_or(|(_, quantity)| quantity.has_rate());
        let smoothing = if predictable { Smoothing::Extrapolated } else { Smoothing::Adaptive };
        let period = position.map_or(0.05, |(group, _)| 1.0 / def.groups[group].rate_hz);
        let mut state = Self {
            smoothing,
            period,
            interval: (!predictable).then_some(period),
            age: 0.05,
            jitter: 0.01,
            samples: 0,
            lag: 0.0,
        };
        state.lag = state.target_lag();
        state
    }

    fn target_lag(&self) -> Seconds {
        let delay = match self.smoothing {
            Smoothing::Interpolated(delay) => delay.as_secs_f64(),
            Smoothing::Adaptive => {
                let interval = self.period.max(self.interval.unwrap_or(0.0));
                INTERVALS_OF_DELAY * interval + JITTERS_OF_DELAY * self.jitter
            }
            Smoothing::Extrapolated | Smoothing::Classic => return 0.0,
        };
        (self.age + delay).min(MAX_REWIND_S)
    }
}

#[derive(Debug)]
pub(super) struct JitterBuffer {
    kinds: Vec<KindState>,
}

impl JitterBuffer {
    pub fn new(catalog: &Catalog) -> Self {
        Self { kinds: catalog.defs().map(KindState::new).collect() }
    }

    pub fn set(&mut self, kind: Kind, smoothing: Smoothing) {
        let state = &mut self.kinds[kind];
        if std::mem::replace(&mut state.smoothing, smoothing) != smoothing {
            state.lag = state.target_lag();
        }
    }

    /// Handles a sample that is `age` old, and `gap` after its entity's last.
    pub fn sample_arrived(&mut self, kind: Kind, age: Seconds, gap: Seconds) {
        // Anything older was held up by an outage, and says nothing of the link.
        if (0.0..MAX_REWIND_S).contains(&age) {
            let state = &mut self.kinds[kind];
            state.samples = (state.samples + 1).min(64);
            let share = 1.0 / f64::from(state.samples);
            if let Some(interval) = state.interval.as_mut().filter(|_| gap < MAX_SAMPLE_INTERVAL) {
                *interval += (gap - *interval) * share;
            }
            state.age += (age - state.age) * share;
            state.jitter += ((age - state.age).abs() - state.jitter) * share;
        }
    }

    pub fn advance(&mut self, elapsed: Seconds) {
        for state in &mut self.kinds {
            let change_per_s = (3.0 * (state.target_lag() - state.lag)).clamp(-MAX_WARP, MAX_WARP);
            state.lag += change_per_s * elapsed.min(0.1);
        }
    }

    pub fn style(&self, kind: Kind) -> Style {
        let KindState { smoothing, lag, .. } = self.kinds[kind];
        match smoothing {
            Smoothing::Extrapolated => Style::Extrapolated,
            Smoothing::Interpolated(_) | Smoothing::Adaptive => Style::Interpolated { lag },
            Smoothing::Classic => Style::Classic,
        }
    }

    pub fn lags(&self) -> impl Iterator<Item = (Kind, Seconds)> {
        (0..self.kinds.len()).filter_map(|kind| match self.style(kind) {
            Style::Interpolated { lag } => Some((kind, lag)),
            Style::Extrapolated | Style::Classic => None,
        })
    }
}
