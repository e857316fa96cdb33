//! Bots: real clients, each with its own socket, on real time.

use std::time::{Duration, Instant};

use panzer::internal::transport::{Lookup, Target, Traffic, Trust};
use panzer::{Cause, Client, ClientConfig, ClientEvent, EntityId, Reason, Schema};

use crate::pose::TICK;
use crate::{Error, Motion, Mover, Pose, PoseWriter};

/// Frames a second for a whole swarm, within which each bot gets from 20 to 60.
const FRAME_BUDGET: f64 = 30_000.0;
/// A bot's figures count from this long after its join, when the world has arrived.
const SETTLE: f64 = 1.5;
const GOODBYE_TIMEOUT: Duration = Duration::from_secs(3);

/// What a swarm is to do.
pub struct SwarmConfig {
    /// The server's address, invite or code.
    pub address: String,
    /// Its schema, which needs an entity with a `@position`.
    pub schema: Schema,
    /// How many bots.
    pub count: usize,
    /// How they move.
    pub motion: Motion,
    /// They keep to the square from 0 to this.
    pub arena: f64,
    /// Decides where they start and what they do.
    pub seed: u64,
    /// The config of the bot with each index.
    pub client_config: Box<dyn Fn(usize) -> ClientConfig + Send>,
}

/// How a swarm has fared. The rates and the mean are per bot.
#[derive(Debug, Clone, Default)]
pub struct SwarmReport {
    /// Bots that got in.
    pub joined: usize,
    /// Of those, the ones that were disconnected against their will.
    pub lost: usize,
    /// Bots that are in now.
    pub playing: usize,
    /// Other people's entities in view.
    pub visible_mean: f64,
    /// Bytes from the server, with all headers.
    pub down_bytes_per_s: f64,
    /// Bytes to it.
    pub up_bytes_per_s: f64,
    /// Why the first bot that was refused or lost was.
    pub first_reason: Option<Reason>,
}

/// Sums over the time that bots have played.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    seconds: f64,
    /// Entities in view, times seconds.
    visible: f64,
    bytes_down: u64,
    bytes_up: u64,
}

struct Bot {
    client: Client,
    mover: Mover,
    pose_writer: PoseWriter,
    /// The time of the mover's last tick, and of the bot's last frame.
    ticked_at: f64,
    played_at: f64,
    traffic: Traffic,
    entity: Option<EntityId>,
    joined_at: Option<f64>,
    visible: usize,
    done: bool,
}

impl Bot {
    fn pose(&mut self, now: f64, scale: f64) {
        // After a stall there is no use in replaying it all.
        self.ticked_at = self.ticked_at.max(now - 1.0);
        while now - self.ticked_at >= TICK {
            self.mover.tick();
            self.ticked_at += TICK;
        }
        let pose = self.mover.pose.advanced(now - self.ticked_at);
        self.pose_writer.strike(&Pose {
            position: pose.position * scale,
            velocity: pose.velocity * scale,
            ..pose
        });
    }
}

/// Many bots on one thread. Dropping it lets them all leave.
pub struct Swarm {
    bots: Vec<Bot>,
    /// Shrinks the motion to fit the schema's `@max-speed`.
    scale: f64,
    began: Instant,
    /// Bots take their frames in turn, evenly spread.
    next: usize,
    next_at: f64,
    frame: f64,
    /// Over all the time played, and over the settled part of it.
    tallies: [Tally; 2],
    report: SwarmReport,
}

impl Swarm {
    /// Opens every bot's socket. They join as [`Self::step`] is called.
    pub fn new(config: SwarmConfig) -> Result<Self, Error> {
        if !(config.arena > 0.0 && config.arena <= 1e9) {
            return Err(Error::Input(format!(
                "the arena's side must be from 0 to 1e9, not {}",
                config.arena
            )));
        }
        let pose_writer = PoseWriter::new(&config.schema)?;
        let scale =
            pose_writer.max_speed().map_or(1.0, |most| (most / config.motion.top_speed()).min(1.0));
        // One look-up, instead of a thread for each bot.
        let Target { place, trust, .. } = Target::read(&config.address)?;
        let addresses =
            Lookup::start(&place).and_then(Lookup::finish).map_err(panzer::Error::from)?;
        let mut seeds = fastrand::Rng::with_seed(config.seed);
        let bot = |index: usize| {
            let mut pose_writer = pose_writer.clone();
            pose_writer.set_name(&format!("bot {}", index + 1));
            let mut client = Client::connect_to_any(
                &addresses,
                config.schema.clone(),
                match &trust {
                    Trust::Unverified => (config.client_config)(index),
                    named => (config.client_config)(index).trust(named.clone()),
                },
            )?;
            client.stop_drawing();
            Ok(Bot {
                client,
                mover: Mover::new(config.motion.clone(), config.arena / scale, true, seeds.u64(..)),
                pose_writer,
                ticked_at: 0.0,
                played_at: 0.0,
                traffic: Traffic::default(),
                entity: None,
                joined_at: None,
                visible: 0,
                done: false,
            })
        };
        let bots = (0..config.count).map(bot).collect::<Result<_, Error>>()?;
        let frame = 1.0 / (FRAME_BUDGET / config.count as f64).clamp(20.0, 60.0);
        let (began, (tallies, report)) = (Instant::now(), Default::default());
        Ok(Self { bots, scale, began, next: 0, next_at: 0.0, frame, tallies, report })
    }

