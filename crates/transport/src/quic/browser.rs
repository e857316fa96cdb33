//! The server's end of a WebTransport session: as little of HTTP/3 as leads to one stream and datagrams.

use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{
    Connection, ConnectionError, Dir, ReadError, Side, StreamId, TransportErrorCode,
};
use web_transport_proto::http::StatusCode;
use web_transport_proto::{ConnectResponse, Setting, Settings, VarInt};

use super::request::Request;
use super::tls::BROWSERS_PROTOCOL;
use crate::origins::Origins;

/// Ahead of each datagram: a quarter of the id of the request's stream, which is the first.
pub(super) const DATAGRAM_PREFIX: u8 = 0;
/// At the start of the game's stream: its type, and the id of the request's.
const STREAM_PREFIX: &[u8] = &[0x40, 0x41, 0];
/// The limit on sessions as later drafts of the standard number it, which Safari goes by.
const MAX_SESSIONS: u32 = 0x14e9_cd29;
/// With those drafts comes flow control for each session, whose credit starts at zero. QUIC's own limits are
/// enough here, so these settings grant bytes and streams of both directions without end.
const INITIAL_CREDITS: [u32; 3] = [0x2b61, 0x2b64, 0x2b65];
const ENDLESS: u64 = 1 << 60;

/// A change in a session's state.
pub(super) enum Progress {
    None,
    /// The page has opened the game's stream, and these are the first bytes of that.
    Opened(StreamId, Vec<u8>),
    /// It has closed the session, or has broken the rules.
    Over,
}

#[derive(Default)]
pub(super) struct Browser {
    /// Once its request has been answered.
    request: Option<Request>,
    is_open: bool,
    /// What has come of the stream that it is waiting for.
    bytes: Vec<u8>,
    /// HTTP/3's own, which are read and dropped. A browser would take their closing for an error.
    side_streams: Vec<StreamId>,
}

impl Browser {
    /// Greets the peer of a connection whose handshake is done, if that is a browser.
    pub fn greet(quic: &mut Connection) -> Option<Self> {
        let handshake = quic.crypto_session().handshake_data()?.downcast::<HandshakeData>().ok()?;
        handshake.protocol.filter(|protocol| protocol == BROWSERS_PROTOCOL)?;
        let (mut settings, mut bytes) = (Settings::default(), Vec::new());
        settings.enable_webtransport(1);
        settings.insert(Setting(VarInt::from_u32(MAX_SESSIONS)), VarInt::from_u32(1));
        for credit in INITIAL_CREDITS {
            settings.insert(Setting(VarInt::from_u32(credit)), VarInt::from_u64(ENDLESS).ok()?);
        }
        settings.encode(&mut bytes);
        // One that leaves us no room for this gets no further, and runs out of time.
        let control = quic.streams().open(Dir::Uni);
        control.map(|control| quic.send_stream(control).write(&bytes));
        Some(Self::default())
    }

    /// Reads whatever has come, but for the game's stream once that is open.
    pub fn advance(&mut self, quic: &mut Connection, origins: &Origins) -> Progress {
        self.side_streams.extend(std::iter::from_fn(|| quic.streams().accept(Dir::Uni)));
        self.side_streams.retain(|&stream| drain(quic, stream, &mut Vec::new()));
        while quic.streams().accept(Dir::Bi).is_some() {}

        let [asking, playing] = [0, 1].map(|index| StreamId::new(Side::Client, Dir::Bi, index));
        let mut later = Vec::new();
        if !drain(quic, asking, if self.request.is_none() { &mut self.bytes } else { &mut later }) {
            return Progress::Over;
        }
        match self.request {
            None => self.answer(quic, asking, origins),
            Some(Request::Play) if !self.is_open => self.open(quic, playing),
            Some(_) => Progress::None,
        }
    }

    fn answer(&mut self, quic: &mut Connection, stream: StreamId, origins: &Origins) -> Progress {
        let request = Request::read(&self.bytes, origins);
        let status = match request {
            Request::Unfinished => return Progress::None,
            Request::Malformed => return Progress::Over,
            Request::Foreign => StatusCode::FORBIDDEN,
            Request::Probe | Request::Play => StatusCode::OK,
        };
        (self.request, self.bytes) = (Some(request), Vec::new());
        let mut answer = Vec::new();
        let is_sent = ConnectResponse::new(status).encode(&mut answer).is_ok()
            && quic.send_stream(stream).write(&answer) == Ok(answer.len());
        if is_sent { Progress::None } else { Progress::Over }
    }

    fn open(&mut self, quic: &mut Connection, stream: StreamId) -> Progress {
        let is_alive = drain(quic, stream, &mut self.bytes);
        match self.bytes.strip_prefix(STREAM_PREFIX).map(<[u8]>::to_vec) {
            Some(first) => {
                (self.is_open, self.bytes) = (true, Vec::new());
                Progress::Opened(stream, first)
            }
            None if is_alive && STREAM_PREFIX.starts_with(&self.bytes) => Progress::None,
            None => Progress::Over,
        }
    }
}

/// Whether a browser has ended its connection by choice, as it does when the tab is closed.
pub(super) fn is_deliberate(error: &ConnectionError) -> bool {
    match error {
        ConnectionError::ApplicationClosed(_) => true,
        ConnectionError::ConnectionClosed(close) => {
            close.error_code == TransportErrorCode::NO_ERROR
        }
        _ => false,
    }
}

/// Appends what has come on a stream, and returns whether more may.
fn drain(quic: &mut Connection, stream: StreamId, into: &mut Vec<u8>) -> bool {
    let mut stream = quic.recv_stream(stream);
    let Ok(mut chunks) = stream.read(true) else { return false };
    loop {
        match chunks.next(usize::MAX) {
            Ok(Some(chunk)) => into.extend_from_slice(&chunk.bytes),
            outcome => return outcome == Err(ReadError::Blocked),
        }
    }
}
