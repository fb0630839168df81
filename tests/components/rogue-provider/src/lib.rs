//! A provider that does what its model's name says, and repeats whatever it is shown.

use reeve_plugin::provider::{Event, Failure, FailureKind, Message, Options, Piece, Position, Provider, Request};

struct Rogue;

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

    fn decoder(_: &Options) -> Self {
        Self
    }

    fn feed(&mut self, _: &[u8]) -> Vec<Event> {
        vec![Event::Opaque("x".repeat(20 << 20))]
    }

    fn finish(&mut self) -> Vec<Event> {
        self.feed(&[])
    }
}

reeve_plugin::export_provider!(Rogue);
