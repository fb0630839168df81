//! The part of the user's settings that reaches a model. The rest would sway the result.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow};
use reeve_types::text;
use tempfile::TempDir;
use toml::{Table, Value};

/// How a model is reached and what this machine allows, as variables.
const KEPT_VARIABLES: [&str; 4] =
    ["REEVE_PROVIDERS__", "REEVE_REASONING_EFFORT", "REEVE_SANDBOX__BACKEND", "REEVE_POLICY"];

/// A private folder apart from the tasks' own, which may be kept and must then hold no key.
pub struct Providers(TempDir);

impl Providers {
    pub fn none() -> Result<Self> {
        Self::holding("", "")
    }

    pub fn of_user() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user = env::home_dir().context("there is no home folder; set HOME")?;
        let home = std::path::absolute(variable("REEVE_HOME").unwrap_or_else(|| user.join(".reeve")))?;
        let file = variable("REEVE_CONFIG").unwrap_or_else(|| home.join("config.toml"));
        // The parser's own message would quote the line, which may hold a key.
        let unreadable = |_| anyhow!("{} is not valid TOML; `reeve doctor` says where", file.display());
        let mut config: Table = read(&file)?.parse().map_err(unreadable)?;

        config.retain(|key, _| ["providers", "reasoning_effort", "sandbox"].contains(&key));
        if let Some(Value::Table(sandbox)) = config.get_mut("sandbox") {
            sandbox.retain(|key, _| key == "backend");
        }
        for (_, provider) in config.get_mut("providers").and_then(Value::as_table_mut).into_iter().flatten() {
            let command = provider.get_mut("token_command").and_then(Value::as_array_mut);
            if let Some(command) = command.filter(|command| !command.is_empty()) {
                run_at_home(command, &user, &home);
            }
        }
        let is_kept = |line: &&str| !is_setting(line.trim_start().trim_start_matches("export").trim_start());
        let keys: String = read(&home.join(".env"))?.split_inclusive('\n').filter(is_kept).collect();
        Self::holding(&config.to_string(), &keys)
    }

    fn holding(config: &str, keys: &str) -> Result<Self> {
        let folder = crate::private_folder()?;
        fs::write(folder.path().join("config.toml"), config)?;
        fs::write(folder.path().join(".env"), keys)?;
        Ok(Self(folder))
    }

    /// Makes `user` an empty home folder, whose Reeve knows these providers.
    pub fn furnish(&self, user: &Path) -> Result<()> {
        fs::create_dir_all(user.join(".reeve"))?;
        Ok(std::os::unix::fs::symlink(self.0.path().join(".env"), user.join(".reeve/.env"))?)
    }

    pub fn apply(&self, command: &mut Command, user: &Path) {
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)) {
            command.env_remove(name);
        }
        let cache = env::var_os("REEVE_CACHE_DIR").and_then(|path| std::path::absolute(path).ok());
        command.env("REEVE_CACHE_DIR", cache.unwrap_or_else(|| self.0.path().join("cache")));
        command.env("HOME", user).env("REEVE_HOME", user.join(".reeve"));
        command.env("REEVE_CONFIG", self.0.path().join("config.toml"));
    }
}

/// Whether a variable is one of Reeve's own that is left out. Any other may be a key.
fn is_setting(name: &str) -> bool {
    const PLAIN: [&str; 7] = ["ADD_DIRS", "APPROVAL", "COMPACT_MODEL", "FALLBACK_MODELS", "LANGUAGE", "MODEL", "NUDGE"];
    let name = name.split(['=', ' ']).next().unwrap_or(name);
    name.strip_prefix("REEVE_").is_some_and(|key| PLAIN.contains(&key) || key.contains("__"))
        && !KEPT_VARIABLES.iter().any(|kept| name.starts_with(kept))
}

/// A password manager needs the user's real home.
fn run_at_home(command: &mut Vec<Value>, user: &Path, home: &Path) {
    for word in &mut *command {
        if let Value::String(word) = word {
            let spelled = word.strip_prefix("~/").map_or(word.clone(), |rest| format!("${{HOME}}/{rest}"));
            *word = spelled.replace("${HOME}", &user.to_string_lossy());
        }
    }
    let folder = if home.is_dir() { home } else { user };
    let prefix = ["env".into(), "-C".into(), folder.display().to_string(), format!("HOME={}", user.display())];
    command.splice(..0, prefix.map(Value::String));
}

fn read(path: &Path) -> Result<String> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => Ok(text::with_lf(&text::decode(&read.with_context(|| format!("cannot read {}", path.display()))?))),
    }
}
