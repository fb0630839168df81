//! All of a request that comes before its messages.

use provider_common::Body;
use reeve_plugin::provider::{Opening, Options, Thinking};
use reeve_plugin::serde_json::{Value, json};

/// With no settings it has only the fields that every server takes. It is left open.
pub fn head(options: &Options, settings: &Value, opening: &Opening) -> Body {
    let mut body = Body::from(r#"{"model":"#);
    body.string(&options.model).field("stream", options.stream);
    let wants_usage = options.stream && settings["stream_usage"] != false;
    body.field("stream_options", wants_usage.then(|| json!({"include_usage": true})));
    let limit = if settings["max_completion_tokens"] == true { "max_completion_tokens" } else { "max_tokens" };
    body.field(limit, options.max_output_tokens).field("service_tier", options.service_tier.clone());
    body.field("prompt_cache_key", (settings["cache_key"] == true).then_some(&*options.cache_key));
    reasoning(options, settings, &mut body);
    if !opening.tools.is_empty() {
        body.field("parallel_tool_calls", options.parallel_calls).push(r#","tools":"#);
        // Spliced as text, which keeps parameters in the order that their author chose.
        body.array(&opening.tools, |body, tool| {
            body.push(r#"{"type":"function","function":{"name":"#).string(&tool.name);
            body.field("description", &*tool.description).push(r#","parameters":"#).push(&tool.parameters).push("}}");
        });
    }
    body
}

fn reasoning(Options { thinking, reasoning_effort, .. }: &Options, settings: &Value, body: &mut Body) {
    let effort = reasoning_effort.as_deref();
    let is_wanted = match (thinking, effort) {
        (Thinking::Off, _) | (_, Some("none")) => Some(false),
        (Thinking::On | Thinking::Budget(_), _) | (_, Some(_)) => Some(true),
        _ => None,
    };
    match (settings["reasoning_field"].as_str(), thinking, effort) {
        (Some("reasoning"), Thinking::Budget(tokens), _) => body.field("reasoning", json!({"max_tokens": tokens})),
        (Some("reasoning"), _, Some(effort)) => body.field("reasoning", json!({"effort": effort})),
        (Some("reasoning"), ..) => body.field("reasoning", is_wanted.map(|is_wanted| json!({"enabled": is_wanted}))),
        (Some("thinking"), ..) => {
            let switch = is_wanted.map(|is_wanted| json!({"type": if is_wanted { "enabled" } else { "disabled" }}));
            body.field("thinking", switch).field("reasoning_effort", effort.filter(|effort| *effort != "none"))
        }
        _ => body.field("reasoning_effort", effort),
    };
}
