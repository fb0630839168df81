//! What the model is told before the user's first word.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::tz::TimeZone;
use reeve_gate::Gate;
use reeve_policy::{Access, Authority, Folder, FolderKind, Holder, Mode, Rule};
use reeve_types::{GoalStatus, Section, Segment, WorkMode};

use crate::Emit;
use crate::project_rules::ProjectRules;
use crate::skills::Guidance;
use crate::toolbox::{Shown, Toolbox};

const SYSTEM_PROMPT: &str = include_str!("system-prompt.md");
const PROMPT_SECTION: &str = "prompt";
/// The sections that change only with a new segment. A new release may reword the prompt.
pub const FROZEN: [&str; 2] = [PROMPT_SECTION, "memory"];
pub const INSTRUCTIONS_SECTION: &str = "instructions";
/// What the model is told once a section that it has had is gone. Any other may be withheld now, and so
/// is taken out, with a new segment.
pub const FAREWELLS: &[(&str, &str)] = &[
    ("tools", "There are no deferred tools now."),
    ("mcp_servers", "What you were told of the MCP servers holds no more. Their tools are among the others."),
    ("mode", "That mode has ended. Work as usual."),
    ("goal", "There is no active goal now."),
];

pub struct Briefer {
    pub gate: Arc<Gate>,
    pub instructions: Option<String>,
    /// Commands to favour.
    pub preferred: Vec<String>,
    pub rules: ProjectRules,
    pub guidance: Guidance,
    /// Where the user is, if that is a folder within the workspace.
    pub folder: Option<PathBuf>,
    /// What the program around Reeve has the model know, by name.
    pub supplied: BTreeMap<String, String>,
}

impl Drop for Briefer {
    fn drop(&mut self) {
        self.gate.remove_temporary_folders();
    }
}

impl Briefer {
    /// How a segment that began now would open.
    pub fn segment(&self, toolbox: &Toolbox, emit: Emit<'_>) -> Segment {
        let instructions = self.instructions.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let system = [
            (PROMPT_SECTION, Some(SYSTEM_PROMPT.trim_end().into())),
            (INSTRUCTIONS_SECTION, instructions.map(|text| format!("Instructions from the user:\n{text}"))),
        ];
        let context = [
            ("environment", Some(self.environment())),
            ("authority", Some(self.authority())),
            ("tools", deferred(toolbox)),
            ("mode", self.mode()),
            ("goal", self.goal()),
            ("plugin_instructions", self.guidance.plugin_instructions()),
            ("skills", self.guidance.list(toolbox)),
            ("loaded_skills", self.guidance.loaded(toolbox)),
        ];
        Segment {
            system: sections(system),
            tools: toolbox.shown(Shown::InList).cloned().collect(),
            context: [sections(context), self.rules.resident(&self.gate.authority(), emit), self.supplied()].concat(),
        }
    }

    /// For another agent, which has a prompt of its own and only calls the tools.
    pub fn of_tools(&self) -> String {
        let parts = [Some(self.environment()), Some(self.authority()), self.guidance.plugin_instructions()];
        Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
    }

    fn supplied(&self) -> Vec<Section> {
        let section = |(name, text): (&String, &String)| {
            let text = text.trim().replace("</context", "<\\/context");
            Section::new(format!("context:{name}"), format!("<context name=\"{name}\">\n{text}\n</context>"))
        };
        self.supplied.iter().map(section).collect()
    }

    fn environment(&self) -> String {
        let workspace = self.gate.workspace();
        format!(
            "<environment>\nWorkspace: {} ({}). Paths and commands start there.\n{}System: {}\nDate: {}\n{}</environment>",
            workspace.display(),
            if workspace.join(".git").exists() { "a git repository" } else { "not a git repository's root" },
            (self.folder.as_ref())
                .map(|folder| format!("The user is in its folder {}.\n", self.gate.display(folder)))
                .unwrap_or_default(),
            std::env::consts::OS,
            today(),
            self.preferences().unwrap_or_default(),
        )
    }

