//! How a client leaves its room, for another or for good.
//!
//! A departure has two steps. First the rules get `Leaving`. Once they have handled that, the client is
//! taken out of its room.

use super::Server;
use super::events::ServerEvent;
use super::gateway::Phase;
use super::keys::RoomKey;
use super::room::Member;
use crate::wire::rooms::RoomMessage;
use crate::{Cause, ClientId, EntityId, Reason};

impl Server {
    /// Sends a client its goodbye, and starts its departure from the server.
    pub(super) fn disconnect(&mut self, client: ClientId, reason: Reason) {
        let Ok((room, member)) = self.find_staying(client) else { return };
        self.rooms[room].close_member(member, &mut self.outgoing);
        self.collect_output(room);
        if let Some(connection) = self.rooms[room].member_mut(member).channel_mut().detach() {
            self.gateway.close(connection, &reason, self.now(), &mut self.outgoing);
        }
        self.counters.count_disconnect(reason.cause());
        self.requests.forget(client);
        let destination =
            self.gateway.session(client).and_then(|it| self.open_key(it.destination()?));
        if self.gateway.depart(client, Phase::Leaving { room, reason: reason.clone() }) {
            self.emit_leaving(client, room, reason);
        }
        // A room that has opened only for this client's move need not wait for its timeout.
        if let Some(key) = destination.filter(|&key| self.rooms[key].is_untouched()) {
            self.close_if_deserted(key);
        }
    }

    /// Starts a client's departure to another room.
    pub(super) fn begin_move(&mut self, client: ClientId, destination: String) {
        let Ok((room, _)) = self.find_staying(client) else { return };
        let reason = moved_to(&destination);
        if self.gateway.depart(client, Phase::Moving { room, destination, transfers: Vec::new() }) {
            self.emit_leaving(client, room, reason);
        }
    }

    /// Finishes the departure whose `Leaving` the rules have just handled, if any. The events that
    /// follow from it come next.
    pub(super) fn finish_handled_departure(&mut self) {
        if let Some(client) = self.gateway.departures.take_handled() {
            self.events.set_insert_at_front(true);
            self.finish_departure(client);
            self.events.set_insert_at_front(false);
        }
    }

    /// Finishes what has waited for rules that have stopped polling, or never poll.
    pub(super) fn finish_unpolled_departures(&mut self) {
        self.finish_handled_departure();
        self.gateway.departures.begin_update();
        while let Some(name) = self.rooms.closing.first().cloned() {
            self.discard_closed_room(&name);
        }
        while let Some(client) = self.gateway.departures.take_overdue() {
            self.finish_departure(client);
        }
    }

    fn emit_leaving(&mut self, client: ClientId, room: RoomKey, reason: Reason) {
        self.emit(ServerEvent::Leaving {
            client,
            room: self.rooms[room].name().to_owned(),
            reason,
        });
    }

    fn finish_departure(&mut self, client: ClientId) {
        match self.gateway.session(client).map(|session| &session.phase) {
            Some(Phase::Leaving { room, reason }) => {
                self.remove_from_room(client, *room, reason.clone());
                self.gateway.remove(client);
            }
            Some(Phase::Moving { room, destination, transfers }) => {
                self.finish_move(client, *room, destination.clone(), transfers.clone());
            }
            _ => {}
        }
    }

    fn finish_move(
        &mut self,
        client: ClientId,
        from: RoomKey,
        to: String,
        transfers: Vec<EntityId>,
    ) {
        let Some(mut member) = self.remove_from_room(client, from, moved_to(&to)) else { return };
        let time = self.now();
        member.moves.push(from, time, self.settings.timeout);
        let (room, member) = self.enter_room(member, &to, true);
        let message = RoomMessage::Moved { room: to, leader: self.rooms[room].leader(), time };
        self.rooms[room].member_mut(member).send_room_message(&message);
        self.claim_place(client, room);
        for entity in transfers {
            // It may have despawned meanwhile.
            self.transfer(entity, Some(client)).ok();
        }
    }

    fn remove_from_room(
        &mut self,
        client: ClientId,
        room: RoomKey,
        reason: Reason,
    ) -> Option<Member> {
        let member = self.in_room(room, |room| room.remove_member(client, reason));
        self.rooms.reindex(room);
        self.close_if_deserted(room);
        member
    }
}

fn moved_to(room: &str) -> Reason {
    Reason::new(Cause::Moved, format!("moved to room {room:?}"))
}
