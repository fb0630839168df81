//! A workspace, its own configuration, and whether that is trusted.

use std::fs;
use std::path::{Path, PathBuf};

use reeve_policy::Ledger;
use reeve_types::Digest;

use crate::{ConfigError, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Trusted,
    Untrusted,
    /// Its configuration is not what it was when it was trusted.
    Changed,
}

#[derive(Clone, Debug)]
pub struct Workspace {
    /// Resolved, and valid UTF-8.
    pub path: PathBuf,
    /// What its grants and saved rules are kept under. Linked worktrees have their repository's.
    pub key: String,
}

impl Workspace {
    pub fn open(folder: &Path) -> Result<Self, ConfigError> {
        let unusable = |problem: &dyn std::fmt::Display| {
            ConfigError(format!("{} cannot be the workspace: {problem}", folder.display()))
        };
        let path = folder.canonicalize().map_err(|error| unusable(&error))?;
        if !path.is_dir() || path.to_str().is_none() {
            return Err(unusable(&"it must be a folder whose path is valid UTF-8"));
        }
        Ok(Self { key: main_worktree(&path).as_ref().unwrap_or(&path).to_string_lossy().into(), path })
    }

    pub fn config_file(&self) -> PathBuf {
        self.path.join(".reeve/config.toml")
    }

    /// Read once, so that the text that is checked for trust is the text that is used.
    pub fn config_text(&self) -> Result<Option<String>, ConfigError> {
        let file = self.config_file();
        match file.canonicalize() {
            Ok(target) if !target.starts_with(&self.path) || !target.is_file() => {
                Err(ConfigError(format!("{} must be a regular file inside the workspace", file.display())))
            }
            _ => files::read_if_present(&file),
        }
    }

    pub fn trust(&self, ledger: &Ledger, config: &str) -> Trust {
        match ledger.trusted(&self.path.to_string_lossy()) {
            Some(digest) if digest == Digest::of(config).as_str() => Trust::Trusted,
            Some(_) => Trust::Changed,
            None => Trust::Untrusted,
        }
    }

    /// Trusts exactly this configuration, or with `None` takes trust away.
    pub fn set_trust(&self, ledger: &mut Ledger, config: Option<&str>) {
        ledger.set_trust(&self.path.to_string_lossy(), config.map(|text| Digest::of(text).to_string()));
    }
}

/// Any folder can claim to be a worktree, so the repository must name it in return.
fn main_worktree(folder: &Path) -> Option<PathBuf> {
    let follow = |file: &Path, prefix: &str| {
        let text = fs::metadata(file).is_ok_and(|file| file.is_file()).then(|| files::read(file).ok())??;
        file.parent()?.join(text.strip_prefix(prefix)?.trim()).canonicalize().ok()
    };
    let pointer = folder.join(".git");
    let own = follow(&pointer, "gitdir:")?;
    let common = own.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
    (follow(&own.join("gitdir"), "")? == pointer && common.ends_with(".git")).then_some(common.parent()?.into())
}
