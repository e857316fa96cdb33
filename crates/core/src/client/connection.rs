//! The client's connection: joining, resuming and leaving.

use super::events::Status;
use super::settings::Settings;
use super::ticket::Ticket;
use crate::channel::{Budget, Channel, Side};
use crate::limits::{ADMISSION_S, BYTES_PER_S};
use crate::time::{FrameTime, Seconds};
use crate::transport::{self, Outgoing};
use crate::wire::Malformed;
use crate::wire::catalog::Catalog;
use crate::wire::control::{Control, Entry, Hello, Resume, Secret, Welcome};
use crate::wire::rooms::Destination;
use crate::{Cause, ClientId, EntityId, Reason};

/// After this much silence the path may have changed, so a new connection is tried.
const REDIAL_AFTER_SILENCE: Seconds = 2.0;
/// How long one attempt to connect lasts.
const DIAL_TIMEOUT: Seconds = 1.6;
/// How long a hello that resumes a session waits for its answer.
const RESUME_TIMEOUT: Seconds = 2.5;
/// How long a goodbye waits for the server to hang up.
const GOODBYE_TIMEOUT: Seconds = 2.0;
/// The most bytes of the stream that go with a goodbye. The server's rate limit always has room for these.
const MAX_FINAL_BYTES: usize = 60 << 10;
/// After the game has stalled for this long, the server may have dropped its handshake or its
/// connection.
const LONG_STALL: Seconds = 2.0;
/// For this long after such a stall, the client dials again after a short silence.
const AFTER_STALL: Seconds = 1.5;
const REDIAL_AFTER_STALL: Seconds = 0.45;

#[derive(Debug, Clone, PartialEq)]
enum Phase {
    /// No connection, and none on its way.
    Idle,
    Dialling,
    Handshaking,
    Playing,
    SayingGoodbye,
    Closed(Reason),
}

/// A change in the connection that the rest of the client must react to.
#[derive(Debug, PartialEq)]
pub(super) enum Transition {
    Joined {
        /// A first guess.
        server_time: Seconds,
        /// See [`Welcome::rejoined`].
        rejoined: Option<EntityId>,
    },
    Reconnecting,
    /// With the time of the welcome, and how long it took.
    Reconnected {
        sent: Seconds,
        round_trip: Seconds,
    },
    Ended(Reason),
}

/// How far the writes and reliable events of a client that is leaving have got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FinalDelivery {
    /// Some have not been sent, or the server has gone without them.
    Incomplete,
    /// All have gone ahead of its goodbye.
    Sent,
    /// The server has them all.
    Confirmed,
}

/// What the server told us when it let us in.
pub(super) struct Membership {
    pub id: ClientId,
    secret: Secret,
    /// See [`Welcome::run`].
    pub run: u32,
    pub ticket: Ticket,
    pub entity_limit: u64,
    pub controlled_limit: u64,
    pub view_radius: Option<f64>,
    pub joined_at: Seconds,
}

pub(super) struct Connection {
    now: Seconds,
    phase: Phase,
    phase_began: Option<Seconds>,
    membership: Option<Membership>,
    /// Identifies its hellos until one is welcomed.
    nonce: Option<Secret>,
    /// The game has asked to leave, and the stream is draining.
    leaving: bool,
    /// It is leaving only because the game has ended, so it says `Exit` instead of goodbye.
    is_exiting: bool,
    /// Whether the server has hung up in answer to its goodbye, and so has all that went ahead of that.
    is_goodbye_heard: bool,
    /// The time for which the game has stalled since the server was last heard.
    stalled_for: Seconds,
    /// When the game's last long stall ended, and how long it was.
    stall: Option<(Seconds, Seconds)>,
    /// Whether it goes through a relay, which may be the one that is silent.
    pub is_relayed: bool,

    channel: Channel,
}

impl Connection {
    pub fn new(now: Seconds) -> Self {
        Self {
            now,
            phase: Phase::Idle,
            phase_began: None,
            membership: None,
            nonce: None,
            leaving: false,
            is_exiting: false,
            is_goodbye_heard: false,
            stalled_for: 0.0,
            stall: None,
            is_relayed: false,

            channel: new_channel(now),
        }
    }

    pub fn advance(&mut self, frame_time: FrameTime) {
        self.stalled_for = self.stalled_for.min(self.silence()) + frame_time.stall();
        self.now = frame_time.now;
        self.channel.meter.advance(frame_time.now);
        self.note_stall(frame_time.now - frame_time.before);
    }

    /// The game has not run for this long, by its own clock or by the server's.
    pub fn note_stall(&mut self, length: Seconds) {
        if length > LONG_STALL && self.phase_began.is_some() {
            self.stall = Some((self.now, length));
            if self.phase == Phase::Dialling {
                self.enter(Phase::Idle);
            }
        }
    }

