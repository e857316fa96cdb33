//! A browser's request for a session.

use url::Url;
use web_transport_proto::{ConnectError, ConnectRequest};

use crate::origins::{LONGEST, Origins};

/// A request for this path is granted whatever its origin, and leads nowhere. It lets a page that
/// has been refused find out why, which its browser does not say.
const PROBE: &str = "/probe";

/// The result of reading the start of a browser's first stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Request {
    Unfinished,
    Malformed,
    /// From a page that is not allowed.
    Foreign,
    Probe,
    Play,
}

impl Request {
    /// Reads all that has come of the stream.
    pub fn read(mut bytes: &[u8], origins: &Origins) -> Self {
        let is_short = bytes.len() < LONGEST;
        let request = match ConnectRequest::decode(&mut bytes) {
            Ok(request) => request,
            Err(ConnectError::UnexpectedEnd) if is_short => return Self::Unfinished,
            Err(_) => return Self::Malformed,
        };
        let origin = request.headers.get("origin").map_or(&[][..], |it| it.as_bytes());
        match request.url.path() {
            PROBE => Self::Probe,
            _ if origins.allow(origin) => Self::Play,
            _ => Self::Foreign,
        }
    }

    /// What a page at `origin` sends, for tests.
    pub fn sample(origin: &str) -> Vec<u8> {
        let mut request =
            ConnectRequest::new(Url::parse("https://[::1]:2809/panzer").expect("it is a URL"));
        request
            .headers
            .extend(origin.parse().ok().map(|it| (web_transport_proto::http::header::ORIGIN, it)));
        let mut bytes = Vec::new();
        request.encode(&mut bytes).expect("its headers are text");
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_are_compared_as_browsers_spell_them() {
        let origins =
            Origins::read(" HTTPS://Game.example:443/play/, http://localhost:8000\n").unwrap();
        let from = |origin| Request::read(&Request::sample(origin), &origins);
        assert_eq!(["https://game.example", "http://localhost:8000"].map(from), [Request::Play; 2]);
        let others =
            ["http://game.example", "https://game.example.org", "http://localhost", "null"];
        assert_eq!(others.map(from), [Request::Foreign; 4]);
        assert_eq!(Request::read(&Request::sample("null"), &Origins::default()), Request::Play);
    }

    #[test]
    fn what_is_no_origin_is_named() {
        for given in ["game.example", "localhost:8000", "*", "https://*.example", "file:///a"] {
            assert!(Origins::read(given).unwrap_err().to_string().contains(given));
        }
    }

    #[test]
    fn a_request_may_come_in_pieces() {
        let whole = Request::sample("https://game.example");
        for length in 0..whole.len() {
            assert_eq!(Request::read(&whole[..length], &Origins::default()), Request::Unfinished);
        }
    }
}