    /// Gives every bot this many frames a second, whatever their number.
    pub fn set_frame_rate(&mut self, fps: f64) {
        self.frame = 1.0 / fps;
    }

    /// Plays the frames that are due, and sleeps a little if there is time.
    pub fn step(&mut self) {
        let now = self.began.elapsed().as_secs_f64();
        self.next_at = self.next_at.max(now - self.frame);
        while self.next_at <= now && !self.bots.is_empty() {
            self.play(self.next);
            self.next = (self.next + 1) % self.bots.len();
            self.next_at += self.frame / self.bots.len() as f64;
        }
        let wake_at = Duration::from_secs_f64(self.next_at.max(now + 0.001));
        std::thread::sleep(wake_at.saturating_sub(self.began.elapsed()));
    }

    fn play(&mut self, index: usize) {
        let (bot, now) = (&mut self.bots[index], self.began.elapsed().as_secs_f64());
        if bot.done {
            return;
        }
        bot.pose(now, self.scale);
        if let Some(entity) = bot.entity {
            // The server's rules may have taken it away, and then the bot just watches.
            bot.client.set(entity, &bot.pose_writer).ok();
        }
        bot.client.update();
        while let Some(event) = bot.client.poll_event() {
            match event {
                ClientEvent::Joined => {
                    (bot.joined_at, bot.entity) =
                        (Some(now), bot.client.spawn(&bot.pose_writer).ok());
                    self.report.joined += 1;
                    self.report.playing += 1;
                }
                ClientEvent::Entered { .. } => bot.visible += 1,
                ClientEvent::Exited { entity, .. } | ClientEvent::Despawned { entity, .. } => {
                    bot.visible -= usize::from(Some(entity) != bot.entity);
                }
                ClientEvent::Disconnected(reason) => {
                    bot.done = true;
                    self.report.playing -= usize::from(bot.joined_at.is_some());
                    if reason.cause() != Cause::Left {
                        self.report.lost += usize::from(bot.joined_at.is_some());
                        self.report.first_reason.get_or_insert(reason);
                    }
                }
                _ => {}
            }
        }

        let before = std::mem::replace(&mut bot.traffic, bot.client.traffic());
        let elapsed = now - std::mem::replace(&mut bot.played_at, now);
        let tallies =
            bot.joined_at.map_or(0, |joined_at| if now - joined_at > SETTLE { 2 } else { 1 });
        for tally in &mut self.tallies[..tallies] {
            tally.seconds += elapsed;
            tally.visible += elapsed * bot.visible as f64;
            tally.bytes_down += bot.traffic.bytes_in - before.bytes_in;
            tally.bytes_up += bot.traffic.bytes_out - before.bytes_out;
        }
    }

    /// How it has fared so far. The first moments after a join count only if there is little else.
    pub fn report(&self) -> SwarmReport {
        let [all, settled] = self.tallies;
        let tally = if settled.seconds > all.seconds / 4.0 { settled } else { all };
        let per_s = |sum: f64| if tally.seconds > 0.0 { sum / tally.seconds } else { 0.0 };
        SwarmReport {
            visible_mean: per_s(tally.visible),
            down_bytes_per_s: per_s(tally.bytes_down as f64),
            up_bytes_per_s: per_s(tally.bytes_up as f64),
            ..self.report.clone()
        }
    }

    /// Whether every bot has been disconnected.
    pub fn is_over(&self) -> bool {
        self.bots.iter().all(|bot| bot.done)
    }
}

/// They say goodbye together, since each alone would wait for its answer.
impl Drop for Swarm {
    fn drop(&mut self) {
        self.bots.iter_mut().for_each(|bot| bot.client.close());
        let began = Instant::now();
        while !self.is_over() && began.elapsed() < GOODBYE_TIMEOUT {
            self.step();
        }
        self.bots.drain(..).for_each(|mut bot| bot.client.abandon());
    }
}
