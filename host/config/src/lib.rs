//! Files, environment and flags, resolved once into a validated type.

mod agents;
mod authority;
mod chat;
mod context;
mod edit;
mod environment;
mod files;
mod folders;
mod history;
mod home;
mod hooks;
mod keyless;
mod layers;
mod ledger;
mod logs;
mod mcp;
mod memory;
mod model;
mod plugin_list;
mod plugins;
mod policies;
mod program;
mod sandbox;
mod secrets;
mod settings;
mod sharing;
mod skills;
mod tools;
mod values;
mod workspace;

use std::path::{Path, PathBuf};

use reeve_policy::{Folder, Policy, Rule, SandboxLists};
use reeve_types::Effort;

pub use crate::authority::Permissions;
pub use crate::chat::{ChatSettings, HistoryScope, Language, Theme};
pub use crate::edit::ConfigFile;
use crate::environment::Environment;
pub use crate::folders::AddedFolder;
pub use crate::history::PromptHistory;
pub use crate::home::Home;
pub use crate::hooks::*;
pub use crate::keyless::{Keyless, Rekeyed, with_keys_of, without_keys};
use crate::layers::Layers;
pub use crate::ledger::{LedgerFile, Ledgers};
pub use crate::logs::{LogLevel, LogSettings};
pub use crate::mcp::{
    McpServer, SERVER_TOOL_PREFIX, ServerDraft, ServerLaunch, ServerPlace, server_prefix, server_tool_name,
};
pub use crate::model::{Access, Credential, Model, Secret, Wanted};
pub use crate::plugin_list::{ListFile, Listed};
pub use crate::policies::read_policy;
pub use crate::program::ProgramFolder;
pub use crate::sandbox::SandboxChoice;
pub use crate::secrets::{Secrecy, Variable, Variables, is_secret_line};
use crate::settings::Settings;
pub use crate::sharing::Redactor;
pub use crate::skills::{SkillRoots, SkillSettings};
pub use crate::tools::{Deferral, RuleEntry, ToolSettings};
pub use crate::values::Setting;
pub use crate::workspace::{OwnFiles, Trust, Workspace, linked_repository};

/// The administrator's files. No flag or variable moves it, or a user could shed the policy.
const SYSTEM_FOLDER: &str = "/etc/reeve";

/// Configuration that cannot be used. The message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

/// What the command line says about configuration. It beats files and variables.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// Reeve's home, in place of `$REEVE_HOME` or `~/.reeve`.
    pub home: Option<PathBuf>,
    /// Where the user is. If that is within the workspace, the model is told of it and of its rules.
    pub folder: Option<PathBuf>,
    /// `PROVIDER/MODEL`, or a name that only one provider has.
    pub model: Option<String>,
    /// `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`, for every model of the run.
    pub reasoning_effort: Option<String>,
    /// Settings as `KEY=VALUE`, later ones winning.
    pub settings: Vec<String>,
    /// A file to read in place of the home's `config.toml`.
    pub config_file: Option<PathBuf>,
    /// Policy files that apply besides the administrator's.
    pub policies: Vec<PathBuf>,
    /// Files that name more MCP servers, in the common `mcpServers` form.
    pub mcp_configs: Vec<PathBuf>,
    /// More MCP servers by name, each as in that form. No variable in them is expanded.
    pub mcp_servers: serde_json::Map<String, serde_json::Value>,
    /// Uses the workspace's own configuration although it has not been trusted.
    pub trust: bool,
    /// Takes no settings from files or variables. Policies still apply.
    #[doc(hidden)]
    pub is_alone: bool,
}

/// Every source of configuration for one workspace, merged.
pub struct Config {
    home: Home,
    workspace: Workspace,
    /// `None` if the workspace has no configuration of its own.
    trust: Option<Trust>,
    file: PathBuf,
    files_with_keys: Vec<PathBuf>,
    environment: Environment,
    settings: Settings,
    /// The model comes from a flag or a variable, and so is meant for this very run.
    is_model_chosen: bool,
    chosen_effort: Option<Effort>,
    /// What each source said, from the weakest.
    layers: Vec<(String, toml::Table)>,
    rules: Vec<Rule>,
    folders: Vec<Folder>,
    sandbox: SandboxLists,
    policies: Vec<Policy>,
    /// From the workspace's lock, if that is trusted.
    pins: Vec<Listed>,
    /// The user's, then the administrator's.
    ledgers: Ledgers,
    /// From `--mcp-config`.
    listed_servers: Vec<ServerDraft>,
    overrides: Overrides,
    warnings: Vec<String>,
}

