//! A client's settings.

use std::fmt;
use std::time::{Duration, Instant};

use panzer_core::Info;
use panzer_core::client::Settings;
use panzer_transport::Trust;

use crate::{Error, LinkProfile, Network};

/// How a [`Client`](crate::Client) joins and draws. The defaults suit most games.
///
/// ```
/// # use panzer::{ClientConfig, LinkProfile};
/// let config = ClientConfig::default().room("duel").link(LinkProfile::FAR);
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ClientConfig {
    pub(crate) settings: Settings,
    pub(crate) network: Option<Network>,
    pub(crate) trust: Trust,
}

impl ClientConfig {
    /// The room to join, which is made if need be. By default it is the token's room, or else
    /// `lobby`.
    pub fn room(mut self, name: impl Into<String>) -> Self {
        self.settings.room = name.into();
        self
    }

    /// The password of that [room](Self::room). It is sent only where the server's would be.
    pub fn room_password(mut self, password: impl Into<String>) -> Self {
        self.settings.room_password = password.into();
        self
    }

    /// Joins by a [quick join](crate::Client::quick_join), in place of a room by name.
    pub fn quick_join(mut self, info: &[(&str, &str)]) -> Self {
        self.settings.quick_join = Some(to_info(info));
        self
    }

    /// The [ticket](crate::Client::ticket) of an earlier run of the game. If that client has gone silent and still has its
    /// place, this one is it again, and gets [`Rejoined`](crate::ClientEvent::Rejoined). Otherwise it joins as
    /// usual, as it does with an empty text. It is sent only where a password would be, and only to the server that gave it.
    pub fn ticket(mut self, ticket: impl Into<String>) -> Self {
        self.settings.ticket = ticket.into();
        self
    }

    /// The server's password. It is sent only to a server that is named by an
    /// invite or a code, or is on this machine.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.settings.password = password.into();
        self
    }

    /// A token from your backend. It is sent only where a password would be, and having both is an error.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.settings.token = token.into();
        self
    }

    /// How long the client keeps trying a silent server before it disconnects: 10 s by default,
    /// from 1 s to 10 minutes.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout.as_secs_f64();
        self
    }

    /// The time in which half of a correction is drawn: 50 ms by default, and at most 1 s.
    /// Shorter is truer; longer is smoother.
    pub fn half_life(mut self, half_life: Duration) -> Self {
        self.settings.half_life = half_life.as_secs_f64();
        self
    }

    /// Applies the inputs of `@simulated` entities this much later, and announces them at once: none
    /// by default, and at most ¼ s. It trades a little response for a nearly exact picture elsewhere.
    pub fn input_delay(mut self, delay: Duration) -> Self {
        self.settings.input_delay = delay.as_secs_f64();
        self
    }

    /// Keeps what it has received for this long, for a [replay](crate::Client::replay): nothing by default, and
    /// at most two minutes.
    pub fn history(mut self, length: Duration) -> Self {
        self.settings.history = length.as_secs_f64();
        self
    }

    /// Sends every number at its full `@rate`, changed or not, as the posts do. Off by default.
    pub fn fixed_tick(mut self, on: bool) -> Self {
        self.settings.fixed_tick = on;
        self
    }

    /// Adds a pretend link to the real one, to feel how the game plays on it. None by default.
    pub fn link(mut self, link: LinkProfile) -> Self {
        self.settings.link = Some(link);
        self
    }

    /// Plays on a virtual network, and opens no socket. None by default.
    pub fn network(mut self, network: &Network) -> Self {
        self.network = Some(network.clone());
        self
    }

    /// For our own clients, which are given their socket or their addresses instead of an invite.
    #[doc(hidden)]
    pub fn trust(mut self, trust: Trust) -> Self {
        self.trust = trust;
        self
    }

    /// For bindings, which give settings by name.
    #[doc(hidden)]
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// When a wait that starts now is over. A timeout out of range is refused by `checked`.
    pub(crate) fn deadline(&self) -> Instant {
        Instant::now() + Duration::from_secs_f64(self.settings.timeout.min(3600.0))
    }

    pub(crate) fn checked(self) -> Result<Settings, Error> {
        self.settings.check()?;
        Ok(Settings { server_name: self.trust.server_name(), ..self.settings })
    }
}

pub(crate) fn to_info(entries: &[(&str, &str)]) -> Info {
    entries.iter().map(|&(key, value)| (key.into(), value.into())).collect()
}

impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientConfig")
            .field("room", &self.settings.room)
            .field("link", &self.settings.link)
            .finish_non_exhaustive()
    }
}
