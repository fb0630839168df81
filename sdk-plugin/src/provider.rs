//! Translators for model APIs.

use std::cell::RefCell;

use crate::bindings::provider::exports::reeve::plugin::provider as wit;
pub use crate::bindings::provider::reeve::plugin::conversation::{
    Blob, Content, Message, ReplyPart, ToolCall, ToolResult, ToolSpec,
};
pub use wit::{Event, Failure, FailureKind, Opening, Options, Piece, Position, Request, StopReason, Thinking, Usage};

/// One model API. A value of the type decodes one response.
pub trait Provider: 'static {
    /// Turns a conversation into a request, or says why it cannot.
    fn encode(options: &Options, position: Position, messages: Vec<Message>) -> Result<Request, String>;

    /// Interprets a response whose status is not 2xx. Header names are in lower case.
    fn classify(status: u16, headers: &[(String, String)], body: &[u8]) -> Failure;

    /// Starts on a successful response.
    fn decoder(options: &Options) -> Self;

    /// Takes the next bytes of the response, which may be cut anywhere.
    fn feed(&mut self, bytes: &[u8]) -> Vec<Event>;

    /// Takes the end of the response.
    fn finish(&mut self) -> Vec<Event>;
}

impl Failure {
    /// A failure for which the server named no delay.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after_ms: None, extra: None }
    }
}

#[doc(hidden)]
pub struct Exported<P>(RefCell<P>);

impl<P: Provider> wit::Guest for Exported<P> {
    type Decoder = Self;

    fn encode(options: Options, position: Position, messages: Vec<Message>) -> Result<Request, String> {
        crate::log::report_panics();
        P::encode(&options, position, messages)
    }

    fn classify(status: u16, headers: Vec<(String, String)>, body: Vec<u8>) -> Failure {
        P::classify(status, &headers, &body)
    }
}

impl<P: Provider> wit::GuestDecoder for Exported<P> {
    fn new(options: Options) -> Self {
        Self(RefCell::new(P::decoder(&options)))
    }

    fn feed(&self, bytes: Vec<u8>) -> Vec<Event> {
        self.0.borrow_mut().feed(&bytes)
    }

    fn finish(&self) -> Vec<Event> {
        self.0.borrow_mut().finish()
    }
}

/// Exports a type that implements [`Provider`], and embeds the crate's `plugin.toml`.
#[macro_export]
macro_rules! export_provider {
    ($provider:ty) => {
        $crate::__embed_manifest!();

        const _: () = {
            #[allow(dead_code)]
            type Exported = $crate::provider::Exported<$provider>;

            // Native linkers reject the names of component exports.
            #[cfg(target_family = "wasm")]
            $crate::__private::provider_bindings::export_provider_world!(
                Exported with_types_in $crate::__private::provider_bindings
            );
        };
    };
}
