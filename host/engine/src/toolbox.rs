//! The tools of a session, by name.

use std::sync::Arc;

use reeve_config::{Deferral, SERVER_TOOL_PREFIX};
use reeve_gate::Gate;
use reeve_policy::Grant;
use reeve_runtime::{Component, PluginTools};
use reeve_types::{Agent, Aliases, Reporter, Tool, ToolCall, ToolOutput, ToolSource, ToolSpec, text};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::hooks::{self, Callee, Hooks};

/// How much of broken arguments is quoted back.
const QUOTED_BYTES: usize = 400;
/// Follows a result in which a key has been masked.
pub const MASKED_NOTE: &str =
    "\n[One of the user's keys is shown as [key]. Edit around it, and do not write that back.]";

/// The jobs that a manifest can give a tool, so that the host need know none by name.
#[derive(Clone, Copy)]
pub enum Role {
    Agent,
    Edit,
    Goal,
    Memory,
    Recall,
    SearchHistory,
    Skill,
    Tasks,
    ToolSearch,
    ToolCall,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Edit => "edit",
            Self::Goal => "goal",
            Self::Memory => "memory",
            Self::Recall => "recall",
            Self::SearchHistory => "search-history",
            Self::Skill => "skill",
            Self::Tasks => "tasks",
            Self::ToolSearch => "tool-search",
            Self::ToolCall => "tool-call",
        }
    }

    fn is_of(self, tool: &Tool) -> bool {
        tool.role.as_deref() == Some(self.name())
    }
}

/// How the model comes to know of a tool. A call to any of them is judged alike.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    InList,
    Deferred,
    Not,
}

#[derive(Default)]
pub struct Toolbox {
    tools: Vec<(Tool, Arc<dyn ToolSource>, Shown)>,
    sources: Vec<Arc<dyn ToolSource>>,
    hooks: Arc<Hooks>,
    /// Whose tools they are, if a sub-agent's.
    agent: Option<Agent>,
}

pub fn plugin_tools(components: &[(Arc<Component>, Grant)], gate: &Arc<Gate>) -> Vec<Arc<dyn ToolSource>> {
    let tools = |(component, grant): &(Arc<Component>, Grant)| -> Arc<dyn ToolSource> {
        Arc::new(PluginTools::new(component.clone(), gate.clone(), grant.clone()))
    };
    components.iter().map(tools).collect()
}

impl Toolbox {
    /// `edit_tool` is the one that the model is best with.
    pub fn new(sources: Vec<Arc<dyn ToolSource>>, gate: &Gate, deferral: &Deferral, edit_tool: Option<&str>) -> Self {
        let mut tools = Vec::new();
        for source in &sources {
            tools.extend(source.tools().into_iter().map(|tool| (tool, source.clone(), Shown::Not)));
        }
        let mut toolbox = Self { tools, sources, hooks: Arc::default(), agent: gate.agent().cloned() };
        toolbox.lay_out(deferral, edit_tool, gate.standing_authority().tools.is_some());
        let known = toolbox.tools.iter().filter(|(.., shown)| *shown != Shown::Not);
        gate.set_tools(known.map(|(tool, _, shown)| (tool.spec.clone(), *shown == Shown::Deferred)).collect());
        toolbox
    }

    pub fn with_hooks(self, hooks: Arc<Hooks>) -> Self {
        Self { hooks, ..self }
    }

    /// `are_named` says that the user has listed the run's tools.
    fn lay_out(&mut self, deferral: &Deferral, edit_tool: Option<&str>, are_named: bool) {
        let leads_to_others = |tool: &Tool| Role::ToolSearch.is_of(tool) || Role::ToolCall.is_of(tool);
        let can_defer = self.with_role(Role::ToolSearch).is_some() && self.with_role(Role::ToolCall).is_some();
        let editor = edit_tool.and_then(|name| self.find(name)).filter(|tool| tool.is_offered);
        let editor = editor.or(self.with_role(Role::Edit)).map(|tool| tool.spec.name.clone());
        for (tool, _, shown) in self.tools.iter_mut().filter(|(tool, ..)| tool.is_offered && !leads_to_others(tool)) {
            let is_editor = editor.as_ref() == Some(&tool.spec.name);
            let is_spare = Role::Edit.is_of(tool) && !is_editor && !are_named;
            let is_rare = match deferral {
                Deferral::Auto => is_spare || (tool.is_deferred && !is_editor),
                // A list cannot foresee a server's tools, which may be many or late.
                Deferral::Named(names) if !names.is_empty() && tool.spec.name.starts_with(SERVER_TOOL_PREFIX) => {
                    let is_it =
                        |name: &String| name.strip_suffix('*').is_some_and(|stem| tool.spec.name.starts_with(stem));
                    tool.is_deferred || names.contains(&tool.spec.name) || names.iter().any(is_it)
                }
                Deferral::Named(names) => names.contains(&tool.spec.name),
            };
            *shown = match (is_rare && can_defer, is_spare) {
                (true, _) => Shown::Deferred,
                (false, true) => Shown::Not,
                (false, false) => Shown::InList,
            };
        }
        if self.shown(Shown::Deferred).next().is_some() {
            let leading = self.tools.iter_mut().filter(|(tool, ..)| tool.is_offered && leads_to_others(tool));
            leading.for_each(|(.., shown)| *shown = Shown::InList);
        }
    }

    pub fn shown(&self, how: Shown) -> impl Iterator<Item = &ToolSpec> {
        self.tools.iter().filter(move |(.., shown)| *shown == how).map(|(tool, ..)| &tool.spec)
    }

    pub fn find(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().map(|(tool, ..)| tool).find(|tool| tool.spec.name == name)
    }

