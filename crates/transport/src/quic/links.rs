//! An endpoint's connections, and which of them need attention.

use std::time::{Duration, Instant};

use panzer_core::transport::{Command, ConnectionId, Incoming};
use quinn_proto::{ConnectionEvent, ConnectionHandle, Endpoint};

use super::SendDatagram;
use super::link::{Link, Peer};
use crate::clock::WakingClock;

#[derive(Default)]
struct Slot {
    link: Option<Box<Link>>,
    next_timeout: Option<Instant>,
    is_listed: bool,
}

pub(super) struct Links {
    pub endpoint: Endpoint,
    /// As of the last poll or flush.
    pub now: Instant,
    /// QUIC counts in instants. Ours are this one plus the socket's time, which may be virtual.
    epoch: Instant,
    clock: WakingClock,
    /// By the endpoint's handle.
    slots: Vec<Slot>,
    /// The slots to flush.
    listed: Vec<usize>,
    generation: u32,
    buffer: Vec<u8>,
}

impl Links {
    /// Its connections' generations follow `generation`.
    pub fn new(endpoint: Endpoint, now: Duration, generation: u32) -> Self {
        let (epoch, clock) = (Instant::now(), WakingClock::new(now));
        let (slots, listed, buffer) = Default::default();
        Self { endpoint, now: epoch + now, epoch, clock, slots, listed, generation, buffer }
    }

    pub fn set_time(&mut self, now: Duration) {
        self.now = self.epoch + self.clock.read(now);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Link> {
        self.slots.iter().filter_map(|slot| slot.link.as_deref())
    }

    pub fn add(&mut self, (handle, quic): (ConnectionHandle, quinn_proto::Connection), peer: Peer) {
        self.slots.resize_with(self.slots.len().max(handle.0 + 1), Slot::default);
        self.generation = self.generation.wrapping_add(1);
        let id = ConnectionId { index: handle.0 as u32, generation: self.generation };
        self.slots[handle.0].link = Some(Box::new(Link::new(quic, id, peer, self.now)));
        self.with_link(handle.0, |_, _| {});
    }

    pub fn receive(
        &mut self,
        to: ConnectionHandle,
        event: ConnectionEvent,
        handle: &mut dyn FnMut(Incoming),
    ) {
        self.with_link(to.0, |link, now| link.follow(now, handle, |quic| quic.handle_event(event)));
    }

    /// Runs the timers that are due.
    pub fn wake(&mut self, handle: &mut dyn FnMut(Incoming)) {
        for index in 0..self.slots.len() {
            if self.slots[index].next_timeout.is_some_and(|next_timeout| next_timeout <= self.now) {
                self.with_link(index, |link, now| link.wake(now, handle));
            }
        }
    }

    /// Runs a command, unless its connection has gone.
    pub fn run(&mut self, command: &Command<&[u8]>) {
        let (Command::Send(id, ..) | Command::HangUp(id)) = *command else { return };
        self.with_link(id.index as usize, |link, now| match *command {
            _ if link.id != id => {}
            Command::Send(_, delivery, packet) => link.send(delivery, packet, now),
            _ => link.close(now),
        });
    }

    /// Acts on a link, and then lists it for the next flush or sets its timer.
    fn with_link(&mut self, index: usize, act: impl FnOnce(&mut Link, Instant)) {
        let Some(Slot { link: Some(link), next_timeout, is_listed }) = self.slots.get_mut(index)
        else {
            return;
        };
        act(link, self.now);
        if !link.is_due(self.now) {
            *next_timeout = link.next_timeout();
        } else if !std::mem::replace(is_listed, true) {
            self.listed.push(index);
        }
    }

    /// Has the next flush send all that each link holds, without pacing.
    pub fn stop_pacing(&mut self) {
        for index in 0..self.slots.len() {
            self.with_link(index, |link, _| link.stop_pacing());
        }
    }

    pub fn flush(&mut self, wire: SendDatagram) {
        for index in self.listed.drain(..) {
            let slot = &mut self.slots[index];
            let Some(link) = &mut slot.link else { continue };
            while let Some(event) = link.quic.poll_endpoint_events() {
                let answer = self.endpoint.handle_event(ConnectionHandle(index), event);
                answer.into_iter().for_each(|answer| link.quic.handle_event(answer));
            }
            link.flush(self.now, &mut self.buffer, wire);
            (slot.next_timeout, slot.is_listed) = (link.next_timeout(), false);
            if link.quic.is_drained() {
                *slot = Slot::default();
            }
        }
    }
}
