//! What the sessions of one workspace share.

mod assembly;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reeve_config::{Config, Deferral};
use reeve_gate::{Attendance, Auditor, Chooser, Lineage, Player, Recorder, Services, Wire, lock};
use reeve_package::Plugin;
use reeve_policy::{Authority, Mode};
use reeve_runtime::Runtime;
use reeve_store::{Log, Reader, SessionSummary, Store};
use reeve_types::{Agent, SessionId};

use self::assembly::audit_if_forbidden;
pub(crate) use self::assembly::{authority, check_permitted, gate, runtime};
use crate::briefing::Briefer;
use crate::model::Models;
use crate::model::providers::Providers;
use crate::plugins::{self, Roster};
use crate::project_rules::ProjectRules;
use crate::{Error, Memories, Options, Session, SessionChoice, Sessions, Tool, logging, own_tools, recovery, sessions};

/// A turn that begins so soon after the engine opened need not look for plugins again.
const FRESH_FOR: Duration = Duration::from_secs(1);

/// The root of the git repository that `folder` is in, or else `folder` itself.
pub fn default_workspace(folder: &Path) -> &Path {
    // An empty `.git` is no repository, and must not widen the workspace.
    let is_root = |root: &&Path| root.join(".git").is_file() || root.join(".git/HEAD").exists();
    folder.ancestors().find(is_root).unwrap_or(folder)
}

/// The plugins, configuration and store for one workspace.
pub struct Engine(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub config: Config,
    options: Options,
    pub authority: Authority,
    runtime: Arc<Runtime>,
    loose: Vec<Plugin>,
    /// With when it was assembled, until a turn has used it.
    roster: Mutex<(Arc<Roster>, Option<Instant>)>,
    pub store: Store,
    audit_store: Result<Store, String>,
    recorder: Option<Arc<Recorder>>,
    player: Option<Arc<Player>>,
}

impl Engine {
    /// Checks the options and the plugins against the policy, and opens the store. Nothing is
    /// compiled yet.
    pub fn open(config: Config, options: Options) -> Result<Self, Error> {
        config.home().create();
        if !options.ephemeral {
            logging::keep_for(&config);
        }
        let audit = |error: &Error| audit_if_forbidden(&config, error);
        let authority = authority(&config, &options.permissions).inspect_err(audit)?;
        let loose = options.plugins.iter().map(|file| plugins::read(file)).collect::<Result<Vec<_>, _>>()?;
        let runtime = runtime(&config)?;
        let roster = Roster::assemble((&config, config.ledgers(), &authority), &loose, &runtime, &Roster::default());
        let roster = roster.inspect_err(audit)?;
        own_tools::check(&options.tools, &roster)?;
        let of_plugins = |names: &[String]| {
            Vec::from_iter(names.iter().filter(|name| options.tools.iter().all(|own| own.name != **name)).cloned())
        };
        roster.check_tool_names("--tools", &of_plugins(authority.tools.as_deref().unwrap_or_default()), None)?;
        roster.check_tool_names("tools.disabled", &of_plugins(&authority.disabled), Some(&config))?;
        if let Deferral::Named(names) = &config.tools().deferred {
            roster.check_tool_names("tools.deferred", &of_plugins(names), Some(&config))?;
        }
        config.hooks()?;
        let roster = Mutex::new((roster.into(), Some(Instant::now())));

        let audit_store = Store::open(config.home().root()).map_err(|error| error.to_string());
        let store =
            if options.ephemeral { Store::in_memory()? } else { audit_store.clone().map_err(Error::Storage)? };
        let player = options.replay.as_deref().map(Player::open).transpose().map_err(Error::Setup)?;
        let recorder = options.record.as_deref().map(Recorder::open).transpose().map_err(Error::Setup)?;
        Ok(Self(Arc::new(Shared {
            config,
            options,
            authority,
            runtime,
            loose,
            roster,
            store,
            audit_store,
            recorder,
            player,
        })))
    }