    /// Forgets the membership of a client that has disconnected.
    pub fn settle(&mut self) {
        self.membership.take_if(|_| matches!(self.phase, Phase::Closed(_)));
    }

    pub fn channel(&self) -> &Channel {
        &self.channel
    }

    pub fn channel_mut(&mut self) -> &mut Channel {
        &mut self.channel
    }

    pub fn membership(&self) -> Option<&Membership> {
        self.membership.as_ref()
    }

    pub fn status(&self) -> Status {
        match (&self.phase, &self.membership) {
            (Phase::Closed(reason), None) => Status::Disconnected(reason.clone()),
            (_, None) => Status::Connecting,
            (Phase::Playing | Phase::SayingGoodbye | Phase::Closed(_), _) => Status::Joined,
            (Phase::Idle | Phase::Dialling | Phase::Handshaking, _) => Status::Reconnecting,
        }
    }

    pub fn is_handshaking(&self) -> bool {
        self.phase == Phase::Handshaking
    }

    pub fn is_playing(&self) -> bool {
        self.phase == Phase::Playing
    }

    pub fn is_leaving(&self) -> bool {
        self.leaving
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed(_))
    }

    pub fn is_saying_goodbye(&self) -> bool {
        self.phase == Phase::SayingGoodbye
    }

    /// Whether the rest of the stream could go with a goodbye.
    pub fn can_part(&self) -> bool {
        self.is_playing() && self.channel.stream_out.unacknowledged() <= MAX_FINAL_BYTES
    }

    pub fn delivery(&self) -> FinalDelivery {
        let stream = &self.channel.stream_out;
        if stream.unacknowledged() == 0 || (self.is_goodbye_heard && stream.unsent() == 0) {
            FinalDelivery::Confirmed
        } else if self.is_saying_goodbye() && stream.unsent() == 0 {
            FinalDelivery::Sent
        } else {
            FinalDelivery::Incomplete
        }
    }

    /// For how long nothing has come from the server.
    pub fn silence(&self) -> Seconds {
        self.now - self.channel.heard_at
    }

    /// The transport has connected.
    pub fn send_hello(
        &mut self,
        connection: transport::Connection,
        settings: &Settings,
        catalog: &Catalog,
        out: &mut Outgoing,
    ) {
        if self.phase != Phase::Dialling {
            return;
        }
        let entry = match &self.membership {
            Some(membership) => Entry::Resume(Resume {
                client: membership.id,
                secret: membership.secret,
                received: self.channel.stream_in.received(),
                run: membership.run,
            }),
            None => Entry::Join {
                nonce: *self.nonce.get_or_insert(connection.secret),
                ticket: settings.ticket().map(|ticket| ticket.secret),
            },
        };
        let hello = Hello {
            has_verified: connection.is_verified,
            destination: if self.membership.is_some() {
                Destination::named("")
            } else {
                settings.destination()
            },
            // A server that has restarted has not stored it, and its rules may ask for it.
            credential: if self.membership.as_ref().is_some_and(|it| it.run == 0) {
                ""
            } else {
                settings.credential()
            },
            outline: catalog.schema.outline().clone(),
            entry,
        };
        self.channel.attach(connection.id, connection.path);
        self.channel.send_control(&Control::Hello(hello), out);
        self.enter(Phase::Handshaking);
    }

    pub fn welcome(
        &mut self,
        welcome: &Welcome,
        settings: &Settings,
    ) -> Result<Transition, Malformed> {
        if self.phase != Phase::Handshaking {
            return Err(Malformed("a second welcome"));
        }
        if let Some(membership) = self.membership.as_mut().filter(|_| welcome.restart.is_some()) {
            membership.run = welcome.run;
            membership.entity_limit = welcome.entity_limit;
            membership.controlled_limit = welcome.controlled_limit;
            membership.view_radius = welcome.view_radius;
            membership.joined_at = self.now;
            let old = std::mem::replace(&mut self.channel, new_channel(self.now));
            self.channel.take_connection_of(old);
        }
        self.channel.stream_out.resume(welcome.received)?;
        self.channel.heard_at = self.now;
        // A resent hello or a slow approval makes the round trip look long. Guessing low is the
        // safe side, since a clock can speed up more easily than it can wait.
        let round_trip = self.phase_age();
        let one_way = (round_trip / 2.0).min(0.1);
        self.enter(Phase::Playing);
        if self.membership.is_some() {
            return Ok(Transition::Reconnected { sent: welcome.time, round_trip });
        }
        let earlier = settings.ticket().filter(|_| welcome.rejoined.is_some());
        let secret = earlier.map(|ticket| ticket.secret).or(self.nonce).unwrap_or_default();
        self.membership = Some(Membership {
            ticket: Ticket { secret, server_name: welcome.server_name.into() },
            id: welcome.client,
            secret: welcome.secret,
            run: welcome.run,
            entity_limit: welcome.entity_limit,
            controlled_limit: welcome.controlled_limit,
            view_radius: welcome.view_radius,
            joined_at: self.now,
        });
        Ok(Transition::Joined {
            server_time: welcome.time.max(0.0) + one_way,
            rejoined: welcome.rejoined,
        })
    }

    /// Handles the server's goodbye. If the game's own stall caused it, the reason says so.
    pub fn goodbye(&mut self, reason: Reason, out: &mut Outgoing) -> Option<Transition> {
        let stall = self.stall.filter(|_| reason.cause() == Cause::TimedOut);
        match stall.filter(|&(ended, _)| self.now - ended < ADMISSION_S) {
            Some(_) if self.membership.is_none() => {
                self.stall = None;
                self.dial(out);
                None
            }
            Some((_, length)) => {
                let text =
                    format!("the game did not update for {length:.0} s, so the server let it go");
                self.end(Reason::new(Cause::TimedOut, text), out)
            }
            None => self.end(reason, out),
        }
    }

    /// The server is stopping, and will be back. It waits for this client to hang up.
    pub fn await_restart(&mut self, out: &mut Outgoing) -> Option<Transition> {
        let was_playing = self.is_playing();
        if let Some(connection) = self.channel.detach() {
            out.hang_up(connection);
        }
        self.enter(Phase::Idle);
        was_playing.then_some(Transition::Reconnecting)
    }

    /// The transport has lost its connection.
    pub fn lost(&mut self, out: &mut Outgoing) -> Option<Transition> {
        match self.phase {
            Phase::Playing => return Some(self.redial(out)),
            Phase::SayingGoodbye => {
                self.is_goodbye_heard = true;
                return self.end(Reason::left(), out);
            }
            Phase::Dialling | Phase::Handshaking => self.enter(Phase::Idle),
            Phase::Idle | Phase::Closed(_) => {}
        }
        None
    }

    /// Dials, dials again or gives up, as the timeouts require.
    pub fn check_timers(&mut self, timeout: Seconds, out: &mut Outgoing) -> Option<Transition> {
        if self.phase_began.is_none() {
            // However long the game took to reach its first frame, the wait starts here.
            self.channel.heard_at = self.now;
        }
        let (silence, age) = (self.silence(), self.phase_age());
        let answer_timeout =
            if self.membership.is_some() { RESUME_TIMEOUT } else { ADMISSION_S + 1.0 };
        let has_stalled = self.stall.is_some_and(|(ended, _)| self.now - ended < AFTER_STALL);
        let most_silence = if has_stalled { REDIAL_AFTER_STALL } else { REDIAL_AFTER_SILENCE };
        match self.phase {
            // Nothing has answered the goodbye, so what went before it may be lost too.
            Phase::SayingGoodbye
                if age > GOODBYE_TIMEOUT && self.channel.stream_out.unacknowledged() > 0 =>
            {
                self.dial(out)
            }
            Phase::SayingGoodbye if age > GOODBYE_TIMEOUT => return self.end(Reason::left(), out),
            Phase::SayingGoodbye | Phase::Closed(_) => {}
            _ if silence - self.stalled_for.min(silence) > timeout => {
                return self.end(self.timed_out(timeout), out);
            }
            Phase::Idle => self.dial(out),
            Phase::Dialling if age > DIAL_TIMEOUT => self.dial(out),
            Phase::Handshaking if age > answer_timeout => self.dial(out),
            Phase::Playing if silence > most_silence => {
                return Some(self.redial(out));
            }
            Phase::Dialling | Phase::Handshaking | Phase::Playing => {}
        }
        None
    }

    /// Has a departure that starts after this count as the end of the game, and not as its choice.
    pub fn note_exit(&mut self) {
        self.is_exiting |= !self.leaving;
    }

    /// Starts to leave. A client that has not joined has nothing to send, and ends at once.
    pub fn leave(&mut self, out: &mut Outgoing) -> Option<Transition> {
        self.leaving = true;
        if self.membership.is_some() {
            return None;
        }
        // The server may have let it in already.
        if self.is_handshaking() {
            self.send_goodbye(out);
        }
        self.end(Reason::left(), out)
    }

    /// Says goodbye once the game has asked to leave and everything before it has been sent.
    pub fn part_when_drained(&mut self, out: &mut Outgoing) {
        if !self.channel.has_unsent() {
            self.part(out);
        }
    }

    /// Says goodbye now, if the game has asked to leave. The rest of the stream is sent first.
    pub fn part(&mut self, out: &mut Outgoing) {
        if self.is_playing() && self.leaving {
            let stream = &self.channel.stream_out;
            let in_flight = stream.unacknowledged() - stream.unsent();
            self.channel.drain_stream(MAX_FINAL_BYTES.saturating_sub(in_flight), out);
            self.send_goodbye(out);
            self.enter(Phase::SayingGoodbye);
        }
    }

    /// Disconnects at once, unless it has already. It seems joined until [`Self::settle`].
    pub fn end(&mut self, reason: Reason, out: &mut Outgoing) -> Option<Transition> {
        if self.is_closed() {
            return None;
        }
        out.quit();
        self.enter(Phase::Closed(reason.clone()));
        Some(Transition::Ended(reason))
    }

    fn send_goodbye(&self, out: &mut Outgoing) {
        let goodbye =
            if self.is_exiting { Control::Exit } else { Control::Goodbye(Reason::left()) };
        self.channel.send_control(&goodbye, out);
    }

    fn timed_out(&self, seconds: Seconds) -> Reason {
        let (cause, text) = match self.membership {
            Some(_) => (Cause::TimedOut, format!("the server was silent for {seconds} s")),
            None if self.is_relayed => (
                Cause::Unreachable,
                format!("the relay or the host behind it did not answer within {seconds} s"),
            ),
            None => (Cause::Unreachable, format!("no server answered within {seconds} s")),
        };
        Reason::new(cause, text)
    }

    fn redial(&mut self, out: &mut Outgoing) -> Transition {
        self.dial(out);
        Transition::Reconnecting
    }

    fn dial(&mut self, out: &mut Outgoing) {
        // A server that has stalled must not find the old hello as well, and open a second session
        // for it.
        if let Some(old) = self.channel.detach().filter(|_| self.is_handshaking()) {
            out.hang_up(old);
        }
        out.dial();
        self.enter(Phase::Dialling);
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.phase_began = Some(self.now);
    }

    fn phase_age(&self) -> Seconds {
        self.phase_began.map_or(0.0, |began| self.now - began)
    }
}

