//! What a call asks for, in brief.

use reeve_types::text::one_line;
use serde_json::Value;

const ARGUMENT_CHARACTERS: usize = 200;
/// Through it the model reaches deferred tools.
const PROXY: &str = "tool_call";
/// The panel and the notes tell what these do, so that their titles are enough.
const TOLD_ELSEWHERE: [&str; 2] = ["update_plan", "goal"];
/// The arguments that say most of a call, the best first.
const SUBJECTS: [&str; 6] = ["query", "url", "urls", "file_path", "pattern", "path"];

pub struct Invocation {
    /// Of the tool that does the work.
    pub name: String,
    /// Each one's name, and its value on one line.
    pub arguments: Vec<(String, String)>,
    /// What stands after the name while it runs.
    pub subject: String,
}

fn brief(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Array(list) if list.iter().all(Value::is_string) => Vec::from_iter(list.iter().map(brief)).join(", "),
        other => other.to_string(),
    };
    one_line(&text, ARGUMENT_CHARACTERS)
}

/// The tool that the proxy's arguments name, and the arguments for that.
fn reached(arguments: &Value) -> Option<(&str, Value)> {
    let field = |keys: &[&str]| keys.iter().find_map(|key| arguments.get(key).filter(|value| !value.is_null()));
    let inner = match field(&["arguments", "args", "input", "parameters"]) {
        Some(Value::String(json)) => json.parse().unwrap_or_default(),
        other => other.cloned().unwrap_or_default(),
    };
    Some((field(&["name", "tool", "tool_name"])?.as_str()?, inner))
}

impl Invocation {
    pub fn new(name: &str, arguments: &Value) -> Self {
        let inner = (name == PROXY).then(|| reached(arguments)).flatten();
        let (name, arguments) = inner.as_ref().map_or((name, arguments), |(name, arguments)| (name, arguments));
        let given = || arguments.as_object().into_iter().flatten().filter(|field| !field.1.is_null());
        let is_word = |value: &&Value| value.is_number() || value.as_str().is_some_and(|text| !text.contains('\n'));
        let subject = match SUBJECTS.iter().find_map(|key| given().find(|field| field.0 == key)) {
            Some((_, value)) => brief(value),
            None => Vec::from_iter(given().map(|field| field.1).filter(is_word).take(2).map(brief)).join(" "),
        };
        let arguments = given().map(|(key, value)| (key.clone(), brief(value))).collect();
        Self { name: one_line(name, ARGUMENT_CHARACTERS), arguments, subject }
    }

    /// The engine makes such a title from the result, where a call has none.
    pub fn is_stand_in(&self, title: &str) -> bool {
        title.split_once(": ").is_some_and(|(name, _)| name == self.name || name == PROXY)
    }

    pub fn is_told_elsewhere(&self) -> bool {
        TOLD_ELSEWHERE.contains(&&*self.name)
    }
}
