//! Listing and trusting hooks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use reeve_config::{CommandHook, Config, HookSeal, HookTrust, Permissions, SERVER_TOOL_PREFIX};
use reeve_policy::{Authority, Ledger};
use reeve_types::{HookEvent, Matcher, text};
use serde::Serialize;

use crate::hooks::{Absence, Body, Command, Definition, Lineup};
use crate::plugins::Roster;
use crate::{Error, engine};

#[derive(Serialize)]
pub struct ListedHook {
    pub name: String,
    /// `component` or `command`.
    pub kind: &'static str,
    pub description: String,
    pub event: HookEvent,
    pub matcher: Matcher,
    pub source: String,
    pub status: HookStatus,
    /// Why it is forbidden or cannot run.
    pub problem: Option<String>,
    /// What may be a mistake.
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub program: Option<HookProgram>,
}

#[derive(Serialize)]
pub struct HookProgram {
    pub command: Vec<String>,
    /// In seconds.
    pub timeout: f64,
    /// As written, with any secret masked.
    pub env: BTreeMap<String, String>,
    pub sandboxed: bool,
    pub capabilities: Option<Vec<String>>,
    pub digest: Option<String>,
    /// Those whose content the digest covers.
    pub files: Vec<PathBuf>,
    /// Where alone trust in it holds.
    pub workspace: Option<String>,
    pub trusted: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HookStatus {
    Active,
    // These three stop the operation.
    Untrusted,
    Changed,
    Broken,
    // The rest are skipped.
    Suggested,
    Disabled,
    NotGranted,
    Forbidden,
}

/// The hooks of one workspace, as they were when this was opened. So what is shown is what is trusted.
pub struct HookList<'a> {
    config: &'a Config,
    /// In the order in which they run.
    pub all: Vec<ListedHook>,
    pub warnings: Vec<String>,
}

impl<'a> HookList<'a> {
    pub fn open(config: &'a Config) -> Result<Self, Error> {
        let authority = config.authority(&Permissions::default())?;
        let sources = (config, &config.current_ledgers()?, &authority);
        let roster = Roster::assemble(sources, &[], &engine::runtime(config)?, &Roster::default())?;
        let Lineup { all, warnings } = Lineup::of(config, &roster, &authority)?;
        let tools = roster.components.iter().flat_map(|(component, _)| &component.manifest().tools);
        let tools: Vec<&str> = tools.map(|tool| tool.name.as_str()).collect();
        let list = |(definition, absence)| ListedHook::new(definition, absence, &authority, &tools);
        Ok(Self { config, all: all.into_iter().map(list).collect(), warnings })
    }

    pub fn find(&self, name: &str) -> Result<&ListedHook, Error> {
        self.all.iter().find(|hook| hook.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.all.iter().map(|hook| hook.name.as_str()).collect();
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            Error::Setup(format!("there is no hook `{}`; this workspace has {known}", text::one_line(name, 100)))
        })
    }

    /// Fails if it cannot be trusted.
    pub fn program_of<'h>(&self, hook: &'h ListedHook) -> Result<&'h HookProgram, Error> {
        let refused = |problem: &str| Error::Setup(format!("the hook {} cannot be trusted: {problem}", hook.name));
        let program =
            hook.program.as_ref().ok_or_else(|| refused("it is a component, and has what its plugin is granted"))?;
        hook.problem.as_deref().map_or(Ok(program), |problem| Err(refused(problem)))
    }

    pub fn trust(&self, hook: &ListedHook) -> Result<(), Error> {
        let HookProgram { digest, workspace, .. } = self.program_of(hook)?;
        self.change(|ledger| {
            // An earlier form of it must not stay trusted here.
            ledger.set_hook_trust(&hook.name, Some(&self.config.workspace().key), None);
            ledger.set_hook_trust(&hook.name, workspace.as_deref(), digest.clone());
        })
    }

    pub fn revoke(&self, hook: &ListedHook) -> Result<(), Error> {
        if hook.program.is_none() {
            return Err(Error::Setup(format!("{0} is a component; run `reeve hooks disable {0}`", hook.name)));
        }
        let places = [Some(self.config.workspace().key.as_str()), None];
        self.change(|ledger| places.into_iter().for_each(|place| ledger.set_hook_trust(&hook.name, place, None)))
    }

    pub fn set_enabled(&self, hook: &ListedHook, is_enabled: bool, is_global: bool) -> Result<(), Error> {
        let workspace = (!is_global).then_some(self.config.workspace().key.as_str());
        self.change(|ledger| ledger.set_hook_enabled(&hook.name, workspace, is_enabled))
    }

    fn change(&self, change: impl FnOnce(&mut Ledger)) -> Result<(), Error> {
        self.config.home().create();
        Ok(self.config.home().ledger().update(change)?)
    }
}

