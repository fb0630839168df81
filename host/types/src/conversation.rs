//! A conversation in no vendor's format. These types are stored, so their JSON must not change.

use serde::{Deserialize, Serialize};

use crate::{Digest, Timing};

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    User(Vec<Content>),
    Assistant(Reply),
    ToolResult(ToolResult),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(String),
    Image(Image),
}

/// Its bytes are a blob of the session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub digest: Digest,
    pub media_type: String,
    pub size: u64,
    pub width: u32,
    pub height: u32,
}

impl Content {
    /// The texts among `parts`, each on lines of its own.
    pub fn text_of(parts: &[Self]) -> String {
        let texts = parts.iter().filter_map(|part| if let Self::Text(text) = part { Some(&**text) } else { None });
        texts.collect::<Vec<_>>().join("\n")
    }
}

impl Message {
    /// Empty for a reply.
    pub fn content(&self) -> &[Content] {
        match self {
            Self::User(content) | Self::ToolResult(ToolResult { content, .. }) => content,
            Self::Assistant(_) => &[],
        }
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.content().iter().filter_map(|part| match part {
            Content::Image(image) => Some(image),
            Content::Text(_) => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// `PROVIDER/MODEL`. Reasoning and opaque parts go back to this model alone.
    pub model: String,
    pub parts: Vec<ReplyPart>,
    pub stop: Stop,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// In US dollars, at the prices of the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
}

impl Reply {
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            ReplyPart::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            ReplyPart::ToolCall(call) => Some(call),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyPart {
    Text(String),
    Reasoning(String),
    ToolCall(ToolCall),
    Opaque(String),
}

impl ReplyPart {
    /// Whether it is for the model that made it alone.
    pub fn is_private(&self) -> bool {
        matches!(self, Self::Reasoning(_) | Self::Opaque(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    End,
    Length,
    Refusal,
    /// The turn was stopped while the reply streamed.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub name: String,
    pub content: Vec<Content>,
    pub is_error: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema, as text, so that it is sent byte for byte the same each time.
    pub parameters: String,
}

/// Counts of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Read by the model, cached ones included.
    pub input: u64,
    /// Read from the provider's cache.
    pub cached: u64,
    /// Written by the model, reasoning included.
    pub output: u64,
}

impl Usage {
    #[doc(hidden)]
    pub fn new(input: u64, cached: u64, output: u64) -> Self {
        Self { input, cached, output }
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.output = self.output.saturating_add(more.output);
    }
}
