//! Where Reeve keeps its own files.

use std::env;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::{ConfigError, LedgerFile, ListFile};

#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    cache: PathBuf,
}

impl Home {
    /// `$REEVE_HOME`, else `~/.reeve`. Nothing is created.
    pub fn locate() -> Result<Self, ConfigError> {
        Self::at(None)
    }

    /// The same, unless a `root` is given.
    pub(crate) fn at(root: Option<&Path>) -> Result<Self, ConfigError> {
        let variable = |name| env::var_os(name).and_then(|path| std::path::absolute(path).ok());
        let unusable = |error| ConfigError(format!("the home that was given cannot be used: {error}"));
        let root = (root.map(std::path::absolute).transpose().map_err(unusable)?)
            .or_else(|| variable("REEVE_HOME"))
            .or_else(|| Some(env::home_dir().filter(|home| home.is_absolute())?.join(".reeve")))
            .ok_or_else(|| ConfigError("there is no home folder; set HOME or REEVE_HOME".into()))?;
        let cache = variable("REEVE_CACHE_DIR").unwrap_or_else(|| root.join("cache"));
        Ok(Self { root, cache })
    }

    /// Makes the folders, so that they exist to be protected before any tool runs. Whatever
    /// needs one reports it if that failed; an ephemeral run needs neither.
    pub fn create(&self) {
        for folder in [&self.root, &self.cache] {
            let _ = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder);
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn cache(&self) -> &Path {
        &self.cache
    }

    pub fn config_file(&self) -> PathBuf {
        self.root.join("config.toml")
    }

    pub fn ledger(&self) -> LedgerFile {
        LedgerFile(self.root.join("grants.toml"))
    }

    pub fn logs(&self) -> PathBuf {
        self.root.join("logs")
    }

    pub fn plugins(&self) -> PathBuf {
        self.root.join("plugins")
    }

    pub fn installed(&self) -> ListFile {
        ListFile { path: self.plugins().join("installed.toml"), is_shared: false }
    }

    pub fn env_file(&self) -> PathBuf {
        self.root.join(".env")
    }
}
