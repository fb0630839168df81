//! Tools that the program around Reeve supplies.

use std::sync::Arc;
use std::time::Duration;

use reeve_config::SERVER_TOOL_PREFIX;
use reeve_gate::{Actor, Caller, Gate, Pass};
use reeve_policy::{Holder, PluginId, Verdict};
use reeve_types::{BoxFuture, Digest, Reporter, SessionId, ToolCall, ToolOutput, ToolSource, ToolSpec, text};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::Error;
use crate::engine::Shared;
use crate::plugins::Roster;

/// As long as a command may run.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// The most that is stored of a result. The model gets less, as of any tool's.
const MAX_RESULT_BYTES: usize = 4 << 20;

type Outcome = Result<String, Box<dyn std::error::Error + Send + Sync>>;

/// A tool of your own. Rules, the policy and the mode decide whether it is called, and nothing confines what it does.
#[derive(Clone)]
pub struct Tool {
    /// Your word that it changes nothing. It then runs unasked in any mode, and beside other reads.
    pub is_read_only: bool,
    /// For each call. It starts as ten minutes.
    pub timeout: Duration,
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) parameters: Value,
    run: Arc<dyn Fn(Call) -> BoxFuture<'static, Outcome> + Send + Sync>,
}

/// What a [`Tool`] is called with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// As the turn's events have it.
    pub id: String,
    /// The session whose model makes it.
    pub session: SessionId,
    /// A JSON object, as the model gave it. It has not been checked against the schema.
    pub arguments: Value,
}

impl Tool {
    /// `parameters` is a JSON Schema of type object. The model gets the text that `run` gives, or its
    /// error. The future is dropped if the turn is stopped first.
    pub fn new<F>(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: Value,
        run: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<String, Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
    {
        Self {
            is_read_only: false,
            timeout: DEFAULT_TIMEOUT,
            name: name.into(),
            description: description.into(),
            parameters,
            run: Arc::new(move |call| Box::pin(run(call))),
        }
    }
}

pub fn check(tools: &[Tool], roster: &Roster) -> Result<(), Error> {
    for (index, Tool { name, parameters, .. }) in tools.iter().enumerate() {
        reeve_package::check_name(name).map_err(Error::Setup)?;
        let mut plugins = roster.components.iter().map(|(component, _)| component.manifest());
        let problem = if let Some(plugin) = plugins.find(|plugin| plugin.has_tool(name)) {
            format!("has the name of one of the plugin {}; give it another", plugin.name)
        } else if tools[..index].iter().any(|earlier| earlier.name == *name) {
            "is given twice".into()
        } else if name.starts_with(SERVER_TOOL_PREFIX) {
            format!("begins with {SERVER_TOOL_PREFIX}, as only the tools of MCP servers may")
        } else if parameters["type"] != "object" {
            "needs a JSON Schema of type object as its parameters".into()
        } else {
            continue;
        };
        return Err(Error::Setup(format!("the tool `{name}` {problem}")));
    }
    Ok(())
}

pub fn sources(engine: &Shared, gate: &Arc<Gate>) -> Vec<Arc<dyn ToolSource>> {
    let source = |tool: &Tool| -> Arc<dyn ToolSource> {
        let plugin = PluginId { name: format!("embedder:{}", engine.origin()), digest: None };
        let holder = Arc::new(Holder { plugin, tool: tool.name.clone(), needs: Vec::new(), ..Holder::unbounded() });
        Arc::new(Source { tool: tool.clone(), holder, gate: gate.clone() })
    };
    engine.own_tools().iter().map(source).collect()
}

struct Source {
    tool: Tool,
    holder: Arc<Holder>,
    gate: Arc<Gate>,
}

impl ToolSource for Source {
    fn tools(&self) -> Vec<reeve_types::Tool> {
        let Tool { name, description, parameters, is_read_only, .. } = &self.tool;
        let decision = self.gate.outside_authority().decide_embedded(&self.holder, !is_read_only);
        vec![reeve_types::Tool {
            spec: ToolSpec { name: name.clone(), description: description.clone(), parameters: parameters.to_string() },
            aliases: Default::default(),
            is_parallel: *is_read_only,
            is_offered: decision.verdict != Verdict::Deny,
            runs_anything: false,
            is_deferred: false,
            role: None,
            output_bytes: None,
        }]
    }

    fn call<'a>(
        &'a self,
        call: &'a ToolCall,
        reporter: Reporter,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, ToolOutput> {
        Box::pin(async move {
            let (Self { tool, holder, gate }, name) = (self, &self.holder.plugin.name);
            let caller = Caller {
                call_id: call.id.clone(),
                actor: Actor { name: name.clone(), digest: Digest::of(name) },
                holder: holder.clone(),
                state_owner: String::new(),
                reporter,
            };
            let work = cancel.run_until_cancelled(async {
                let arguments = serde_json::from_str(&call.arguments).unwrap_or_default();
                let running = (tool.run)(Call { id: call.id.clone(), session: gate.session().clone(), arguments });
                let late = |_| Err(format!("The call was stopped after {:?}.", tool.timeout).into());
                tokio::time::timeout(tool.timeout, running)
                    .await
                    .unwrap_or_else(late)
                    .map_err(|error| error.to_string())
            });
            let mut pass = Pass::new(gate.clone(), caller, cancel.clone());
            let mut output = match pass.call_embedded(&call.arguments, !tool.is_read_only, work).await {
                Ok(Some(Ok(text))) => ToolOutput { text, ..ToolOutput::default() },
                Ok(Some(Err(error))) => ToolOutput::error(error),
                Ok(None) => ToolOutput::error("The call was interrupted before it finished."),
                Err(refusal) => ToolOutput::error(refusal.message),
            };
            output.text = text::head_and_tail(&output.text, MAX_RESULT_BYTES).into();
            ToolOutput { observed: pass.finish(!output.is_error).0, ..output }
        })
    }
}
