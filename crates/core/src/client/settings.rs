//! A client's settings, with their defaults and their ranges. `panzer::ClientConfig` explains each.

use super::ticket::{Ticket, UNVERIFIED};
use crate::checks::{
    DEFAULT_TIMEOUT, check_info, check_range, check_room_name, check_room_password, check_timeout,
};
use crate::emulation::LinkProfile;
use crate::limits::{MAX_CREDENTIAL, MAX_HISTORY_S, MAX_INPUT_DELAY_S};
use crate::time::Seconds;
use crate::wire::rooms::Destination;
use crate::{Error, Info};

/// A client's settings.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Settings {
    pub room: String,
    pub room_password: String,
    pub quick_join: Option<Info>,
    pub ticket: String,
    /// Whom the transport expects, if the client has an invite or a code.
    pub server_name: Option<String>,
    /// Empty if there is none, as is the token.
    pub password: String,
    pub token: String,
    pub timeout: Seconds,
    pub half_life: Seconds,
    pub fixed_tick: bool,
    pub input_delay: Seconds,
    pub history: Seconds,
    /// A pretend link, which the transport adds.
    pub link: Option<LinkProfile>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            room: String::new(),
            room_password: String::new(),
            quick_join: None,
            ticket: String::new(),
            server_name: None,
            password: String::new(),
            token: String::new(),
            timeout: DEFAULT_TIMEOUT,
            half_life: 0.05,
            fixed_tick: false,
            input_delay: 0.0,
            history: 0.0,
            link: None,
        }
    }
}

impl Settings {
    /// Its password or its token, or else nothing.
    pub fn credential(&self) -> &str {
        if self.token.is_empty() { &self.password } else { &self.token }
    }

    /// Whether its hello would hold anything that only the true server may see.
    pub fn has_secret(&self) -> bool {
        !self.credential().is_empty() || !self.room_password.is_empty() || self.ticket().is_some()
    }

    /// Its ticket, unless that is for another server, which could use it there.
    pub(super) fn ticket(&self) -> Option<Ticket> {
        let is_ours =
            |it: &Ticket| self.server_name.as_ref().is_none_or(|name| *name == it.server_name);
        Ticket::read(&self.ticket).ok()?.filter(|it| it.server_name != UNVERIFIED && is_ours(it))
    }

    pub(super) fn destination(&self) -> Destination {
        match &self.quick_join {
            Some(info) => Destination::Quick(info.clone()),
            None => {
                Destination::Named { room: self.room.clone(), password: self.room_password.clone() }
            }
        }
    }

    /// Names the first that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        if !self.room.is_empty() {
            check_room_name(&self.room)?;
        }
        if self.quick_join.is_some() && !(self.room.is_empty() && self.room_password.is_empty()) {
            return Err(Error::Invalid(
                "a quick join chooses the room: leave out the room and its password".into(),
            ));
        }
        self.quick_join.as_ref().map(check_info).transpose()?;
        check_room_password(&self.room_password)?;
        Ticket::read(&self.ticket)?;
        if !self.password.is_empty() && !self.token.is_empty() {
            return Err(Error::Invalid(
                "a client has a password or a token, not both: leave one out".into(),
            ));
        }
        check_range("a password's or token's length", self.credential().len(), 0..=MAX_CREDENTIAL)?;
        check_range("the half-life in seconds", self.half_life, 0.0..=1.0)?;
        check_range("the input delay in seconds", self.input_delay, 0.0..=MAX_INPUT_DELAY_S)?;
        check_range("the history in seconds", self.history, 0.0..=MAX_HISTORY_S)?;
        check_timeout(self.timeout)
    }
}
