//! A player whose game has restarted, and who comes back by a ticket or with a token.
//!
//! Neither can take a place from a game that is still running. So the new run waits until the old one has
//! been silent for long enough, or has been heard again.

use super::Server;
use super::deferred::DeferredCommand;
use super::events::ServerEvent;
use super::gateway::{Arrival, Newcomer, PendingClient, Phase, Session};
use crate::save::{Identity, hash};
use crate::time::Seconds;
use crate::{Cause, ClientId, Reason};

/// A client that has been silent for this long gives way to its own ticket.
const TICKET_SILENCE: Seconds = 1.0;
/// Likewise to a token for the same player.
const TOKEN_SILENCE: Seconds = 2.0;
/// The last packets of a game that has ended may still come for this long.
const MAX_IN_FLIGHT: Seconds = 0.5;

/// The client that an earlier run of a game was.
#[derive(PartialEq)]
pub(super) enum Predecessor {
    /// There is none, or it is still running.
    None,
    /// It is too soon to tell.
    Unknown,
    Gone(ClientId),
}

impl Server {
    /// The client whose ticket a hello has, unless its token is for another player.
    pub(super) fn ticket_holder(&self, hello: &Newcomer) -> Option<ClientId> {
        let sessions = self
            .gateway
            .clients_with_ticket(&hash(&hello.ticket?))
            .filter_map(|it| Some((it, self.gateway.session(it)?)));
        let (client, session) = sessions.min_by_key(|(_, session)| session.is_held())?;
        hello
            .join
            .as_ref()
            .map_or(true, |join| join.identity.player == session.identity.player)
            .then_some(client)
    }

    /// Finds the client that a hello's ticket lets it be. Failing that, it finds a place that is held for its token's player,
    /// and disconnects that player's silent clients.
    pub(super) fn find_predecessor(&mut self, arrival: &Arrival) -> Predecessor {
        let by_ticket =
            self.ticket_holder(&arrival.hello).map(|it| self.judge(it, arrival, TICKET_SILENCE));
        if let Some(found) = by_ticket.filter(|it| *it != Predecessor::None) {
            return found;
        }
        let Ok(PendingClient {
            identity: Identity { player: Some(player), only_room, .. }, ..
        }) = &arrival.hello.join
        else {
            return Predecessor::None;
        };
        let mut found = Predecessor::None;
        for client in self.gateway.clients_of(player).collect::<Vec<_>>() {
            let held_in = self
                .gateway
                .session(client)
                .filter(|it| it.is_held())
                .and_then(Session::room_if_staying);
            match self.judge(client, arrival, TOKEN_SILENCE) {
                _ if let Some(room) = held_in => {
                    if only_room.as_deref().is_none_or(|only| only == self.rooms[room].name()) {
                        return Predecessor::Gone(client);
                    }
                }
                Predecessor::Gone(client) => self.disconnect(client, replaced()),
                Predecessor::Unknown => found = Predecessor::Unknown,
                Predecessor::None => {}
            }
        }
        found
    }

    /// Makes a new run of a game the client that it was.
    pub(super) fn rejoin(
        &mut self,
        client: ClientId,
        &Arrival { connection, ref hello, .. }: &Arrival,
    ) {
        let Some((room, member)) = self.find_member(client) else { return };
        if let Some(old) = self.rooms[room].member_mut(member).channel_mut().detach() {
            self.gateway.close(old, &replaced(), self.now(), &mut self.outgoing);
        }
        self.gateway.hand_over(client, connection, hello, replaced());
        self.requests.forget(client);
        self.input_barriers.remove(client);
        self.waiting_moves.retain(|(other, _)| *other != client);
        let catalog = self.catalog.at(hello.schema_version);
        let identity =
            self.gateway.session(client).map(|it| it.identity.clone()).unwrap_or_default();
        self.in_room(room, |room| room.restart_member(member, identity, catalog));
        self.rooms[room].member_mut(member).attach(connection);
        self.counters.rejoins += 1;
        self.emit(ServerEvent::Rejoined { client, room: self.rooms[room].name().to_owned() });
        self.deferred.push(client, DeferredCommand::FinishRejoin);
        self.send_welcome(room, member, None);
    }

    /// Whether a client has gone, given that it would have by so much `silence`.
    fn judge(&self, client: ClientId, arrival: &Arrival, silence: Seconds) -> Predecessor {
        let (Ok((room, member)), Some(session)) =
            (self.find_staying(client), self.gateway.session(client))
        else {
            return Predecessor::None;
        };
        let heard_at = self.rooms[room].member(member).channel().heard_at;
        if matches!(session.phase, Phase::Moving { .. }) {
            Predecessor::Unknown
        } else if session.has_exited || self.now() - heard_at >= silence {
            Predecessor::Gone(client)
        } else if heard_at > arrival.since + MAX_IN_FLIGHT {
            Predecessor::None
        } else {
            Predecessor::Unknown
        }
    }
}

fn replaced() -> Reason {
    Reason::new(Cause::Replaced, "the same player has joined from another run of the game")
}
