//! What the sessions of one workspace share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_config::{Config, Permissions};
use reeve_gate::{Auditor, Chooser, Gate, Player, Recorder, Wire};
use reeve_policy::{Authority, Grant, Mode};
use reeve_runtime::{Component, Runtime};
use reeve_store::{SessionSummary, Store};
use reeve_types::{Approver, SessionId};

use crate::briefing::Briefer;
use crate::model::providers::Providers;
use crate::toolbox::Toolbox;
use crate::{Error, Session, plugins, sessions};

/// How an engine works. The default is read-only work with the built-in plugins.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// What tools may do.
    pub permissions: Permissions,
    /// Without one, whatever needs approval is refused.
    pub approver: Option<Arc<dyn Approver>>,
    /// Components to load besides the built-in ones.
    pub plugins: Vec<PathBuf>,
    /// Added to the system prompt.
    pub instructions: Option<String>,
    /// Keeps sessions in memory alone. Their effects are still audited.
    pub ephemeral: bool,
    /// A folder in which to save the traffic with the model, without keys.
    pub record: Option<PathBuf>,
    /// Such a folder, whose replies are played in place of a model's. Their calls really run.
    pub replay: Option<PathBuf>,
    /// Recorded with each session as what opened it. The default is `sdk`.
    pub origin: Option<String>,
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
    components: Vec<(Arc<Component>, Grant)>,
    store: Store,
    audit_store: Result<Store, String>,
    recorder: Option<Arc<Recorder>>,
    player: Option<Arc<Player>>,
}

impl Engine {
    /// Checks the options and the plugins against the policy, and opens the store. Nothing is
    /// compiled yet.
    pub fn open(config: Config, options: Options) -> Result<Self, Error> {
        config.home().create();
        let audit = |error: &Error| audit_if_forbidden(&config, error);
        let authority = authority(&config, &options.permissions).inspect_err(audit)?;
        let plugins = plugins::permitted(&config, &options.plugins).inspect_err(audit)?;
        plugins::check_tool_names(&plugins, authority.tools.iter().flatten())?;

        let on_disk = Store::open(config.home().root()).map_err(|error| error.to_string());
        let store = if options.ephemeral { Store::in_memory()? } else { on_disk.clone().map_err(Error::Storage)? };
        let runtime = Runtime::new(config.home().cache().into())
            .map_err(|fault| Error::Setup(format!("WebAssembly cannot run here: {fault}")))?;
        let load = |plugin| {
            let grant = plugins::grant_in_force(&config, &authority, &plugin);
            (Component::new(runtime.clone(), plugin), grant)
        };
        let components = plugins.into_iter().map(load).collect();
        let player = options.replay.as_deref().map(Player::open).transpose().map_err(Error::Setup)?;
        let recorder = options.record.as_deref().map(Recorder::open).transpose().map_err(Error::Setup)?;
        Ok(Self { config, options, authority, components, store, audit_store: on_disk, recorder, player })
    }

    /// Opens a session for this process alone. A new one is stored when its first turn begins.
    pub fn session(&self, choice: SessionChoice) -> Result<Session, Error> {
        let workspace = self.authority.workspace().to_string_lossy();
        let (id, stored) = self.find(choice, &workspace)?;
        if let Some(SessionSummary { workspace: other, .. }) =
            stored.as_ref().filter(|stored| stored.workspace != workspace)
        {
            return Err(Error::Setup(format!(
                "session {id} belongs to another workspace; continue it with -w {other}"
            )));
        }
        let providers = self.providers(Some(&id));
        let models = match &self.player {
            Some(player) => providers.replaying(player),
            None => providers.models(stored.as_ref().map(|stored| stored.model.as_str())),
        };
        let (models, wire) = (models.inspect_err(|error| audit_if_forbidden(&self.config, error))?, providers.wire);
        let auditor = wire.auditor.clone();
        let log = Arc::new(self.store.log(id)?);
        let enclosure = Chooser::new(&self.config, &self.authority).start().map_err(Error::Setup)?;
        let approver = self.options.approver.clone();
        let gate = Gate::new(&self.config, self.authority.clone(), log.clone(), auditor, approver, enclosure)
            .map_err(|error| Error::Setup(format!("{workspace} cannot be opened: {error}")))?;
        let gate = Arc::new(gate);
        let toolbox = Toolbox::new(&self.components, &gate);
        let briefer = Briefer { gate, instructions: self.options.instructions.clone() };
        Session::open(log, briefer, toolbox, models, wire, self.options.origin.clone().unwrap_or("sdk".into()))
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

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn providers(&self, session: Option<&SessionId>) -> Providers<'_> {
        let auditor = Auditor::new(&self.config, self.audit_store.clone(), session);
        let wire = Wire::new(&self.config, auditor, session.map_or("none", SessionId::as_str), self.recorder.clone());
        Providers { config: &self.config, authority: &self.authority, components: &self.components, wire }
    }
}

/// An administrator wants to know what was tried, although no session came of it.
fn audit_if_forbidden(config: &Config, error: &Error) {
    if let Error::Forbidden(refusal) = error {
        let store = Store::open(config.home().root()).map_err(|error| error.to_string());
        Auditor::new(config, store, None).refused_start(refusal);
    }
}

/// All that bounds tools, whatever their plugin, if every policy permits it.
pub(crate) fn authority(config: &Config, permissions: &Permissions) -> Result<Authority, Error> {
    let mut authority = config.authority(permissions)?;
    check_permitted(&authority, permissions).map_err(Error::Forbidden)?;
    reeve_gate::survey(&mut authority);
    Ok(authority)
}

/// Fails with the refusal of the first policy that does not permit the mode or a folder.
pub(crate) fn check_permitted(authority: &Authority, permissions: &Permissions) -> Result<(), String> {
    // What `allow` lifts out of read-only is what it would lift out of asking.
    let is_lifted = permissions.mode.is_none() && !permissions.allow.is_empty();
    authority.policies.iter().try_for_each(|policy| {
        if is_lifted {
            policy.check_mode(Mode::Auto).or_else(|_| policy.check_mode(Mode::Ask))?;
        } else {
            policy.check_mode(authority.mode)?;
        }
        authority.work_folders().try_for_each(|folder| policy.check_folder(folder))
    })
}
