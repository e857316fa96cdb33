//! Which room a client's own request leads to, and whether it may enter.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use super::Server;
use super::keys::RoomKey;
use crate::dropped::Dropped;
use crate::limits::{PASSWORD_GUESSES, PASSWORD_GUESSES_PER_S};
use crate::time::{Seconds, TokenBucket};
use crate::transport::subscriber;
use crate::wire::rooms::Destination;
use crate::{Cause, Info, Reason};

/// A client that asks for a room.
pub(super) struct Seeker<'a> {
    pub destination: &'a Destination,
    /// The only room that its token opens.
    pub only_room: Option<&'a str>,
    /// The room that it is in, which a quick join leaves.
    pub present: Option<RoomKey>,
    pub address: SocketAddr,
}

/// How many more wrong passwords each address may try, if it has tried any lately.
#[derive(Default)]
pub(super) struct PasswordGuesses(HashMap<IpAddr, TokenBucket>);

impl PasswordGuesses {
    fn of(&mut self, address: SocketAddr) -> &mut TokenBucket {
        let full = || TokenBucket::new(PASSWORD_GUESSES_PER_S, PASSWORD_GUESSES);
        self.0.entry(subscriber(address.ip())).or_insert_with(full)
    }

    pub fn forget_old(&mut self, now: Seconds) {
        self.0.retain(|_, guesses| !guesses.is_full(now));
    }
}

impl Server {
    /// The name of a room that the client may enter now. It need not be open.
    pub(super) fn choose_room(&mut self, seeker: &Seeker) -> Result<String, Reason> {
        let (name, password) = match (seeker.destination, seeker.only_room) {
            (Destination::Named { room, password }, _) => (room.clone(), password.as_str()),
            (Destination::Quick(_), Some(only)) => (only.into(), ""),
            (Destination::Quick(info), None) => (self.find_quick_room(info, seeker.present), ""),
        };
        self.check_lock_and_password(&name, password, seeker.address)?;
        self.check_room_capacity(&name)?;
        Ok(name)
    }

    /// Checks that a room can take one more client. Those who are leaving it have given up their
    /// places, and those who are moving to it have theirs.
    pub(super) fn check_room_capacity(&self, name: &str) -> Result<(), Reason> {
        let key = self.rooms.key(name);
        if key.is_some_and(|key| self.rooms[key].is_closing) {
            return Err(Reason::new(Cause::Denied, format!("room {name:?} is closing")));
        }
        let arriving = self.destinations().filter(|&it| it == name).count();
        let staying = key.map_or(0, |key| {
            self.rooms[key].member_count()
                - self.gateway.departing().filter(|it| it.room() == Some(key)).count()
        });
        match key.map_or(self.settings.max_clients_per_room, |key| self.rooms[key].capacity()) {
            Some(most) if staying + arriving >= most => Err(Reason::new(
                Cause::Full,
                format!("room {name:?} is full: it takes {most} clients"),
            )),
            _ => self.check_may_open(name),
        }
    }

    /// The fullest room that matches and has a place, or else a name for a new one.
    fn find_quick_room(&mut self, wanted: &Info, present: Option<RoomKey>) -> String {
        let suits = |&key: &RoomKey| {
            let (room, info) = (&self.rooms[key], self.rooms[key].options().public_info());
            let has = |(name, value)| info.is_some_and(|info: &Info| info.get(name) == Some(value));
            Some(key) != present
                && wanted.iter().all(has)
                && self.check_room_capacity(room.name()).is_ok()
        };
        if let Some(key) = self.rooms.quick_join.candidates(wanted).find(suits) {
            return self.rooms[key].name().into();
        }
        loop {
            let name = format!("quick {}", self.rooms.quick_opened + 1);
            if self.rooms.key(&name).is_none() && !self.destinations().any(|it| it == name) {
                return name;
            }
            self.rooms.quick_opened += 1;
        }
    }

    fn check_lock_and_password(
        &mut self,
        name: &str,
        password: &str,
        address: SocketAddr,
    ) -> Result<(), Reason> {
        let (now, Some(options)) = (self.now(), self.rooms.named(name).map(|room| room.options()))
        else {
            return Ok(());
        };
        let denied = |text: &str| Err(Reason::new(Cause::Denied, format!("room {name:?} {text}")));
        if options.is_locked() {
            denied("is locked")
        } else if !options.has_password() {
            Ok(())
        } else if password.is_empty() {
            denied("needs a password")
        } else if self.password_guesses.of(address).level(now) < 1.0 {
            self.counters.dropped.add(Dropped::PASSWORD_GUESSES, 1);
            let wait = 1.0 / PASSWORD_GUESSES_PER_S;
            Err(Reason::new(
                Cause::Limit,
                format!("too many wrong passwords: try again in {wait} s"),
            ))
        } else if options.is_password(password) {
            Ok(())
        } else {
            self.password_guesses.of(address).spend(now, 1.0);
            Err(Reason::new(Cause::Denied, format!("wrong password for room {name:?}")))
        }
    }
}
