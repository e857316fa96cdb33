//! Noticing that a client's function and the server's are not the same.

use crate::LinkStats;
use crate::time::{Seconds, TokenBucket};

/// More wrong guesses than this a second, beyond a burst of that many, are not bad luck.
const BAD_LUCK: (f64, f64) = (0.5, 10.0);
/// On a link that loses more than this, they may be.
const GOOD_LINK_LOSS: f64 = 0.05;

#[derive(Debug)]
pub(super) struct MispredictionWarning {
    luck: TokenBucket,
    warned: bool,
}

impl Default for MispredictionWarning {
    fn default() -> Self {
        Self { luck: TokenBucket::new(BAD_LUCK.0, BAD_LUCK.1), warned: false }
    }
}

impl MispredictionWarning {
    /// Counts a wrong guess about an entity of this kind.
    pub fn note(&mut self, kind: &str, link: LinkStats, now: Seconds) {
        if link.loss < GOOD_LINK_LOSS
            && !self.luck.try_spend(now, 1.0)
            && !std::mem::replace(&mut self.warned, true)
        {
            tracing::warn!(
                "this client's `{kind}` is corrected all the time on a good link: \
                 do client and server `simulate` it with the same function, on the same map?"
            );
        }
    }
}
