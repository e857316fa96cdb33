//! Starts the binary, follows its log and collects its result.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use panzer::{Client, ClientConfig, ClientEvent, Schema};
use serde_json::Value;

/// Nothing waits this long unless the test is failing.
pub const TIMEOUT: Duration = Duration::from_secs(90);
pub const MINIMAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/minimal.h");
pub const SECRET: &str = "0123456789abcdef0123456789abcdef";

/// `panzer` with these words as arguments, and none of the caller's settings.
pub fn panzer(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_panzer"));
    for (name, _) in std::env::vars_os() {
        if ["PANZER_", "AGONES_"].iter().any(|ours| name.to_string_lossy().starts_with(ours)) {
            command.env_remove(name);
        }
    }
    command.args(words.split_whitespace());
    command
}

/// `panzer serve` on free ports, with JSON results and logs unless `flags` say otherwise.
pub fn serve(flags: &str) -> Command {
    let mut command = panzer(&format!("serve --json {flags}"));
    command.envs([
        ("PANZER_LISTEN", "127.0.0.1:0"),
        ("PANZER_MONITOR", "127.0.0.1:0"),
        ("PANZER_LOG_FORMAT", "json"),
        // A test may leave a client alone while it waits for something else.
        ("PANZER_TIMEOUT", "300"),
    ]);
    command
}

/// Runs a command to its end.
pub fn run(command: &mut Command) -> Ended {
    Running::start(command).end()
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// Its one JSON object, once its exit code is seen to be `code`.
    #[track_caller]
    pub fn json(&self, code: i32) -> Value {
        assert_eq!(self.code, Some(code), "{self:#?}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, code: i32, cause: &str) {
        assert!(self.code == Some(code) && self.stderr.contains(cause), "no {cause}: {self:#?}");
    }
}

/// A command that may still be running. Dropping it kills it.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    stderr: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stderr, (sender, lines)) = (child.stderr.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(stderr).lines().map_while(Result::ok).all(|l| sender.send(l).is_ok())
        });
        Self { child, lines, stderr: String::new() }
    }

    /// The next line of standard error that contains `text`.
    #[track_caller]
    pub fn line(&mut self, text: &str) -> String {
        let deadline = Instant::now() + TIMEOUT;
        while let Ok(line) = self.lines.recv_timeout(deadline.duration_since(Instant::now())) {
            self.stderr += &format!("{line}\n");
            if line.contains(text) {
                return line;
            }
        }
        panic!("no {text} in {}", self.stderr);
    }

    /// The next JSON log with this message.
    #[track_caller]
    pub fn log(&mut self, message: &str) -> Value {
        serde_json::from_str(&self.line(&format!(r#""message":"{message}""#))).unwrap()
    }

    /// Waits for a server to listen, and returns where.
    pub fn address(&mut self) -> String {
        self.log("listening")["address"].as_str().unwrap().into()
    }

    /// The address of a server's monitor. Ask for [`Self::address`] first.
    pub fn monitor(&mut self) -> String {
        self.log("monitor")["url"].as_str().unwrap().split('/').nth(2).unwrap().into()
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn end(mut self) -> Ended {
        let mut stdout = self.child.stdout.take().unwrap();
        let stdout = std::thread::spawn(move || std::io::read_to_string(&mut stdout).unwrap());
        let code = eventually(|| self.child.try_wait().unwrap()).code();
        let stderr = self.lines.iter().fold(self.stderr.clone(), |all, line| all + &line + "\n");
        Ended { code, stdout: stdout.join().unwrap(), stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// Tries until there is something.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(began.elapsed() < TIMEOUT, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A client of the built-in schema that is in its room, or else why it was refused.
pub fn join(address: &str, config: ClientConfig) -> Result<Client, String> {
    let mut client = Client::connect(address, Schema::tanks(), config.timeout(TIMEOUT)).unwrap();
    let answer = next_event(&mut client, |event| match event {
        ClientEvent::Joined => Some(Ok(())),
        ClientEvent::Disconnected(reason) => Some(Err(reason.to_string())),
        _ => None,
    });
    answer.map(|()| client)
}

/// Plays a client until `pick` takes one of its events.
pub fn next_event<T>(client: &mut Client, pick: impl Fn(ClientEvent) -> Option<T>) -> T {
    eventually(|| {
        client.update();
        std::iter::from_fn(|| client.poll_event()).find_map(&pick)
    })
}

/// The whole response to a `GET`.
pub fn get(address: &str, path: &str) -> String {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// A file in a folder that lasts as long as the first of the pair.
pub fn file(name: &str, bytes: impl AsRef<[u8]>) -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    (folder, path)
}
