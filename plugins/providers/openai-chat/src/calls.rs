//! Joins the fragments of streamed tool calls.

use provider_common::{calls, text_of};
use reeve_plugin::provider::ToolCall;
use reeve_plugin::serde_json::Value;

#[derive(Default)]
pub struct Calls {
    partials: Vec<Partial>,
    /// A higher index is a new call's, which spares a search.
    highest_index: Option<u64>,
}

#[derive(Default)]
struct Partial {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    nesting: Nesting,
    extra_content: Value,
}

/// Follows JSON as it grows, so that it is not parsed anew for each fragment.
#[derive(Default)]
struct Nesting {
    depth: i64,
    is_in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    fn add(&mut self, fragment: &str) {
        for byte in fragment.bytes() {
            self.is_in_string ^= byte == b'"' && !self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            if !self.is_in_string {
                self.depth += i64::from(byte == b'{') - i64::from(byte == b'}');
            }
        }
    }
}

impl Partial {
    /// Servers omit indexes, reuse them, and repeat or blank ids, so no single field decides.
    fn is_continued_by(&self, id: &str, name: &str, arguments: &str) -> bool {
        if !id.is_empty() && !self.id.is_empty() && id != self.id {
            return false;
        }
        let starts_over = !name.is_empty() && (id.is_empty() || !arguments.is_empty());
        !(starts_over && self.nesting.depth == 0 && calls::are_whole(&self.arguments))
    }
}

impl Calls {
    pub fn add(&mut self, fragment: &Value) {
        let index = fragment["index"].as_u64();
        let (id, name) = (text_of(&fragment["id"]), text_of(&fragment["function"]["name"]));
        let arguments = calls::arguments_in(&fragment["function"]["arguments"]);
        let earlier = if index > self.highest_index { &[] } else { &self.partials[..] };
        self.highest_index = self.highest_index.max(index);
        let position = (earlier.iter())
            .rposition(|call| index.is_none() || call.index == index)
            .filter(|&position| self.partials[position].is_continued_by(id, name, &arguments))
            .unwrap_or_else(|| {
                self.partials.push(Partial { index, ..Partial::default() });
                self.partials.len() - 1
            });
        let call = &mut self.partials[position];
        for (slot, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if slot.is_empty() {
                value.clone_into(slot);
            }
        }
        call.arguments += &arguments;
        call.nesting.add(&arguments);
        if !fragment["extra_content"].is_null() {
            call.extra_content = fragment["extra_content"].clone();
        }
    }

    /// Each call with its `extra_content`. A reply that was `cut` keeps only its whole calls.
    pub fn finish(self, cut: bool) -> impl Iterator<Item = (ToolCall, Value)> {
        let usable = move |call: &Partial| {
            if cut { calls::are_whole(&call.arguments) } else { !call.name.is_empty() || !call.arguments.is_empty() }
        };
        self.partials
            .into_iter()
            .filter(usable)
            .map(|call| (calls::new(&call.id, &call.name, &call.arguments), call.extra_content))
    }
}
