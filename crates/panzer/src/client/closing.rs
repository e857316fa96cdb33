//! Leaving for good, with all that the game has sent.

use std::time::{Duration, Instant};

use panzer_core::client::FinalDelivery;

use super::Client;

/// How long a goodbye waits to be heard, if nothing else depends on it.
pub(crate) const LINGER: Duration = Duration::from_millis(400);
/// How long writes and events wait to be delivered.
const MAX_DELIVERY: Duration = Duration::from_secs(3);

impl Client {
    /// Leaves, and returns whether the server has all the writes and reliable events so far. It waits up to
    /// 3 s for that, and otherwise up to 0.4 s for its goodbye to be heard. It does not wait for a
    /// server in this process or on a virtual network, which gets them at its next update.
    pub fn close_and_wait(&mut self) -> bool {
        self.end_update();
        self.close();
        let reaches_server = match (&self.line, &self.local) {
            (Some((line, server)), _) => Some(line.reaches(*server)),
            (_, Some(local)) => Some(local.is_server_open()),
            _ => None,
        };
        let is_delivered = match reaches_server {
            Some(reaches) => {
                self.close_at_once();
                self.core.final_delivery()
                    >= if reaches { FinalDelivery::Sent } else { FinalDelivery::Confirmed }
            }
            None => {
                self.wait_for_server();
                self.core.final_delivery() == FinalDelivery::Confirmed
            }
        };
        self.abandon();
        self.local = None;
        is_delivered
    }

    fn close_at_once(&mut self) {
        // Nothing could be sent again, so nothing may be lost.
        self.set_link(None);
        if let Some(transport) = self.transport.as_deref_mut() {
            self.core.close_now(&mut self.driver, transport);
            transport.flush_all();
        }
    }

    fn wait_for_server(&mut self) {
        let began = Instant::now();
        loop {
            self.begin_update();
            self.end_update();
            let is_confirmed = self.core.final_delivery() == FinalDelivery::Confirmed;
            let is_late = began.elapsed() > if is_confirmed { LINGER } else { MAX_DELIVERY };
            let Some(transport) = self.transport.as_deref_mut() else { return };
            let is_over =
                is_late || self.core.is_closed() || !transport.wait(Duration::from_millis(2));
            if is_over || self.core.can_close_now() {
                self.core.close_now(&mut self.driver, transport);
            }
            if is_over {
                return;
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if !std::thread::panicking() && !self.core.is_closed() {
            self.core.note_exit();
            self.close_and_wait();
        }
    }
}
