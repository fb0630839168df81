//! Which calls have been made, and which still lack a result.

use std::collections::{BTreeMap, HashSet};

use reeve_types::{Content, Entry, ReplyPart, ToolCall, ToolResult};

#[derive(Clone, Default)]
pub struct Calls {
    ids: HashSet<String>,
    unanswered: Vec<ToolCall>,
    /// Those of the last reply that began an effect.
    begun: HashSet<String>,
    /// Since that reply an effect began that none of them owns, such as a sub-agent's.
    has_other_effects: bool,
    /// Its effects are in its parent's log.
    is_sub_agents: bool,
}

impl Calls {
    pub(super) fn note(&mut self, entry: &Entry) {
        match entry {
            Entry::Assistant(reply) => {
                self.unanswered = reply.calls().cloned().collect();
                self.ids.extend(reply.calls().map(|call| call.id.clone()));
                self.begun.clear();
                self.has_other_effects = false;
            }
            Entry::ToolResult { result, .. } => self.unanswered.retain(|call| call.id != result.call_id),
            Entry::Intent { call_id, .. } => {
                self.has_other_effects |= self.unanswered.iter().all(|call| call.id != *call_id);
                self.begun.insert(call_id.clone());
            }
            Entry::Commission(_) => self.is_sub_agents = true,
            _ => {}
        }
    }

    pub(super) fn are_answered(&self) -> bool {
        self.unanswered.is_empty()
    }

    /// A result for each call that a crash left without one. None is run again.
    pub fn missing_results(&self) -> Vec<Entry> {
        let result = |call: &ToolCall| {
            let text = if self.begun.contains(&call.id) || self.has_other_effects || self.is_sub_agents {
                "The call was interrupted after it began, and its outcome is unknown. Check what it did before you repeat it."
            } else {
                "The call was interrupted before it changed anything."
            };
            let content = vec![Content::Text(text.into())];
            let result = ToolResult { call_id: call.id.clone(), name: call.name.clone(), content, is_error: true };
            Entry::ToolResult {
                result,
                title: format!("{}: interrupted", call.name),
                seen: BTreeMap::new(),
                source: None,
                ran: None,
                timing: None,
            }
        };
        self.unanswered.iter().map(result).collect()
    }

    /// Results are matched to calls by id, and some servers give none, or the same one each time.
    pub fn make_ids_unique(&self, parts: &mut [ReplyPart]) {
        let mut taken = HashSet::new();
        for part in parts {
            let ReplyPart::ToolCall(call) = part else { continue };
            while call.id.is_empty() || self.ids.contains(&call.id) || !taken.insert(call.id.clone()) {
                // The one form that every API takes.
                call.id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
            }
        }
    }
}