    fn preferences(&self) -> Option<String> {
        let is_installed = |command: &&String| {
            let (path, program) = (std::env::var_os("PATH").unwrap_or_default(), command.split_whitespace().next());
            let is_program =
                |file: PathBuf| file.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0);
            program.is_some_and(|program| match program.contains('/') {
                true => is_program(self.gate.workspace().join(program)),
                false => std::env::split_paths(&path).any(|folder| is_program(folder.join(program))),
            })
        };
        let installed: Vec<&str> = self.preferred.iter().filter(is_installed).map(String::as_str).collect();
        (!installed.is_empty())
            .then(|| format!("The user prefers these commands to their alternatives: {}\n", installed.join(", ")))
    }

    fn mode(&self) -> Option<String> {
        let text = match self.gate.work_mode() {
            WorkMode::Plan => {
                "Plan mode: change nothing. Study the code, then answer with a concrete plan: the steps, the files, \
                 and how to check the result. The user will switch modes to have it carried out."
            }
            WorkMode::Execute => {
                "Execute mode: carry on to the end without questions. Where something is unclear, assume what is most \
                 reasonable, and list those assumptions in your answer."
            }
            WorkMode::Pair => {
                "Pair mode: do not work until the task is done. Take one small step, say what you did and what you \
                 propose next, and stop for the user's word."
            }
            _ => return None,
        };
        Some(format!("<mode>{text}</mode>"))
    }

    fn goal(&self) -> Option<String> {
        let goal = self.gate.agenda().goal.filter(|goal| goal.status == GoalStatus::Active)?;
        Some(format!("You will be sent back to this goal until it is achieved:\n<goal>\n{}\n</goal>", goal.objective))
    }

    fn authority(&self) -> String {
        let authority = self.gate.authority();
        let has_exceptions = authority.rules.iter().any(Rule::is_allowed_by_flag);
        let mut lines = vec![
            match authority.mode {
                Mode::ReadOnly if has_exceptions => {
                    "This run is read-only, apart from some changes and commands that the user has allowed."
                }
                Mode::ReadOnly => {
                    "This run is read-only: you cannot change files, so describe any change that is needed."
                }
                Mode::Ask => {
                    "The user is asked before each change, and each command that could make one. Just make the call."
                }
                Mode::Auto | Mode::Allow => "You may change files in the workspace.",
            }
            .to_owned(),
            self.commands(&authority),
        ];
        if !authority.masks(&Holder::unbounded(), Access::Read).is_empty() {
            lines.push(
                "Rules withhold some files, which commands cannot open. With git, stage your changes by name.".into(),
            );
        }
        for (is_writable, verb) in [(true, "work in"), (false, "read")] {
            let is_listed = |folder: &&Folder| {
                !matches!(folder.kind, FolderKind::Workspace | FolderKind::Skills) && folder.is_writable == is_writable
            };
            let paths: Vec<String> =
                authority.folders.iter().filter(is_listed).map(|folder| folder.path.display().to_string()).collect();
            lines.extend((!paths.is_empty()).then(|| format!("You may also {verb}: {}", paths.join(", "))));
        }
        format!("<access>\n{}\n</access>", lines.join("\n"))
    }

    /// It goes by the settings alone, so that the first request need not wait for a backend's trial.
    fn commands(&self, authority: &Authority) -> String {
        if self.gate.enclosure().is_waived {
            return "Commands have no sandbox, so some may be refused.".into();
        }
        let hosts: Vec<String> = authority.sandbox.hosts.iter().map(|(host, _)| host.to_string()).collect();
        let open = if hosts.is_empty() { String::new() } else { format!(", except {}", hosts.join(", ")) };
        format!(
            "Commands run in a sandbox. They see only the workspace and installed programs, write only where you may \
             and in $TMPDIR, which file tools cannot reach, and share a private localhost. Other hosts need approval{open}."
        )
    }
}

/// `TimeZone::system` first lists every zone on the machine, which is a tenth of a start.
fn today() -> jiff::civil::Date {
    let file = std::env::var_os("TZ").is_none().then(|| std::fs::read("/etc/localtime").ok()).flatten();
    let zone = file.and_then(|file| TimeZone::tzif("Local", &file).ok());
    jiff::Timestamp::now().to_zoned_datetime(zone.unwrap_or_else(TimeZone::system)).date()
}

fn deferred(toolbox: &Toolbox) -> Option<String> {
    let names: Vec<&str> = toolbox.shown(Shown::Deferred).map(|spec| &*spec.name).collect();
    (!names.is_empty()).then(|| format!("<deferred_tools>{}</deferred_tools>", names.join(", ")))
}

fn sections<const N: usize>(texts: [(&str, Option<String>); N]) -> Vec<Section> {
    texts.into_iter().filter_map(|(name, text)| Some(Section { name: name.into(), text: text? })).collect()
}
