//! How a connection becomes a member of a room: the hello, the rules' approval, and resuming.

use super::Server;
use super::deferred::DeferredCommand;
use super::events::{JoinRequest, ServerEvent};
use super::gateway::{PendingClient, Phase, Request, Session};
use super::keys::{MemberKey, RoomKey};
use super::room::Member;
use crate::transport::{Connection, ConnectionId};
use crate::wire::Malformed;
use crate::wire::control::{Control, Resume, Welcome};
use crate::{Cause, ClientId, Reason};

impl Server {
    pub(super) fn receive_hello(&mut self, connection: Connection, packet: &[u8]) {
        let result = match self.gateway.read_hello(packet, &self.settings, &self.catalog) {
            Ok(Request::Join(hello)) => self.join(connection, hello),
            Ok(Request::Resume(resume)) => {
                self.resume(connection, &resume).inspect(|()| self.counters.resumes += 1)
            }
            Err(reason) => Err(reason),
        };
        if let Err(reason) = result {
            self.refuse_connection(connection.id, &reason);
        }
    }

    /// The connection of a client that waits for the rules to approve its join.
    pub(super) fn awaiting_approval(&self, client: ClientId) -> Option<ConnectionId> {
        match self.gateway.session(client)?.phase {
            Phase::AwaitingApproval { connection, .. } => Some(connection.id),
            _ => None,
        }
    }

    /// Lets in a client that waits for approval, if there is still a place for it.
    pub(super) fn admit(&mut self, client: ClientId) -> Result<(), Reason> {
        let Some(Session {
            phase: Phase::AwaitingApproval { connection, room, player, .. }, ..
        }) = self.gateway.session(client)
        else {
            return Ok(());
        };
        self.check_server_capacity(room)?;
        let member = Member::new(client, player.clone(), *connection, &self.settings, self.now());
        let (room, member) = self.enter_room(member, &room.clone());
        self.counters.joins += 1;
        self.counters.clients_peak = self.counters.clients_peak.max(self.gateway.staying_count());
        self.send_welcome(room, member);
        Ok(())
    }

    /// Refuses a connection that was never admitted.
    pub(super) fn refuse_connection(&mut self, id: ConnectionId, reason: &Reason) {
        self.counters.count_disconnect(reason.cause());
        self.gateway.close(id, reason, self.now(), &mut self.outgoing);
    }

    /// Puts a client into the room with this name, which is made if need be.
    pub(super) fn enter_room(&mut self, member: Member, name: &str) -> (RoomKey, MemberKey) {
        let (client, room) = (member.id(), self.open_for_client(name));
        self.gateway.set_playing(client, room);
        self.deferred.push(client, DeferredCommand::ActivateView);
        (room, self.in_room(room, |room| room.add_member(member)))
    }

    /// Checks that a room can take one more client. Those who are leaving it have given up their
    /// places, and those who are moving to it have theirs.
    pub(super) fn check_room_capacity(&self, name: &str) -> Result<(), Reason> {
        let (key, max_rooms) = (self.rooms.key(name), self.settings.max_rooms);
        let arriving = self.destinations().filter(|&it| it == name).count();
        let staying = key.map_or(0, |key| {
            self.rooms[key].member_count()
                - self.gateway.departing().filter(|it| it.room() == Some(key)).count()
        });
        let text = match self.settings.max_clients_per_room {
            Some(most) if staying + arriving >= most => {
                format!("room {name:?} is full: it takes {most} clients")
            }
            _ if !self.may_open(name) => {
                format!("the server has no room to spare: it takes {max_rooms}")
            }
            _ => return Ok(()),
        };
        Err(Reason::new(Cause::Full, text))
    }

    /// Ends a member's connection, if it has one. Its session goes on.
    pub(super) fn hang_up(&mut self, room: RoomKey, member: MemberKey) {
        if let Some(connection) = self.rooms[room].member_mut(member).channel_mut().detach() {
            self.gateway.disconnect(connection);
            self.outgoing.hang_up(connection);
        }
    }

    fn join(&mut self, connection: Connection, hello: PendingClient) -> Result<(), Reason> {
        // A client that has had no answer dials again, and must not get a second session.
        if let Some(client) = self.gateway.client_with_nonce(hello.nonce) {
            let Some(earlier) = self.awaiting_approval(client) else {
                return self.repeat_welcome(connection, client);
            };
            self.gateway.disconnect(earlier);
            self.outgoing.hang_up(earlier);
        }
        self.check_server_capacity(&hello.room)?;
        let PendingClient { room, player, credential, .. } = hello.clone();
        let client = self.gateway.open(connection, hello, self.now());
        if !self.settings.approves_joins() {
            return self.admit(client);
        }
        let request = JoinRequest { client, address: connection.address, room, player, credential };
        self.emit(ServerEvent::JoinRequest(request));
        Ok(())
    }

    /// Moves a session whose client has missed its welcome onto a new connection.
    fn repeat_welcome(&mut self, connection: Connection, client: ClientId) -> Result<(), Reason> {
        let has_played = |(room, member)| self.rooms[room].member(member).channel().has_heard();
        match self
            .gateway
            .session(client)
            .filter(|_| !self.find_member(client).is_some_and(has_played))
        {
            Some(&Session { secret, .. }) => {
                self.resume(connection, &Resume { client, secret, received: 0 })
            }
            None => Err(Malformed("a hello from a client that has joined").into()),
        }
    }

    /// Moves a session onto a new connection.
    fn resume(&mut self, connection: Connection, resume: &Resume) -> Result<(), Reason> {
        self.gateway.check_resume(resume)?;
        let Some((room, member)) = self.find_member(resume.client) else { return Ok(()) };
        self.rooms[room].member_mut(member).channel_mut().stream_out.resume(resume.received)?;
        self.hang_up(room, member);
        self.gateway.attach(connection.id, resume.client);
        self.rooms[room].member_mut(member).attach(connection);
        self.send_welcome(room, member);
        Ok(())
    }

    fn check_server_capacity(&self, room: &str) -> Result<(), Reason> {
        let max_clients = self.settings.max_clients;
        if self.gateway.staying_count() >= max_clients {
            return Err(Reason::new(
                Cause::Full,
                format!("the server is full: it takes {max_clients} clients"),
            ));
        }
        self.check_room_capacity(room)
    }

    fn send_welcome(&mut self, room: RoomKey, member: MemberKey) {
        let (room, member) = (&self.rooms[room], self.rooms[room].member(member));
        let Some(session) = self.gateway.session(member.id()) else { return };
        let welcome = Welcome {
            client: member.id(),
            secret: session.secret,
            time: self.now(),
            received: member.channel().stream_in.received(),
            entity_limit: self.settings.max_entities_per_owner as u64,
            controlled_limit: self.settings.max_controlled_per_owner as u64,
            view_radius: self.settings.view_radius,
            room: room.name(),
            leader: room.leader(),
        };
        member.channel().send_control(&Control::Welcome(welcome), &mut self.outgoing);
    }
}
