//! Between the host's types and those of the provider interface.

use std::time::Duration;

use bytes::Bytes;
use reeve_types::{Content, FailureKind, Message, ReplyPart, Section, Stop, ToolCall, ToolSpec, Usage};

use super::{Encoding, ModelEvent, Position, ProviderError, wit};
use crate::Fault;
use crate::bindings::reeve::plugin::conversation;

pub fn position(position: Position<'_>) -> wit::Position {
    let tool = |spec: &ToolSpec| {
        let ToolSpec { name, description, parameters } = spec.clone();
        wit::ToolSpec { name, description, parameters, extra: None }
    };
    match position {
        Position::Resume(checkpoint) => wit::Position::Resume(checkpoint.into()),
        Position::Start(segment) => wit::Position::Start(wit::Opening {
            system: Section::join(&segment.system),
            tools: segment.tools.iter().map(tool).collect(),
            extra: None,
        }),
    }
}

pub fn message(message: &Message, reader: &str) -> wit::Message {
    match message {
        Message::User(parts) => wit::Message::User(content(parts)),
        Message::Assistant(reply) => wit::Message::Assistant(
            reply.parts.iter().filter_map(|part| reply_part(part, reply.model == reader)).collect(),
        ),
        Message::ToolResult(result) => wit::Message::ToolResult(conversation::ToolResult {
            call_id: result.call_id.clone(),
            name: result.name.clone(),
            content: content(&result.content),
            is_error: result.is_error,
            extra: None,
        }),
    }
}

fn content(parts: &[Content]) -> Vec<conversation::Content> {
    parts.iter().map(|Content::Text(text)| conversation::Content::Text(text.clone())).collect()
}

fn reply_part(part: &ReplyPart, is_own: bool) -> Option<conversation::ReplyPart> {
    Some(match part.clone() {
        ReplyPart::Reasoning(_) | ReplyPart::Opaque(_) if !is_own => return None,
        ReplyPart::Text(text) => conversation::ReplyPart::Text(text),
        ReplyPart::Reasoning(text) => conversation::ReplyPart::Reasoning(text),
        ReplyPart::Opaque(data) => conversation::ReplyPart::Opaque(data),
        ReplyPart::ToolCall(ToolCall { id, name, arguments }) => {
            conversation::ReplyPart::ToolCall(wit::ToolCall { id, name, arguments, extra: None })
        }
    })
}

pub fn encoding(request: wit::Request, messages_given: usize) -> Result<Encoding, Fault> {
    let kept_messages = request.kept_messages as usize;
    if kept_messages > messages_given {
        return Err(Fault::new("it claims to have encoded more messages than it was given"));
    }
    let (kept, rest) = (pieces(request.kept)?, pieces(request.rest)?);
    Ok(Encoding {
        path: request.path,
        headers: request.headers,
        kept,
        kept_messages,
        checkpoint: request.checkpoint,
        rest,
    })
}

fn pieces(pieces: Vec<wit::Piece>) -> Result<Vec<Bytes>, Fault> {
    let bytes = |piece| match piece {
        wit::Piece::Bytes(bytes) => Ok(bytes.into()),
        wit::Piece::BlobBase64(_) => Err(Fault::new("its request names a blob that is not in the conversation")),
        wit::Piece::Other(_) => Err(Fault::new("its request needs a newer Reeve")),
    };
    pieces.into_iter().map(bytes).collect()
}

pub fn event(event: wit::Event) -> Option<ModelEvent> {
    Some(match event {
        wit::Event::Text(text) => ModelEvent::Part(ReplyPart::Text(text)),
        wit::Event::Reasoning(text) => ModelEvent::Part(ReplyPart::Reasoning(text)),
        wit::Event::Opaque(data) => ModelEvent::Part(ReplyPart::Opaque(data)),
        wit::Event::ToolCall(wit::ToolCall { id, name, arguments, .. }) => {
            ModelEvent::Part(ReplyPart::ToolCall(ToolCall { id, name, arguments }))
        }
        wit::Event::Usage(wit::Usage { input, cached, output, .. }) => {
            ModelEvent::Usage(Usage { input, cached, output })
        }
        wit::Event::Stop(wit::StopReason::Length) => ModelEvent::Stop(Stop::Length),
        wit::Event::Stop(wit::StopReason::Refusal) => ModelEvent::Stop(Stop::Refusal),
        wit::Event::Stop(wit::StopReason::End | wit::StopReason::Other(_)) => ModelEvent::Stop(Stop::End),
        wit::Event::Failed(failure) => ModelEvent::Failed(error(failure)),
        wit::Event::Other(_) => return None,
    })
}

pub fn error(failure: wit::Failure) -> ProviderError {
    ProviderError {
        kind: match failure.kind {
            wit::FailureKind::ContextOverflow => FailureKind::ContextOverflow,
            wit::FailureKind::Authentication => FailureKind::Authentication,
            _ => FailureKind::Provider,
        },
        is_transient: matches!(failure.kind, wit::FailureKind::Transient),
        retry_after: failure.retry_after_ms.map(Duration::from_millis),
        message: failure.message,
    }
}
