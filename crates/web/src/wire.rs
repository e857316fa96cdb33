//! Between the core and JavaScript's transport: what has come since the last frame, and what is to go.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::time::Duration;

use panzer_core::client::Client;
use panzer_core::transport::{Command, Connection, ConnectionId, Delivery, Incoming, Path};
use panzer_core::{Cause, Reason};
use panzer_core::emulation::{DelayLine, LinkProfile};
use serde_json::{Value, json};

/// As over QUIC, with WebTransport's byte.
const PATH: Path = Path { datagram_space: 1120, datagram_overhead: 57 };
/// JavaScript has one session at a time, and says nothing of the others.
const SESSION: ConnectionId = ConnectionId { index: 0, generation: 0 };
/// The most that wait for a frame. A game that has not begun its frames has no session either.
const MAX_WAITING: usize = 8192;

pub enum News {
    Connected([u8; 16]),
    Packet(Delivery, Vec<u8>),
    Disconnected,
    Failed(Cause, String),
}

pub struct Wire {
    /// It delays and loses only state packets, which are nearly all.
    pub link: Option<LinkProfile>,
    waiting: VecDeque<News>,
    up: DelayLine<()>,
    down: DelayLine<()>,
    rng: fastrand::Rng,
    now: Duration,
    /// Letting each datagram go in the frame nearest to its time keeps the delay true on average.
    half_frame: Duration,
}

impl Wire {
    pub fn new(link: Option<LinkProfile>) -> Self {
        let (waiting, up, down, now, half_frame) = Default::default();
        Self { link, waiting, up, down, rng: fastrand::Rng::with_seed(0), now, half_frame }
    }

    pub fn hear(&mut self, news: News) {
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back(news);
        }
    }

    /// Hands the core all that has come by the frame at `now`.
    pub fn deliver(&mut self, core: &mut Client, now: f64) {
        let now = Duration::from_secs_f64(now.max(0.0));
        self.half_frame = (now.saturating_sub(self.now) / 2).min(Duration::from_millis(25));
        self.now = now;
        for news in self.waiting.drain(..) {
            match (news, &self.link) {
                (News::Connected(secret), _) => {
                    self.rng.seed(u128::from_le_bytes(secret) as u64);
                    let (id, address) = (SESSION, (Ipv4Addr::UNSPECIFIED, 0).into());
                    core.handle(Incoming::Connected(Connection {
                        id,
                        path: PATH,
                        address,
                        secret,
                        is_verified: true,
                    }));
                }
                (News::Packet(Delivery::Unreliable, packet), Some(link)) => self.down.push(
                    link,
                    now.saturating_sub(self.half_frame),
                    &mut self.rng,
                    ((), &packet),
                ),
                (News::Packet(delivery, packet), _) => {
                    core.handle(Incoming::Packet(SESSION, delivery, &packet))
                }
                (News::Disconnected, _) => core.handle(Incoming::Disconnected(SESSION)),
                (News::Failed(cause, text), _) => core.end(Reason::new(cause, text)),
            }
        }
        while let Some(((), packet)) = self.down.pop(now) {
            core.handle(Incoming::Packet(SESSION, Delivery::Unreliable, &packet));
        }
    }

    /// What JavaScript is to do. The packets go into `bytes`, one after another.
    pub fn commands(&mut self, core: &mut Client, bytes: &mut Vec<u8>) -> Value {
        let mut commands = Vec::new();
        let mut send = |packet: &[u8], delivery| {
            bytes.extend(packet);
            json!({ "send": { "length": packet.len(), "isReliable": delivery == Delivery::Reliable } })
        };
        core.outgoing().drain(|command| match (command, &self.link) {
            (Command::Send(_, Delivery::Unreliable, packet), Some(link)) => {
                self.up.push(link, self.now, &mut self.rng, ((), packet))
            }
            (Command::Send(_, delivery, packet), _) => commands.push(send(packet, delivery)),
            (Command::Dial, _) => commands.push("dial".into()),
            (Command::Quit, _) => commands.push("quit".into()),
            // Closing a session would mean leaving. A dial follows, and sets it aside.
            (Command::HangUp(_), _) => {}
        });
        while let Some(((), packet)) = self.up.pop(self.now + self.half_frame) {
            commands.push(send(&packet, Delivery::Unreliable));
        }
        commands.into()
    }
}
