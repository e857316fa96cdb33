//! One update of the server, and the polling of its events.

use super::Server;
use super::deferred::DeferredCommand;
use super::events::ServerEvent;
use super::keys::RoomKey;
use super::room::{Due, Fault, Relay, Room};
use crate::driver::Endpoint;
use crate::dropped::Dropped;
use crate::limits::ADMISSION_S;
use crate::publisher::ReadTime;
use crate::simulation::Tick;
use crate::time::Seconds;
use crate::transport::{Incoming, Outgoing};
use crate::{Cause, ClientId, EntityId, Reason};

const TIMEOUT_CHECK_PERIOD: Seconds = 0.1;
const SCAN_PERIOD: Seconds = 0.1;
/// Beyond this many clients the scan period stretches, up to twice its length.
const SLOW_SCANS_FROM: f64 = 128.0;
/// With more clients than this, the server's time is scarcer than bytes.
const BUSY_FROM: usize = 512;

impl Endpoint for Server {
    fn begin_update(&mut self, now: Seconds) {
        let time = self.frame_time.next(now);
        self.frame_time = time;
        self.as_of = None;
        self.step = None;
        self.event_time = None;
        self.end_startup();
        if self.has_stopped() {
            return;
        }
        self.counters.dropped.add(Dropped::STEPS, self.timers.begin_update(time.now));
        self.events.begin_update(time.now);
        if time.stall() > 0.0 {
            self.last_stall = time;
            self.gateway.extend_deadlines(time.stall());
        }
        self.rooms.config.read_time = ReadTime { now: time.now, before: time.before };
        let is_busy = self.gateway.admitted_count() > BUSY_FROM;
        self.in_each_room(|room| room.begin_update(time, is_busy));

        self.rooms.fresh.clear();
        self.finish_unpolled_departures();
        self.retry_room_changes();
        while let Some((client, command)) = self.deferred.pop() {
            match (client, command) {
                (Some(client), command) => self.run_command(client, command),
                (None, DeferredCommand::Relay { room, relay, .. }) if self.rooms.contains(room) => {
                    self.in_room(room, |room| room.relay(relay));
                }
                (None, _) => {}
            }
        }
        self.in_each_room(Room::finish_commands);
        self.retry_arrivals();
        self.stop_if_finished();
    }

    fn handle(&mut self, incoming: Incoming) {
        self.receive(incoming);
    }

    fn begin_simulation(&mut self) {
        if !self.has_stopped() {
            self.queue_ticks();
        }
    }

    fn next_tick(&mut self, clock: Seconds, tick: &mut Tick) -> bool {
        self.next_queued_tick(clock, tick)
    }

    fn finish_tick(&mut self, result: Option<&Tick>) {
        self.apply_tick(result);
    }

    fn end_update(&mut self, failure: Option<&str>) {
        let now = self.now();
        if self.has_stopped() {
            self.gateway.check_timeouts(now, &mut self.outgoing);
            return;
        }
        self.end_ticks(failure);
        self.read_held_messages();
        if self.periodic.timeouts.try_fire(now, TIMEOUT_CHECK_PERIOD) {
            self.check_timeouts();
        }
        let due = self.due_work();
        let (mut changed, mut out) =
            (std::mem::take(&mut self.changed), std::mem::take(&mut self.outgoing));
        self.in_each_room(|room| room.end_update(due, |ids| changed.note(ids), &mut out));
        self.changed = changed;
        self.outgoing = out;
        self.update_recordings();
    }

    fn outgoing(&mut self) -> &mut Outgoing {
        &mut self.outgoing
    }
}

impl Server {
    /// An entity that may have changed or gone since it was last given. The first call starts the list.
    pub fn take_changed(&mut self) -> Option<EntityId> {
        self.changed.take()
    }

    /// The next thing that happened, or else the next step that is due.
    ///
    /// A poll also says that the rules have handled the previous event. If that was a client's
    /// `Leaving`, the client is removed now. `clock` reads the real time, by which steps are measured.
    pub fn poll_event(&mut self, clock: impl Fn() -> Seconds) -> Option<ServerEvent> {
        if self.step.take().is_some() {
            self.timers.finish_step(clock());
        }
        self.event_time = None;
        self.just_accepted = None;
        self.finish_handled_departure();
        let event = self.next_event(clock)?;
        let mut leaving = None;
        match &event {
            ServerEvent::Leaving { client, .. } => leaving = Some(*client),
            ServerEvent::Game(event) => self.event_time = Some(event.time().as_secs_f64()),
            ServerEvent::RoomClosed { room } => self.discard_closed_room(room),
            ServerEvent::JoinRequest(request) => self.note_request_polled(request.client()),
            _ => {}
        }
        self.gateway.departures.note_polled(leaving);
        Some(event)
    }

    fn next_event(&mut self, clock: impl Fn() -> Seconds) -> Option<ServerEvent> {
        while let Some(event) = self.events.pop() {
            match event {
                ServerEvent::TakeRequest { entity, client }
                    if !self.can_win_take(entity, client) =>
                {
                    self.refuse_take(entity, client);
                }
                event => return Some(event),
            }
        }
        let (timer, due) = self.timers.take_due(self.now(), clock)?;
        self.step = Some(due);
        Some(ServerEvent::Step { timer })
    }