    /// Opens a session for this process alone. A new one is stored when its first turn begins.
    pub fn session(&self, choice: SessionChoice) -> Result<Session, Error> {
        let Shared { config, options, authority, store, .. } = &*self.0;
        let workspace = authority.workspace().to_string_lossy();
        let (id, earlier) = self.0.find(choice, &workspace)?;
        earlier.iter().try_for_each(sessions::check_conversation)?;
        if let Some(Agent { parent, .. }) =
            earlier.iter().find(|earlier| earlier.id == id).and_then(|it| it.agent.as_ref())
        {
            return Err(Error::Setup(format!("session {id} is a sub-agent's; resume {parent}, or fork this one")));
        }
        let elsewhere = earlier.as_ref().filter(|earlier| earlier.workspace != workspace);
        if let Some(earlier) = elsewhere.filter(|_| !options.allows_move) {
            return Err(Error::Elsewhere(earlier.clone().into()));
        }
        let permits = |earlier: &SessionSummary| {
            authority.policies.iter().try_for_each(|policy| policy.check_folder(Path::new(&earlier.workspace)))
        };
        elsewhere
            .map(permits)
            .transpose()
            .map_err(Error::Forbidden)
            .inspect_err(|error| audit_if_forbidden(config, error))?;
        let is_moving = elsewhere.is_some_and(|earlier| earlier.id == id);
        let providers = self.providers(Some(&id));
        let models = self.0.models(&providers, earlier.as_ref().map(|earlier| earlier.model.as_str()))?;
        let log = Arc::new(store.log(id)?);
        self.recover(&providers.wire);
        let briefer = self.briefer(log.clone(), &providers.wire, None)?;
        let mut session = Session::open(self.0.clone(), log, briefer, models, providers)?;
        (session.source, session.is_moving) = (earlier.filter(|earlier| earlier.id != *session.id()), is_moving);
        session.start_servers();
        session.announce(false);
        Ok(session)
    }

    /// Those that it can open, of every workspace.
    pub fn sessions(&self) -> Sessions {
        Sessions(Some(self.0.store.clone()))
    }

    /// What is remembered for the user and for this workspace.
    pub fn memories(&self) -> Result<Memories, Error> {
        Memories::open(&self.0.config)
    }

    pub(crate) fn recover(&self, wire: &Wire) {
        let Shared { config, authority, audit_store, .. } = &*self.0;
        if let Ok(on_disk) = audit_store {
            let warnings = recovery::recover_workspace(config, on_disk, &authority.workspace().to_string_lossy());
            warnings.into_iter().for_each(|warning| wire.auditor.warn(warning));
        }
    }

    pub(crate) fn briefer(&self, log: Arc<Log>, wire: &Arc<Wire>, lineage: Option<Lineage>) -> Result<Briefer, Error> {
        let Shared { config, options, authority, store, audit_store, .. } = &*self.0;
        let services = Services {
            auditor: if lineage.is_some() { wire.auditor.for_agent(log.id()) } else { wire.auditor.clone() },
            log,
            lineage,
            approver: options.approver.clone(),
            attendance: Attendance {
                inquirer: options.inquirer.clone(),
                wire: options.reports_activity.then(|| wire.clone()),
                offers_folders: options.offers_folders,
            },
            enclosure: Chooser::new(config, authority).start().map_err(Error::Setup)?,
            state: audit_store.as_ref().unwrap_or(store).clone(),
            cache: store.clone(),
            canned: None,
        };
        let folder = config.workspace().folder.clone();
        Ok(Briefer {
            gate: gate(config, authority.clone(), services)?,
            instructions: options.instructions.clone(),
            preferred: config.tools().preferred.clone(),
            guidance: Default::default(),
            rules: ProjectRules::new(config, folder.as_deref().unwrap_or(authority.workspace())),
            folder,
            supplied: Default::default(),
        })
    }

    pub(crate) fn reader(&self, id: &SessionId) -> Reader {
        self.0.reader(id)
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }

