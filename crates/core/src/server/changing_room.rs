//! Requests for a change of room. To the rules a change is a leave and then a join, so `leaving`
//! carries it out.

use super::Server;
use super::events::{JoinRequest, ServerEvent};
use super::gateway::{MoveRequest, Phase};
use super::placement::Seeker;
use crate::checks::check_room_name;
use crate::dropped::Dropped;
use crate::wire::rooms::{Destination, RoomMessage};
use crate::{Cause, ClientId, Error, Reason};

impl Server {
    /// Handles a client's own request.
    pub(super) fn request_room_change(&mut self, client: ClientId, destination: Destination) {
        let now = self.now();
        let is_there =
            self.is_bound_for(client, destination.room()) && !self.has_waiting_move(client);
        let Some(session) = self.gateway.session_mut(client).filter(|_| !is_there) else { return };
        match session.charge_room_change(now) {
            Ok(()) => self.try_room_change(client, destination),
            Err(reason) => self.refuse_room_change(client, &destination, reason),
        }
    }

    /// Tries again the requests that have waited for a new room's options.
    pub(super) fn retry_room_changes(&mut self) {
        for (client, destination) in std::mem::take(&mut self.waiting_moves) {
            self.try_room_change(client, destination);
        }
    }

    fn has_waiting_move(&self, client: ClientId) -> bool {
        self.waiting_moves.iter().any(|(other, _)| *other == client)
    }

    fn try_room_change(&mut self, client: ClientId, destination: Destination) {
        if self.has_waiting_move(client) {
            return self.waiting_moves.push((client, destination));
        } else if self.find_staying(client).is_err()
            || self.is_bound_for(client, destination.room())
        {
            return;
        }
        match self.choose_move(client, &destination) {
            Err(reason) => self.refuse_room_change(client, &destination, reason),
            Ok(room) if self.rooms.fresh.contains(&room) => {
                self.waiting_moves.push((client, destination))
            }
            Ok(room) if self.settings.approves_joins() => {
                self.ask_rules_about_move(client, room, destination)
            }
            Ok(room) => {
                self.open_destination(&room, &destination, false);
                self.begin_move(client, room);
            }
        }
    }

    /// Carries out a request that the rules have accepted. If a quick join now leads to another room, they
    /// are asked again.
    pub(super) fn approve_move(
        &mut self,
        client: ClientId,
        request: MoveRequest,
    ) -> Result<(), Reason> {
        let MoveRequest { room: approved, destination, .. } = request;
        if self.is_bound_for(client, &approved) {
            return Ok(());
        }
        let chosen = self.choose_move(client, &destination);
        let room = chosen
            .inspect_err(|reason| self.refuse_room_change(client, &destination, reason.clone()))?;
        if room == approved {
            self.open_destination(&room, &destination, true);
            self.begin_move(client, room);
        } else {
            self.ask_rules_about_move(client, room, destination);
        }
        Ok(())
    }

    /// Moves a client for the rules, if the limits and its token allow that. They need no password.
    pub(super) fn move_client(&mut self, client: ClientId, room: &str) -> Result<(), Reason> {
        if !self.is_bound_for(client, room) {
            self.gateway.session(client).map_or(Ok(()), |session| session.check_token(room))?;
            if self.place_held_for(client, room).is_none() {
                self.check_room_capacity(room)?;
            }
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

    /// Ends the request that the rules are answering.
    pub(super) fn take_move_request(&mut self, client: ClientId) -> Result<MoveRequest, Error> {
        self.find_staying(client)?;
        let session = self.gateway.session_mut(client);
        session
            .and_then(|it| it.move_request.take_if(|it| it.is_polled))
            .ok_or(Error::NoSuchClient(client))
    }

    pub(super) fn refuse_room_change(
        &mut self,
        client: ClientId,
        destination: &Destination,
        reason: Reason,
    ) {
        if matches!(reason.cause(), Cause::Full | Cause::Limit) {
            self.counters.dropped.add(Dropped::ROOM_CHANGES, 1);
        }
        if let Some((key, member)) = self.find_member(client) {
            let message = RoomMessage::Refused { room: destination.room().into(), reason };
            self.rooms[key].member_mut(member).send_room_message(&message);
        }
    }

    /// Whether a client is in this room and stays, or is on its way there.
    pub(super) fn is_bound_for(&self, client: ClientId, name: &str) -> bool {
        match self.gateway.session(client).map(|session| &session.phase) {
            Some(Phase::Playing { room }) => self.rooms[*room].name() == name,
            Some(Phase::Moving { destination, .. }) => destination == name,
            _ => false,
        }
    }

    /// The room to which a client's own request leads.
    fn choose_move(
        &mut self,
        client: ClientId,
        destination: &Destination,
    ) -> Result<String, Reason> {
        let ((room, member), session) =
            self.find_member(client).zip(self.gateway.session(client)).ok_or_else(Reason::left)?;
        if let Some(MoveRequest { room, .. }) = &session.move_request {
            return Err(Reason::new(
                Cause::Limit,
                format!("the change to room {room:?} waits for approval"),
            ));
        }
        if let Destination::Named { room, .. } = destination {
            check_room_name(room).map_err(|error| Reason::new(Cause::Denied, error.to_string()))?;
        }
        // A client with such a token is in that room already, so no quick join can lead anywhere.
        session.check_token(destination.room())?;
        if self.place_held_for(client, destination.room()).is_some() {
            return Ok(destination.room().into());
        }
        let address = self.rooms[room].member(member).address();
        self.choose_room(&Seeker { destination, only_room: None, present: Some(room), address })
    }

    fn ask_rules_about_move(&mut self, client: ClientId, room: String, destination: Destination) {
        let since = self.now();
        let Some(((key, member), session)) =
            self.find_member(client).zip(self.gateway.session_mut(client))
        else {
            return;
        };
        session.move_request =
            Some(MoveRequest { room: room.clone(), destination, since, is_polled: false });
        let member = self.rooms[key].member(member);
        let (address, player) = (member.address(), member.player().map(String::from));
        let request =
            JoinRequest { client, address, room, player, credential: session.credential.clone() };
        self.emit(ServerEvent::JoinRequest(request));
    }
}
