//! A client's socket for a server whose name has several addresses.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use super::contract::Socket;
use super::udp::Udp;

const MAX_ADDRESSES: usize = 8;
/// Each address has this long to itself before the next is tried as well.
const HEAD_START: Duration = Duration::from_millis(200);

/// Writes to each address in turn, and keeps to the first that answers. Whichever that is, the
/// transport knows it by the first.
pub struct Candidates {
    all: Vec<(Box<dyn Socket>, SocketAddr)>,
    chosen: Option<usize>,
    first_sent_at: Option<Duration>,
}

impl Candidates {
    /// A socket towards those of `addresses` whose family this machine has, and what to dial on it.
    pub fn towards(addresses: &[SocketAddr]) -> io::Result<(Box<dyn Socket>, SocketAddr)> {
        let (mut all, mut failure) = (Vec::<(Box<dyn Socket>, _)>::new(), None);
        for &address in addresses.iter().take(MAX_ADDRESSES) {
            match Udp::towards(address) {
                Ok(socket) => all.push((Box::new(socket), address)),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        match all.len() {
            0 => Err(failure.unwrap_or_else(|| io::ErrorKind::AddrNotAvailable.into())),
            1 => Ok(all.remove(0)),
            _ => {
                let first = all[0].1;
                Ok((Box::new(Self { all, chosen: None, first_sent_at: None }), first))
            }
        }
    }
}

impl Socket for Candidates {
    fn now(&self) -> Duration {
        self.all[0].0.now()
    }

    fn send(&mut self, _first: SocketAddr, datagram: &[u8]) -> bool {
        let now = self.now();
        let waited = now - *self.first_sent_at.get_or_insert(now);
        let (from, count) =
            self.chosen.map_or((0, 1 + waited.div_duration_f64(HEAD_START) as usize), |it| (it, 1));
        let tried = self.all[from..].iter_mut().take(count);
        tried.fold(false, |sent, (socket, address)| socket.send(*address, datagram) || sent)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let (first, range) =
            (self.all[0].1, self.chosen.map_or(0..self.all.len(), |it| it..it + 1));
        range.into_iter().find_map(|index| {
            let (socket, address) = &mut self.all[index];
            let (from, length) = socket.receive(buffer)?;
            self.chosen = if from == *address { Some(index) } else { self.chosen };
            Some((if from == *address { first } else { from }, length))
        })
    }

    fn random(&mut self, bytes: &mut [u8]) {
        self.all[0].0.random(bytes);
    }

    fn wait(&mut self, most: Duration) -> bool {
        self.all[self.chosen.unwrap_or(0)].0.wait(most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::socket::Network;

    #[test]
    fn it_moves_on_from_an_address_that_is_silent_and_keeps_to_one_that_answers() {
        let (network, buffer) = (Network::new(1), &mut [0; 8]);
        let [(mut dead, dead_line), (mut alive, alive_line)] =
            [(); 2].map(|()| network.socket(None));
        let towards = |address| (Box::new(network.socket(None).0) as Box<dyn Socket>, address);
        let (first, all) =
            (dead_line.address(), [dead_line.address(), alive_line.address()].map(towards).into());
        let mut client = Candidates { all, chosen: None, first_sent_at: None };

        client.send(first, b"a");
        assert!(alive.receive(buffer).is_none());
        network.advance_to(HEAD_START);
        client.send(first, b"b");
        let (from, _) = alive.receive(buffer).unwrap();
        alive.send(from, b"yes");
        assert_eq!(client.receive(buffer), Some((first, 3)));
        client.send(first, b"c");
        assert_eq!(std::iter::from_fn(|| dead.receive(buffer)).count(), 2);
        assert!(alive.receive(buffer).is_some());
    }
}
