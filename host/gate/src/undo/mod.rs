//! Taking back what plugins wrote, from the snapshots in a session's log.

mod course;
mod restoration;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_broker::files::{Root, Selection};
use reeve_store::{Log, Stamp};
use reeve_types::{Content, Effect, Entry, FileChange, FileState, text};

use self::course::courses;
use self::restoration::Restoration;
use crate::audit::Auditor;
use crate::snapshot::Snapshot;

/// A file's time comes from a coarser clock than an entry's.
const CLOCK_SLACK_MS: i64 = 10;
const PROMPT_CHARACTERS: usize = 80;

#[derive(Debug, thiserror::Error)]
pub enum UndoError {
    /// These paths are no longer as the turns left them. `by_commands` may explain some.
    #[error("some files have changed since")]
    Changed { paths: Vec<PathBuf>, by_commands: Vec<PathBuf> },
    #[error("{0}")]
    Failed(String),
}

fn failed(error: impl ToString) -> UndoError {
    UndoError::Failed(error.to_string())
}

#[derive(Debug, Default)]
pub struct Undone {
    pub turns: usize,
    pub restored: Vec<PathBuf>,
    pub removed: Vec<PathBuf>,
    /// The commands that could write. Nothing that they did is taken back.
    pub commands: Vec<String>,
    /// Nor is anything that these did on a server.
    pub requests: Vec<String>,
    /// Other files that were last changed while one of those ran.
    pub changed_by_commands: Vec<PathBuf>,
}

/// The effects of a session's turns, those already undone aside.
#[derive(Default)]
pub struct History {
    turns: Vec<Turn>,
}

/// A turn that can be undone.
pub struct Checkpoint {
    /// The first line of its prompt.
    pub prompt: String,
    pub time_ms: i64,
    /// Absolute.
    pub files: BTreeSet<String>,
    /// How many of its commands could write.
    pub commands: usize,
}

struct Turn {
    seq: u64,
    time_ms: i64,
    prompt: Option<String>,
    effects: BTreeMap<u64, Done>,
    has_ended: bool,
}

struct Done {
    effect: Effect,
    /// Without an outcome it may have happened in whole, in part or not at all.
    outcome: Option<String>,
    time_ms: RangeInclusive<i64>,
    /// No plugin made it: it is the user's undo of this turn, which failed or was cut short.
    is_undo: bool,
}

impl Done {
    fn may_have_happened(&self) -> bool {
        self.outcome.as_deref() != Some("failed")
    }

    /// Removes the temporary files of a change that a crash cut short. The log has what they held.
    fn clear_up(&self, root: &Root) {
        if let (Effect::Files(changes), None) = (&self.effect, &self.outcome) {
            root.remove_temporaries(changes.iter().map(|change| Path::new(&change.path)));
        }
    }

    /// Gives a change that was cut short its outcome. Says whether any of it had to be taken back.
    fn roll_back(&self, intent: u64, log: &Log, auditor: &Arc<Auditor>, workspace: &Path) -> Result<bool, UndoError> {
        let Effect::Files(files) = &self.effect else { return Ok(false) };
        let root = Root::open().map_err(failed)?;
        let is_made = |change: &FileChange| {
            Snapshot::take(&root, Path::new(&change.path)).is_ok_and(|now| now.state.agrees_with(&change.after))
        };
        // An undo is not made until the log says which turns it took back.
        if !self.is_undo && files.iter().all(is_made) {
            self.clear_up(&root);
            // Without an outcome, a file that the user later reverts would pass for one not yet written.
            return log.append(&[Entry::Outcome { intent, outcome: "done".into() }]).map(|_| false).map_err(failed);
        }
        let restoration = Restoration::plan(&courses([self].into_iter()), log, false)?;
        self.clear_up(&root);
        restoration.perform(log, auditor, workspace)?;
        restoration.record(log, Entry::Outcome { intent, outcome: "failed".into() })?;
        Ok(!restoration.changes.is_empty())
    }
}

impl History {
    pub fn note(&mut self, Stamp { seq, time_ms }: Stamp, entry: &Entry) {
        match (entry, self.turns.last_mut()) {
            (Entry::TurnStart { .. }, _) => {
                self.turns.push(Turn { seq, time_ms, prompt: None, effects: BTreeMap::new(), has_ended: false })
            }
            (Entry::User { content }, Some(turn)) if let Some(Content::Text(prompt)) = content.first() => {
                turn.prompt.get_or_insert_with(|| text::one_line(prompt, PROMPT_CHARACTERS));
            }
            (Entry::Undo { turns, .. }, _) => self.turns.retain(|turn| !turns.contains(&turn.seq)),
            (Entry::TurnEnd { .. }, Some(turn)) => turn.has_ended = true,
            (Entry::Intent { plugin, effect, .. }, Some(turn)) => {
                let is_undo = plugin.is_empty() && matches!(effect, Effect::Files(_));
                let done = Done { effect: effect.clone(), outcome: None, time_ms: time_ms..=i64::MAX, is_undo };
                turn.effects.insert(seq, done);
            }
            (Entry::Outcome { intent, outcome }, Some(turn)) => {
                if let Some(done) = turn.effects.get_mut(intent) {
                    (done.outcome, done.time_ms) = (Some(outcome.clone()), *done.time_ms.start()..=time_ms);
                }
            }
            _ => {}
        }
    }

