//! What each path gives.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use super::health::Health;
use super::http::Response;
use super::inspection::Inspection;
use super::metrics::{self, Metrics};
use super::queries::QuerySender;
use super::scene::{Choice, Scene};
use super::target::Target;

const SCRIPT: &str = "text/javascript; charset=utf-8";

/// The path, type and text of each of the page's files.
const FILES: [(&str, &str, &str); 12] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/internal/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/internal/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/internal/choice.js", SCRIPT, include_str!("page/choice.js")),
    ("/internal/gestures.js", SCRIPT, include_str!("page/gestures.js")),
    ("/internal/inspector.js", SCRIPT, include_str!("page/inspector.js")),
    ("/internal/labels.js", SCRIPT, include_str!("page/labels.js")),
    ("/internal/main.js", SCRIPT, include_str!("page/main.js")),
    ("/internal/map.js", SCRIPT, include_str!("page/map.js")),
    ("/internal/silence.js", SCRIPT, include_str!("page/silence.js")),
    ("/internal/table.js", SCRIPT, include_str!("page/table.js")),
    ("/internal/units.js", SCRIPT, include_str!("page/units.js")),
];

pub struct Routes {
    pub query_sender: QuerySender,
    pub health: Arc<Health>,
    /// Whether only this machine is meant to see it.
    pub is_private: bool,
}

impl Routes {
    pub fn answer(&self, request: &Target<'_>) -> Response {
        if self.is_private && request.host.is_some_and(could_be_rebound) {
            return Response::line("403 Forbidden", "ask for localhost, or for an IP address");
        }
        let no_answer = || unavailable("the server has not answered");
        match request.path {
            "/healthz" => match self.health.fault(Instant::now()) {
                Some(fault) => unavailable(fault),
                None => Response::line("200 OK", "ok"),
            },
            "/metrics" => self.query_sender.ask(Metrics::read).map_or_else(no_answer, |metrics| {
                Response::ok(metrics::CONTENT_TYPE, metrics.into_text())
            }),
            "/internal/scene" => {
                let choice = Choice::from_query(request.query);
                let scene =
                    self.query_sender.ask(move |server, ticks| Scene::read(server, ticks, &choice));
                scene.map_or_else(no_answer, |scene| Response::ok("application/json", scene.json()))
            }
            "/internal/entity" => {
                let Choice { room, entity, .. } = Choice::from_query(request.query);
                let found = self.query_sender.ask(move |server, _| {
                    Inspection::read(server, &room.unwrap_or_default(), entity)
                });
                found.map_or_else(no_answer, |found| Response::ok("application/json", found.json()))
            }
            path => match FILES.iter().find(|(name, ..)| *name == path) {
                Some(&(_, content_type, text)) => Response::ok(content_type, text),
                None => Response::line("404 Not Found", "try /, /metrics or /healthz"),
            },
        }
    }
}

fn unavailable(why: &str) -> Response {
    Response::line("503 Service Unavailable", why)
}

/// A web site can point its own name at 127.0.0.1, and then read from it in a visitor's browser.
/// The `Host` header gives that away.
fn could_be_rebound(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    let is_address = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    !is_address && !name.eq_ignore_ascii_case("localhost")
}
