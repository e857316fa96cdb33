//! The floor: a bare loop that sends and receives as many datagrams, as large, as often.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use panzer::internal::tick_period;
use panzer::internal::transport::socket::Udp;
use panzer::internal::transport::{Socket, Traffic};

use crate::meter::{self, LIFETIME, Metronome, Served, Usage};
use crate::{FLUSH_HZ, Result};

/// Datagrams of one size at one rate.
struct Stream {
    datagram: Vec<u8>,
    per_s: f64,
    began: Instant,
    sent: usize,
}

impl Stream {
    fn new(per_s: f64, bytes_per_s: f64) -> Self {
        Self {
            datagram: vec![0; (bytes_per_s / per_s) as usize - 28],
            per_s,
            began: Instant::now(),
            sent: 0,
        }
    }

    /// The numbers of those that are due.
    fn due(&mut self) -> std::ops::Range<usize> {
        let total = (self.began.elapsed().as_secs_f64() * self.per_s) as usize;
        std::mem::replace(&mut self.sent, total)..total
    }
}

struct Floor {
    socket: Udp,
    /// Only used until all have been heard from.
    heard: BTreeSet<SocketAddr>,
    peers: Vec<SocketAddr>,
    players: usize,
    stream: Stream,
    metronome: Metronome,
}

impl Served for Floor {
    fn tick(&mut self) {
        let mut buffer = [0; 1500];
        while let Some((from, _)) = self.socket.receive(&mut buffer) {
            if self.peers.len() < self.players && self.heard.insert(from) {
                self.peers.push(from);
            }
        }
        for number in self.stream.due().filter(|_| self.peers.len() == self.players) {
            self.socket.send(self.peers[number % self.players], &self.stream.datagram);
        }
        self.metronome.wait();
    }

    fn players(&self) -> usize {
        self.peers.len()
    }

    fn traffic(&self) -> Traffic {
        Traffic::default()
    }
}

pub fn serve(players: usize, like: Usage) -> Result<Usage> {
    let socket = Udp::listen(([127, 0, 0, 1], 0).into())?;
    println!("{}", socket.local_addr()?);
    let (stream, metronome) = (
        Stream::new(like.datagrams_out, like.bytes_out),
        Metronome::new(tick_period(players, FLUSH_HZ)),
    );
    meter::measure(
        &mut Floor {
            socket,
            heard: BTreeSet::new(),
            peers: Vec::new(),
            players,
            stream,
            metronome,
        },
        players,
    )
}

pub fn play(server: SocketAddr, players: usize, like: Usage) -> Result {
    let mut sockets =
        (0..players).map(|_| Udp::towards(server)).collect::<std::io::Result<Vec<_>>>()?;
    let (mut stream, mut metronome) =
        (Stream::new(like.datagrams_in, like.bytes_in), Metronome::new(Duration::from_millis(1)));
    let mut buffer = [0; 1500];
    while stream.began.elapsed() < LIFETIME {
        for number in stream.due() {
            let socket = &mut sockets[number % players];
            while socket.receive(&mut buffer).is_some() {}
            socket.send(server, &stream.datagram);
        }
        metronome.wait();
    }
    Ok(())
}
