//! The limits on handshakes, and on how often one address may try to connect.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use panzer_core::time::{Seconds, TokenBucket};
pub(crate) use panzer_core::transport::subscriber;

/// Each handshake costs a key exchange and a signature, so more in one poll could delay a tick.
pub(crate) const HANDSHAKES_A_POLL: usize = 16;
/// The most handshakes that are begun and not finished.
pub(crate) const MAX_HALF_OPEN: usize = 512;
pub(crate) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

/// Enough for a LAN party behind one NAT to join at once.
const BURST: f64 = 128.0;
const PER_S: f64 = 16.0;
/// Load tests and the plain gateway connect from this machine.
const LOOPBACK_FACTOR: f64 = 128.0;
/// The most addresses remembered. While that many are trying, new ones wait.
const MAX_ADDRESSES: usize = 16_384;

#[derive(Debug, Default)]
pub(crate) struct AddressThrottle {
    buckets: HashMap<IpAddr, TokenBucket>,
    swept_at: Seconds,
}

impl AddressThrottle {
    pub fn allows(&mut self, ip: IpAddr, now: Seconds) -> bool {
        if now - self.swept_at > 1.0 {
            self.swept_at = now;
            self.buckets.retain(|_, bucket| !bucket.is_full(now));
        }
        let key = subscriber(ip);
        let factor = if key.is_loopback() { LOOPBACK_FACTOR } else { 1.0 };
        if self.buckets.len() >= MAX_ADDRESSES && !self.buckets.contains_key(&key) {
            return false;
        }
        let bucket =
            self.buckets.entry(key).or_insert(TokenBucket::new(PER_S * factor, BURST * factor));
        bucket.try_spend(now, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_is_slowed_and_others_are_not() {
        let mut throttle = AddressThrottle::default();
        let mut allowed =
            |ip: &str, now| (0..4000).filter(|_| throttle.allows(ip.parse().unwrap(), now)).count();
        assert_eq!(allowed("192.0.2.1", 0.0), 128);
        assert_eq!(allowed("::ffff:192.0.2.1", 1.0), 16);
        assert_eq!(allowed("192.0.2.2", 1.0), 128);
        assert_eq!(allowed("2001:db8::1", 1.0) + allowed("2001:db8::2", 1.0), 128);
        assert_eq!(allowed("127.0.0.1", 1.0), 4000);
    }
}
