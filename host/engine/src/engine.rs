//! What the sessions of one workspace share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_config::{Config, Model};
use reeve_gate::Gate;
use reeve_policy::{Authority, Mode};
use reeve_runtime::{Component, Runtime};
use reeve_store::{SessionSummary, Store};
use reeve_types::SessionId;

use crate::briefing::Briefer;
use crate::model::ModelClient;
use crate::toolbox::Toolbox;
use crate::{Error, Session, plugins, sessions};

/// How an engine works.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder that tools are confined to.
    pub workspace: PathBuf,
    /// What tools may do there.
    pub mode: Mode,
    /// Components to load besides the built-in ones, with all that they need.
    pub plugins: Vec<PathBuf>,
    /// Added to the system prompt.
    pub instructions: Option<String>,
    /// Keeps sessions in memory alone.
    pub ephemeral: bool,
    /// Recorded with each session as what opened it.
    pub origin: String,
}

impl Options {
    /// Read-only work in `workspace`, with the built-in plugins.
    pub fn new(workspace: impl Into<PathBuf>) -> Self {
        Self {
            workspace: workspace.into(),
            mode: Mode::ReadOnly,
            plugins: Vec::new(),
            instructions: None,
            ephemeral: false,
            origin: "sdk".into(),
        }
    }
}

/// The root of the git repository that `folder` is in, or else `folder` itself.
pub fn default_workspace(folder: &Path) -> &Path {
    // An empty `.git` is no repository, and must not widen the workspace.
    let is_root = |root: &&Path| root.join(".git").is_file() || root.join(".git/HEAD").exists();
    folder.ancestors().find(is_root).unwrap_or(folder)
}

/// Which session to work in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SessionChoice {
    /// A new one.
    New,
    /// The one with exactly this id, which is made if it does not exist.
    Named(SessionId),
    /// An existing one, by its id or a unique start of it.
    Resume(String),
    /// The one most recently used in the workspace.
    Latest,
}

/// The plugins, configuration and store for one workspace.
pub struct Engine {
    config: Config,
    options: Options,
    authority: Authority,
    components: Vec<Arc<Component>>,
    store: Store,
}

impl Engine {
    /// Checks the workspace and the plugins, and opens the store. Nothing is compiled yet.
    pub fn open(config: Config, options: Options) -> Result<Self, Error> {
        let unusable = |problem: &dyn std::fmt::Display| {
            Error::Setup(format!("{} cannot be the workspace: {problem}", options.workspace.display()))
        };
        let workspace = options.workspace.canonicalize().map_err(|error| unusable(&error))?;
        if !workspace.is_dir() || workspace.to_str().is_none() {
            return Err(unusable(&"it must be a folder whose path is valid UTF-8"));
        }
        let plugins = plugins::load(&options.plugins)?;

        config.home().create();
        let private = config.private_paths();
        if let Some(own) = private.iter().find(|own| workspace.starts_with(own)) {
            return Err(unusable(&format!("tools may not reach {}, which holds Reeve's own data", own.display())));
        }
        let store = if options.ephemeral { Store::in_memory() } else { Store::open(config.home().root()) }?;
        let runtime = Runtime::new(config.home().cache().into())
            .map_err(|fault| Error::Setup(format!("WebAssembly cannot run here: {fault}")))?;
        let components = plugins.into_iter().map(|plugin| Component::new(runtime.clone(), plugin)).collect();
        Ok(Self {
            authority: Authority { workspace, mode: options.mode, private, guarded: config.files() },
            config,
            options,
            components,
            store,
        })
    }

    /// Opens a session for this process alone. A new one is stored when its first turn begins.
    pub fn session(&self, choice: SessionChoice) -> Result<Session, Error> {
        let workspace = self.authority.workspace.to_string_lossy();
        let (id, stored) = self.find(choice, &workspace)?;
        if let Some(SessionSummary { workspace: other, .. }) =
            stored.as_ref().filter(|stored| stored.workspace != workspace)
        {
            return Err(Error::Setup(format!(
                "session {id} belongs to another workspace; continue it with -w {other}"
            )));
        }
        let model = self.model_client(self.config.model(stored.as_ref().map(|stored| stored.model.as_str()))?)?;
        let log = Arc::new(self.store.log(id)?);
        let gate = Gate::new(self.authority.clone(), log.clone(), self.config.command_environment())
            .map_err(|error| Error::Setup(format!("{workspace} cannot be opened: {error}")))?;
        let gate = Arc::new(gate);
        let toolbox = Toolbox::new(&self.components, &gate);
        let briefer = Briefer { gate, instructions: self.options.instructions.clone() };
        Session::open(log, briefer, toolbox, model, self.options.origin.clone())
    }

    fn find(&self, choice: SessionChoice, workspace: &str) -> Result<(SessionId, Option<SessionSummary>), Error> {
        let stored = match choice {
            SessionChoice::New => return Ok((SessionId::from_random([(); 6].map(|()| fastrand::u8(..))), None)),
            SessionChoice::Named(id) => {
                let stored = self.store.sessions_named(&id)?.into_iter().find(|stored| stored.id == id);
                return Ok((id, stored));
            }
            SessionChoice::Resume(name) => sessions::find(Some(&self.store), &name)?,
            SessionChoice::Latest => self.store.latest_session(workspace)?.ok_or_else(|| {
                Error::NoSuchSession(format!(
                    "there is no session to continue in {workspace}; start one with `reeve run`"
                ))
            })?,
        };
        Ok((stored.id.clone(), Some(stored)))
    }

    fn model_client(&self, model: Model) -> Result<ModelClient, Error> {
        let providers =
            self.components.iter().filter_map(|component| Some((component, component.manifest().provider.as_ref()?)));
        if let Some((component, manifest)) =
            providers.clone().find(|(component, _)| component.manifest().name == model.plugin)
        {
            return ModelClient::new(component.clone(), manifest, model);
        }
        let known: Vec<&str> = providers.map(|(component, _)| component.manifest().name.as_str()).collect();
        Err(Error::Setup(format!(
            "providers.{}.type is `{}`, and no plugin of that name is a provider; use {}, or load one with --plugin",
            model.provider,
            model.plugin,
            known.join(" or ")
        )))
    }
}
