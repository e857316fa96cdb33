//! The `panzer` command. Each subcommand is a module with `Args` and a `run` that returns a
//! [`Report`](outcome::Report); `outcome` alone prints results and chooses exit codes.

mod args;
mod bots;
mod check;
mod compare;
mod inspect;
mod libraries;
mod lua_files;
mod new;
mod open_files;
mod outcome;
mod pack;
mod relay;
mod serve;
mod sim;
mod token;
mod typescript;

use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{Parser, Subcommand};
use panzer::internal::service::{Console, LogArgs};

/// Real-time networking for multiplayer games: C structs in, a running game server out.
#[derive(Parser)]
#[command(name = "panzer", version, max_term_width = 100)]
#[command(after_help = "To see it work: panzer serve --bots 16")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print the result as one JSON object
    #[arg(long, global = true, env = "PANZER_JSON", help_heading = "Output")]
    #[arg(value_parser = BoolishValueParser::new())]
    json: bool,

    #[command(flatten)]
    logs: LogArgs,
}

#[derive(Subcommand)]
enum Command {
    New(new::Args),
    Check(check::Args),
    Serve(Box<serve::Args>),
    Relay(relay::Args),
    Pack(pack::Args),
    Bots(bots::Args),
    Inspect(inspect::Args),
    Sim(sim::Args),
    Token(token::Args),
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| outcome::exit_with_usage(&error));
    let console = Console::open(&cli.logs);
    let outcome = match cli.command {
        Command::New(args) => new::run(args),
        Command::Check(args) => check::run(args),
        Command::Serve(args) => serve::run(*args, &console),
        Command::Relay(args) => relay::run(args, &console),
        Command::Pack(args) => pack::run(&args),
        Command::Bots(args) => bots::run(args, &console),
        Command::Inspect(args) => inspect::run(&args),
        Command::Sim(args) => sim::run(args),
        Command::Token(args) => token::run(args),
    };
    console.close();
    outcome::print(outcome, cli.json)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_flag_of_serve_has_a_variable_of_the_same_name() {
        let mut command = Cli::command();
        command.build();
        let flags = command.find_subcommand("serve").unwrap().get_arguments();
        for flag in flags.filter(|flag| flag.get_id() != "help") {
            let name = flag.get_long().unwrap_or(flag.get_id().as_str());
            let variable = format!("PANZER_{}", name.to_uppercase().replace('-', "_"));
            assert_eq!(flag.get_env(), Some(variable.as_ref()));
        }
    }
}
