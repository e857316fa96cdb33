//! A host's side of a relay.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::time::Duration;

use super::proof::statement;
use crate::Code;
use crate::HostPort;
use crate::identity::Identity;
use crate::lookup::Lookup;
use crate::relay_protocol::alias::{alias_of, as_v6, player_behind};
use crate::relay_protocol::fragments::Reassembler;
use crate::relay_protocol::message::{Cookie, Message, Token};
use crate::{Target, Trust};

/// It keeps the router's path open, and finds out when the relay has restarted.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(1);
/// After this long without being registered, the host warns, and looks the relay's name up again.
const SILENCE: Duration = Duration::from_secs(5);

/// A host's path to its relay, which it keeps open and makes again by itself.
pub struct Uplink {
    place: HostPort,
    /// Whether the host's socket is IPv6, which takes IPv4 addresses only in mapped form.
    is_v6: bool,
    /// Whether the name service gave its address, which may then change.
    is_named: bool,
    relay: Option<SocketAddr>,
    lookup: Option<Lookup>,
    token: Option<Token>,
    /// A challenge to answer.
    challenge: Option<Cookie>,
    /// Only a keep-alive can bring a challenge, and only one.
    expects_challenge: bool,
    /// How often it has registered anew since the last check.
    registrations: u8,
    keep_alive_at: Duration,
    check_at: Duration,
    /// What is wrong, unless the relay has said otherwise since the last check.
    trouble: Option<String>,
    has_warned: bool,
    /// How often the relay's name has been looked up. Each time, the next of its addresses is tried.
    lookups: usize,
    reassembler: Reassembler,
    /// How many datagrams the relay has dropped as over this host's quota.
    pub(crate) dropped: u64,
    buffer: Vec<u8>,
}

impl Uplink {
    /// For a host whose socket is bound to `local`. `lookup` is for `place`.
    pub fn new(place: HostPort, lookup: Lookup, local: SocketAddr) -> Self {
        Self {
            place,
            is_v6: local.is_ipv6(),
            is_named: matches!(lookup, Lookup::Name(_)),
            relay: None,
            lookup: Some(lookup),
            token: None,
            challenge: None,
            expects_challenge: false,
            registrations: 0,
            keep_alive_at: Duration::ZERO,
            check_at: Duration::ZERO,
            trouble: None,
            has_warned: false,
            lookups: 0,
            reassembler: Reassembler::default(),
            dropped: 0,
            buffer: Vec::new(),
        }
    }

    pub(crate) fn target(&self, code: Code) -> Option<Target> {
        self.token.map(|_| Target {
            place: self.place.clone(),
            trust: Trust::Code(code),
            websocket: None,
        })
    }

    pub(crate) fn is_relay(&self, address: SocketAddr) -> bool {
        self.relay == Some(address)
    }

    /// Takes in a datagram from the relay, and returns the player's that it holds, if any.
    pub(crate) fn receive<'a>(
        &mut self,
        datagram: &'a [u8],
    ) -> Option<(SocketAddr, Cow<'a, [u8]>)> {
        match Message::read(datagram)? {
            Message::Forward(token, player, datagram) if self.token == Some(token) => {
                return Some((alias_of(player)?, datagram.into()));
            }
            Message::Fragment(token, number, half) if self.token == Some(token) => {
                let whole = self.reassembler.add(number, half)?;
                let Message::Forward(_, player, datagram) = Message::read(&whole)? else {
                    return None;
                };
                return Some((alias_of(player)?, datagram.to_vec().into()));
            }
            Message::OverQuota(token, count) if self.token == Some(token) => {
                self.dropped = self.dropped.saturating_add(count.into());
            }
            Message::Challenge(cookie) if self.expects_challenge => {
                self.challenge = Some(cookie);
                self.expects_challenge = false;
            }
            Message::Registered(token) => {
                (self.token, self.trouble) = (Some(token), None);
                self.registrations =
                    self.registrations.saturating_add(u8::from(!self.expects_challenge));
            }
            Message::RelayIsFull => {
                self.trouble = Some("it takes no more hosts, or none from this address".into())
            }
            _ => {}
        }
        None
    }

    /// The datagram for the relay that carries this one, if `to` is a player behind it.
    pub(crate) fn wrap(&mut self, to: SocketAddr, datagram: &[u8]) -> Option<(SocketAddr, &[u8])> {
        let player = player_behind(to)?;
        Some((self.relay?, Message::Answer(self.token?, player, datagram).write(&mut self.buffer)))
    }

    /// What is to be sent to the relay now.
    pub(crate) fn due(
        &mut self,
        now: Duration,
        identity: &Identity,
    ) -> Option<(SocketAddr, &[u8])> {
        if now >= self.check_at {
            self.check_at = now + SILENCE;
            self.check();
        }
        self.finish_lookup();
        let relay = self.relay?;
        if let Some(cookie) = self.challenge.take() {
            let (key, signature) = identity.sign(&statement(&cookie))?;
            return Some((
                relay,
                Message::Register(cookie, &key, &signature).write(&mut self.buffer),
            ));
        }
        (now >= self.keep_alive_at).then(|| {
            self.keep_alive_at = now + KEEP_ALIVE_PERIOD;
            self.expects_challenge = true;
            (relay, Message::KeepAlive(self.token.unwrap_or_default()).write(&mut self.buffer))
        })
    }

    /// The datagram that unregisters the host at once.
    pub(crate) fn goodbye(&mut self) -> Option<(SocketAddr, &[u8])> {
        Some((self.relay?, Message::Leave(self.token?).write(&mut self.buffer)))
    }

    fn check(&mut self) {
        let rival = "another server has the same key, and keeps taking the code";
        let rival = (std::mem::take(&mut self.registrations) >= 3).then(|| rival.into());
        let trouble = self.trouble.replace("it does not answer".into()).or(rival);
        let had_warned = std::mem::replace(&mut self.has_warned, trouble.is_some());
        let Some(trouble) = trouble else { return };
        if !had_warned {
            tracing::warn!(
                "cannot host through the relay {}, and will keep trying: {trouble}",
                self.place
            );
        }
        if self.lookup.is_none() && self.is_named {
            self.lookup = Lookup::start(&self.place).ok();
        }
    }

    fn finish_lookup(&mut self) {
        match self.lookup.take_if(|lookup| lookup.is_finished()).map(Lookup::finish) {
            Some(Ok(mut found)) => {
                found.retain(|it| self.is_v6 || it.is_ipv4());
                let usable = found.get(self.lookups % found.len().max(1)).copied();
                self.lookups += 1;
                let mapped = |it: SocketAddr| {
                    if self.is_v6 { (as_v6(it.ip()), it.port()).into() } else { it }
                };
                self.relay = usable.map(mapped).or(self.relay);
            }
            Some(Err(error)) => self.trouble = Some(error.to_string()),
            None => {}
        }
    }
}
