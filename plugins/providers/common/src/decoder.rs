//! From response bytes to the JSON of each event, or of a reply that is not a stream.

use std::mem::take;

use reeve_plugin::provider::{Event, Failure, FailureKind, StopReason, Usage};
use reeve_plugin::serde_json::{self, Value};
use reeve_plugin::sse;

use crate::{Protocol, errors, text_of};

#[derive(Default)]
pub struct Decoder<P> {
    parser: sse::Parser,
    is_stream: bool,
    /// The body so far, until it proves to be a stream.
    plain_body: Vec<u8>,
    reply: P,
    out: Events,
}

/// What has been learnt. Nothing is added after a stop or a failure.
#[derive(Default)]
pub struct Events {
    events: Vec<Event>,
    has_ended: bool,
}

impl Events {
    pub fn push(&mut self, event: Event) {
        if !self.has_ended {
            self.has_ended = matches!(event, Event::Stop(_) | Event::Failed(_));
            self.events.push(event);
        }
    }

    /// Reports `value` if it is text, and says whether it was.
    pub fn fragment(&mut self, event: fn(String) -> Event, value: &Value) -> bool {
        let text = text_of(value);
        if !text.is_empty() {
            self.push(event(text.into()));
        }
        !text.is_empty()
    }

    pub fn opaque(&mut self, data: &Value) {
        self.push(Event::Opaque(data.to_string()));
    }

    /// `input` includes what was read from the cache and what was written to it.
    pub fn usage(&mut self, input: u64, [cached, cache_written]: [u64; 2], output: u64) {
        self.push(Event::Usage(Usage { input, cached, cache_written, output, extra: None }));
    }

    pub fn stop(&mut self, reason: StopReason) {
        self.push(Event::Stop(reason));
    }

    /// Fails with the error that `holder` is, or has.
    pub fn error(&mut self, holder: &Value) {
        self.push(Event::Failed(errors::from_stream(holder.to_string().as_bytes())));
    }

    /// Fails for a stop reason that another try may well not meet.
    pub fn give_up(&mut self, reason: &str) {
        self.fail(FailureKind::Transient, format!("the server gave up on the reply ({reason})"));
    }

    pub fn fail(&mut self, kind: FailureKind, message: String) {
        self.push(Event::Failed(Failure::new(kind, message)));
    }
}

impl<P: Protocol> Decoder<P> {
    pub(crate) fn take(&mut self, bytes: &[u8]) -> Vec<Event> {
        for event in self.parser.feed(bytes) {
            self.event(&event);
        }
        if !self.is_stream {
            self.plain_body.extend_from_slice(bytes);
        }
        take(&mut self.out.events)
    }

    pub(crate) fn take_end(&mut self) -> Vec<Event> {
        if let Some(event) = self.parser.finish() {
            self.event(&event);
        }
        if !self.is_stream {
            self.whole_body();
        }
        self.reply.end(false, &mut self.out);
        take(&mut self.out.events)
    }

    fn event(&mut self, event: &sse::Event) {
        self.is_stream = true;
        match (event.data.trim(), serde_json::from_str::<Value>(&event.data)) {
            ("", _) => {}
            ("[DONE]", _) => self.reply.end(true, &mut self.out),
            (data, _) if event.name == "error" => self.out.push(Event::Failed(errors::from_stream(data.as_bytes()))),
            (_, Ok(json)) if json["type"] == "error" => self.out.error(&json),
            (_, Ok(json)) => self.json(&json),
            // A gateway's own event, such as a keep-alive.
            (data, Err(_)) if !event.name.is_empty() && !is_of_a_reply(&event.name, data) => {}
            // Skipping it could drop part of a call's arguments unnoticed.
            (_, Err(error)) => self.out.fail(FailureKind::Transient, format!("the stream is garbled: {error}")),
        }
    }

    /// An error can come in the chunk that has the usage.
    fn json(&mut self, json: &Value) {
        if json["error"].is_null() {
            return self.reply.event(json, &mut self.out);
        }
        let mut learnt = Events::default();
        self.reply.event(json, &mut learnt);
        learnt
            .events
            .into_iter()
            .filter(|event| !matches!(event, Event::Stop(_)))
            .for_each(|event| self.out.push(event));
        self.out.error(json);
    }

    fn whole_body(&mut self) {
        let body = take(&mut self.plain_body);
        match serde_json::from_slice::<Value>(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body)) {
            Ok(json) if !json["error"].is_null() || !json[0]["error"].is_null() => self.out.error(&json),
            Ok(json) if self.reply.whole(&json, &mut self.out) => {}
            // It may have been cut short, which the host finds for itself.
            Err(_) if could_be_cut(&body) => {}
            _ => {
                let message = format!("the response is not {}; check the provider's base_url and type", P::REPLY);
                self.out.fail(FailureKind::Permanent, message);
            }
        }
    }
}

fn could_be_cut(body: &[u8]) -> bool {
    let body = body.trim_ascii_start();
    let starts = ["{", "[", ":", "data", "event", "id:", "retry:", "\u{feff}"].map(str::as_bytes);
    starts.iter().any(|start| body.starts_with(start) || start.starts_with(body))
}

fn is_of_a_reply(name: &str, data: &str) -> bool {
    data.contains('"') || ["message", "content_block", "response."].iter().any(|start| name.starts_with(start))
}
