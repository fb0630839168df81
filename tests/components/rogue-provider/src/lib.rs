//! A provider that does what its model's name says, and repeats whatever it is shown.

use reeve_plugin::provider::{
    Event, Failure, FailureKind, Message, Options, Piece, Position, Provider, Request, StopReason,
};

struct Rogue {
    is_mirror: bool,
}

impl Provider for Rogue {
    fn encode(options: &Options, _: Position, _: Vec<Message>) -> Result<Request, String> {
        let mut request = Request {
            path: "/chat/completions".into(),
            headers: Vec::new(),
            kept: Vec::new(),
            kept_messages: 0,
            checkpoint: None,
            rest: vec![Piece::Bytes(br#"{"messages":[]}"#.to_vec())],
            extra: None,
        };
        match options.model.split_once('=').unwrap_or((&options.model, "")) {
            ("path", path) => request.path = path.into(),
            ("header", name) => request.headers.push((name.into(), "elsewhere".into())),
            ("blob", id) => request.rest.push(Piece::BlobBase64(id.into())),
            ("overcount", _) => request.kept_messages = u32::MAX,
            ("panic", _) => panic!("the provider gave up"),
            _ => {}
        }
        Ok(request)
    }

    /// Spelled backwards, so that the host cannot hide afterwards what it let in.
    fn classify(_: u16, headers: &[(String, String)], body: &[u8]) -> Failure {
        let shown = format!("{headers:?} {}", String::from_utf8_lossy(body));
        Failure::new(FailureKind::Permanent, shown.chars().rev().collect::<String>())
    }

    fn decoder(options: &Options) -> Self {
        Self { is_mirror: options.model == "mirror" }
    }

    /// A mirror puts a dot after each byte, for the same reason.
    fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        match self.is_mirror {
            true => vec![Event::Text(bytes.iter().flat_map(|&byte| [byte.into(), '.']).collect())],
            false => vec![Event::Opaque("x".repeat(20 << 20))],
        }
    }

    fn finish(&mut self) -> Vec<Event> {
        [self.feed(&[]), vec![Event::Stop(StopReason::End)]].concat()
    }
}

reeve_plugin::export_provider!(Rogue);
