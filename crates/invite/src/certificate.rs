//! The certificates that a server shows to browsers.
//!
//! A browser pins a whole certificate, and only one that lasts under two weeks. So a key has one for
//! each week, of which every byte follows from the key and the week. A page works out the present
//! ones from the key in its invite, and an invite lasts as long as its key.
//!
//! Nothing checks a pinned certificate's signature, so it is a constant. The handshake proves that
//! the server holds the key. These bytes are part of the protocol: never change them.

use sha2::{Digest, Sha256};
use time::UtcDateTime;

use crate::key::Key;

const DAY: i64 = 86_400;
const WEEK: i64 = 7 * DAY;
/// One holds for this long before and after its week, which is by how much a clock may be wrong.
const SLACK: i64 = 3 * DAY;

const SEQUENCE: u8 = 0x30;
const VERSION_3: &[u8] = b"\xa0\x03\x02\x01\x02";
const ECDSA_WITH_SHA_256: &[u8] = b"\x30\x0a\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02";
const NAME: &[u8] = b"\x30\x11\x31\x0f\x30\x0d\x06\x03\x55\x04\x03\x0c\x06panzer";
/// The name again, as a subjectAltName. Chromium reads no certificate that has no extension.
const EXTENSIONS: &[u8] =
    b"\xa3\x15\x30\x13\x30\x11\x06\x03\x55\x1d\x11\x04\x0a\x30\x08\x82\x06panzer";
const SIGNATURE: &[u8] = b"\x03\x09\x00\x30\x06\x02\x01\x01\x02\x01\x01";

/// A key's certificate, in DER, for the week of this Unix time.
pub fn at(key: &Key, time: i64) -> Vec<u8> {
    let start = time - time.rem_euclid(WEEK);
    let validity = element(SEQUENCE, &[&date(start - SLACK), &date(start + WEEK + SLACK)]);
    // Firefox refuses two certificates with one issuer and one serial number.
    let hash = Sha256::digest([&key.0[..], &validity].concat());
    let serial = element(0x02, &[&[1], &hash[..15]]);
    let signed =
        [VERSION_3, &serial, ECDSA_WITH_SHA_256, NAME, &validity, NAME, &key.info(), EXTENSIONS];
    element(SEQUENCE, &[&element(SEQUENCE, &signed), ECDSA_WITH_SHA_256, SIGNATURE])
}

/// The SHA-256 hashes of those that a server may be showing, by a clock that reads this Unix time.
pub fn hashes_around(key: &Key, time: i64) -> [[u8; 32]; 3] {
    [-WEEK, 0, WEEK].map(|shift| Sha256::digest(at(key, time + shift)).into())
}

/// A GeneralizedTime, at midnight.
fn date(time: i64) -> Vec<u8> {
    let day = UtcDateTime::from_unix_timestamp(time).unwrap_or(UtcDateTime::UNIX_EPOCH);
    let text = format!("{:04}{:02}{:02}000000Z", day.year(), day.month() as u8, day.day());
    element(0x18, &[text.as_bytes()])
}

/// None of ours has as many as 256 bytes.
fn element(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let contents = parts.concat();
    let head: &[u8] = if contents.len() < 128 { &[tag] } else { &[tag, 0x81] };
    [head, &[contents.len() as u8], &contents].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 29 December 2026.
    const NOW: i64 = 1_798_500_000;

    #[test]
    fn a_keys_certificate_for_a_week_never_changes() {
        let certificate = at(&Key::of_any_relay(), NOW);
        let text = String::from_utf8_lossy(&certificate);
        assert!(text.contains("20261221000000Z") && text.contains("20270103000000Z"), "{text}");
        let hash = data_encoding::HEXLOWER.encode(&Sha256::digest(&certificate));
        assert_eq!(hash, "b8bb2cb509ab64f89c60f9938b21d321f42645be56842bfd3fd20cbdf99025cb");
    }

    #[test]
    fn a_page_whose_clock_is_days_out_still_expects_the_servers_certificate() {
        let key = Key::of_any_relay();
        for now in (NOW..NOW + 5 * WEEK).step_by(40_000) {
            let shown: [u8; 32] = Sha256::digest(at(&key, now)).into();
            assert!(
                [-SLACK, 0, SLACK].iter().all(|by| hashes_around(&key, now + by).contains(&shown))
            );
            assert!(!hashes_around(&key, now + 2 * WEEK).contains(&shown));
        }
    }
}
