//! Standard error: logs, with a live status beneath them on a terminal.
//!
//! A thread of its own does the writing, so a paused terminal or a full pipe never stalls a tick.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use tracing::level_filters::LevelFilter;

/// Enough for the most clients to join and leave before a slow reader loses a line.
const BACKLOG: usize = 16_384;
/// How long the end of a command waits for its logs to be read.
const CLOSING_WAIT: Duration = Duration::from_secs(2);
const LIVE_PERIOD: Duration = Duration::from_millis(250);
/// Without a terminal, the status is logged once early, and then seldom.
const FIRST_LOGGED: Duration = Duration::from_secs(2);
const LOGGED_PERIOD: Duration = Duration::from_secs(10);

/// The flags for logs, which every command takes.
#[derive(clap::Args)]
#[group(id = "logs")]
#[command(next_help_heading = "Output")]
pub struct Args {
    /// The least that is logged
    #[arg(long, global = true, env = "PANZER_LOG_LEVEL", value_name = "LEVEL")]
    #[arg(default_value = "info", ignore_case = true, value_parser = levels())]
    log_level: LevelFilter,

    /// The form of each line of the log
    #[arg(long, global = true, env = "PANZER_LOG_FORMAT", value_name = "FORMAT")]
    #[arg(default_value = "text")]
    log_format: Format,
}

fn levels() -> impl TypedValueParser<Value = LevelFilter> {
    PossibleValuesParser::new(["off", "error", "warn", "info", "debug"])
        .try_map(|level| level.parse::<LevelFilter>())
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
}

enum Message {
    Log(Vec<u8>),
    Status(String),
    Close(SyncSender<()>),
}

/// The way to the writing thread.
#[derive(Clone)]
struct Outbox {
    messages: SyncSender<Message>,
    dropped_logs: Arc<AtomicUsize>,
}

impl Write for Outbox {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.messages.try_send(Message::Log(line.to_vec())).is_err() {
            self.dropped_logs.fetch_add(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The process's standard error.
#[derive(Clone)]
pub struct Console {
    outbox: Outbox,
    is_live: bool,
}

impl Console {
    /// Starts logging, unless the program has its own subscriber.
    pub fn open(args: &Args) -> Self {
        let (messages, inbox) = mpsc::sync_channel(BACKLOG);
        let outbox = Outbox { messages, dropped_logs: Arc::default() };
        let dropped_logs = outbox.dropped_logs.clone();
        std::thread::spawn(move || write_messages(inbox, &dropped_logs));

        let writer = outbox.clone();
        let logs = tracing_subscriber::fmt()
            .with_max_level(args.log_level)
            .with_target(false)
            .with_writer(move || writer.clone());
        let installed = match args.log_format {
            Format::Text => logs.try_init(),
            Format::Json => logs.json().flatten_event(true).try_init(),
        };
        let is_terminal =
            io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|t| t != "dumb");
        let wants_status = args.log_format == Format::Text && args.log_level >= LevelFilter::INFO;
        Self { outbox, is_live: is_terminal && wants_status && installed.is_ok() }
    }

    /// A status for a command that runs for a while.
    pub fn status(&self) -> Status {
        let first = if self.is_live { LIVE_PERIOD } else { FIRST_LOGGED };
        Status { console: self.clone(), due: Instant::now() + first }
    }

    /// Clears the status, and waits a moment for the last logs to be written.
    pub fn close(&self) {
        let (done, closed) = mpsc::sync_channel(1);
        if self.outbox.messages.try_send(Message::Close(done)).is_ok() {
            closed.recv_timeout(CLOSING_WAIT).ok();
        }
    }
}

/// How a run is going.
pub trait Progress {
    /// For a terminal, where it replaces the last. It may have several lines.
    fn live(&self) -> String;

    /// For anywhere else, as an occasional line of the log.
    fn log(&self);
}

/// Shows [`Progress`] as often as suits the console.
pub struct Status {
    console: Console,
    due: Instant,
}

impl Status {
    /// Call it often: `progress` is only measured when it is due to be shown.
    pub fn update<P: Progress>(&mut self, progress: impl FnOnce() -> P) {
        let now = Instant::now();
        if now < self.due {
            return;
        }
        if self.console.is_live {
            self.due = now + LIVE_PERIOD;
            self.console.outbox.messages.try_send(Message::Status(progress().live())).ok();
        } else {
            self.due = now + LOGGED_PERIOD;
            progress().log();
        }
    }
}

fn write_messages(inbox: Receiver<Message>, dropped_logs: &AtomicUsize) {
    let mut status: Option<ProgressBar> = None;
    for message in inbox {
        match message {
            Message::Log(line) => {
                let write = || io::stderr().write_all(&line).ok();
                status.as_ref().map_or_else(write, |status| status.suspend(write));
            }
            Message::Status(text) => status.get_or_insert_with(status_area).set_message(text),
            Message::Close(done) => {
                status.take().inspect(ProgressBar::finish_and_clear);
                done.send(()).ok();
            }
        }
        let dropped = dropped_logs.swap(0, Ordering::Relaxed);
        if dropped > 0 {
            tracing::warn!(dropped, "standard error is not read fast enough: logs were lost");
        }
    }
}

fn status_area() -> ProgressBar {
    let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
    ProgressBar::no_length().with_style(style)
}