impl Config {
    /// Reads the environment, the home's `.env`, and the configuration, grant and policy files.
    pub fn load(workspace: impl AsRef<Path>, overrides: &Overrides) -> Result<Self, ConfigError> {
        let home = Home::at(overrides.home.as_deref())?;
        let workspace = Workspace::open(workspace.as_ref())?.entered_at(overrides.folder.as_deref());
        let mut layers = Layers::new(workspace.path.clone());
        let environment = Environment::load(&home.env_file(), &mut layers.warnings);
        let policies = policies::load(&environment, &overrides.policies)?;
        let ledgers = ledger::load(&home)?;

        let named = environment.named_config_file(overrides.config_file.as_deref());
        let file = named.clone().unwrap_or_else(|| home.config_file());
        let system_file = Path::new(SYSTEM_FOLDER).join("config.toml");
        for (file, is_named) in
            [(&system_file, false), (&file, named.is_some())].into_iter().filter(|_| !overrides.is_alone)
        {
            if let Some(text) = if is_named { Some(files::read(file)?) } else { files::read_if_present(file)? } {
                layers.add_file(file, &text)?;
            }
        }
        // In the user's home folder, `.reeve/config.toml` is the user's own file.
        let is_users_own = workspace.config_file().canonicalize().is_ok_and(|own| {
            [home.config_file(), file.clone()].iter().any(|users| users.canonicalize().is_ok_and(|users| users == own))
        });
        let trust =
            if is_users_own { None } else { layers.add_workspace(&workspace, &ledgers[0].1, overrides.trust)? };
        if !overrides.is_alone {
            layers.add_variables(&environment)?;
        }
        overrides.settings.iter().try_for_each(|setting| layers.add_flag(setting))?;
        let listed_servers = mcp::read_files(overrides, &mut layers.files_with_keys, &mut layers.warnings)?;

        let mut settings = layers.settings()?;
        settings.model = overrides.model.clone().or(settings.model);
        let effort = |name: &String| {
            let wrong =
                |_| ConfigError(format!("the reasoning effort `{name}` is not one of {}", Effort::NAMES.join(", ")));
            toml::Value::from(name.as_str()).try_into().map_err(wrong)
        };
        let chosen_effort = overrides.reasoning_effort.as_ref().map(effort).transpose()?;
        let Layers { added, is_model_assigned, files_with_keys, rules, folders, sandbox, pins, warnings, .. } = layers;
        let is_model_chosen = overrides.model.is_some() || is_model_assigned;
        Ok(Self {
            home,
            workspace,
            trust,
            file,
            files_with_keys,
            environment,
            settings,
            is_model_chosen,
            chosen_effort,
            layers: added,
            rules,
            folders,
            sandbox,
            policies,
            pins,
            ledgers,
            listed_servers,
            overrides: overrides.clone(),
            warnings,
        })
    }

    /// From the same sources, as they are now.
    #[doc(hidden)]
    pub fn reread(&self) -> Result<Self, ConfigError> {
        Self::load(&self.workspace.path, &self.overrides)
    }

    /// What was skipped while loading, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Fails with the nearest known key if `key` is not one.
    #[doc(hidden)]
    pub fn check_key(key: &str) -> Result<(), ConfigError> {
        let mut layers = Layers::default();
        // A key that is known fails on the value, or takes it.
        let _ = layers.assign(key, &values::parse_key(key)?, "{}");
        layers.unknown_keys.pop().map_or(Ok(()), |unknown| Err(ConfigError(unknown)))
    }

    #[doc(hidden)]
    pub fn home(&self) -> &Home {
        &self.home
    }

    #[doc(hidden)]
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    #[doc(hidden)]
    pub fn trust(&self) -> Option<Trust> {
        self.trust
    }

    #[doc(hidden)]
    pub fn sandbox_choice(&self) -> SandboxChoice {
        self.settings.sandbox.backend
    }

    #[doc(hidden)]
    pub fn policies(&self) -> &[Policy] {
        &self.policies
    }

    /// The user's, then the administrator's.
    #[doc(hidden)]
    pub fn ledgers(&self) -> &Ledgers {
        &self.ledgers
    }

    /// As they are on disk now.
    #[doc(hidden)]
    pub fn current_ledgers(&self) -> Result<Ledgers, ConfigError> {
        ledger::load(&self.home)
    }

    #[doc(hidden)]
    pub fn pins(&self) -> &[Listed] {
        &self.pins
    }

    /// The components that the administrator supplies.
    #[doc(hidden)]
    pub fn supplied_plugins(&self) -> Result<Vec<PathBuf>, ConfigError> {
        let mut files = files::in_folder(&Path::new(SYSTEM_FOLDER).join("plugins"))?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "wasm"));
        Ok(files)
    }
}

/// The user's home folder, resolved, as the paths that rules are held against are.
pub fn user_home() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}
