//! A socket whose datagrams can be read and forged.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use panzer::internal::transport::Socket;
use panzer_sim::VirtualSocket;

/// A socket, and the datagrams that have passed through it.
pub struct Wiretap {
    pub socket: VirtualSocket,
    pub sent: Vec<Vec<u8>>,
    pub received: Vec<Vec<u8>>,
    pub forged: VecDeque<(SocketAddr, Vec<u8>)>,
}

#[derive(Clone)]
pub struct Tapped(Arc<Mutex<Wiretap>>);

impl Tapped {
    pub fn new(socket: VirtualSocket) -> Self {
        let (sent, received, forged) = Default::default();
        Self(Arc::new(Mutex::new(Wiretap { socket, sent, received, forged })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Wiretap> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Socket for Tapped {
    fn now(&self) -> Duration {
        self.lock().socket.now()
    }

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> bool {
        let mut tap = self.lock();
        tap.sent.push(datagram.to_vec());
        tap.socket.send(to, datagram)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let mut tap = self.lock();
        if let Some((from, datagram)) = tap.forged.pop_front() {
            let length = datagram.len().min(buffer.len());
            buffer[..length].copy_from_slice(&datagram[..length]);
            return Some((from, length));
        }
        let (from, length) = tap.socket.receive(buffer)?;
        tap.received.push(buffer[..length].to_vec());
        Some((from, length))
    }

    fn random(&mut self, bytes: &mut [u8]) {
        self.lock().socket.random(bytes);
    }

    fn wait(&mut self, _most: Duration) -> bool {
        false
    }
}
