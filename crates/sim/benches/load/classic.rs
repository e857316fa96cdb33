//! The posts' relay, and its clients.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use panzer::internal::transport::Traffic;
use panzer::internal::transport::socket::Udp;
use panzer_sim::Pose;
use panzer_sim::classic::{ClassicClient, ClassicRelay};

use crate::Result;
use crate::meter::{self, LIFETIME, Metronome, Served, Usage};

struct Relay(ClassicRelay, Metronome);

impl Served for Relay {
    fn tick(&mut self) {
        self.0.tick();
        self.1.wait();
    }

    fn players(&self) -> usize {
        self.0.clients()
    }

    fn traffic(&self) -> Traffic {
        self.0.traffic()
    }
}

pub fn serve(players: usize) -> Result<Usage> {
    let socket = Udp::listen(([127, 0, 0, 1], 0).into())?;
    println!("{}", socket.local_addr()?);
    let relay = ClassicRelay::new(Box::new(socket), players, Duration::ZERO);
    meter::measure(&mut Relay(relay, Metronome::new(Duration::from_secs(1) / 60)), players)
}

/// The relay's work does not depend on how anyone moves, so these stand still.
pub fn play(relay: SocketAddr, players: usize) -> Result {
    let client = |id| {
        Ok(ClassicClient::new(Box::new(Udp::towards(relay)?), relay, id as u16, Duration::ZERO))
    };
    let mut clients = (0..players).map(client).collect::<Result<Vec<_>>>()?;
    let (began, mut metronome) = (Instant::now(), Metronome::new(Duration::from_secs(1) / 60));
    let mut last = began;
    while began.elapsed() < LIFETIME {
        let elapsed = std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64();
        clients.iter_mut().for_each(|client| client.frame(&Pose::default(), elapsed));
        metronome.wait();
    }
    Ok(())
}
