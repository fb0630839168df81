//! The text of a request, before a provider puts it into its protocol.

use reeve_types::{Content, Message, Profile, ReplyPart, Section, ToolCall, ToolSpec};
use serde::Serialize;

use crate::conversation::{Conversation, Kind, image_tokens, tokens};
use crate::picture;

/// How a notice begins that has a hook's words.
const FROM_HOOK: &str = "<notice>From the hook ";

#[derive(Serialize)]
pub struct Piece {
    /// `system`, `tool`, `user`, `assistant` or `result`.
    pub role: &'static str,
    /// Which part it counts towards.
    pub part: &'static str,
    /// A tool's, an addendum's or an image's, or the sort of text.
    pub name: String,
    /// Empty for an image.
    pub text: String,
    /// Of the text, or of the image's file.
    pub bytes: usize,
    #[serde(skip)]
    pub(super) tokens: u64,
}

impl Piece {
    fn new(role: &'static str, part: &'static str, name: &str, text: String) -> Self {
        Self { role, part, name: name.into(), bytes: text.len(), tokens: tokens(&text), text }
    }

    pub(super) fn of_tool(ToolSpec { name, description, parameters }: &ToolSpec) -> Self {
        let piece = Self::new("tool", "tools", name, format!("{description}\n{parameters}"));
        Self { bytes: name.len() + description.len() + parameters.len(), ..piece }
    }
}

pub fn pieces(conversation: &Conversation, model: Option<&Profile>) -> Vec<Piece> {
    let segment = conversation.segment().1;
    let system = Piece::new("system", "resident", "prompt", Section::join(&segment.system));
    [system]
        .into_iter()
        .chain(segment.tools.iter().map(Piece::of_tool))
        .chain(of_messages(conversation, model))
        .collect()
}

pub(super) fn of_messages(conversation: &Conversation, model: Option<&Profile>) -> Vec<Piece> {
    let mut left_out = model.map_or(0, |model| picture::left_out(conversation.images(), model));
    let stand_in = if model.is_none_or(|model| model.vision) { picture::OLDER_NOTE } else { picture::UNSEEN_NOTE };
    let mut pieces = Vec::new();
    for (index, (label, message)) in conversation.labelled().enumerate() {
        let is_from_hook = matches!(message.content(), [Content::Text(text)] if text.starts_with(FROM_HOOK));
        let (role, part, name) = match (message, &label.kind) {
            (Message::Assistant(reply), _) => {
                let is_own = model.is_none_or(|model| model.name == reply.model);
                pieces.extend(reply.parts.iter().filter(|part| is_own || !part.is_private()).map(of_reply));
                continue;
            }
            (Message::ToolResult(result), _) => ("result", "results", &*result.name),
            (_, Kind::Briefing) if index == 0 => ("user", "resident", "context"),
            (_, Kind::Briefing) => ("user", "additions", "updates"),
            (_, Kind::Addendum(name)) => ("user", "additions", &**name),
            (_, Kind::Notice) => ("user", "additions", if is_from_hook { "hooks" } else { "notices" }),
            (_, Kind::Handoff) => ("user", "summary", ""),
            _ => ("user", "messages", ""),
        };
        pieces.extend(message.content().iter().map(|content| match content {
            Content::Text(text) => Piece::new(role, part, name, text.clone()),
            Content::Image(_) if left_out > 0 => {
                left_out -= 1;
                Piece::new(role, part, name, stand_in.into())
            }
            Content::Image(image) => Piece {
                bytes: image.size as usize,
                tokens: image_tokens(image),
                ..Piece::new(role, "images", &image.media_type, String::new())
            },
        }));
    }
    pieces
}

fn of_reply(part: &ReplyPart) -> Piece {
    let piece = |name, text: &String| Piece::new("assistant", "replies", name, text.clone());
    match part {
        ReplyPart::Text(text) => piece("text", text),
        ReplyPart::Reasoning(text) => piece("reasoning", text),
        ReplyPart::Opaque(data) => Piece { tokens: 0, ..piece("provider_data", data) },
        ReplyPart::ToolCall(ToolCall { name, arguments, .. }) => {
            Piece { bytes: name.len() + arguments.len(), ..piece("calls", &format!("{name} {arguments}")) }
        }
    }
}
