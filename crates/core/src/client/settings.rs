//! A client's settings, with their defaults and their ranges. `panzer::ClientConfig` explains each.

use crate::Error;
use crate::checks::{DEFAULT_TIMEOUT, check_range, check_room_name, check_timeout};
use crate::emulation::LinkProfile;
use crate::limits::{MAX_CREDENTIAL, MAX_INPUT_DELAY_S};
use crate::time::Seconds;

/// A client's settings.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Settings {
    pub room: String,
    /// Empty if there is none, as is the token.
    pub password: String,
    pub token: String,
    pub timeout: Seconds,
    pub half_life: Seconds,
    pub fixed_tick: bool,
    pub input_delay: Seconds,
    /// A pretend link, which the transport adds.
    pub link: Option<LinkProfile>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            room: String::new(),
            password: String::new(),
            token: String::new(),
            timeout: DEFAULT_TIMEOUT,
            half_life: 0.05,
            fixed_tick: false,
            input_delay: 0.0,
            link: None,
        }
    }
}

impl Settings {
    /// Its password or its token, or else nothing.
    pub fn credential(&self) -> &str {
        if self.token.is_empty() { &self.password } else { &self.token }
    }

    /// Names the first that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        if !self.room.is_empty() {
            check_room_name(&self.room)?;
        }
        if !self.password.is_empty() && !self.token.is_empty() {
            return Err(Error::Invalid(
                "a client has a password or a token, not both: leave one out".into(),
            ));
        }
        check_range("a password's or token's length", self.credential().len(), 0..=MAX_CREDENTIAL)?;
        check_range("the half-life in seconds", self.half_life, 0.0..=1.0)?;
        check_range("the input delay in seconds", self.input_delay, 0.0..=MAX_INPUT_DELAY_S)?;
        check_timeout(self.timeout)
    }
}
