//! Counting and logging the work that a server or a relay drops, skips or refuses under load.

use std::collections::BTreeMap;

use crate::time::{Seconds, Throttle};

/// Each kind is logged at most this often.
const LOG_PERIOD: Seconds = 5.0;

/// One kind of such work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dropped {
    /// Its name in the statistics.
    pub name: &'static str,
    /// What the log says of it.
    pub warning: &'static str,
}

macro_rules! kinds {
    ($($constant:ident $name:literal $warning:literal)*) => {
        #[allow(missing_docs)]
        impl Dropped {
            $(pub const $constant: Self = Self { name: $name, warning: $warning };)*

            /// All that a server has.
            pub const ALL: &[Self] = &[$(Self::$constant),*];
        }
    };
}

kinds! {
    CLIENTS "clients" "clients were disconnected for passing a limit"
    CONNECTIONS "connections" "attempts to connect were ignored, since too many came at once"
    DATAGRAMS "datagrams" "the system would not send some datagrams"
    EVENTS "events" "events were dropped: call poll_event until it returns nothing"
    JOINS "joins" "joins were refused: see max_clients, max_clients_per_room and max_rooms"
    MISSED_EVENTS "missed_events" "events were dropped, since too many waited for a client to resume after a restart"
    RECORDINGS "recordings" "recordings were ended early, since they could not be written"
    RELAYED "relayed" "the relay dropped datagrams that were over this host's quota: see its --host-budget"
    PASSWORD_GUESSES "password_guesses" "passwords for rooms were refused unread, since their address had tried too many"
    REQUESTS "requests" "requests were refused, since the rules did not answer within 10 s or too many were open"
    ROOM_CHANGES "room_changes" "changes of room were refused, since they came too fast or the room was full"
    SAVES "saves" "saves of the state were skipped, since the disk failed or was too slow"
    SPAWNS "spawns" "spawns were refused: see max_entities_per_owner, max_controlled_per_owner, max_persistent_per_room and max_rooms"
    STEPS "steps" "fixed steps were skipped, since they overran their period or the server stalled"
    TAKES "takes" "takes were refused, since they came too fast, the taker owns too much or the owner was silent"
    TICKS "ticks" "some entities' ticks were skipped, since the simulating function was too slow or the server stalled"
    UNRELIABLE_EVENTS "unreliable_events" "unreliable events were dropped, since too many were waiting"
    UPDATES "updates" "updates are being held back, since a client's budget or link is full: see budget_bytes_per_s"
    VIEWS "views" "entities were kept out of a view that is full"
}

#[derive(Debug, Clone, Default)]
struct Tally {
    total: u64,
    logged: u64,
    logging: Throttle,
}

/// How much of each kind has been dropped.
#[derive(Debug, Clone, Default)]
pub struct DropCounter(BTreeMap<Dropped, Tally>);

impl DropCounter {
    /// Counts so many more.
    pub fn add(&mut self, what: Dropped, count: u64) {
        if count > 0 {
            self.0.entry(what).or_default().total += count;
        }
    }

    /// Adopts a total that is counted elsewhere.
    pub fn set(&mut self, what: Dropped, total: u64) {
        self.add(what, total.saturating_sub(self.total(what)));
    }

    /// How many there have been.
    pub fn total(&self, what: Dropped) -> u64 {
        self.0.get(&what).map_or(0, |tally| tally.total)
    }

    /// Warns of what has been dropped since each kind's last warning, if that is long enough ago.
    pub fn log(&mut self, now: Seconds) {
        for (what, tally) in &mut self.0 {
            if tally.total > tally.logged && tally.logging.try_fire(now, LOG_PERIOD) {
                tracing::warn!(count = tally.total - tally.logged, "{}", what.warning);
                tally.logged = tally.total;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_logged_at_once_and_then_seldom_but_nothing_goes_unlogged() {
        let mut counter = DropCounter::default();
        let logged = [(0.0, 1), (1.0, 2), (4.0, 3), (6.0, 0)].map(|(now, count)| {
            counter.add(Dropped::STEPS, count);
            counter.log(now);
            counter.0[&Dropped::STEPS].logged
        });
        assert_eq!(logged, [1, 1, 1, 6]);
    }
}
