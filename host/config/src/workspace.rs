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

/// The git folder of the repository that `folder` is a linked worktree or a submodule of. Any
/// folder can claim to be one, so the repository must name it in return.
pub fn linked_repository(folder: &Path) -> Option<PathBuf> {
    let text = |file: &Path| fs::metadata(file).is_ok_and(|file| file.is_file()).then(|| files::read(file).ok())?;
    let follow = |base: &Path, path: &str| base.join(path.trim()).canonicalize().ok();
    let pointer = folder.join(".git");
    let own = follow(folder, text(&pointer)?.strip_prefix("gitdir:")?)?;
    if let Some(named) = text(&own.join("gitdir")) {
        let common = own.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
        return (follow(&own, &named)? == pointer && common.join("objects").is_dir()).then(|| common.into());
    }
    let config = text(&own.join("config"))?;
    let named = config.lines().find_map(|line| line.trim().strip_prefix("worktree")?.trim().strip_prefix('='))?;
    (follow(&own, named)? == folder && own.join("objects").is_dir()).then_some(own)
}

fn main_worktree(folder: &Path) -> Option<PathBuf> {
    Some(linked_repository(folder).filter(|git| git.ends_with(".git"))?.parent()?.into())
}
