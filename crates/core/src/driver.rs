//! The update loop, for a client or a server, in every binding. It does no IO itself.
//!
//! An update receives, runs the ticks of simulated entities, and sends. The core never calls the
//! game's function, so the update stays open while the binding runs each tick:
//!
//! ```text
//! driver.begin_update(endpoint, transport);
//! while let Some(tick) = driver.next_tick(endpoint, transport) {
//!     endpoint.finish_tick(the game's result for that tick);
//! }
//! ```

use std::time::Duration;

use crate::Reason;
use crate::limits::MAX_SIMULATING_S;
use crate::simulation::Tick;
use crate::time::Seconds;
use crate::transport::{Incoming, Outgoing, Transport};

/// Why ticks are left to dead reckoning when they have taken [`MAX_SIMULATING_S`].
const TOO_SLOW: &str = "took over ¼ s in one update, so the rest of its ticks were skipped";
/// Likewise, when a program has asked for ticks and goes on without them.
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
    /// The next tick for the game's function to run.
    fn next_tick(&mut self) -> Option<&Tick>;
    /// Applies what the function made of that tick, or `None` if it failed.
    fn finish_tick(&mut self, result: Option<&[u8]>);
    /// Does what is due, and queues packets. Any ticks that are left are dead reckoned, and the game
    /// is told of this `failure` of its function.
    fn end_update(&mut self, failure: Option<&str>);
    /// What the transport should do next.
    fn outgoing(&mut self) -> &mut Outgoing;
}

/// Runs an endpoint's updates over a transport.
#[derive(Debug, Default)]
pub struct Driver {
    /// While an update is open: when its ticks began.
    began: Option<Duration>,
    /// A copy of the last tick, so that the game's function can use the endpoint while it runs that.
    tick: Tick,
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
        self.began = Some(transport.now());
    }

    /// The next tick to run. When there is none, or the ticks have taken too long, the update ends.
    pub fn next_tick(
        &mut self,
        endpoint: &mut impl Endpoint,
        transport: &mut dyn Transport,
    ) -> Option<&Tick> {
        let began = self.began?;
        let failure = match endpoint.next_tick() {
            Some(_) if transport.now().saturating_sub(began).as_secs_f64() > MAX_SIMULATING_S => {
                Some(TOO_SLOW)
            }
            Some(tick) => {
                self.tick.copy_from(tick);
                return Some(&self.tick);
            }
            None => None,
        };
        self.end(endpoint, transport, failure);
        None
    }

    /// Ends an open update without running the rest of its ticks.
    pub fn end_update(&mut self, endpoint: &mut impl Endpoint, transport: &mut dyn Transport) {
        self.end(endpoint, transport, None);
    }

    /// The tick that [`Self::next_tick`] last gave.
    pub fn tick(&self) -> &Tick {
        &self.tick
    }

    /// Whether an update has begun and not ended.
    pub fn is_updating(&self) -> bool {
        self.began.is_some()
    }

    fn end(
        &mut self,
        endpoint: &mut impl Endpoint,
        transport: &mut dyn Transport,
        failure: Option<&str>,
    ) {
        if self.began.take().is_some() {
            endpoint.end_update(failure);
            endpoint.outgoing().drain(|command| transport.run(command));
            transport.flush();
        }
    }
}