    pub(crate) fn providers(&self, session: Option<&SessionId>) -> Providers<'_> {
        let Shared { config, audit_store, recorder, roster, .. } = &*self.0;
        let auditor = Auditor::new(config, audit_store.clone(), session);
        let wire = Wire::new(config, auditor, session.map_or("none", SessionId::as_str), recorder.clone());
        logging::mask_keys_of(&wire);
        self.0.providers(lock(roster).0.clone(), wire)
    }
}

impl Shared {
    pub fn origin(&self) -> &str {
        self.options.origin.as_deref().unwrap_or("sdk")
    }

    pub fn own_tools(&self) -> &[Tool] {
        &self.options.tools
    }

    /// As they were when a turn last looked.
    pub fn latest_roster(&self) -> Arc<Roster> {
        lock(&self.roster).0.clone()
    }

    /// The user has asked for that in so many words.
    pub fn is_read_only(&self) -> bool {
        self.options.permissions.mode == Some(Mode::ReadOnly)
    }

    pub fn is_fast(&self) -> bool {
        self.options.is_fast
    }

    /// Whether a model may be asked beside the turns, whose order a recording could not keep.
    pub fn may_work_aside(&self) -> bool {
        !self.is_fast() && !self.is_taping()
    }

    pub fn is_taping(&self) -> bool {
        self.is_replaying() || self.recorder.is_some()
    }

    pub fn is_replaying(&self) -> bool {
        self.player.is_some()
    }

    /// For a front end from which grants can be changed at any moment.
    pub fn distrust_roster(&self) {
        lock(&self.roster).1 = None;
    }

    /// The plugins and grants as they are on disk now.
    pub fn roster_for_turn(&self) -> Result<Arc<Roster>, Error> {
        let (roster, assembled) = &mut *lock(&self.roster);
        if assembled.take().is_none_or(|assembled| assembled.elapsed() > FRESH_FOR) {
            let sources = (&self.config, &self.config.current_ledgers()?, &self.authority);
            *roster = Roster::assemble(sources, &self.loose, &self.runtime, roster)?.into();
            own_tools::check(&self.options.tools, roster)?;
        }
        Ok(roster.clone())
    }

    pub fn providers(&self, roster: Arc<Roster>, wire: Arc<Wire>) -> Providers<'_> {
        Providers { config: &self.config, authority: &self.authority, roster, wire }
    }

    /// `previous` is the model that the session had.
    pub fn models(&self, providers: &Providers<'_>, previous: Option<&str>) -> Result<Models, Error> {
        let models = match &self.player {
            Some(player) => providers.replaying(player),
            None => providers.models(previous),
        };
        models.inspect_err(|error| audit_if_forbidden(providers.config, error))
    }

    /// Of any stored session, although this engine's own be ephemeral.
    pub fn reader(&self, id: &SessionId) -> Reader {
        self.on_disk().reader(id.clone())
    }

    fn on_disk(&self) -> &Store {
        self.audit_store.as_ref().unwrap_or(&self.store)
    }

    /// The session's id, and the stored one that it is or starts from.
    fn find(&self, choice: SessionChoice, workspace: &str) -> Result<(SessionId, Option<SessionSummary>), Error> {
        let stored = match choice {
            SessionChoice::New => return Ok((sessions::new_id(), None)),
            SessionChoice::Named(id) => {
                let stored = self.store.sessions_named(&id)?.into_iter().find(|stored| stored.id == id);
                return Ok((id, stored));
            }
            SessionChoice::From(name) => {
                return Ok((sessions::new_id(), Some(sessions::pick_conversation(self.on_disk(), &name, workspace)?)));
            }
            SessionChoice::Resume(name) => sessions::find(Some(&self.store), &name)?,
            SessionChoice::Latest => sessions::pick_conversation(&self.store, sessions::LATEST, workspace)?,
        };
        Ok((stored.id.clone(), Some(stored)))
    }
}
