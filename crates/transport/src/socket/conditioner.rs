//! A socket behind a pretend link.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use panzer_core::emulation::{DelayLine, LinkProfile};

use super::contract::Socket;

type Direction = DelayLine<SocketAddr>;

/// A socket whose datagrams are delayed and lost as on a link that may change.
pub struct Conditioner {
    socket: Box<dyn Socket>,
    /// Shared with the client, which may change it while playing.
    link: Arc<Mutex<Option<LinkProfile>>>,
    rng: fastrand::Rng,
    up: Direction,
    down: Direction,
    polled_at: Duration,
    /// Half the time between the game's frames.
    half_frame: Duration,
}

impl Conditioner {
    /// With no link, it passes everything straight on.
    pub fn new(mut socket: Box<dyn Socket>, link: Arc<Mutex<Option<LinkProfile>>>) -> Self {
        let mut seed = [0; 8];
        socket.random(&mut seed);
        let (rng, polled_at) = (fastrand::Rng::with_seed(u64::from_le_bytes(seed)), socket.now());
        let (up, down) = Default::default();
        Self { socket, link, rng, up, down, polled_at, half_frame: Duration::ZERO }
    }

    fn link(&self) -> Option<LinkProfile> {
        *self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Datagrams move only when the game calls us. Letting each go in the frame nearest to its
    /// time, not the one after, keeps the delay true on average.
    fn release(&mut self, now: Duration) {
        if now - self.polled_at > Duration::from_millis(1) {
            self.half_frame = ((now - self.polled_at) / 2).min(Duration::from_millis(25));
            self.polled_at = now;
        }
        while let Some((to, datagram)) = self.up.pop(now + self.half_frame) {
            self.socket.send(to, &datagram);
        }
    }
}

impl Socket for Conditioner {
    fn now(&self) -> Duration {
        self.socket.now()
    }

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool {
        let Some(link) = self.link() else { return self.socket.send(to, datagram) };
        let now = self.now();
        self.up.push(&link, now, &mut self.rng, (to, datagram));
        self.release(now);
        true
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let link = self.link();
        if link.is_none() && self.up.is_empty() && self.down.is_empty() {
            return self.socket.receive(buffer);
        }
        let now = self.now();
        self.release(now);
        let (link, came) =
            (link.unwrap_or(LinkProfile::PERFECT), now.saturating_sub(self.half_frame));
        for _ in 0..Direction::CAPACITY {
            let Some((from, length)) = self.socket.receive(buffer) else { break };
            self.down.push(&link, came, &mut self.rng, (from, &buffer[..length]));
        }
        let (from, datagram) = self.down.pop(now)?;
        buffer[..datagram.len()].copy_from_slice(&datagram);
        Some((from, datagram.len()))
    }

    fn random(&mut self, bytes: &mut [u8]) {
        self.socket.random(bytes);
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.socket.wait(most)
    }
}
