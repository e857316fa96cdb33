//! A browser's request for a WebSocket.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use panzer_core::limits::MAX_PACKET;
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::handshake::{HandshakeError, MidHandshake};
use tungstenite::http::StatusCode;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ServerHandshake, WebSocket};

use super::stream::Stream;
use crate::origins::Origins;

/// With this query, a request is granted whatever its origin, and leads nowhere. It lets a page that
/// has been refused find out why, which its browser does not say.
const PROBE: &str = "probe";
/// The most that waits for a reader. Only reliable packets can fill it, and those are few.
const MAX_BACKLOG: usize = 256 << 10;

/// What a granted request has said.
#[derive(Debug, Clone, Copy)]
pub(super) struct Visitor {
    pub is_probe: bool,
    /// Whom the nearest proxy says that it is for.
    pub forwarded_for: Option<IpAddr>,
}

pub(super) struct Handshake {
    state: MidHandshake<ServerHandshake<Stream, RequestCheck>>,
    visitor: Arc<OnceLock<Visitor>>,
}

pub(super) enum Progress {
    Waiting(Box<Handshake>),
    Done(Box<WebSocket<Stream>>, Visitor),
    Failed,
}

struct RequestCheck {
    origins: Origins,
    visitor: Arc<OnceLock<Visitor>>,
}

impl Handshake {
    pub fn new(stream: Stream, origins: Origins) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(4096)
            .max_write_buffer_size(MAX_BACKLOG)
            .max_frame_size(Some(1 + MAX_PACKET))
            .max_message_size(Some(1 + MAX_PACKET));
        let visitor = Arc::<OnceLock<_>>::default();
        let check = RequestCheck { origins, visitor: visitor.clone() };
        Self { state: ServerHandshake::start(stream, check, Some(config)), visitor }
    }

    pub fn advance(self) -> Progress {
        let Self { state, visitor } = self;
        match (state.handshake(), visitor.get().copied()) {
            (Ok(socket), Some(visitor)) => Progress::Done(socket.into(), visitor),
            (Err(HandshakeError::Interrupted(state)), _)
                if state.get_ref().get_ref().allowance > 0 =>
            {
                Progress::Waiting(Self { state, visitor }.into())
            }
            _ => Progress::Failed,
        }
    }
}

impl Callback for RequestCheck {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let (headers, is_probe) = (request.headers(), request.uri().query() == Some(PROBE));
        // A request with no origin is not from a page.
        if !is_probe && headers.get("origin").is_some_and(|it| !self.origins.allow(it.as_bytes())) {
            let mut refusal = ErrorResponse::new(None);
            *refusal.status_mut() = StatusCode::FORBIDDEN;
            return Err(refusal);
        }
        let chain =
            headers.get_all("x-forwarded-for").iter().next_back().and_then(|it| it.to_str().ok());
        let forwarded_for = chain.and_then(|it| it.rsplit(',').next()?.trim().parse().ok());
        self.visitor.get_or_init(|| Visitor { is_probe, forwarded_for });
        Ok(response)
    }
}
