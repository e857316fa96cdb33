//! `panzer bots`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::builder::RangedU64ValueParser;
use panzer::internal::core::limits::MAX_CLIENTS;
use panzer::internal::service::{Access, AccessArgs, Console, Progress, Stop, words};
use panzer::{Cause, ClientConfig, LinkProfile, Reason, Schema};
use panzer_sim::{Motion, Swarm, SwarmConfig, SwarmReport};
use serde_json::json;

use crate::outcome::{Failure, Outcome, Report};
use crate::{args, open_files};

/// A step gives each bot a frame at most, so one this long means under four frames a second.
const SLOW_STEP: Duration = Duration::from_millis(250);
const SLOW_STEPS_FORGIVEN: u64 = 3;

/// Play bots against a server: real clients, each with a socket of its own
#[derive(clap::Args)]
pub struct Args {
    /// The server's invite or code, or its address, such as 127.0.0.1:2809
    #[arg(value_name = "ADDR")]
    address: String,

    /// The server's schema, which needs a @position [default: the built-in tank schema]
    #[arg(long, env = "PANZER_SCHEMA", value_name = "FILE")]
    schema: Option<PathBuf>,

    /// How many bots
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = count_from(1))]
    count: usize,

    /// Stop after this many seconds [default: at Ctrl-C]
    #[arg(long, value_name = "S", value_parser = args::seconds)]
    duration: Option<Duration>,

    /// The room to join [default: the token's, or lobby]
    #[arg(long, value_name = "R")]
    room: Option<String>,

    /// Add a pretend link: lan, broadband, far, bad, or RTT_MS,JITTER_MS,LOSS_PERCENT
    #[arg(long, value_name = "NAME")]
    link: Option<LinkProfile>,

    #[command(flatten)]
    play: Play,

    #[command(flatten)]
    access: AccessArgs,

    /// A token for all the bots. With the token secret instead, each signs its own
    #[arg(long, env = "PANZER_TOKEN", hide_env_values = true, help_heading = "Access")]
    token: Option<String>,
}

/// How bots move, here and in `serve --bots`.
#[derive(clap::Args)]
pub struct Play {
    /// How bots move: tank, stick, agile, or a CSV file of recorded movement
    #[arg(long, env = "PANZER_MOTION", value_name = "M", default_value = "tank")]
    motion: String,

    /// The side of the square that bots keep to, in the game's units
    #[arg(long, env = "PANZER_ARENA", value_name = "SIDE", default_value_t = 200.0)]
    #[arg(value_parser = args::positive)]
    arena: f64,

    /// Chooses the bots' paths [default: at random]
    #[arg(long, env = "PANZER_SEED", value_name = "N")]
    seed: Option<u64>,
}

impl Play {
    /// Starts `count` bots. `config` is given each one's name.
    pub fn swarm(
        &self,
        address: String,
        schema: Schema,
        count: usize,
        config: impl Fn(&str) -> ClientConfig + Send + 'static,
    ) -> Result<Swarm, Failure> {
        let motion = Motion::from_name(&self.motion)?;
        open_files::allow_sockets(count)?;
        Ok(Swarm::new(SwarmConfig {
            address,
            schema,
            count,
            motion,
            arena: self.arena,
            // With a fixed default, the bots of two processes would drive on top of each other.
            seed: self.seed.unwrap_or_else(|| fastrand::u64(..)),
            client_config: Box::new(move |index| config(&format!("bot-{}", index + 1))),
        })?)
    }
}

/// Parses a number of bots that one server could hold.
pub fn count_from(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=MAX_CLIENTS as u64)
}

/// Plays until it is time to stop, or until no bot is left.
pub fn run(args: Args, console: &Console) -> Outcome {
    let schema = args::schema(args.schema.as_deref())?;
    let access = Access::read(&args.access)?;
    let mut config = ClientConfig::default().room(args.room.unwrap_or_default());
    if let Some(link) = args.link {
        config = config.link(link);
    }
    let config = move |name: &str| match &args.token {
        Some(token) => config.clone().token(token),
        None => access.admit(config.clone(), name),
    };
    let mut swarm = args.play.swarm(args.address.clone(), schema, args.count, config)?;

    let (stop, mut status) = (Stop::after(args.duration)?, console.status());
    tracing::info!(address = args.address, bots = args.count, "connecting");
    let mut slow_steps = 0;
    while !stop.is_due() && !swarm.is_over() {
        let began = Instant::now();
        swarm.step();
        if began.elapsed() > SLOW_STEP {
            slow_steps += 1;
            if slow_steps == SLOW_STEPS_FORGIVEN + 1 {
                tracing::warn!("the bots cannot keep up, so their figures mislead: run fewer");
            }
        }
        status.update(|| Tally { count: args.count, swarm: swarm.report() });
    }
    let tally = Tally { count: args.count, swarm: swarm.report() };
    Ok(tally.report().with_failure(tally.failure(&args.address, stop.is_signalled())))
}

/// Whether a bot's end is anything but its server stopping in good order.
pub fn is_fault(reason: &Reason) -> bool {
    reason.cause() != Cause::Shutdown
}

struct Tally {
    count: usize,
    swarm: SwarmReport,
}

impl Tally {
    fn report(&self) -> Report {
        let SwarmReport { joined, lost, .. } = self.swarm;
        let mut text =
            format!("{joined} of {} joined, {lost} lost", words::count(self.count, "bot"));
        if joined > 0 {
            text += &format!("\n{}", self.traffic());
        }
        if let Some(reason) = self.swarm.first_reason.as_ref().filter(|_| joined > 0) {
            text += &format!("\nthe first to go was told: {reason}");
        }
        let json = json!({
            "joined": joined,
            "lost": lost,
            "visible_mean": self.swarm.visible_mean,
            "down_bytes_per_s": self.swarm.down_bytes_per_s,
            "up_bytes_per_s": self.swarm.up_bytes_per_s,
        });
        Report::new(text, json)
    }

    fn traffic(&self) -> String {
        format!(
            "each bot: {:.1} others in view, {}/s down, {}/s up",
            self.swarm.visible_mean,
            words::bytes(self.swarm.down_bytes_per_s),
            words::bytes(self.swarm.up_bytes_per_s),
        )
    }

    /// Ctrl-C while some bots are still joining is no failure.
    fn failure(&self, address: &str, interrupted: bool) -> Option<Failure> {
        let bots = words::count(self.count, "bot");
        let missing = self.count - self.swarm.joined;
        Some(Failure::Run(match &self.swarm.first_reason {
            Some(reason) if missing > 0 => format!("{missing} of {bots} did not join: {reason}"),
            Some(reason) if is_fault(reason) => {
                format!("lost {} of {bots}: {reason}", self.swarm.lost)
            }
            None if missing == self.count || (missing > 0 && !interrupted) => format!(
                "{missing} of {bots} did not join: no answer from {address} in time. Is the \
                 server running, and is --duration long enough?"
            ),
            _ => return None,
        }))
    }
}

impl Progress for Tally {
    fn live(&self) -> String {
        format!("{} of {} playing; {}", self.swarm.playing, self.count, self.traffic())
    }

    fn log(&self) {
        tracing::info!(
            playing = self.swarm.playing,
            lost = self.swarm.lost,
            visible_mean = self.swarm.visible_mean.round() as u64,
            down_bytes_per_s = self.swarm.down_bytes_per_s as u64,
            up_bytes_per_s = self.swarm.up_bytes_per_s as u64,
            "status"
        );
    }
}
