//! Files, environment and flags, resolved once into a validated type.

mod environment;
mod home;
mod layers;
mod model;
mod settings;

use std::path::{Path, PathBuf};

pub use environment::Environment;
pub use home::Home;
pub use model::{Model, Secret};

use crate::layers::Layers;
use crate::settings::Settings;

const SYSTEM_FILE: &str = "/etc/reeve/config.toml";

/// Configuration that cannot be used. The message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

/// What the command line says about configuration. It beats files and variables.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// `PROVIDER/MODEL`.
    pub model: Option<String>,
    /// Settings as `KEY=VALUE`, later ones winning.
    pub settings: Vec<String>,
    /// A file to read in place of the home's `config.toml`.
    pub config_file: Option<PathBuf>,
}

/// Every source of configuration, merged.
pub struct Config {
    home: Home,
    file: PathBuf,
    files_with_keys: Vec<PathBuf>,
    environment: Environment,
    settings: Settings,
    /// The model comes from a flag or a variable, and so is meant for this very run.
    is_model_chosen: bool,
    warnings: Vec<String>,
}

impl Config {
    /// Reads the process's environment, the home's `.env` and the configuration files.
    pub fn load(overrides: &Overrides) -> Result<Self, ConfigError> {
        let home = Home::locate()?;
        let mut layers = Layers::default();
        let environment = Environment::load(&home.env_file(), &mut layers.warnings);

        let named = overrides.config_file.clone().or_else(|| environment.get("REEVE_CONFIG").map(PathBuf::from));
        let file = named.clone().unwrap_or_else(|| home.config_file());
        layers.add_file(Path::new(SYSTEM_FILE), false)?;
        layers.add_file(&file, named.is_some())?;
        layers.add_variables(&environment)?;
        for setting in &overrides.settings {
            layers.add_flag(setting)?;
        }

        let is_model_chosen = overrides.model.is_some() || layers.is_model_assigned;
        let files_with_keys = std::mem::take(&mut layers.files_with_keys);
        let (mut settings, warnings) = layers.finish()?;
        settings.model = overrides.model.clone().or(settings.model);
        Ok(Self { home, file, files_with_keys, environment, settings, is_model_chosen, warnings })
    }

    /// What was skipped while loading, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    #[doc(hidden)]
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The files and folders that hold keys or machine code, which no tool may reach.
    #[doc(hidden)]
    pub fn private_paths(&self) -> Vec<PathBuf> {
        let home = [self.home.root().into(), self.home.cache().into(), self.home.env_file()];
        resolved(home.iter().chain(&self.files_with_keys))
    }

    /// The files that say where keys are sent, which no tool may change.
    #[doc(hidden)]
    pub fn files(&self) -> Vec<PathBuf> {
        resolved([&self.file, &self.home.config_file()])
    }
}

fn resolved<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let existing = paths.into_iter().filter_map(|path| path.canonicalize().ok());
    existing.filter(|path| path.is_file() || path.is_dir()).collect()
}
