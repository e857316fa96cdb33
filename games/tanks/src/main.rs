//! The `panzer-tanks` command: it starts the server, the bots and the window that its flags ask for.

mod options;
mod window;

use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clap::Parser;
use panzer::{Client, ClientConfig, Error, Server};
use panzer_tanks::host::{self, Worker};
use panzer_tanks::{Totals, game, rules};

use crate::options::Options;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Everything that runs beside the window.
struct Session {
    options: Options,
    /// Where this process's clients connect.
    address: String,
    /// Where the match is, for people to read.
    caption: String,
    server: Option<Worker<Totals>>,
    bots: Worker<()>,
    began: Instant,
}

fn main() {
    let options = Options::parse();
    if let Err(error) = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed)) {
        eprintln!("warning: Ctrl-C will not say goodbye to the other players: {error}");
    }
    let session = Session::start(options).unwrap_or_else(|error| {
        fail(&error, if matches!(error, Error::Invalid(_)) { 2 } else { 1 })
    });
    if session.options.dedicated.is_none() {
        return window::open(session);
    }
    while !session.is_over() {
        std::thread::sleep(Duration::from_millis(20));
    }
    session.finish(Totals::default(), None)
}

impl Session {
    fn start(options: Options) -> Result<Self, Error> {
        let (address, caption, server) = match &options.join {
            Some(address) => {
                // Refuses a mistyped address before a window opens.
                Client::connect(address, game::schema(), ClientConfig::default())?;
                (address.clone(), address.clone(), None)
            }
            None => {
                let server = bind(options.host.as_deref().or(options.dedicated.as_deref()))?;
                let address = server.local_addr();
                eprintln!("hosting on {address}");
                let caption = format!("hosting on {address}");
                (address.to_string(), caption, Some(host::serve(server)))
            }
        };
        let link = options.link.filter(|_| options.dedicated.is_some());
        let config = link.into_iter().fold(ClientConfig::default(), ClientConfig::link);
        let bots = host::add_bots(&address, options.bots(), &config)?;
        Ok(Self { options, address, caption, server, bots, began: Instant::now() })
    }

    fn is_over(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
            || self.options.duration.is_some_and(|duration| self.began.elapsed() >= duration)
            || self.bots.has_failed()
            || self.server.as_ref().is_some_and(Worker::has_failed)
    }

    /// Stops, reports and exits. A host reports the whole match, and a guest its `own` shots.
    fn finish(self, own: Totals, failure: Option<String>) -> ! {
        let bots = self.bots.stop();
        let totals = self.server.map_or(Ok(own), Worker::stop);
        let Totals { shots, hits, kills } =
            bots.and(totals).unwrap_or_else(|error| fail(&error, 1));
        let report = match self.options.json {
            true => serde_json::json!({ "shots": shots, "hits": hits, "kills": kills }).to_string(),
            false => format!("shots {shots}, hits {hits}, kills {kills}"),
        };
        let unwritten = writeln!(std::io::stdout(), "{report}").err();
        match failure.or(unwritten.map(|error| format!("cannot write the result: {error}"))) {
            Some(failure) => fail(&failure, 1),
            None => std::process::exit(0),
        }
    }
}

/// Listens where asked, or else on loopback: on Panzer's port if it is free.
fn bind(address: Option<&str>) -> Result<Server, Error> {
    let bind = |address| Server::bind(address, game::schema(), rules::server_config());
    match (bind(address.unwrap_or("127.0.0.1")), address) {
        (Err(Error::Io(error)), None) if error.kind() == ErrorKind::AddrInUse => {
            bind("127.0.0.1:0")
        }
        (outcome, _) => outcome,
    }
}

fn fail(error: &dyn std::fmt::Display, code: i32) -> ! {
    eprintln!("error: {error}");
    std::process::exit(code)
}
