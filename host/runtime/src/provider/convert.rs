//! Between the host's types and those of the provider interface.

use std::time::Duration;

use reeve_types::{
    Content, Digest, FailureKind, Image, Message, Profile, ReplyPart, Section, Stop, Thinking, ToolCall, ToolSpec,
    Usage,
};

use super::{Cure, Encoding, ModelEvent, Piece, Position, ProviderError, wit};
use crate::Fault;
use crate::bindings::reeve::plugin::conversation;

pub fn options(model: &Profile, cache_key: &str) -> wit::Options {
    wit::Options {
        model: model.id.clone(),
        max_output_tokens: model.max_output_tokens,
        stream: model.stream,
        thinking: match model.thinking {
            Thinking::Unset => wit::Thinking::Unset,
            Thinking::Off => wit::Thinking::Off,
            Thinking::On => wit::Thinking::On,
            Thinking::Budget(tokens) => wit::Thinking::Budget(tokens),
        },
        reasoning_effort: model.reasoning_effort.map(|effort| effort.as_str().into()),
        parallel_calls: model.parallel_calls,
        service_tier: model.service_tier.clone(),
        cache_key: cache_key.into(),
        settings: model.options.clone(),
        extra: None,
    }
}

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
            reply.parts.iter().filter(|part| reply.model == reader || !part.is_private()).map(reply_part).collect(),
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
    let convert = |part: &Content| match part.clone() {
        Content::Text(text) => conversation::Content::Text(text),
        Content::Image(Image { digest, media_type, size, .. }) => {
            conversation::Content::Image(conversation::Blob { id: digest.to_string(), media_type, size })
        }
    };
    parts.iter().map(convert).collect()
}

fn reply_part(part: &ReplyPart) -> conversation::ReplyPart {
    match part.clone() {
        ReplyPart::Text(text) => conversation::ReplyPart::Text(text),
        ReplyPart::Reasoning(text) => conversation::ReplyPart::Reasoning(text),
        ReplyPart::Opaque(data) => conversation::ReplyPart::Opaque(data),
        ReplyPart::ToolCall(ToolCall { id, name, arguments }) => {
            conversation::ReplyPart::ToolCall(wit::ToolCall { id, name, arguments, extra: None })
        }
    }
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

fn pieces(pieces: Vec<wit::Piece>) -> Result<Vec<Piece>, Fault> {
    let bytes = |piece| match piece {
        wit::Piece::Bytes(bytes) => Ok(Piece::Bytes(bytes.into())),
        wit::Piece::BlobBase64(id) => Ok(Piece::Base64(Digest::from_hex(id))),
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
        wit::Event::Usage(wit::Usage { input, cached, cache_written, output, .. }) => {
            ModelEvent::Usage { usage: Usage::new(input, cached, output), cache_written }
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
        cure: match failure.kind {
            wit::FailureKind::Transient => Some(Cure::Waiting),
            wit::FailureKind::StaleReasoning => Some(Cure::DroppingReasoning),
            wit::FailureKind::ImagesRefused => Some(Cure::DroppingImages),
            _ => None,
        },
        retry_after: failure.retry_after_ms.map(Duration::from_millis),
        message: failure.message,
    }
}
