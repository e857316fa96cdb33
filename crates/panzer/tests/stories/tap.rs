//! A player whose packets can be read as they are inside the encryption.

use std::sync::{Arc, Mutex, MutexGuard};

use panzer::internal::transport::{Command, Dialler, Incoming, Traffic, Transport};
use panzer::{Client, Reason};
use panzer_sim::Player;

use crate::harness::*;

/// Every packet that one player has sent and received.
#[derive(Default)]
pub struct Packets {
    pub sent: Vec<Vec<u8>>,
    pub received: Vec<Vec<u8>>,
}

#[derive(Clone, Default)]
pub struct Tap(Arc<Mutex<Packets>>);

impl Tap {
    /// Adds a player, runs until it has joined, and returns its tap.
    pub fn join(stage: &mut Stage, link: LinkProfile) -> Self {
        let (tap, (socket, line)) = (Self::default(), stage.network.socket(Some(link)));
        let (address, trust) = (stage.server.local_addr(), stage.server.local_invite().trust);
        let transport =
            Tapped(Dialler::new(Box::new(socket), address, trust).unwrap(), tap.clone());
        let schema = stage.server.schema().clone();
        let client =
            Client::on_transport(Box::new(transport), schema, ClientConfig::default()).unwrap();
        let player = stage.seat(Player::new(client, line), Duration::ZERO);
        stage.until(9.0, |stage| stage.players[player].client.id().is_some());
        tap
    }

    pub fn packets(&self) -> MutexGuard<'_, Packets> {
        self.0.lock().unwrap()
    }

    /// Returns the packets so far, and forgets them.
    pub fn take(&self) -> Packets {
        std::mem::take(&mut self.packets())
    }

    /// Payloads are packed by the bit, so this looks at every alignment.
    pub fn has_received(&self, wanted: &[u8]) -> bool {
        let all = self.packets().received.concat();
        (0..8).any(|shift| {
            let shifted =
                all.windows(2).map(|pair| (u16::from_le_bytes([pair[0], pair[1]]) >> shift) as u8);
            shifted.collect::<Vec<_>>().windows(wanted.len()).any(|bytes| bytes == wanted)
        })
    }
}

struct Tapped(Dialler, Tap);

impl Transport for Tapped {
    fn now(&self) -> Duration {
        self.0.now()
    }

    fn poll(&mut self, handle: &mut dyn FnMut(Incoming)) {
        self.0.poll(&mut |incoming| {
            if let Incoming::Packet(_, _, packet) = incoming {
                self.1.packets().received.push(packet.into());
            }
            handle(incoming);
        });
    }

    fn failure(&mut self) -> Option<Reason> {
        self.0.failure()
    }

    fn run(&mut self, command: Command<&[u8]>) {
        if let Command::Send(_, _, packet) = command {
            self.1.packets().sent.push(packet.into());
        }
        self.0.run(command);
    }

    fn flush(&mut self) {
        self.0.flush();
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.0.wait(most)
    }

    fn traffic(&self) -> Traffic {
        self.0.traffic()
    }
}
