//! The journeys that simulated players really make, for the other methods to follow.
//!
//! They come from the players' inputs, so they cannot be known without running the simulation. A
//! second run of it, which is the same as the first, goes just ahead of whoever reads them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::contenders::{Contender, PanzerContender};
use super::truth::Truth;
use super::{Method, Trial, gather};
use crate::pose::TICK;
use crate::{Error, Pose, Turn};

struct Run {
    contender: PanzerContender,
    truth: Truth,
    journeys: Vec<Journey>,
}

/// One player's poses at each tick, from those at its frames.
struct Journey {
    next_tick_at: f64,
    last_frame: Option<(f64, Pose)>,
    unread: VecDeque<Pose>,
}

impl Journey {
    fn add_frame(&mut self, now: f64, pose: Pose) {
        let (before, from) = self.last_frame.unwrap_or((now - TICK, pose));
        // Its angles must not wrap, since the truth is interpolated between ticks.
        self.last_frame = Some((now, from.towards(&pose, 1.0)));
        while self.next_tick_at <= now + TICK / 1000.0 {
            let share = ((self.next_tick_at - before) / (now - before)).max(0.0);
            self.unread.push_back(from.towards(&pose, share));
            self.next_tick_at += TICK;
        }
    }
}

impl Run {
    fn next_pose(&mut self, player: usize) -> Option<Pose> {
        while self.journeys[player].unread.is_empty() {
            let end = self.journeys[player].next_tick_at + 1.0;
            if let (now, Turn::Player(owner)) = self.contender.play_next(end, &self.truth)?
                && let Some(pose) = self.contender.own(owner)
            {
                self.journeys[owner].add_frame(now, pose);
            }
        }
        self.journeys[player].unread.pop_front()
    }
}

/// The truth of a trial whose players are simulated: where each draws itself.
pub(super) fn simulated_truth(trial: &Trial) -> Result<Truth, Error> {
    let mut truth = Truth::new(trial);
    let mut contender = PanzerContender::new(trial, &truth, Method::Panzer)?;
    let start = gather(&mut contender, &mut truth)?;
    let journeys = truth.phases.iter().map(|phase| Journey {
        next_tick_at: start + phase.as_secs_f64(),
        last_frame: None,
        unread: VecDeque::new(),
    });
    let run = Rc::new(RefCell::new(Run { contender, journeys: journeys.collect(), truth }));
    Ok(Truth::new(trial).following(|player| {
        let run = run.clone();
        std::iter::from_fn(move || run.borrow_mut().next_pose(player))
    }))
}
