//! The sizes of a request's parts. Each byte of its text is in exactly one.

use reeve_config::SERVER_TOOL_PREFIX;
use reeve_types::{Profile, Section, Segment};
use serde::Serialize;

use super::request::{self, Piece};
use crate::conversation::{BYTES_IN_A_TOKEN, Conversation, tokens};
use crate::plugins::Roster;
use crate::project_rules::PREFIX;

/// Above these many KiB, a part crowds out the work and costs in every request. Nothing is cut for that.
const SOFT_LIMITS: [(&str, usize, &str); 4] = [
    (
        "rules",
        32,
        "Keep only what the code cannot tell. Move what concerns one folder to an AGENTS.md there, and procedures to skills.",
    ),
    ("memory", 8, "`reeve memory lint` finds entries to merge, and `reeve memory remove` takes one out."),
    ("skills", 8, "Shorten the descriptions, remove skills, or lower skills.list_max."),
    ("resident", 64, "Shorten the largest parts above. tools.deferred and tools.disabled take tools out of the list."),
];

const ORDER: [&str; 6] = ["summary", "additions", "messages", "replies", "results", "images"];

#[derive(Default, Serialize)]
pub struct Part {
    pub name: String,
    pub bytes: usize,
    /// An estimate.
    pub tokens: u64,
    /// In bytes.
    pub soft_limit: Option<usize>,
    /// How to bring it down, if it is over that.
    pub advice: Option<&'static str>,
    /// Those that it is made of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

impl Part {
    pub(super) fn total(parts: &[Self]) -> Self {
        let (bytes, tokens) = (parts.iter().map(|part| part.bytes).sum(), parts.iter().map(|part| part.tokens).sum());
        Self { name: "resident".into(), bytes, tokens, ..Self::default() }.held_to_limit()
    }

    fn held_to_limit(self) -> Self {
        let limit = SOFT_LIMITS.iter().find(|limit| limit.0 == self.name);
        let advice = limit.filter(|(_, kib, _)| self.bytes > kib << 10).map(|limit| limit.2);
        Self { soft_limit: limit.map(|(_, kib, _)| kib << 10), advice, ..self }
    }
}

/// Counts towards the part at `path` and those that it is in. Each is added when it is first named.
fn count(parts: &mut Vec<Part>, path: &[&str], bytes: usize, tokens: u64) {
    let Some((name, below)) = path.split_first().filter(|(name, _)| !name.is_empty()) else { return };
    let at = parts.iter().position(|part| part.name == *name).unwrap_or(parts.len());
    if at == parts.len() {
        parts.push(Part { name: (*name).into(), ..Part::default() });
    }
    parts[at].bytes += bytes;
    parts[at].tokens += tokens;
    count(&mut parts[at].parts, below, bytes, tokens);
}

/// A section that has changed counts as it is now.
pub fn resident(conversation: &Conversation, roster: &Roster) -> Vec<Part> {
    let Segment { system, tools, context } = conversation.segment().1;
    let mut sections: Vec<(&str, &str)> = conversation.sections().collect();
    sections.sort_by_key(|(name, _)| system.iter().chain(context).take_while(|first| first.name != *name).count());
    let mut parts = Vec::new();
    for (name, text) in sections {
        let path = match name.strip_prefix(PREFIX) {
            Some(file) => ["rules", file],
            // That section has the names of the deferred ones.
            None => [if name == "tools" { "deferred_tools" } else { name }, ""],
        };
        count(&mut parts, &path, text.len(), tokens(text));
    }
    let mut listed = Vec::new();
    for Piece { name, bytes, tokens, .. } in tools.iter().map(Piece::of_tool) {
        count(&mut listed, &["tools", &source_of(&name, roster), &name], bytes, tokens);
    }
    let after_system = system.len().min(parts.len());
    parts.splice(after_system..after_system, listed);
    let blank_lines = [system, context].map(|sections| Section::join(sections).len() - text_bytes(sections));
    count(&mut parts, &["separators"], blank_lines.iter().sum(), 0);
    parts.into_iter().map(Part::held_to_limit).collect()
}

/// What has come after the first message.
pub fn since(conversation: &Conversation, model: Option<&Profile>) -> Vec<Part> {
    let Segment { system, context, .. } = conversation.segment().1;
    // The resident parts have each section's latest text, so what is left of the updates is the earlier ones.
    let now: usize = conversation.sections().map(|(_, text)| text.len()).sum();
    let mut pieces = request::of_messages(conversation, model);
    pieces.retain(|piece| piece.part != "resident");
    let (updates, others): (Vec<Piece>, _) =
        pieces.into_iter().partition(|piece| (piece.part, &*piece.name) == ("additions", "updates"));
    let mut parts = Vec::new();
    if !updates.is_empty() {
        let sent = text_bytes(system) + text_bytes(context) + updates.iter().map(|piece| piece.bytes).sum::<usize>();
        let superseded = sent.saturating_sub(now);
        count(&mut parts, &["additions", "superseded"], superseded, (superseded / BYTES_IN_A_TOKEN) as u64);
    }
    others.iter().for_each(|piece| count(&mut parts, &[piece.part, &piece.name], piece.bytes, piece.tokens));
    parts.sort_by_key(|part| ORDER.iter().position(|name| *name == part.name));
    parts
}

fn text_bytes(sections: &[Section]) -> usize {
    sections.iter().map(|section| section.text.len()).sum()
}

/// Its plugin, or `mcp:SERVER`. A stored session may have one whose plugin is gone.
fn source_of(tool: &str, roster: &Roster) -> String {
    let mut manifests = roster.components.iter().map(|(component, _)| component.manifest());
    match tool.strip_prefix(SERVER_TOOL_PREFIX).and_then(|rest| rest.split_once("__")) {
        Some((server, _)) => format!("mcp:{server}"),
        None => manifests.find(|manifest| manifest.has_tool(tool)).map_or("other", |manifest| &manifest.name).into(),
    }
}
