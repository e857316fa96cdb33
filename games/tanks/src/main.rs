//! The `panzer-tanks` command: it starts the server, the bots and the window that its flags ask for.

mod options;
mod window;

use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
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
    /// A host's invite, unless only this machine can join, and its code once a relay has answered.
    invite: Option<String>,
    code: Arc<OnceLock<String>>,
    server: Option<Worker<Totals>>,
    bots: Worker<()>,
    began: Instant,
}

fn main() {
    let options = Options::parse();
    if let Err(error) = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed)) {
        eprintln!("warning: Ctrl-C will not say goodbye to the other players: {error}");
    }
    if options.need_a_choice() {
        return window::open(options, None);
    }
    let session = Session::start(options).unwrap_or_else(|error| {
        fail(&error, if matches!(error, Error::Invalid(_)) { 2 } else { 1 })
    });
    if session.options.dedicated.is_none() {
        return window::open(session.options.clone(), Some(session));
    }
    while !session.is_over() {
        std::thread::sleep(Duration::from_millis(20));
    }
    session.finish(Totals::default(), None)
}

impl Session {
    fn start(options: Options) -> Result<Self, Error> {
        let (mut invite, code) = (None, Arc::<OnceLock<_>>::default());
        let (address, caption, server) = match &options.join {
            Some(address) => {
                // Refuses a mistyped address before a window opens.
                Client::connect(address, game::schema(), ClientConfig::default())?;
                let place = address.trim().trim_start_matches("panzer://").split('#').next();
                (address.clone(), place.unwrap_or_default().to_owned(), None)
            }
            None => {
                let server = bind(&options)?;
                let address = server.local_addr();
                invite = Some(server.invite()).filter(|_| !address.ip().is_loopback());
                let lines = format!("hosting on {address}\ninvite: {}\n", server.invite());
                eprint!("{lines}");
                let caption = format!("hosting on {address}");
                (address.to_string(), caption, Some(host::serve(server, code.clone())))
            }
        };
        let link = options.link.filter(|_| options.dedicated.is_some());
        let config = link.into_iter().fold(ClientConfig::default(), ClientConfig::link);
        let bots = host::add_bots(&address, options.bots(), &config)?;
        Ok(Self { options, address, caption, invite, code, server, bots, began: Instant::now() })
    }

    /// What to send to friends.
    fn invitation(&self) -> Option<&String> {
        self.code.get().or(self.invite.as_ref())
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

/// Listens where asked, or else on Panzer's port if it is free: on loopback, unless friends may come.
fn bind(options: &Options) -> Result<Server, Error> {
    let config = options.relay.iter().fold(rules::server_config(), panzer::ServerConfig::relay);
    let bind = |address: &str| Server::bind(address, game::schema(), config.clone());
    let asked = options.host.as_deref().or(options.dedicated.as_deref());
    let usual =
        if options.is_open_to_friends || options.relay.is_some() { "" } else { "127.0.0.1" };
    match (bind(asked.unwrap_or(&format!("{usual}:{}", panzer::DEFAULT_PORT))), asked) {
        (Err(Error::Io(error)), None) if error.kind() == ErrorKind::AddrInUse => {
            bind(&format!("{usual}:0"))
        }
        (outcome, _) => outcome,
    }
}

fn fail(error: &dyn std::fmt::Display, code: i32) -> ! {
    eprintln!("error: {error}");
    std::process::exit(code)
}
