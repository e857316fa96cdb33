//! Who is playing, and their traffic.

use crate::{ClientRef, Monitor, Server};

use super::console::Progress;
use super::words;

/// With the headings, this many fit a terminal of 24 lines.
const LISTED_CLIENTS: usize = 16;

/// A server's load at one moment.
pub struct Load<'a> {
    server: &'a Server,
    monitor: Option<&'a Monitor>,
    down_bytes_per_s: f64,
    up_bytes_per_s: f64,
}

impl<'a> Load<'a> {
    /// Adds up the last second of each client's link.
    pub fn of(server: &'a Server, monitor: Option<&'a Monitor>) -> Self {
        let links = server.clients().map(|client| client.stats());
        let (down_bytes_per_s, up_bytes_per_s) = links.fold((0.0, 0.0), |(down, up), link| {
            (down + link.down_bytes_per_s, up + link.up_bytes_per_s)
        });
        Self { server, monitor, down_bytes_per_s, up_bytes_per_s }
    }

    /// The log has these too, but joins soon scroll them away.
    fn addresses(&self) -> String {
        let monitor = self.monitor.map(|monitor| format!("; watch at {}", monitor_url(monitor)));
        format!("UDP {}{}; Ctrl-C stops", self.server.local_addr(), monitor.unwrap_or_default())
    }

    fn client_row(&self, client: ClientRef<'_>) -> String {
        let mut owned = client.owned().filter_map(|id| self.server.entity(id));
        let (kind, position) = owned
            .find_map(|entity| Some((entity.kind(), entity.position()?)))
            .map_or(("-", "-".into()), |(kind, [x, y, _])| (kind, format!("{x:.1}, {y:7.1}")));
        let link = client.stats();
        row([
            &client.id().to_string(),
            kind,
            &position,
            &client.in_view().count().to_string(),
            &format!("{} ms", link.rtt.as_millis()),
            &format!("{}/s", words::bytes(link.down_bytes_per_s)),
            &format!("{}/s", words::bytes(link.up_bytes_per_s)),
        ])
    }
}

fn row([client, kind, position, in_view, rtt, down, up]: [&str; 7]) -> String {
    format!("{client:>6}  {kind:<10.10}{position:>18}{in_view:>9}{rtt:>9}{down:>12}{up:>12}")
}

impl Progress for Load<'_> {
    fn live(&self) -> String {
        let stats = self.server.stats();
        if stats.clients == 0 {
            return format!("waiting for clients\n{}", self.addresses());
        }
        let mut lines = vec![row(["client", "entity", "position", "in view", "rtt", "down", "up"])];
        lines.extend(self.server.clients().take(LISTED_CLIENTS).map(|c| self.client_row(c)));
        lines.push(format!(
            "{} and {} in {}; {}/s down, {}/s up",
            words::count(stats.clients, "client"),
            words::count(stats.entities, "entity"),
            words::count(stats.rooms, "room"),
            words::bytes(self.down_bytes_per_s),
            words::bytes(self.up_bytes_per_s),
        ));
        lines.push(self.addresses());
        lines.join("\n")
    }

    fn log(&self) {
        let stats = self.server.stats();
        if stats.clients > 0 {
            tracing::info!(
                clients = stats.clients,
                entities = stats.entities,
                rooms = stats.rooms,
                down_bytes_per_s = self.down_bytes_per_s as u64,
                up_bytes_per_s = self.up_bytes_per_s as u64,
                "status"
            );
        }
    }
}

/// Where a browser finds it.
pub fn monitor_url(monitor: &Monitor) -> String {
    format!("http://{}/", monitor.local_addr())
}