impl ListedHook {
    fn new(
        Definition { name, event, matcher, body }: Definition,
        absence: Option<Absence>,
        authority: &Authority,
        tools: &[&str],
    ) -> Self {
        let notes =
            matcher.patterns().filter(|_| event.is_about_a_tool()).filter_map(|pattern| unmatched(pattern, tools));
        let mut listed = Self {
            notes: notes.collect(),
            name,
            kind: "component",
            description: String::new(),
            event,
            matcher,
            source: String::new(),
            status: HookStatus::Active,
            problem: None,
            program: None,
        };
        match body {
            Body::Component(exported) => {
                listed.source = format!("the plugin {}", exported.component.manifest().name);
                listed.description = exported.manifest.description;
            }
            Body::Command(command) => listed.describe(&command, authority),
        }
        match absence {
            Some(Absence::Forbidden(refusal)) => {
                (listed.status, listed.problem) = (HookStatus::Forbidden, Some(refusal))
            }
            Some(Absence::Disabled) => listed.status = HookStatus::Disabled,
            Some(Absence::Suggested) => listed.status = HookStatus::Suggested,
            Some(Absence::NotGranted) => listed.status = HookStatus::NotGranted,
            None => {}
        }
        listed
    }

    fn describe(&mut self, command: &Command, authority: &Authority) {
        let CommandHook { source, definition, .. } = &*command.hook;
        (self.kind, self.source, self.description) = ("command", source.clone(), definition.description.clone());
        let examined = command.examine();
        (self.status, self.problem) = match &examined {
            Ok((_, HookTrust::Trusted)) => (HookStatus::Active, None),
            Ok((_, HookTrust::Untrusted)) => (HookStatus::Untrusted, None),
            Ok((_, HookTrust::Changed)) => (HookStatus::Changed, None),
            Err(problem) => (HookStatus::Broken, Some(problem.clone())),
        };
        let (digest, files, workspace) = match examined {
            Ok((HookSeal { digest, files, workspace }, _)) => (Some(digest), files, workspace),
            Err(_) => Default::default(),
        };
        self.program = Some(HookProgram {
            command: definition.command.clone(),
            timeout: definition.timeout().as_secs_f64(),
            env: command.hook.shown_variables(),
            sandboxed: command.program().map_or(definition.capabilities.is_some(), |own| own.is_sandboxed(authority)),
            capabilities: definition.capabilities.clone(),
            digest,
            files,
            workspace,
            trusted: self.status == HookStatus::Active,
        });
    }
}

fn unmatched(pattern: &str, tools: &[&str]) -> Option<String> {
    // A server's tools are not known until it has started.
    let is_known = pattern.starts_with(SERVER_TOOL_PREFIX)
        || tools.iter().chain([&SERVER_TOOL_PREFIX]).any(|tool| Matcher::fits(pattern, tool));
    let near = text::nearest(pattern, tools.iter().copied()).map(|near| format!("; did you mean `{near}`?"));
    (!is_known).then(|| format!("`{pattern}` matches no tool in this workspace{}", near.unwrap_or_default()))
}
