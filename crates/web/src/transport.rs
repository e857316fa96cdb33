//! The browser's transport, as the driver sees it. JavaScript does the IO: it reports what has come,
//! and collects the commands after each update.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::time::Duration;

use panzer_core::bindings::look_up;
use panzer_core::emulation::{DelayLine, LinkProfile};
use panzer_core::transport::{
    Command, Connection, ConnectionId, Delivery, Incoming, Path, Transport,
};
use panzer_core::{Cause, Error, Reason};

use crate::values::{Arguments, Results};

/// As over QUIC, with WebTransport's byte.
const WEB_TRANSPORT: Path =
    Path { datagram_space: 1120, datagram_overhead: 57, is_lossless: false };
const WEB_SOCKET: Path = Path { datagram_space: 1120, datagram_overhead: 81, is_lossless: true };
/// JavaScript has one session at a time, and says nothing of the others.
const SESSION: ConnectionId = ConnectionId { index: 0, generation: 0 };
/// The most reports that wait for an update.
const MAX_WAITING: usize = 8192;
/// Why JavaScript may give up connecting.
const FAILURES: [Cause; 4] = [Cause::Unreachable, Cause::Denied, Cause::Full, Cause::Identity];

enum Report {
    /// With random bytes.
    Connected([u8; 16], Path),
    Packet(Delivery, Vec<u8>),
    Disconnected,
}

pub struct BrowserTransport {
    /// A pretend link. It delays and loses only state packets, which are nearly all.
    pub link: Option<LinkProfile>,
    reports: VecDeque<Report>,
    failure: Option<Reason>,
    commands: Results,
    up: DelayLine<()>,
    down: DelayLine<()>,
    rng: fastrand::Rng,
    /// The page's time at the first update. The core's time starts at 0.
    epoch: Option<f64>,
    now: Duration,
    polled_at: Duration,
    /// Releasing each datagram in the frame nearest to its time keeps the delay true on average.
    half_frame: Duration,
}

impl BrowserTransport {
    pub fn new(link: Option<LinkProfile>) -> Self {
        Self {
            link,
            reports: VecDeque::new(),
            failure: None,
            commands: Results::default(),
            up: DelayLine::default(),
            down: DelayLine::default(),
            rng: fastrand::Rng::with_seed(0),
            epoch: None,
            now: Duration::ZERO,
            polled_at: Duration::ZERO,
            half_frame: Duration::ZERO,
        }
    }

    /// Sets its clock from the page's, in seconds.
    pub fn at(&mut self, time: f64) -> &mut Self {
        self.now = Duration::from_secs_f64((time - *self.epoch.get_or_insert(time)).max(0.0));
        self
    }

    /// Takes what JavaScript reports of its session.
    pub fn report(&mut self, given: &mut Arguments) -> Result<(), Error> {
        let report = match given.text("the report")? {
            "connected" => Report::Connected(
                given.bytes().and_then(|it| it.try_into().ok()).unwrap_or_default(),
                if given.text("the protocol")? == "WebSocket" { WEB_SOCKET } else { WEB_TRANSPORT },
            ),
            "reliable" => {
                Report::Packet(Delivery::Reliable, given.bytes().unwrap_or_default().into())
            }
            "unreliable" => {
                Report::Packet(Delivery::Unreliable, given.bytes().unwrap_or_default().into())
            }
            "disconnected" => Report::Disconnected,
            cause => {
                let cause =
                    look_up(&FAILURES.map(|it| (it.name(), it)), cause, "there is no report")?;
                self.failure = Some(Reason::new(cause, given.text("the reason")?));
                return Ok(());
            }
        };
        if self.reports.len() < MAX_WAITING {
            self.reports.push_back(report);
        }
        Ok(())
    }

    /// Gives two values for each thing that JavaScript is to do: its name, and any packet.
    pub fn take_commands(&mut self, out: &mut Results) {
        out.0.append(&mut self.commands.0);
    }

    fn command(&mut self, name: &str, packet: Option<&[u8]>) {
        self.commands.text(name);
        self.commands.bytes(packet);
    }
}

impl Transport for BrowserTransport {
    fn now(&self) -> Duration {
        self.now
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        self.half_frame =
            (self.now.saturating_sub(self.polled_at) / 2).min(Duration::from_millis(25));
        self.polled_at = self.now;
        for report in self.reports.drain(..) {
            match (report, &self.link) {
                (Report::Connected(secret, path), _) => {
                    self.rng.seed(u128::from_le_bytes(secret) as u64);
                    let address = (Ipv4Addr::UNSPECIFIED, 0).into();
                    let connection =
                        Connection { id: SESSION, path, address, secret, is_verified: true };
                    handle(Incoming::Connected(connection));
                }
                (Report::Packet(Delivery::Unreliable, packet), Some(link)) => {
                    let arrived = self.now.saturating_sub(self.half_frame);
                    self.down.push(link, arrived, &mut self.rng, ((), &packet));
                }
                (Report::Packet(delivery, packet), _) => {
                    handle(Incoming::Packet(SESSION, delivery, &packet))
                }
                (Report::Disconnected, _) => handle(Incoming::Disconnected(SESSION)),
            }
        }
        while let Some(((), packet)) = self.down.pop(self.now) {
            handle(Incoming::Packet(SESSION, Delivery::Unreliable, &packet));
        }
    }

    fn failure(&mut self) -> Option<Reason> {
        self.failure.take()
    }

    fn run(&mut self, command: Command<&[u8]>) {
        match (command, &self.link) {
            (Command::Send(_, Delivery::Unreliable, packet), Some(link)) => {
                self.up.push(link, self.polled_at, &mut self.rng, ((), packet));
            }
            (Command::Send(_, Delivery::Unreliable, packet), None) => {
                self.command("unreliable", Some(packet))
            }
            (Command::Send(_, Delivery::Reliable, packet), _) => {
                self.command("reliable", Some(packet))
            }
            (Command::Dial, _) => self.command("dial", None),
            (Command::Quit, _) => self.command("quit", None),
            // Closing a session would mean leaving. A dial follows, and sets the session aside.
            (Command::HangUp(_), _) => {}
        }
    }

    fn flush(&mut self) {
        while let Some(((), packet)) = self.up.pop(self.polled_at + self.half_frame) {
            self.command("unreliable", Some(&packet));
        }
    }
}
