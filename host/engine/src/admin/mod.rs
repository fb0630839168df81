//! What the commands that manage settings and authority are built on. Not a stable interface.

mod checks;
mod grants;
mod models;
mod policy;
mod sandbox;

use std::path::Path;

pub use reeve_config::{ConfigFile, Setting};
use reeve_config::{Home, Workspace};

pub use self::checks::{Check, Health, run_checks};
pub use self::grants::{Grants, PluginGrant};
pub use self::models::{ListedModel, ListedProvider, models, usable_model};
pub use self::policy::{Checked, Line, SavedAnswer, check, in_force, remove_saved, saved, validate};
pub use self::sandbox::{BackendReport, SandboxReport, examine_sandbox};
use crate::Error;

/// Trusts a workspace's configuration as it is now, or takes trust away. Gives the workspace's
/// path, and the text that is trusted.
pub fn set_trust(folder: &Path, is_trusted: bool) -> Result<(String, Option<String>), Error> {
    let (home, workspace) = (Home::locate()?, Workspace::open(folder)?);
    let text = if is_trusted { workspace.config_text()? } else { None };
    home.create();
    home.ledger()
        .update(|ledger| workspace.set_trust(ledger, is_trusted.then(|| text.as_deref().unwrap_or_default())))?;
    Ok((workspace.path.display().to_string(), text))
}