    pub fn with_role(&self, role: Role) -> Option<&Tool> {
        self.first_offered(|tool| role.is_of(tool))
    }

    /// One that can start any command.
    pub fn shell(&self) -> Option<&Tool> {
        self.first_offered(|tool| tool.runs_anything && !Role::Tasks.is_of(tool))
    }

    /// Words that lead the model to the tool for a job, with its arguments if it has not been shown them.
    pub fn mention(&self, role: Role) -> Option<String> {
        let spec @ ToolSpec { name, parameters, .. } = &self.with_role(role)?.spec;
        let schema: Value = serde_json::from_str(parameters).unwrap_or_default();
        let keys = schema["properties"].as_object().filter(|_| self.shown(Shown::Deferred).any(|other| other == spec));
        let keys = keys.map(|keys| format!(" (arguments: {})", Vec::from_iter(keys.keys().cloned()).join(", ")));
        Some(format!("the tool `{name}`{}", keys.unwrap_or_default()))
    }

    pub fn is_parallel(&self, call: &ToolCall) -> bool {
        self.find(&call.name).is_some_and(|tool| tool.is_parallel)
    }

    pub fn go_together(&self, one: &ToolCall, next: &ToolCall) -> bool {
        (self.is_parallel(one) && self.is_parallel(next)) || (self.delegates(one) && self.delegates(next))
    }

    /// Whether it starts a sub-agent. Calls about one that is there must keep their order.
    fn delegates(&self, call: &ToolCall) -> bool {
        let with_role = |name: &str, role: Role| self.find(name).filter(|tool| role.is_of(tool));
        let starts = |tool: &Tool, mut arguments: String| {
            tool.aliases.resolve(&mut arguments);
            let arguments: Value = arguments.parse().unwrap_or_default();
            arguments["action"].as_str().map_or(arguments["id"].as_u64().unwrap_or(0) == 0, |action| action == "start")
        };
        // One that is passed on has its tool's name and arguments among its own.
        let passes_on = |arguments: serde_json::Map<String, Value>| {
            let tool = arguments.values().find_map(|value| with_role(value.as_str()?, Role::Agent));
            let inner = arguments.values().find(|value| value.is_object()).map(Value::to_string);
            tool.is_some_and(|tool| starts(tool, inner.unwrap_or_default()))
        };
        match with_role(&call.name, Role::Agent) {
            Some(tool) => starts(tool, call.arguments.clone()),
            None => {
                with_role(&call.name, Role::ToolCall).is_some()
                    && serde_json::from_str(&call.arguments).is_ok_and(passes_on)
            }
        }
    }

    /// Also gives the call that ran in the end, which is another if a hook rewrote the first, or that handed over to it.
    pub async fn call(
        &self,
        mut call: ToolCall,
        reporter: Reporter,
        cancel: CancellationToken,
    ) -> (ToolCall, ToolOutput) {
        let mut notes = Vec::new();
        let mut output = self.call_alone(&mut call, &mut notes, reporter.clone(), cancel.clone()).await;
        if let Some((name, arguments)) = output.observed.handed_over.take().filter(|_| !output.is_error) {
            call = ToolCall { id: call.id, name, arguments };
            let mut last = self.call_alone(&mut call, &mut notes, reporter, cancel).await;
            if last.observed.handed_over.is_some() {
                last = ToolOutput {
                    observed: last.observed,
                    ..ToolOutput::error("A call is passed on only once. Name the tool itself.")
                };
            }
            // What the first did is not hidden by the second.
            last.observed.denials.append(&mut output.observed.denials);
            last.observed.changed_files.append(&mut output.observed.changed_files);
            output = last;
        }
        hooks::append(&mut output.text, notes);
        (call, output)
    }

    /// Whatever goes wrong is an error result, from which the model can go on. `notes` gains what hooks have for it.
    async fn call_alone(
        &self,
        call: &mut ToolCall,
        notes: &mut Vec<String>,
        reporter: Reporter,
        cancel: CancellationToken,
    ) -> ToolOutput {
        if cancel.is_cancelled() {
            return ToolOutput::error("The turn was interrupted before this call began, so it was not run.");
        }
        let listing = self.tools.iter().find(|(tool, ..)| tool.spec.name == call.name);
        let claimant = || self.sources.iter().find(|source| source.claims(&call.name));
        let Some(source) = listing.map(|(_, source, _)| source).or_else(claimant) else {
            return self.unknown(&call.name);
        };
        let none = Aliases::default();
        let aliases = listing.map_or(&none, |(tool, ..)| &tool.aliases);
        let callee = Callee { source: &**source, aliases, agent: self.agent.as_ref() };
        let problem = match serde_json::from_str(&call.arguments) {
            Ok(Value::Object(_)) => {
                let (output, more) = self.hooks.around(callee, call, reporter, cancel).await;
                notes.extend(more);
                return output;
            }
            Ok(_) => "are not a JSON object".into(),
            Err(error) => format!("are not valid JSON ({error})"),
        };
        ToolOutput::error(format!(
            "The arguments {problem}, so nothing was run. Call again with one JSON object. You sent:\n{}",
            text::head_and_tail(&call.arguments, QUOTED_BYTES)
        ))
    }

    fn first_offered(&self, is_it: impl Fn(&Tool) -> bool) -> Option<&Tool> {
        self.tools.iter().map(|(tool, ..)| tool).find(|tool| tool.is_offered && is_it(tool))
    }

    fn unknown(&self, name: &str) -> ToolOutput {
        let names: Vec<&str> =
            self.shown(Shown::InList).chain(self.shown(Shown::Deferred)).map(|spec| &*spec.name).collect();
        ToolOutput::error(format!(
            "There is no tool named `{}`. Use one of: {}.",
            text::one_line(name, 80),
            names.join(", ")
        ))
    }
}