    /// The rules are not asked about a take that has lost to an earlier one.
    fn can_win_take(&self, entity: EntityId, client: ClientId) -> bool {
        self.find_staying(client).is_ok()
            && self
                .find_entity(entity)
                .is_ok_and(|(room, _)| self.rooms[room].is_winning_take(entity, client))
    }

    /// Changes every room, and then acts on their output.
    pub(super) fn in_each_room(&mut self, mut change: impl FnMut(&mut Room)) {
        let mut with_output = Vec::new();
        for (key, room) in self.rooms.iter_mut() {
            change(room);
            if room.has_output() {
                with_output.push(key);
            }
        }
        for key in with_output {
            self.collect_output(key);
        }
    }

    fn run_command(&mut self, client: ClientId, command: DeferredCommand) {
        // A client that has been removed has taken its entities along, and its events are dropped.
        let Some((present, member)) = self.find_member(client) else { return };
        match command {
            DeferredCommand::ActivateView => self.in_room(present, |it| it.activate_view(member)),
            DeferredCommand::FinishRejoin => self.in_room(present, |it| it.finish_rejoin(member)),
            DeferredCommand::Take(take) => self.in_room(present, |it| it.decide_take(member, take)),
            DeferredCommand::Release(request) => {
                self.in_room(present, |it| it.release(member, request))
            }
            DeferredCommand::Write(write) => {
                if let Err(reason) =
                    self.in_room(present, |it| it.apply_deferred_write(member, write))
                {
                    self.disconnect(client, reason);
                }
            }
            DeferredCommand::ChangeRoom(destination) => {
                self.request_room_change(client, destination)
            }
            DeferredCommand::Leave => self.disconnect(client, Reason::left()),
            DeferredCommand::ConfirmSpawn { room, .. }
            | DeferredCommand::Despawn { room, .. }
            | DeferredCommand::Relay { room, .. }
                if !self.rooms.contains(room) => {}
            DeferredCommand::ConfirmSpawn { room, entity } => {
                self.in_room(room, |it| it.confirm_spawn(entity))
            }
            DeferredCommand::Despawn { room, entity, time } => {
                self.in_room(room, |it| it.despawn_for(client, entity, time));
            }
            DeferredCommand::Relay { room, relay, .. } => self.relay(client, room, relay),
        }
    }

    /// Passes on a client's event, unless it has been disconnected. If that overloads anyone, the
    /// sender is paused.
    fn relay(&mut self, client: ClientId, room: RoomKey, relay: Relay) {
        if let Ok((present, sender)) = self.find_staying(client)
            && self.in_room(room, |room| room.relay(relay))
        {
            self.rooms[present].member_mut(sender).channel_mut().stream_in.pause();
        }
    }

    fn check_timeouts(&mut self) {
        let now = self.now();
        let too_late =
            || Reason::new(Cause::TimedOut, format!("not admitted within {ADMISSION_S} s"));
        for connection in self.gateway.check_timeouts(now, &mut self.outgoing) {
            self.refuse_connection(connection, &too_late());
        }
        let mut faults = Vec::new();
        self.in_each_room(|room| room.check_members(|client, fault| faults.push((client, fault))));
        for (client, fault) in faults {
            let reason = match fault {
                Fault::Silent(since) => self.explain_silence(since),
                Fault::Other(reason) => reason,
            };
            self.disconnect(client, reason);
        }
        for (client, request) in self.gateway.take_move_requests_before(now - ADMISSION_S) {
            self.refuse_room_change(client, &request.destination, too_late());
        }
        self.refuse_overdue_requests();
        self.password_guesses.forget_old(now);
        self.close_unjoined_rooms();
        self.counters.dropped.set(Dropped::EVENTS, self.events.dropped);
        self.counters.dropped.log(now);
    }

    /// Names the server's own stall, if that is why a client fell silent.
    fn explain_silence(&self, since: Seconds) -> Reason {
        let (stall, timeout) =
            (self.last_stall.now - self.last_stall.before, self.settings.timeout);
        let text = match since <= self.last_stall.now && stall > timeout / 2.0 {
            true => format!("the server did not update for {stall:.0} s, and the client gave up"),
            false => format!("the client was silent for {timeout} s"),
        };
        Reason::new(Cause::TimedOut, text)
    }

    fn due_work(&mut self) -> Due {
        let (now, flush_period) = (self.now(), 1.0 / self.settings.flush_hz);
        let publish = self.periodic.publish.is_ready(now);
        if publish {
            self.periodic.publish.fire(now, flush_period, flush_period / 2.0);
        }
        let stretch = (self.gateway.admitted_count() as f64 / SLOW_SCANS_FROM).clamp(1.0, 2.0);
        Due { publish, scan: self.periodic.scan.try_fire(now, SCAN_PERIOD * stretch) }
    }
}
