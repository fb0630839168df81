//! OpenAI's Chat Completions API, with the deviations of the servers that imitate it.

mod calls;
mod decode;
mod echo;
mod encode;
mod errors;

use reeve_plugin::provider::{Event, Failure, Message, Options, Position, Provider, Request};

struct OpenAiChat(decode::Decoder);

impl Provider for OpenAiChat {
    fn encode(options: &Options, position: Position, messages: Vec<Message>) -> Result<Request, String> {
        encode::request(options, position, messages)
    }

    fn classify(status: u16, headers: &[(String, String)], body: &[u8]) -> Failure {
        errors::from_response(status, headers, body)
    }

    fn decoder(_: &Options) -> Self {
        Self(decode::Decoder::default())
    }

    fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        self.0.feed(bytes)
    }

    fn finish(&mut self) -> Vec<Event> {
        self.0.finish()
    }
}

reeve_plugin::export_provider!(OpenAiChat);
