//! Requests for a change of room. To the rules a change is a leave and then a join, so `leaving`
//! carries it out.

use super::Server;
use super::events::{JoinRequest, ServerEvent};
use super::gateway::{MoveRequest, Phase};
use crate::checks::check_room_name;
use crate::dropped::Dropped;
use crate::wire::rooms::RoomMessage;
use crate::{Cause, ClientId, Error, Reason};

impl Server {
    /// Handles a client's own request.
    pub(super) fn request_room_change(&mut self, client: ClientId, room: String) {
        if self.find_staying(client).is_err() || self.is_bound_for(client, &room) {
            return;
        }
        let now = self.now();
        let Some(session) = self.gateway.session_mut(client) else { return };
        match session.charge_room_change(now).and_then(|()| self.check_room_change(client, &room)) {
            Err(reason) => self.refuse_room_change(client, room, reason),
            Ok(()) if self.settings.approves_joins() => self.ask_rules_about_move(client, room),
            Ok(()) => self.begin_move(client, room),
        }
    }

    /// Moves a client with no further approval, if the limits and its token allow that.
    pub(super) fn move_client(&mut self, client: ClientId, room: &str) -> Result<(), Reason> {
        if !self.is_bound_for(client, room) {
            self.check_room_change(client, room)?;
            self.begin_move(client, room.to_owned());
        }
        Ok(())
    }

    pub(super) fn note_request_polled(&mut self, client: ClientId) {
        if let Some(request) =
            self.gateway.session_mut(client).and_then(|it| it.move_request.as_mut())
        {
            request.is_polled = true;
        }
    }

    /// Ends the request that the rules are answering, and returns its room.
    pub(super) fn take_move_request(&mut self, client: ClientId) -> Result<String, Error> {
        self.find_staying(client)?;
        let request = self
            .gateway
            .session_mut(client)
            .and_then(|it| it.move_request.take_if(|it| it.is_polled));
        request.map(|request| request.room).ok_or(Error::NoSuchClient(client))
    }

    pub(super) fn refuse_room_change(&mut self, client: ClientId, room: String, reason: Reason) {
        if matches!(reason.cause(), Cause::Full | Cause::Limit) {
            self.counters.dropped.add(Dropped::ROOM_CHANGES, 1);
        }
        if let Some((key, member)) = self.find_member(client) {
            self.rooms[key]
                .member_mut(member)
                .send_room_message(&RoomMessage::Refused { room, reason });
        }
    }

    /// Whether a client is in this room and stays, or is on its way there.
    fn is_bound_for(&self, client: ClientId, name: &str) -> bool {
        match self.gateway.session(client).map(|session| &session.phase) {
            Some(Phase::Playing { room }) => self.rooms[*room].name() == name,
            Some(Phase::Moving { destination, .. }) => destination == name,
            _ => false,
        }
    }

    fn check_room_change(&self, client: ClientId, room: &str) -> Result<(), Reason> {
        check_room_name(room).map_err(|error| Reason::new(Cause::Denied, error.to_string()))?;
        self.gateway.session(client).map_or(Ok(()), |session| session.check_token(room))?;
        self.check_room_capacity(room)
    }

    fn ask_rules_about_move(&mut self, client: ClientId, room: String) {
        let since = self.now();
        let Some(((key, member), session)) =
            self.find_member(client).zip(self.gateway.session_mut(client))
        else {
            return;
        };
        session.move_request = Some(MoveRequest { room: room.clone(), since, is_polled: false });
        let member = self.rooms[key].member(member);
        let (address, player) = (member.address(), member.player().map(String::from));
        let request =
            JoinRequest { client, address, room, player, credential: session.credential.clone() };
        self.emit(ServerEvent::JoinRequest(request));
    }
}