pub(super) fn new_channel(now: Seconds) -> Channel {
    Channel::new(Side::Client, Budget::new(BYTES_PER_S, 60.0, now), now)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{catalog, connection, reliable_packets};

    const TIMEOUT: Seconds = 10.0;

    /// Dials if need be, connects, and is welcomed. Returns how the hello asked to enter.
    fn shake_hands(it: &mut Connection, out: &mut Outgoing) -> (Entry, Transition) {
        it.check_timers(TIMEOUT, out);
        it.send_hello(connection(0), &Settings::default(), &catalog(), out);
        let packets = reliable_packets(out);
        let Ok(Control::Hello(hello)) = Control::read(&packets[0]) else { panic!("no hello") };
        let welcome = Welcome {
            leader: None,
            client: ClientId::new(7),
            secret: [9; 16],
            time: 100.0,
            received: 0,
            entity_limit: 1,
            controlled_limit: 1,
            view_radius: None,
            room: "lobby",
            server_name: "",
            schema_version: 1,
            rejoined: None,
            run: 0,
            restart: None,
        };
        (hello.entry, it.welcome(&welcome, &Settings::default()).unwrap())
    }

    /// Runs frames of 0.1 s until something happens.
    fn wait(it: &mut Connection, out: &mut Outgoing) -> Transition {
        let frame = |_| {
            it.advance(FrameTime { now: it.now, ..FrameTime::default() }.next(it.now + 0.1));
            it.check_timers(TIMEOUT, out)
        };
        (0..1000).find_map(frame).unwrap()
    }

    #[test]
    fn silence_leads_to_a_new_connection_with_the_old_identity() {
        let (it, out) = (&mut Connection::new(0.0), &mut Outgoing::default());
        assert_eq!(it.status(), Status::Connecting);
        assert_eq!(
            shake_hands(it, out),
            (
                Entry::Join { nonce: connection(0).secret, ticket: None },
                Transition::Joined { server_time: 100.0, rejoined: None }
            )
        );

        assert_eq!((wait(it, out), it.status()), (Transition::Reconnecting, Status::Reconnecting));
        let resume = Resume { client: ClientId::new(7), secret: [9; 16], received: 0, run: 0 };
        assert_eq!(
            shake_hands(it, out),
            (Entry::Resume(resume), Transition::Reconnected { sent: 100.0, round_trip: 0.0 })
        );
        assert_eq!(it.status(), Status::Joined);
    }

    #[test]
    fn it_gives_up_once_on_a_server_that_never_answers() {
        let (it, out) = (&mut Connection::new(0.0), &mut Outgoing::default());
        let Transition::Ended(reason) = wait(it, out) else { panic!("it went on") };
        assert_eq!((reason.cause(), it.now.round()), (Cause::Unreachable, TIMEOUT));
        assert_eq!((it.leave(out), it.status()), (None, Status::Disconnected(reason)));
    }
}
