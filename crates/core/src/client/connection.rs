//! Joining, resuming and leaving.

use super::timeline::Timeline;
use super::{Client, ClientEvent};
use crate::clock::Clock;
use crate::limits::ADMISSION_S;
use crate::time::Seconds;
use crate::wire::Malformed;
use crate::wire::control::{Control, Hello, Resume, Secret, Welcome};
use crate::{Cause, ClientId, Delivery, EntityId, Reason};

/// After this much silence the path may have changed, so a new connection is tried.
const REDIAL_AFTER_SILENCE: Seconds = 2.0;
/// How long one attempt to connect lasts.
const DIAL_PATIENCE: Seconds = 1.6;
/// How long a greeting that resumes waits for its answer.
const RESUME_PATIENCE: Seconds = 2.5;
/// How long a goodbye waits to be heard.
const GOODBYE_PATIENCE: Seconds = 2.0;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) enum Phase {
    /// No connection, and none on its way.
    #[default]
    Idle,
    Dialling,
    Greeting,
    Playing,
    Parting,
    Closed,
}

/// What the server told us when it let us in.
pub(super) struct Member {
    pub id: ClientId,
    secret: Secret,
    pub room: String,
    pub entity_limit: u64,
    pub view_radius: Option<f64>,
    pub joined_at: Seconds,
}

#[derive(Default)]
pub(super) struct Connection {
    pub phase: Phase,
    phase_began: Option<Seconds>,
    pub member: Option<Member>,
    /// The game has asked to leave, and the stream is draining.
    pub leaving: bool,
}

impl Client {
    /// The transport has connected.
    pub fn handle_connect(&mut self) {
        if self.connection.phase != Phase::Dialling {
            return;
        }
        let resume = self.connection.member.as_ref().map(|member| Resume {
            client: member.id,
            secret: member.secret,
            received: self.link.stream_received(),
        });
        let hello = Control::Hello(Hello {
            room: &self.settings.room,
            credential: if resume.is_some() { "" } else { &self.settings.credential },
            kinds: self.catalog.defs().map(|def| (def.name.as_str(), def.fingerprint)).collect(),
            resume,
        });
        self.outgoing.send(0, Delivery::Reliable, |packet| hello.write(packet));
        self.enter(Phase::Greeting);
    }

    /// The transport has lost its connection.
    pub fn handle_disconnect(&mut self) {
        match self.connection.phase {
            Phase::Playing => self.lose_link(),
            // A stray answer to an earlier attempt ends the present one, and is no reason to wait.
            Phase::Dialling | Phase::Greeting => self.enter(Phase::Idle),
            Phase::Parting => self.end(left()),
            Phase::Idle | Phase::Closed => {}
        }
    }

    /// Starts to leave. Reliable events that were sent still arrive.
    pub fn close(&mut self) {
        match self.connection.member {
            Some(_) => self.connection.leaving = true,
            None => self.end(left()),
        }
    }

    /// Disconnects at once.
    pub fn end(&mut self, reason: Reason) {
        if self.is_closed() {
            return;
        }
        self.outgoing.hang_up(0);
        self.enter(Phase::Closed);
        self.connection.member = None;
        self.entities.clear();
        self.owned.clear();
        self.events.push(ClientEvent::Disconnected(reason));
    }

    pub(super) fn handle_welcome(&mut self, welcome: &Welcome) -> Result<(), Malformed> {
        if self.connection.phase != Phase::Greeting {
            return Err(Malformed("a second welcome"));
        }
        self.link.stream_out.resume(welcome.received)?;
        self.link.heard_at = self.now;
        if self.connection.member.is_some() {
            self.events.push(ClientEvent::Reconnected);
        } else {
            self.join(welcome);
        }
        self.enter(Phase::Playing);
        Ok(())
    }

    fn join(&mut self, welcome: &Welcome) {
        // A resent greeting or a slow admission makes the round trip look long. Guessing low is
        // the safe side, since a clock can hurry more easily than it can wait.
        let one_way = (self.phase_age() / 2.0).min(0.1);
        self.timeline = Timeline::new(Clock::new(self.now, welcome.time.max(0.0) + one_way));
        self.last_spawned = EntityId::base(Some(welcome.client));
        self.connection.member = Some(Member {
            id: welcome.client,
            secret: welcome.secret,
            room: welcome.room.to_owned(),
            entity_limit: welcome.entity_limit,
            view_radius: welcome.view_radius,
            joined_at: self.now,
        });
        self.events.push(ClientEvent::Joined);
    }

    pub(super) fn tend_connection(&mut self) {
        if self.connection.phase_began.is_none() {
            // However long the game took to reach its first frame, the wait starts here.
            self.link.heard_at = self.now;
        }
        let (silence, age) = (self.now - self.link.heard_at, self.phase_age());
        let resuming = self.connection.member.is_some();
        match self.connection.phase {
            Phase::Closed => {}
            Phase::Parting if age > GOODBYE_PATIENCE => self.end(left()),
            Phase::Parting => {}
            _ if silence > self.settings.timeout => self.end(self.timed_out()),
            Phase::Idle => self.dial(),
            Phase::Dialling if age > DIAL_PATIENCE => self.dial(),
            Phase::Greeting if age > if resuming { RESUME_PATIENCE } else { ADMISSION_S + 1.0 } => {
                self.dial()
            }
            Phase::Playing if silence > REDIAL_AFTER_SILENCE || self.link.stream_out.is_stuck() => {
                self.lose_link()
            }
            Phase::Dialling | Phase::Greeting | Phase::Playing => {}
        }
    }

    /// Says goodbye once the game has asked to leave and everything before it has been sent.
    pub(super) fn part_when_drained(&mut self) {
        if self.connection.leaving && !self.link.has_unsent() {
            self.outgoing
                .send(0, Delivery::Reliable, |packet| Control::Goodbye(left()).write(packet));
            self.enter(Phase::Parting);
        }
    }

    fn timed_out(&self) -> Reason {
        let seconds = self.settings.timeout;
        match self.connection.member {
            Some(_) => {
                Reason::new(Cause::TimedOut, format!("the server was silent for {seconds} s"))
            }
            None => {
                Reason::new(Cause::Unreachable, format!("no server answered within {seconds} s"))
            }
        }
    }

    fn lose_link(&mut self) {
        self.events.push(ClientEvent::Reconnecting);
        self.dial();
    }

    fn dial(&mut self) {
        self.outgoing.dial();
        self.enter(Phase::Dialling);
    }

    fn enter(&mut self, phase: Phase) {
        (self.connection.phase, self.connection.phase_began) = (phase, Some(self.now));
    }

    fn phase_age(&self) -> Seconds {
        self.connection.phase_began.map_or(0.0, |began| self.now - began)
    }
}

fn left() -> Reason {
    Reason::new(Cause::Left, "left the server")
}
