//! `panzer token`.

use std::time::Duration;

use panzer::internal::service::TokenArgs;
use serde_json::json;

use crate::args;
use crate::outcome::{Failure, Outcome, Report};

/// Sign a token that lets a player into a server that has a token secret
#[derive(clap::Args)]
pub struct Args {
    /// The player that it names
    #[arg(long, value_name = "NAME")]
    player: String,

    /// The only room that it opens [default: any]
    #[arg(long, value_name = "R")]
    room: Option<String>,

    /// For how many seconds it can be used to join
    #[arg(long, value_name = "S", default_value = "600", value_parser = args::seconds)]
    lifetime: Duration,

    #[command(flatten)]
    tokens: TokenArgs,
}

/// Prints the token alone, so that a shell can capture it.
pub fn run(args: Args) -> Outcome {
    let Args { player, room, lifetime, tokens } = args;
    let issuer = tokens.read()?.ok_or_else(|| {
        let ways = "--token-secret-file, PANZER_TOKEN_SECRET or --token-secret";
        Failure::Input(format!("give the server's token secret, with {ways}"))
    })?;
    let token = issuer.issue(&player, room.as_deref(), lifetime)?;
    let json = json!({ "token": token });
    Ok(Report::new(token, json))
}
