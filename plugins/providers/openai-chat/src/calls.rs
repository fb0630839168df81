//! Joins the fragments of streamed tool calls.

use provider_common::{calls, text_of};
use reeve_plugin::provider::ToolCall;
use reeve_plugin::serde_json::Value;

#[derive(Default)]
pub struct Calls(Vec<Partial>);

#[derive(Default)]
struct Partial {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Value,
}

impl Partial {
    /// Servers omit indexes, reuse them, and repeat or blank ids, so no single field decides.
    fn is_continued_by(&self, id: &str, name: &str, arguments: &str) -> bool {
        if !id.is_empty() && !self.id.is_empty() && id != self.id {
            return false;
        }
        let starts_over = !name.is_empty() && (id.is_empty() || !arguments.is_empty());
        !(starts_over && calls::are_whole(&self.arguments))
    }
}

impl Calls {
    pub fn add(&mut self, fragment: &Value) {
        let index = fragment["index"].as_u64();
        let (id, name) = (text_of(&fragment["id"]), text_of(&fragment["function"]["name"]));
        let arguments = calls::arguments_in(&fragment["function"]["arguments"]);
        let position = (self.0.iter())
            .rposition(|call| index.is_none() || call.index == index)
            .filter(|&position| self.0[position].is_continued_by(id, name, &arguments))
            .unwrap_or_else(|| {
                self.0.push(Partial { index, ..Partial::default() });
                self.0.len() - 1
            });
        let call = &mut self.0[position];
        for (slot, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if slot.is_empty() {
                value.clone_into(slot);
            }
        }
        call.arguments += &arguments;
        if !fragment["extra_content"].is_null() {
            call.extra_content = fragment["extra_content"].clone();
        }
    }

    /// Each call with its `extra_content`. A reply that was `cut` keeps only its whole calls.
    pub fn finish(self, cut: bool) -> impl Iterator<Item = (ToolCall, Value)> {
        let usable = move |call: &Partial| {
            if cut { calls::are_whole(&call.arguments) } else { !call.name.is_empty() || !call.arguments.is_empty() }
        };
        self.0
            .into_iter()
            .filter(usable)
            .map(|call| (calls::new(&call.id, &call.name, &call.arguments), call.extra_content))
    }
}
