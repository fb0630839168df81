//! Parsers that cannot be depended on: a component is no library, and the engine would bring wasmtime along.
#![expect(dead_code, reason = "each has callers that are not included")]

#[path = "../../../plugins/providers/anthropic/src"]
pub mod anthropic {
    pub mod decode;
    mod encode;
}
#[path = "../../../plugins/providers/gemini/src"]
pub mod gemini {
    pub mod decode;
    mod encode;
}
#[path = "../../../plugins/providers/openai-chat/src"]
pub mod openai_chat {
    mod calls;
    pub mod decode;
    mod echo;
    mod encode;
    mod head;
    mod tags;
}
#[path = "../../../plugins/providers/openai-responses/src"]
pub mod openai_responses {
    pub mod decode;
    mod encode;
}

#[path = "../../../plugins/tools/apply-patch/src"]
mod apply_patch {
    pub mod parse;
    pub mod patch;
    pub mod placeholder;
    pub mod text;
}
pub use self::apply_patch::{parse, patch, placeholder, text};

#[path = "../../../plugins/tools/web-fetch/src"]
mod web_fetch {
    pub mod charset;
    pub mod clock;
    pub mod compression;
    pub mod document;
    pub mod html;
    pub mod pdf;
}
pub use self::web_fetch::{charset, clock, compression, document, html, pdf};

/// In place of the module that makes requests. A lower limit keeps a run on a small bomb short.
pub mod fetch {
    pub const MAX_BODY_BYTES: usize = 1 << 20;
}

#[path = "../../../host/engine/src/memory/answer.rs"]
mod answer;
#[path = "../../../host/engine/src/output_schema/extract.rs"]
pub mod extract;

pub fn memory_answer(text: &str, keys: &[&str]) -> Option<serde_json::Value> {
    answer::object(text, keys)
}

#[path = "../../../host/knowledge/src/front_matter.rs"]
pub mod front_matter;
#[path = "../../../host/knowledge/src/memory"]
pub mod memory {
    pub mod clean;
    pub mod format;
}
