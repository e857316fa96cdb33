//! The flags of `panzer serve`.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use panzer::internal::service::ServerArgs;

use crate::bots;

/// Run a server for a schema
#[derive(clap::Args)]
pub struct Args {
    /// A C header [default: the built-in tank schema]
    #[arg(env = "PANZER_SCHEMA")]
    pub schema: Option<PathBuf>,

    /// A Lua file that returns `function(server)`: the game's rules
    #[arg(long, env = "PANZER_RULES", value_name = "FILE")]
    pub rules: Option<PathBuf>,

    /// Also take plain ENet clients, which send the schema's @packet structs, on this UDP address
    #[arg(long, env = "PANZER_PLAIN", value_name = "ADDR")]
    pub plain: Option<String>,

    /// Let plain clients in although the server is protected. They have no credentials, so anyone
    /// who reaches their port can play
    #[arg(long, env = "PANZER_PLAIN_UNPROTECTED", value_parser = BoolishValueParser::new())]
    pub plain_unprotected: bool,

    #[command(flatten)]
    pub server: ServerArgs,

    /// Play this many bots on the server
    #[arg(long, env = "PANZER_BOTS", value_name = "N", default_value_t = 0)]
    #[arg(value_parser = bots::count_from(0), help_heading = "Bots")]
    pub bots: usize,

    #[command(flatten, next_help_heading = "Bots")]
    pub play: bots::Play,
}
