//! Warns when a client's function and the server's seem to differ.

use crate::LinkStats;
use crate::time::{Seconds, TokenBucket};

/// The mispredictions a second, and the burst of them, that the network can explain.
const TOLERATED_PER_S: f64 = 0.5;
const TOLERATED_BURST: f64 = 10.0;
/// A link that loses more than this can explain any number.
const GOOD_LINK_LOSS: f64 = 0.05;

#[derive(Debug)]
pub(super) struct MispredictionWarning {
    tolerated: TokenBucket,
    warned: bool,
}

impl Default for MispredictionWarning {
    fn default() -> Self {
        Self { tolerated: TokenBucket::new(TOLERATED_PER_S, TOLERATED_BURST), warned: false }
    }
}

impl MispredictionWarning {
    /// Counts a misprediction of an entity of this kind.
    pub fn note(&mut self, kind: &str, link: LinkStats, now: Seconds) {
        if link.loss < GOOD_LINK_LOSS
            && !self.tolerated.try_spend(now, 1.0)
            && !std::mem::replace(&mut self.warned, true)
        {
            tracing::warn!(
                "this client's `{kind}` is corrected all the time on a good link: \
                 do client and server `simulate` it with the same function, on the same map?"
            );
        }
    }
}
