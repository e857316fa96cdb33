//! The update loop, for a client or a server, in every binding. It does no IO itself.
//!
//! An update receives, runs the ticks of simulated entities, and sends. The core never calls the
//! game's function, so the update stays open while the binding runs each tick:
//!
//! ```text
//! driver.begin_update(endpoint, transport);
//! while driver.next_tick(endpoint, transport, &mut tick) {
//!     the game's function changes `tick`
//!     endpoint.finish_tick(Some(&tick));
//! }
//! ```

use crate::Reason;
use crate::simulation::Tick;
use crate::time::Seconds;
use crate::transport::{Incoming, Outgoing, Transport};

/// Why ticks are skipped when a program has asked for them, and goes on without them.
const NOT_POLLED: &str = "was not run: poll for ticks after each update, until there are none";

/// A client or a server. Each update calls these in the order in which they are listed.
pub trait Endpoint {
    /// Moves time on, and acts on what the game has done since the last update.
    fn begin_update(&mut self, now: Seconds);
    /// Handles what the transport reports.
    fn handle(&mut self, incoming: Incoming);
    /// Handles the reason why the transport has given up. Only a client's does.
    fn fail(&mut self, _reason: Reason) {}
    /// Finds out which ticks of simulated entities are due.
    fn begin_simulation(&mut self);
    /// Fills `tick` with the next for the game's function to run, and returns whether there is one.
    /// `clock` is the real time, by which the function's own is measured.
    fn next_tick(&mut self, clock: Seconds, tick: &mut Tick) -> bool;
    /// Applies what the function made of that tick, or `None` if it failed.
    fn finish_tick(&mut self, result: Option<&Tick>);
    /// Does what is due, and queues packets. Any ticks that are left are skipped, and the game
    /// is told of this `failure` of its function.
    fn end_update(&mut self, failure: Option<&str>);
    /// What the transport should do next.
    fn outgoing(&mut self) -> &mut Outgoing;
}

/// Runs an endpoint's updates over a transport.
#[derive(Debug, Default)]
pub struct Driver {
    is_updating: bool,
}

impl Driver {
    /// Opens an update, and receives. One that was left open is ended first.
    pub fn begin_update(&mut self, endpoint: &mut impl Endpoint, transport: &mut dyn Transport) {
        self.end(endpoint, transport, Some(NOT_POLLED));
        endpoint.begin_update(transport.now().as_secs_f64());
        transport.poll(&mut |incoming| endpoint.handle(incoming));
        if let Some(reason) = transport.failure() {
            endpoint.fail(reason);
        }
        endpoint.begin_simulation();
        self.is_updating = true;
    }

    /// Fills `tick` with the next to run. When there is none, the update ends and this returns false.
    pub fn next_tick(
        &mut self,
        endpoint: &mut impl Endpoint,
        transport: &mut dyn Transport,
        tick: &mut Tick,
    ) -> bool {
        if self.is_updating && !endpoint.next_tick(transport.now().as_secs_f64(), tick) {
            self.end(endpoint, transport, None);
        }
        self.is_updating
    }

    /// Ends an open update without running the rest of its ticks.
    pub fn end_update(&mut self, endpoint: &mut impl Endpoint, transport: &mut dyn Transport) {
        self.end(endpoint, transport, None);
    }

    /// Whether an update has begun and not ended.
    pub fn is_updating(&self) -> bool {
        self.is_updating
    }

    fn end(
        &mut self,
        endpoint: &mut impl Endpoint,
        transport: &mut dyn Transport,
        failure: Option<&str>,
    ) {
        if std::mem::take(&mut self.is_updating) {
            endpoint.end_update(failure);
            endpoint.outgoing().drain(|command| transport.run(command));
            transport.flush();
        }
    }
}
