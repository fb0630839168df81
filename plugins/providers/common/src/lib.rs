//! What the built-in providers share.

mod body;
pub mod calls;
mod decoder;
pub mod errors;

use reeve_plugin::provider::{Content, Event, Failure, Message, Options, Position, Provider, Request};
use reeve_plugin::serde_json::{self, Value};

pub use crate::body::{Body, quoted};
pub use crate::decoder::{Decoder, Events};

/// One model API. A value of the type gathers one reply.
pub trait Protocol: Default + 'static {
    /// What its replies are called, for the error about one that is something else.
    const REPLY: &str;

    fn encode(options: &Options, position: Position, messages: &[Message]) -> Request;

    /// Takes one event of a stream.
    fn event(&mut self, event: &Value, out: &mut Events);

    /// Takes a reply that was not streamed. False if the body is no such reply.
    fn whole(&mut self, body: &Value, out: &mut Events) -> bool;

    /// Takes the end of a reply that has not stopped. `is_marked` if that end is `[DONE]`.
    fn end(&mut self, is_marked: bool, out: &mut Events);
}

impl<P: Protocol> Provider for Decoder<P> {
    fn encode(options: &Options, position: Position, messages: Vec<Message>) -> Result<Request, String> {
        Ok(P::encode(options, position, &messages))
    }

    fn classify(status: u16, headers: &[(String, String)], body: &[u8]) -> Failure {
        errors::from_response(status, headers, body)
    }

    fn decoder(_: &Options) -> Self {
        Self::default()
    }

    fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        self.take(bytes)
    }

    fn finish(&mut self) -> Vec<Event> {
        self.take_end()
    }
}

/// Null if it is not JSON.
pub fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// Empty unless it is an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty unless it is a string.
pub fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Zero unless it is a count, since some servers leave zeros out.
pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// All the text, without the images.
pub fn joined_text(content: &[Content]) -> String {
    let texts = content.iter().filter_map(|part| match part {
        Content::Text(text) => Some(text.as_str()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n\n")
}

pub fn images(content: &[Content]) -> impl Iterator<Item = &reeve_plugin::provider::Blob> {
    content.iter().filter_map(|part| match part {
        Content::Image(image) => Some(image),
        _ => None,
    })
}

/// Each message alone, but a reply's results together. The host gives all of those at once.
pub fn runs(messages: &[Message]) -> impl DoubleEndedIterator<Item = &[Message]> {
    messages.chunk_by(|one, next| matches!((one, next), (Message::ToolResult(_), Message::ToolResult(_))))
}

/// The images of a run of results, for an API that takes them only from the user.
pub fn images_apart(run: &[Message]) -> Vec<Content> {
    let mut content = Vec::new();
    for message in run {
        let Message::ToolResult(result) = message else { continue };
        for image in images(&result.content) {
            let caption = format!("From the result of {}: {}", result.name, first_line(&result.content));
            content.extend([Content::Text(caption), Content::Image(image.clone())]);
        }
    }
    content
}

fn first_line(content: &[Content]) -> String {
    joined_text(content).lines().next().unwrap_or_default().chars().take(200).collect()
}
