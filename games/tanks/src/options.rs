//! The command line.

use std::time::Duration;

use clap::Parser;
use panzer::{LinkProfile, Text};
use panzer_tanks::rules::MAX_PLAYERS;

const HOSTED_BOTS: usize = 5;

/// A tank game on Panzer. With no flags, it asks whether to play against bots, to host or to join.
#[derive(Debug, Clone, Parser)]
#[command(version)]
pub struct Options {
    /// Join the match with this invite or code, or at this address
    #[arg(long, value_name = "ADDR", group = "role")]
    pub join: Option<String>,
    /// Host a match on this address and play in it; :2809 lets other machines join
    #[arg(long, value_name = "ADDR", group = "role")]
    pub host: Option<String>,
    /// Host a match on this address, with no window
    #[arg(long, value_name = "ADDR", group = "role")]
    pub dedicated: Option<String>,
    /// Host through this `panzer relay` as well, for friends on other networks
    #[arg(long, value_name = "ADDR", conflicts_with = "join")]
    pub relay: Option<String>,
    /// Whether the first screen has chosen to host on all addresses.
    #[arg(skip)]
    pub is_open_to_friends: bool,
    /// Bots to add [default: 5 when you host and play, otherwise 0]
    #[arg(long, value_name = "N", value_parser = bots, allow_negative_numbers = true)]
    pub bots: Option<usize>,
    /// Your name, of up to 16 bytes
    #[arg(long, default_value = "Player", value_parser = name)]
    pub name: String,
    /// Play on a pretend link: lan, broadband, far, bad, or RTT_MS,JITTER_MS,LOSS_PERCENT. With
    /// --dedicated, the bots do
    #[arg(long, value_name = "NAME")]
    pub link: Option<LinkProfile>,
    /// Smooth the edges [default: true, unless there is no graphics card]
    #[arg(long, value_name = "BOOL")]
    pub antialias: Option<bool>,
    /// Stop after this many seconds
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    pub duration: Option<Duration>,
    /// Print the shots, hits and kills as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Options {
    /// Whether they leave open what to play, and leave time to ask.
    pub fn need_a_choice(&self) -> bool {
        [&self.join, &self.host, &self.dedicated].iter().all(|it| it.is_none())
            && self.bots.is_none()
            && self.duration.is_none()
    }

    pub fn bots(&self) -> usize {
        let hosts_and_plays = self.join.is_none() && self.dedicated.is_none();
        self.bots.unwrap_or(if hosts_and_plays { HOSTED_BOTS } else { 0 })
    }
}

fn bots(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|&count| count < MAX_PLAYERS);
    count.ok_or(format!("give a whole number from 0 to {}", MAX_PLAYERS - 1))
}

fn name(text: &str) -> Result<String, &'static str> {
    Text::<16>::new(text).map(|_| text.into()).map_err(|_| "a name has at most 16 bytes")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a number of seconds above 0")
}
