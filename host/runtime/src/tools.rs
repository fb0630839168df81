//! A component's tools, as the turn loop sees them.

use std::sync::Arc;
use std::time::Duration;

use reeve_gate::{Caller, Gate, Pass};
use reeve_package::ToolManifest;
use reeve_policy::{Capability, Grant};
use reeve_types::{BoxFuture, Reporter, Tool, ToolCall, ToolOutput, ToolSource, ToolSpec, text};
use tokio_util::sync::CancellationToken;
use wasmtime::Store;

use crate::bindings::exports::reeve::plugin::tool as wit;
use crate::imports::Progress;
use crate::{Component, Fault, State, limits};

/// How long an interrupted tool has to hand over what its command had printed.
const GRACE: Duration = Duration::from_secs(1);

pub struct PluginTools {
    component: Arc<Component>,
    gate: Arc<Gate>,
    grant: Grant,
}

impl PluginTools {
    pub fn new(component: Arc<Component>, gate: Arc<Gate>, grant: Grant) -> Self {
        Self { component, gate, grant }
    }

    async fn run(
        &self,
        tool: &ToolManifest,
        call: &ToolCall,
        reporter: Reporter,
        cancel: CancellationToken,
    ) -> ToolOutput {
        let holder = Arc::new(self.component.plugin().holder(tool, &self.grant));
        let state_owner = self.component.plugin().state_owner();
        let caller = Caller {
            call_id: call.id.clone(),
            actor: self.component.actor(),
            holder,
            state_owner,
            reporter: reporter.clone(),
        };
        let mut pass = Pass::new(self.gate.clone(), caller, cancel.clone());
        if let Err(refusal) = pass.admit(&tool.essentials(), &call.arguments).await {
            return ToolOutput { observed: pass.finish(false).0, ..ToolOutput::error(refusal.message) };
        }

        let mut store = self.component.store(Some(pass));
        store.data_mut().progress = Some(Progress::new(reporter));
        let abandoned = async {
            cancel.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        let mut output = tokio::select! {
            result = self.invoke(&mut store, call) => result.map_or_else(|fault| faulted(call, &fault), ToolOutput::from),
            () = abandoned => ToolOutput::error("The call was interrupted before it finished."),
        };
        let State { pass, processes, wasi, log, .. } = store.into_data();
        // No request outlasts its call, nor a command that was not made a task.
        drop((processes, wasi));
        output.log = log.into_lines();
        if let Some((observed, notes)) = pass.map(|pass| pass.finish(!output.is_error)) {
            output.observed = observed;
            let news: Vec<String> = notes.into_iter().filter(|note| !output.text.contains(note)).collect();
            output.text.extend(news.iter().flat_map(|note| ["\n", note]));
        }
        output
    }

    fn has_network(&self, tool: &ToolManifest) -> bool {
        let (authority, holder) = (self.gate.authority(), self.component.plugin().holder(tool, &self.grant));
        holder.needs.iter().any(|need| matches!(need, Capability::Net(_)) && authority.admits(&holder, need).is_ok())
    }

    async fn invoke(&self, store: &mut Store<State>, call: &ToolCall) -> Result<wit::Output, Fault> {
        let linked = self.component.linked().await?;
        let _ticking = self.component.runtime.ticker.run();
        let wall = store.data_mut().clock.restart();
        let result = async {
            let instance = linked.instantiate_async(&mut *store).await?;
            let guest = wit::GuestIndices::new(linked)?.load(&mut *store, &instance)?;
            guest.call_call(&mut *store, &call.name, &call.arguments).await
        };
        wall.limit(result).await.map_err(|error| store.data().explain(error))
    }
}

impl ToolSource for PluginTools {
    fn tools(&self) -> Vec<Tool> {
        let describe = |tool: &ToolManifest| Tool {
            spec: ToolSpec {
                name: tool.name.clone(),
                description: tool.description.clone(),
                parameters: tool.parameters.clone(),
            },
            aliases: tool.aliases.clone(),
            is_parallel: tool.needs.iter().all(|need| matches!(need.capability, Capability::Read(_))),
            is_offered: (!tool.interactive || self.gate.can_inquire())
                && (!tool.online || self.has_network(tool))
                && self
                    .gate
                    .standing_authority()
                    .offers(&self.component.plugin().holder(tool, &self.grant), &tool.essentials())
                    .is_ok(),
            runs_anything: tool
                .needs
                .iter()
                .any(|need| matches!(&need.capability, Capability::Run(words) if words.is_empty())),
            is_deferred: tool.deferred,
            role: tool.role.clone(),
            output_bytes: tool.output_bytes,
        };
        self.component.manifest().tools.iter().map(describe).collect()
    }

    fn call<'a>(
        &'a self,
        call: &'a ToolCall,
        reporter: Reporter,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, ToolOutput> {
        Box::pin(async move {
            match self.component.manifest().tools.iter().find(|tool| tool.name == call.name) {
                Some(tool) => self.run(tool, call, reporter, cancel).await,
                None => faulted(call, &Fault::new("its manifest has no such tool")),
            }
        })
    }
}

fn faulted(call: &ToolCall, fault: &Fault) -> ToolOutput {
    // What follows a colon may be the plugin's last words, about what it was working on.
    tracing::error!(call = call.id, tool = call.name, cause = fault.to_string().split(':').next(), "plugin failed");
    ToolOutput::error(format!(
        "{} was stopped: {fault}. Try other arguments or a smaller job, or do this another way.",
        call.name
    ))
}

impl From<wit::Output> for ToolOutput {
    fn from(output: wit::Output) -> Self {
        let (mut texts, mut images) = (Vec::new(), Vec::new());
        for part in output.parts {
            match part {
                wit::Part::Text(text) => texts.push(text),
                wit::Part::Image(image) => images.push(image.bytes),
                wit::Part::Other(_) => {}
            }
        }
        if images.len() > limits::RESULT_IMAGES {
            texts.push(format!("[Only the first {} of {} images are shown.]", limits::RESULT_IMAGES, images.len()));
            images.truncate(limits::RESULT_IMAGES);
        }
        Self {
            text: text::head_and_tail(&texts.join("\n"), limits::RESULT_BYTES).into(),
            images,
            title: text::one_line(&output.title, limits::TITLE_CHARACTERS),
            is_error: output.is_error,
            ..Self::default()
        }
    }
}
