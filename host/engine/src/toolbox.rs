//! The tools of a session, by name.

use std::sync::Arc;

use reeve_gate::Gate;
use reeve_policy::Grant;
use reeve_runtime::{Component, PluginTools};
use reeve_types::{Reporter, Tool, ToolCall, ToolOutput, ToolSource, ToolSpec, text};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

/// How much of broken arguments is quoted back.
const QUOTED_BYTES: usize = 400;

#[derive(Default)]
pub struct Toolbox(Vec<(Tool, Arc<dyn ToolSource>)>);

impl Toolbox {
    pub fn new(components: &[(Arc<Component>, Grant)], gate: &Arc<Gate>) -> Self {
        let mut tools = Vec::new();
        for (component, grant) in components {
            let source: Arc<dyn ToolSource> =
                Arc::new(PluginTools::new(component.clone(), gate.clone(), grant.clone()));
            tools.extend(source.tools().into_iter().map(|tool| (tool, source.clone())));
        }
        Self(tools)
    }

    pub fn offered(&self) -> Vec<ToolSpec> {
        self.0.iter().filter(|(tool, _)| tool.is_offered).map(|(tool, _)| tool.spec.clone()).collect()
    }

    pub fn offers(&self, name: &str) -> bool {
        self.find(name).is_some_and(|(tool, _)| tool.is_offered)
    }

    pub fn is_parallel(&self, call: &ToolCall) -> bool {
        self.find(&call.name).is_some_and(|(tool, _)| tool.is_parallel)
    }

    /// Whatever goes wrong is an error result, from which the model can go on.
    pub async fn call(&self, call: &ToolCall, reporter: Reporter, cancel: CancellationToken) -> ToolOutput {
        if cancel.is_cancelled() {
            return ToolOutput::error("The turn was interrupted before this call began, so it was not run.");
        }
        let Some((_, source)) = self.find(&call.name) else { return self.unknown(&call.name) };
        let problem = match serde_json::from_str(&call.arguments) {
            Ok(Value::Object(_)) => return source.call(call, reporter, cancel).await,
            Ok(_) => "are not a JSON object".into(),
            Err(error) => format!("are not valid JSON ({error})"),
        };
        ToolOutput::error(format!(
            "The arguments {problem}, so nothing was run. Call again with one JSON object. You sent:\n{}",
            text::head_and_tail(&call.arguments, QUOTED_BYTES)
        ))
    }

    fn find(&self, name: &str) -> Option<&(Tool, Arc<dyn ToolSource>)> {
        self.0.iter().find(|(tool, _)| tool.spec.name == name)
    }

    fn unknown(&self, name: &str) -> ToolOutput {
        let names: Vec<String> = self.offered().into_iter().map(|spec| spec.name).collect();
        ToolOutput::error(format!(
            "There is no tool named `{}`. Use one of: {}.",
            text::one_line(name, 80),
            names.join(", ")
        ))
    }
}
