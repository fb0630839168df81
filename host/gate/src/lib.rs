//! The one checkpoint: every effect is authorised, approved, journalled, performed and audited here.

mod agenda;
mod agents;
mod apply;
mod approval;
mod audit;
mod embedded;
mod error;
mod family;
mod folders;
mod history;
mod hooks;
mod http;
mod identity;
mod inquiry;
mod mcp;
mod memory;
mod messages;
mod model;
mod pass;
mod process;
mod program;
mod read;
mod search;
mod skills;
mod snapshot;
mod state;
mod stopwatch;
mod subject;
mod survey;
mod tasks;
mod tools;
mod transfer;
mod undo;
mod user;
mod verify;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Weak};

use reeve_broker::files::Root;
pub use reeve_broker::files::{Entry, FileMatches, Kind, Line, Matches, Query};
pub use reeve_broker::process::Pipes;
pub use reeve_broker::{lock, wait};
use reeve_config::{Config, LedgerFile};
use reeve_policy::{Authority, FolderKind, Mode};
pub use reeve_store::{Hit, Presence};
use reeve_store::{Log, Store};
use reeve_types::{Agenda, Approver, Digest, Inquirer, SessionId, WorkMode};

pub use crate::agents::{AgentNews, Assignment, Crew};
pub use crate::apply::diff::unified as unified_diff;
pub use crate::apply::{Action, Change, Expect, Splice};
pub use crate::audit::{Actor, Auditor};
pub use crate::error::{Error, ErrorKind, Result};
pub use crate::family::Lineage;
pub use crate::history::Breadth;
pub use crate::hooks::*;
use crate::http::Transport;
pub use crate::http::{Canned, CannedReply, Credential, HttpRequest, HttpResponse, Sender};
use crate::identity::Identity;
pub use crate::mcp::*;
use crate::memory::MemoryState;
pub use crate::memory::{
    FileEdit, Memories, MemoryDoor, MemoryLock, brings_outside_content, heard_from, inherited_outside_content,
};
pub use crate::model::{Keyring, ModelError, ModelGate, ModelRequest, ModelResponse, Player, Recorder, Route, Wire};
pub use crate::pass::{Caller, Pass};
use crate::process::Commands;
pub use crate::process::{Chooser, Choosing, Command, Enclosure, Exit, Process, ProcessEvent, ProcessRequest, Trial};
pub use crate::program::Program;
pub use crate::read::{Chunk, Listing};
pub use crate::search::Selection;
pub use crate::skills::SkillSource;
pub use crate::stopwatch::Stopwatch;
pub use crate::subject::judge;
pub use crate::survey::{survey, survey_grant};
use crate::tasks::Tasks;
pub use crate::tasks::{TaskNews, TaskState, Wait};
pub use crate::transfer::Transfers;
pub use crate::undo::{Checkpoint, History, UndoError, Undone};
pub use crate::verify::{Verified, Verifier};

/// The gate of one session. Each tool call goes through it with a [`Pass`].
pub struct Gate {
    /// Replaced whole when the user adds a rule or a folder.
    authority: Mutex<Arc<Authority>>,
    workspace: PathBuf,
    root: Arc<Root>,
    log: Arc<Log>,
    auditor: Arc<Auditor>,
    commands: Commands,
    tasks: Tasks,
    identity: Mutex<Identity>,
    lineage: Option<Lineage>,
    crew: Mutex<Option<Weak<dyn Crew>>>,
    /// Then others may change files while a change is planned.
    has_agents: AtomicBool,
    changing_files: Mutex<()>,
    /// Of the furthest-travelled message since the user last spoke.
    hops: AtomicU32,
    max_hops: u32,
    memory: MemoryState,
    agenda: Mutex<Agenda>,
    is_turn_read_only: AtomicBool,
    /// In this turn.
    has_ended_goal: AtomicBool,
    tools: Mutex<tools::Known>,
    skills: Mutex<Option<Arc<dyn SkillSource>>>,
    transport: Transport,
    state: Store,
    cache: Store,
    /// Locked while a question is open, so that the user has one at a time.
    approver: Option<tokio::sync::Mutex<Arc<dyn Approver>>>,
    attendance: Attendance,
    objector: hooks::ObjectorSlot,
    /// The folders that the user has not opened when asked in this turn, and is not asked about again.
    withheld: Mutex<HashSet<(PathBuf, bool)>>,
    /// Where answers are saved, and the workspace's key there.
    ledger: (LedgerFile, String),
    /// The content that the session last saw in each file.
    seen: Mutex<HashMap<PathBuf, Digest>>,
    /// What calls have read since the last request, and so the model has yet to see.
    unsent: Mutex<BTreeMap<String, Option<Digest>>>,
}

/// What a gate works with.
pub struct Services {
    pub log: Arc<Log>,
    pub auditor: Arc<Auditor>,
    pub approver: Option<Arc<dyn Approver>>,
    pub attendance: Attendance,
    pub enclosure: Choosing,
    /// Where plugins keep their data.
    pub state: Store,
    /// Where they keep what they can do without.
    pub cache: Store,
    /// Stands in for the network.
    pub canned: Option<Canned>,
    /// Set for a sub-agent.
    pub lineage: Option<Lineage>,
}