    /// The latest first.
    pub fn checkpoints(&self) -> Vec<Checkpoint> {
        let checkpoint = |turn: &Turn| {
            let (mut files, mut commands) = (BTreeSet::new(), 0);
            for done in turn.effects.values().filter(|done| done.may_have_happened()) {
                match &done.effect {
                    Effect::Files(changes) => files.extend(
                        changes
                            .iter()
                            .filter(|change| !matches!(change.after, FileState::Folder { .. }))
                            .map(|change| change.path.clone()),
                    ),
                    Effect::Command { can_write, .. } => commands += usize::from(*can_write),
                    Effect::Request { .. } => {}
                }
            }
            Checkpoint { prompt: turn.prompt.clone().unwrap_or_default(), time_ms: turn.time_ms, files, commands }
        };
        self.turns.iter().rev().map(checkpoint).collect()
    }

    /// Takes back the last `count` turns: all of their changes, or none.
    pub fn undo(
        &self,
        log: &Log,
        auditor: &Arc<Auditor>,
        workspace: &Path,
        count: usize,
        force: bool,
    ) -> Result<Undone, UndoError> {
        let turns = &self.turns[self.turns.len().saturating_sub(count)..];
        let effects = || turns.iter().flat_map(|turn| turn.effects.values()).filter(|done| done.may_have_happened());
        let mut undone = Undone { turns: turns.len(), ..Undone::default() };
        let mut times = Vec::new();
        for done in effects() {
            match &done.effect {
                Effect::Command { command, can_write: true, .. } => {
                    undone.commands.push(command.clone());
                    times.push(done.time_ms.start() - CLOCK_SLACK_MS..=*done.time_ms.end());
                }
                Effect::Request { method, url }
                    if !matches!(method.as_str(), "CONNECT" | "GET" | "HEAD" | "OPTIONS") =>
                {
                    undone.requests.push(format!("{method} {url}"));
                }
                _ => {}
            }
        }
        undone.changed_by_commands = changed_within(&Root::open().map_err(failed)?, workspace, &times);

        let restoration = Restoration::plan(&courses(effects()), log, force).map_err(|error| match error {
            UndoError::Changed { paths, .. } => {
                UndoError::Changed { paths, by_commands: undone.changed_by_commands.clone() }
            }
            other => other,
        })?;
        for (place, now, wanted) in &restoration.changes {
            match (&now.state, wanted) {
                (FileState::Folder { .. }, FileState::Absent) | (_, FileState::Folder { .. }) => {}
                (_, FileState::Absent) => undone.removed.push(place.clone()),
                _ => undone.restored.push(place.clone()),
            }
        }
        undone.changed_by_commands.retain(|path| restoration.changes.iter().all(|change| change.0 != *path));

        if !turns.is_empty() {
            effects().for_each(|done| done.clear_up(&restoration.root));
            let seqs = turns.iter().map(|turn| turn.seq).collect();
            restoration.perform_as_undo(log, auditor, workspace, |files| Entry::Undo {
                turns: seqs,
                files,
                notice: undone.notice(workspace),
            })?;
        }
        Ok(undone)
    }

    /// Rolls back a list of changes that a crash left half made, and warns of it.
    pub fn recover(&self, log: &Log, auditor: &Arc<Auditor>, workspace: &Path) {
        let id = log.id();
        let fate = match self.roll_back(log, auditor, workspace) {
            Ok(false) => return,
            Ok(true) => "has been rolled back".into(),
            Err(UndoError::Changed { paths, .. }) => format!(
                "is still so, as {} has changed since; `reeve session undo {id} --force` takes back its whole turn",
                paths.first().map_or(workspace, |path| path.strip_prefix(workspace).unwrap_or(path)).display()
            ),
            Err(error) => format!("is still so: {error}"),
        };
        auditor.warn(format!("a change that was half made when session {id} stopped {fate}"));
    }

    /// Says whether there was anything to roll back.
    fn roll_back(&self, log: &Log, auditor: &Arc<Auditor>, workspace: &Path) -> Result<bool, UndoError> {
        let Some(turn) = self.turns.last() else { return Ok(false) };
        let mut was_begun = false;
        // Changes are made one at a time, but a sub-agent's may have been followed by another's command.
        for (&intent, done) in turn.effects.iter().rev().filter(|(_, done)| matches!(done.effect, Effect::Files(_))) {
            if done.outcome.is_none() && (done.is_undo || !turn.has_ended) {
                was_begun |= done.roll_back(intent, log, auditor, workspace)?;
            }
            // An undo may have followed a change that was itself cut short.
            if !done.is_undo {
                break;
            }
        }
        Ok(was_begun)
    }
}

impl Undone {
    fn notice(&self, workspace: &Path) -> String {
        let name = |path: &PathBuf| path.strip_prefix(workspace).unwrap_or(path).display().to_string();
        match self.restored.iter().chain(&self.removed).map(name).collect::<Vec<_>>() {
            names if names.is_empty() => String::new(),
            names => format!(
                "The user undid your changes to these files, which are as they were before: {}",
                names.join(", ")
            ),
        }
    }
}

/// Files that are not ignored and were last changed at one of these times.
fn changed_within(root: &Root, workspace: &Path, times: &[RangeInclusive<i64>]) -> Vec<PathBuf> {
    let Some(everything) = Selection::new(workspace, workspace.into(), None).ok().filter(|_| !times.is_empty()) else {
        return Vec::new();
    };
    let is_within =
        |path: &PathBuf| root.stat(path).is_ok_and(|file| times.iter().any(|time| time.contains(&file.modified_ms)));
    everything.files(|_| true).filter(is_within).collect()
}
