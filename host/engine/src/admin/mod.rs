//! What the commands that manage settings and authority are built on. Not a stable interface.

mod agenda;
mod agents;
mod changes;
mod checks;
mod controls;
pub mod data;
mod figures;
mod grants;
mod hooks;
mod manifest;
mod mcp;
mod memory;
mod models;
mod plugins;
mod policy;
mod review;
mod rules;
mod sandbox;
mod skills;
mod stored;
pub mod support;
mod totals;

use std::path::Path;

pub use reeve_config::{ChatSettings, ConfigFile, HistoryScope, Language, OwnFiles, PromptHistory, Setting, Theme};
use reeve_config::{Home, Workspace};
pub use reeve_gate::{CannedReply, Checkpoint, Exit as TaskExit, HttpRequest, Presence, TaskState};
pub use reeve_knowledge::memory::{Disagreement, Lint, Reviser, Revision, lacks_summary, line_of};
pub use reeve_package::NeedChange;
pub use reeve_policy::FolderKind;

pub use self::agents::running;
pub use self::checks::{Check, Health, run_checks};
pub use self::controls::{Controls, ListedTool};
pub use self::figures::{dollars, moment};
pub use self::grants::{Grantee, Grants, PluginGrant};
pub use self::hooks::*;
pub use self::manifest::{Manifest, Part, manifest};
pub use self::mcp::*;
pub use self::memory::Memories;
pub use self::models::{ListedModel, ListedProvider, Offer, Readiness, models, offers, served_models, usable_model};
pub use self::plugins::{
    Called, Fetched, Lookout, NeedReport, PluginReport, Plugins, Renewal, Rig, Status, Summary, Synced, Translated,
    Update, is_built_in,
};
pub use self::policy::{Checked, Line, SavedAnswer, check, in_force, remove_saved, saved, validate};
pub use self::review::{Reviewed, review_prompt};
pub use self::rules::{ListedRule, rules};
pub use self::sandbox::{BackendReport, SandboxReport, examine_sandbox};
pub use self::skills::{InstalledSkill, ListedSkill, SkillReport, SkillStatus, Skills};
pub use self::stored::{Remark, Speaker, remarks};
pub use self::totals::{Spent, Totals};
use crate::Error;
pub use crate::memory::{Chore, MemoryWork, Revised};

/// Has the model draft the project's rules.
pub const INIT_PROMPT: &str = include_str!("init.md");

/// The machine code of the built-ins that are named, or else of all, to be appended to this binary.
pub fn precompile(names: &[String]) -> Result<Vec<u8>, Error> {
    let mut plugins = crate::plugins::built_in()?;
    if let Some(unknown) = names.iter().find(|name| plugins.iter().all(|plugin| plugin.manifest.name != **name)) {
        return Err(Error::Setup(format!("no built-in plugin is named {unknown}; `reeve plugin list` has the names")));
    }
    plugins.retain(|plugin| names.is_empty() || names.contains(&plugin.manifest.name));
    reeve_runtime::precompile(plugins).map_err(|fault| Error::Setup(format!("they cannot be compiled: {fault}")))
}

/// Trusts a workspace's configuration and lock as they are now, or takes trust away. Gives the
/// workspace's path, and the texts that are trusted.
pub fn set_trust(folder: &Path, is_trusted: bool) -> Result<(String, OwnFiles), Error> {
    let (home, workspace) = (Home::locate()?, Workspace::open(folder)?);
    let files = is_trusted.then(|| workspace.own_files()).transpose()?;
    home.create();
    home.ledger().update(|ledger| workspace.set_trust(ledger, files.as_ref()))?;
    Ok((workspace.path.display().to_string(), files.unwrap_or_default()))
}