/// What a front end takes besides approvals.
#[derive(Default)]
pub struct Attendance {
    pub inquirer: Option<Arc<dyn Inquirer>>,
    /// With this, effects are reported as they happen, less its keys.
    pub wire: Option<Arc<Wire>>,
    /// A path outside the folders is a question, and not a refusal.
    pub offers_folders: bool,
}

impl Gate {
    pub fn new(config: &Config, authority: Authority, services: Services) -> io::Result<Self> {
        let Services { log, auditor, approver, attendance, enclosure, state, cache, canned, lineage } = services;
        lineage.iter().for_each(|lineage| lineage.parent.eldest().has_agents.store(true, Ordering::Relaxed));
        let root = Arc::new(Root::open()?);
        let linked = |folder: &Path| Some((folder.into(), reeve_config::linked_repository(folder)?));
        let repositories = authority.work_folders().filter_map(linked).collect();
        Ok(Self {
            workspace: authority.workspace().into(),
            commands: Commands::new(
                root.clone(),
                authority.workspace().into(),
                enclosure,
                config.variables(),
                repositories,
            ),
            root,
            authority: Mutex::new(Arc::new(authority)),
            approver: approver.map(tokio::sync::Mutex::new),
            ledger: (config.home().ledger(), config.workspace().key.clone()),
            attendance,
            objector: Mutex::default(),
            tasks: Tasks::default(),
            identity: Mutex::default(),
            lineage,
            crew: Mutex::default(),
            has_agents: false.into(),
            changing_files: Mutex::default(),
            hops: 0.into(),
            max_hops: config.max_hops(),
            memory: MemoryState::default(),
            agenda: Mutex::default(),
            is_turn_read_only: false.into(),
            has_ended_goal: false.into(),
            tools: Mutex::default(),
            skills: Mutex::default(),
            withheld: Mutex::default(),
            seen: Mutex::default(),
            unsent: Mutex::default(),
            transport: Transport::new(canned),
            state,
            cache,
            log,
            auditor,
        })
    }

    /// What effects are judged by.
    pub fn authority(&self) -> Arc<Authority> {
        read_only_if(self.is_held_read_only(), self.standing_authority())
    }

    /// By plan mode, for this turn, or as a sub-agent.
    pub fn is_held_read_only(&self) -> bool {
        self.work_mode() == WorkMode::Plan
            || self.is_turn_read_only.load(Ordering::Relaxed)
            || self.inherits_read_only()
    }

    /// The same apart from that. Tools are offered by it, so that planning does not change the prefix.
    pub fn standing_authority(&self) -> Arc<Authority> {
        self.inherited(lock(&self.eldest().authority).clone())
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    pub fn session(&self) -> &SessionId {
        self.log.id()
    }

    /// What confines commands.
    pub fn enclosure(&self) -> &Choosing {
        &self.commands.enclosure
    }

    pub fn can_ask(&self) -> bool {
        self.eldest().approver.is_some()
    }

    pub fn can_inquire(&self) -> bool {
        self.attendance.inquirer.is_some()
    }

    /// What the user should hear of, once.
    pub fn take_warnings(&self) -> Vec<String> {
        self.auditor.take_warnings()
    }

    /// Rolls back a list of changes that a crash left half made.
    pub fn recover(&self, history: &History) {
        history.recover(&self.log, &self.auditor, &self.workspace);
    }

    /// Drops the folders that were added for the last turn.
    pub fn begin_turn(&self, is_read_only: bool) {
        self.is_turn_read_only.store(is_read_only, Ordering::Relaxed);
        self.has_ended_goal.store(false, Ordering::Relaxed);
        lock(&self.withheld).clear();
        if self.lineage.is_none() {
            self.amend(|authority| authority.folders.retain(|folder| folder.kind != FolderKind::ForTurn));
        }
    }

    /// The results so far are going to the model.
    pub fn note_request(&self) {
        self.remember(&std::mem::take(&mut lock(&self.unsent)));
    }

    /// Records what the model knows of files.
    pub fn remember(&self, files: &BTreeMap<String, Option<Digest>>) {
        let mut seen = lock(&self.seen);
        for (path, digest) in files {
            match digest {
                Some(digest) => seen.insert(path.into(), digest.clone()),
                None => seen.remove(Path::new(path)),
            };
        }
    }

    /// A resolved path as tools and people are given it.
    pub fn display(&self, path: &Path) -> String {
        self.authority().display(path)
    }

    fn amend(&self, change: impl FnOnce(&mut Authority)) {
        change(Arc::make_mut(&mut lock(&self.eldest().authority)));
    }
}

fn read_only_if(is_held: bool, mut authority: Arc<Authority>) -> Arc<Authority> {
    if is_held {
        let Authority { mode, rules, .. } = Arc::make_mut(&mut authority);
        *mode = Mode::ReadOnly;
        rules.retain(|rule| !rule.is_allowed_by_flag());
    }
    authority
}
