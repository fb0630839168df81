//! One call to a server, and what the model is told of its fate.

use std::sync::Arc;

use reeve_gate::ServerCall;
use reeve_types::{Reporter, ToolCall, ToolOutput, text};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::catalogue::{Action, Entry};
use crate::connection::{Connection, Setback};
use crate::server::Server;
use crate::status::{MAX_LISTED, PromptStatus};
use crate::{QUOTED_CHARACTERS, content};

const INTERRUPTED: &str = "The turn was interrupted before the call was sent.";

pub(super) async fn perform(
    server: &Arc<Server>,
    call: &ToolCall,
    passage: &mut ServerCall<'_>,
    reporter: &Reporter,
    cancel: &CancellationToken,
) -> Result<ToolOutput, String> {
    let name = server.name();
    let ready = || async {
        let ready = cancel.run_until_cancelled(server.ready()).await.ok_or(INTERRUPTED)?;
        ready.map_err(|cause| format!("The MCP server {name} is not running, so the call was not sent: {cause}"))
    };
    passage.screen().map_err(|refusal| refusal.message)?;
    let (_, catalogue) = ready().await?;
    let Some(Entry { action, .. }) = catalogue.find(&call.name) else {
        let near = text::nearest(&call.name, catalogue.entries.iter().map(|entry| &*entry.spec.name));
        let (wanted, near) =
            (text::one_line(&call.name, QUOTED_CHARACTERS), near.map(|near| format!(" The nearest is {near}.")));
        return Err(format!("The MCP server {name} has no tool `{wanted}`.{}", near.unwrap_or_default()));
    };
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    let given = |key: &str| arguments[key].as_str().ok_or(format!("The argument `{key}` is missing, or is not text."));
    let (method, target, params) = match action {
        Action::Tool(own) => ("tools/call", own.as_str(), json!({"name": own, "arguments": arguments})),
        Action::ListResources => ("resources/list", "resources", Value::Null),
        Action::ReadResource => ("resources/read", given("uri")?, json!({"uri": given("uri")?})),
        Action::ListPrompts => ("prompts/list", "prompts", Value::Null),
        Action::GetPrompt => (
            "prompts/get",
            given("name")?,
            json!({"name": given("name")?, "arguments": texts(&arguments["arguments"])}),
        ),
    };
    passage.begin(method, target).await.map_err(|refusal| refusal.message)?;
    // It may have ended while the user thought.
    let (connection, _) = ready().await?;
    let request = || connection.request(method, params, Some(reporter), cancel);
    let answer = match action {
        Action::Tool(_) => request().await.map(|result| content::of_call(&result)),
        Action::ReadResource => request().await.map(|result| content::of_resource(&result)),
        Action::GetPrompt => request().await.map(|result| content::of_prompt(&result)),
        Action::ListResources => resources(&connection, cancel).await.map(|lines| listed(lines, "resources")),
        Action::ListPrompts => {
            let prompts = PromptStatus::list(&connection, cancel).await;
            prompts.map(|prompts| listed(prompts.iter().map(PromptStatus::line).collect(), "prompts"))
        }
    };
    let unknown = "Whether it took effect is unknown, and it was not sent again.";
    match answer {
        Ok(output) => {
            server.note_answer();
            Ok(output)
        }
        Err(Setback::Lost) => {
            Err(format!("The MCP server {name} ended during the call. {unknown}\nCause: {}", server.cause().await))
        }
        Err(refusal @ Setback::Refused(_)) => Err(format!("The call to the MCP server {name} failed, as {refusal}")),
        Err(setback) => Err(format!("The call to the MCP server {name} was cancelled, as {setback}. {unknown}")),
    }
}

/// A prompt takes only text.
fn texts(arguments: &Value) -> Value {
    let as_text = |(name, value): (&String, &Value)| {
        (name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from))
    };
    arguments.as_object().into_iter().flatten().map(as_text).collect()
}

async fn resources(connection: &Connection, cancel: &CancellationToken) -> Result<Vec<String>, Setback> {
    let plain = connection.list("resources/list", "resources", MAX_LISTED, cancel).await?;
    // Many a server has none, and does not know the question.
    let templates = connection.list("resources/templates/list", "resourceTemplates", MAX_LISTED, cancel).await;
    Ok(templates.unwrap_or_default().iter().chain(&plain).map(content::summary).collect())
}

fn listed(mut lines: Vec<String>, what: &str) -> ToolOutput {
    if lines.len() > MAX_LISTED {
        lines.truncate(MAX_LISTED);
        lines.push(format!("[Only the first {MAX_LISTED} are shown.]"));
    }
    ToolOutput {
        text: if lines.is_empty() { format!("It has no {what}.") } else { lines.join("\n") },
        ..ToolOutput::default()
    }
}
