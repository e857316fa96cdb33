//! Pretend links: delay, jitter and loss.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use fastrand_contrib::RngExt;

use crate::Error;

/// The mean length of an outage on a bursty link, in seconds.
const MEAN_OUTAGE: f64 = 0.1;
const MAX_DELAY: Duration = Duration::from_secs(10);

/// A kind of network link, to play or simulate on.
///
/// Each direction delays a datagram by half the round trip plus normal jitter, so datagrams can
/// overtake each other. It parses from a name, or from `rtt_ms,jitter_ms,loss_percent`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LinkProfile {
    rtt: Duration,
    jitter: Duration,
    loss: f64,
    bursty: bool,
}

const NAMED: [(&str, LinkProfile); 4] = [
    ("lan", LinkProfile::LAN),
    ("broadband", LinkProfile::BROADBAND),
    ("far", LinkProfile::FAR),
    ("bad", LinkProfile::BAD),
];

impl LinkProfile {
    /// A 2 ms round trip, 0.2 ms of jitter and no loss.
    pub const LAN: Self = Self::preset(2, 200, 0.0, false);
    /// A 40 ms round trip, 3 ms of jitter and 0.5% loss.
    pub const BROADBAND: Self = Self::preset(40, 3_000, 0.005, false);
    /// A 120 ms round trip, 10 ms of jitter and 2% loss.
    pub const FAR: Self = Self::preset(120, 10_000, 0.02, false);
    /// A 250 ms round trip, 40 ms of jitter, and 8% loss in outages of 100 ms on average.
    pub const BAD: Self = Self::preset(250, 40_000, 0.08, true);
    #[doc(hidden)]
    pub const PERFECT: Self = Self::preset(0, 0, 0.0, false);

    const fn preset(rtt_ms: u64, jitter_us: u64, loss: f64, bursty: bool) -> Self {
        Self {
            rtt: Duration::from_millis(rtt_ms),
            jitter: Duration::from_micros(jitter_us),
            loss,
            bursty,
        }
    }

    /// A link of your own. `jitter` is one direction's standard deviation, and `loss` the share
    /// of datagrams lost, from 0 to 1.
    pub fn new(rtt: Duration, jitter: Duration, loss: f64) -> Result<Self, Error> {
        if rtt.max(jitter) > MAX_DELAY || !(0.0..=1.0).contains(&loss) {
            let rule = "a link's round trip and jitter are at most 10 s, and its loss 0 to 100%";
            return Err(Error::Invalid(rule.into()));
        }
        Ok(Self { rtt, jitter, loss, bursty: false })
    }

    /// Its round-trip time.
    pub fn rtt(&self) -> Duration {
        self.rtt
    }
}

impl FromStr for LinkProfile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Some((_, link)) =
            NAMED.iter().find(|(name, _)| text.trim().eq_ignore_ascii_case(name))
        {
            return Ok(*link);
        }
        let number = |part: &str| part.trim().trim_end_matches(['m', 's', '%']).parse::<f64>().ok();
        let millis = |ms: f64| Duration::try_from_secs_f64(ms / 1000.0).ok();
        let numbers: Option<Vec<f64>> = text.split(',').map(number).collect();
        if let Some(&[rtt, jitter, loss]) = numbers.as_deref()
            && let Some((rtt, jitter)) = millis(rtt).zip(millis(jitter))
        {
            return Self::new(rtt, jitter, loss / 100.0);
        }
        Err(Error::Invalid(format!(
            "{text:?} is not a link: use lan, broadband, far or bad, \
             or round trip ms, jitter ms and loss %, as in 80,5,1"
        )))
    }
}

impl fmt::Display for LinkProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ms = |time: Duration| (time.as_secs_f64() * 1000.0) as f32;
        match NAMED.iter().find(|(_, link)| link == self) {
            Some((name, _)) => f.pad(name),
            None => f.pad(&format!(
                "{},{},{}",
                ms(self.rtt),
                ms(self.jitter),
                (self.loss * 100.0) as f32
            )),
        }
    }
}

/// One direction of a link.
#[derive(Debug, Default)]
pub struct LinkDirection {
    is_down: bool,
    /// When a bursty link next goes down or comes up.
    flips_at: Option<f64>,
}

impl LinkDirection {
    /// When a datagram that is sent at `now` arrives, if it does.
    pub fn arrival(
        &mut self,
        link: &LinkProfile,
        now: Duration,
        rng: &mut fastrand::Rng,
    ) -> Option<Duration> {
        let lost =
            if link.bursty { self.is_down_at(link, now, rng) } else { rng.f64() < link.loss };
        let rtt = link.rtt.as_secs_f64();
        let delay = rng.f64_normal(rtt / 2.0, link.jitter.as_secs_f64()).max(rtt / 4.0);
        (!lost).then(|| now + Duration::from_secs_f64(delay))
    }

    fn is_down_at(&mut self, link: &LinkProfile, now: Duration, rng: &mut fastrand::Rng) -> bool {
        let (now, mean_uptime) = (now.as_secs_f64(), MEAN_OUTAGE * (1.0 / link.loss - 1.0));
        let flips_at = self.flips_at.get_or_insert_with(|| now + mean_uptime * exponential(rng));
        while *flips_at <= now {
            self.is_down = !self.is_down;
            *flips_at += exponential(rng) * if self.is_down { MEAN_OUTAGE } else { mean_uptime };
        }
        self.is_down
    }
}

fn exponential(rng: &mut fastrand::Rng) -> f64 {
    -(1.0 - rng.f64()).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_link_has_its_stated_delay_jitter_and_loss() {
        for (name, link) in NAMED {
            let (mut direction, mut rng) = (LinkDirection::default(), fastrand::Rng::with_seed(1));
            let sent = (0..200_000).map(|n| Duration::from_millis(10 * n));
            let delays: Vec<f64> = sent
                .filter_map(|now| {
                    Some((direction.arrival(&link, now, &mut rng)? - now).as_secs_f64())
                })
                .collect();
            let count = delays.len() as f64;
            let mean = delays.iter().sum::<f64>() / count;
            let deviation =
                (delays.iter().map(|delay| (delay - mean).powi(2)).sum::<f64>() / count).sqrt();

            assert!((1.0 - count / 200_000.0 - link.loss).abs() <= link.loss * 0.1, "{name}");
            assert!((2.0 * mean / link.rtt.as_secs_f64() - 1.0).abs() < 0.02, "{name}");
            assert!((deviation / link.jitter.as_secs_f64() - 1.0).abs() < 0.1, "{name}");
            assert_eq!(link.to_string().parse::<LinkProfile>().unwrap(), link);
        }
    }
}
