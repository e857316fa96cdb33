//! How a command ends: its result on standard output, its failure on standard error, and the
//! exit code.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use serde_json::{Value, json};

/// What a command returns.
pub type Outcome = Result<Report, Failure>;

/// A command's result, for people and for programs.
#[derive(Debug)]
pub struct Report {
    text: String,
    json: Value,
    failure: Option<Failure>,
}

impl Report {
    /// `json` must be an object.
    pub fn new(text: impl Into<String>, json: Value) -> Self {
        Self { text: text.into(), json, failure: None }
    }

    /// For a run that has figures worth printing, and may still have failed.
    pub fn with_failure(self, failure: Option<Failure>) -> Self {
        Self { failure, ..self }
    }
}

/// Why a command did not succeed.
#[derive(Debug)]
pub enum Failure {
    /// Bad usage or a bad file: exit code 2.
    Input(String),
    /// Anything else: exit code 1.
    Run(String),
}

impl Failure {
    fn exit_code(&self) -> ExitCode {
        ExitCode::from(if matches!(self, Self::Input(_)) { 2 } else { 1 })
    }

    /// Reports from the schema parser and from clap come with their own heading.
    fn message(&self) -> &str {
        let (Self::Input(message) | Self::Run(message)) = self;
        message.strip_prefix("error: ").unwrap_or(message).trim_end()
    }
}

impl From<panzer::Error> for Failure {
    fn from(error: panzer::Error) -> Self {
        use panzer::Error::{Invalid, Record, Schema};
        match error {
            Schema(_) | Record(_) | Invalid(_) => Self::Input(error.to_string()),
            _ => Self::Run(error.to_string()),
        }
    }
}

impl From<panzer::SchemaError> for Failure {
    fn from(error: panzer::SchemaError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<panzer_sim::Error> for Failure {
    fn from(error: panzer_sim::Error) -> Self {
        match error {
            panzer_sim::Error::Panzer(error) => error.into(),
            error => Self::Input(error.to_string()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Run(error.to_string())
    }
}

/// Prints an outcome. As JSON it is always one object, which has an `error` if the command failed.
pub fn print(outcome: Outcome, as_json: bool) -> ExitCode {
    let Report { text, mut json, mut failure } =
        outcome.unwrap_or_else(|failure| Report::new("", json!({})).with_failure(Some(failure)));
    if let Some(failure) = &failure {
        json["error"] = failure.message().into();
    }
    if let Err(error) = print_result(&if as_json { json.to_string() } else { text }) {
        failure.get_or_insert(Failure::Run(format!("cannot write the result: {error}")));
    }
    failure.map_or(ExitCode::SUCCESS, |failure| {
        writeln!(io::stderr(), "error: {}", failure.message()).ok();
        failure.exit_code()
    })
}

/// Ends the process with clap's help, version or complaint, keeping the promise of `--json`.
pub fn exit_with_usage(error: &clap::Error) -> ! {
    if error.use_stderr() && std::env::args_os().any(|arg| arg == "--json") {
        let failure = Failure::Input(error.to_string());
        print_result(&json!({ "error": failure.message() }).to_string()).ok();
    }
    error.exit()
}

fn print_result(result: &str) -> io::Result<()> {
    if result.is_empty() {
        return Ok(());
    }
    match writeln!(io::stdout(), "{}", result.trim_end()) {
        // The reader, such as `head`, has all that it wanted.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
