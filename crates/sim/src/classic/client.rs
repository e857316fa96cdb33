//! The posts' client.

use std::net::SocketAddr;
use std::time::Duration;

use panzer::internal::transport::enet::Host;
use panzer::internal::transport::{Command, Delivery, Incoming, Socket, Traffic, Transport};

use super::packet::{SLOW_SIZE, Update, step};
use crate::Pose;

const FAST_PERIOD: f64 = 1.0 / 20.0;
const FAST_PER_SLOW: u16 = 4;
const LERP: f64 = 0.1;

#[derive(Debug, Clone, Copy)]
struct Remote {
    drawn: Pose,
    /// The last packet, which stays put until the next.
    real: Update,
}

/// One player.
pub struct ClassicClient {
    host: Host,
    id: u16,
    one_way: f64,
    connected: bool,
    sequence: u16,
    /// Time towards the next send.
    timer: f64,
    /// By id.
    remotes: Vec<Option<Remote>>,
}

impl ClassicClient {
    /// Starts to connect as player `id`.
    pub fn new(socket: Box<dyn Socket>, relay: SocketAddr, id: u16, rtt: Duration) -> Self {
        let mut host = Host::towards(socket, relay);
        host.run(Command::Dial);
        // Players' timers are not in step with each other.
        let (one_way, timer) =
            (rtt.as_secs_f64() / 2.0, FAST_PERIOD * (f64::from(id) * 0.618).fract());
        Self { host, id, one_way, connected: false, sequence: 0, timer, remotes: Vec::new() }
    }

    /// Plays one frame, `elapsed` after the last.
    pub fn frame(&mut self, own: &Pose, elapsed: f64) {
        self.receive();
        for Remote { drawn, real } in self.remotes.iter_mut().flatten() {
            step(drawn, elapsed);
            drawn.position = drawn.position.lerp(real.pose.position, LERP);
            drawn.heading += (real.pose.heading - drawn.heading) * LERP;
            drawn.turret += (real.pose.turret - drawn.turret) * LERP;
        }

        self.timer += elapsed;
        if self.timer >= FAST_PERIOD {
            self.timer %= FAST_PERIOD;
            self.sequence = self.sequence.wrapping_add(1);
            let update = Update { id: self.id, sequence: self.sequence, pose: *own };
            self.host.send_to_server(Delivery::Unreliable, &update.to_bytes());
            if self.sequence.is_multiple_of(FAST_PER_SLOW) {
                self.host.send_to_server(Delivery::Unreliable, &[0; SLOW_SIZE]);
            }
        }
        self.host.flush();
    }

    fn receive(&mut self) {
        self.host.poll(&mut |event| match event {
            Incoming::Connected(_) => self.connected = true,
            Incoming::Disconnected(_) => self.connected = false,
            Incoming::Packet(_, _, bytes) => {
                let Some(mut real) = Update::from_bytes(bytes) else { return };
                step(&mut real.pose, self.one_way);
                let id = usize::from(real.id);
                self.remotes.resize(self.remotes.len().max(id + 1), None);
                let remote = self.remotes[id].get_or_insert(Remote { drawn: real.pose, real });
                if real.sequence.wrapping_sub(remote.real.sequence) as i16 > 0 {
                    let Pose { position, heading, turret, .. } = remote.drawn;
                    *remote =
                        Remote { drawn: Pose { position, heading, turret, ..real.pose }, real };
                }
            }
        });
    }

    /// Each other player's id, and where it is drawn.
    pub fn drawn(&self) -> impl Iterator<Item = (usize, &Pose)> {
        self.remotes
            .iter()
            .enumerate()
            .filter_map(|(id, remote)| Some((id, &remote.as_ref()?.drawn)))
    }

    /// Whether ENet has its connection.
    pub fn is_connected(&self) -> bool {
        self.connected
    }

    /// What has passed through its socket.
    pub fn traffic(&self) -> Traffic {
        self.host.traffic()
    }
}
