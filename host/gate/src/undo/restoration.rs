//! Putting paths back as they first were: all of them, or none.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_broker::files::{Operation, Root, Step};
use reeve_policy::{Decision, Verdict};
use reeve_store::Log;
use reeve_types::{Decider, Effect, Entry, FileChange, FileState};

use super::course::Course;
use super::{UndoError, failed};
use crate::audit::{Auditor, Item};
use crate::snapshot::Snapshot;

pub(super) struct Restoration {
    pub root: Root,
    /// In path order: each path, what is there, and what it should become.
    pub changes: Vec<(PathBuf, Snapshot, FileState)>,
}

impl Restoration {
    pub fn plan(courses: &BTreeMap<&Path, Course<'_>>, log: &Log, force: bool) -> Result<Self, UndoError> {
        let root = Root::open().map_err(failed)?;
        let (mut changes, mut conflicts) = (Vec::new(), Vec::new());
        for (&place, course) in courses {
            let now = Snapshot::take(&root, place).map_err(|error| failed(format!("{}: {error}", place.display())))?;
            if now.state.agrees_with(course.first) {
                continue;
            }
            if course.has_gap || !course.explains(&now, log) {
                conflicts.push(place.into());
            }
            changes.push((place.into(), now, course.first.clone()));
        }
        if conflicts.is_empty() || force {
            Ok(Self { root, changes })
        } else {
            Err(UndoError::Changed { paths: conflicts, by_commands: Vec::new() })
        }
    }

    /// Logs what it is about to do and overwrite, so that being killed loses nothing. `entry` says that it was done.
    pub fn perform_as_undo(
        &self,
        log: &Log,
        auditor: &Arc<Auditor>,
        workspace: &Path,
        entry: impl FnOnce(Vec<FileChange>) -> Entry,
    ) -> Result<(), UndoError> {
        let change = |(place, now, wanted): &(PathBuf, Snapshot, FileState)| FileChange {
            path: place.to_string_lossy().into(),
            before: now.state.clone(),
            after: wanted.clone(),
        };
        let files: Vec<FileChange> = self.changes.iter().map(change).collect();
        if files.is_empty() {
            return log.append(&[entry(files)]).map(drop).map_err(failed);
        }
        let _mark = log.mark_change();
        let effect = Effect::Files(files.clone());
        let intent = self.record(log, Entry::Intent { call_id: String::new(), plugin: String::new(), effect })?;
        let outcome = |outcome: &str| Entry::Outcome { intent, outcome: outcome.into() };
        if let Err(error) = self.perform(log, auditor, workspace) {
            // Otherwise it stays open, like one that was killed.
            if self.is_untouched() {
                let _ = log.append(&[outcome("failed")]);
            }
            return Err(error);
        }
        log.append(&[outcome("done"), entry(files)]).map(drop).map_err(failed)
    }

    /// Logs the entry with what is overwritten, and gives its sequence number.
    pub fn record(&self, log: &Log, entry: Entry) -> Result<u64, UndoError> {
        log.append_with(&[entry], self.changes.iter().filter_map(|change| change.1.blob())).map_err(failed)
    }

    pub fn perform(&self, log: &Log, auditor: &Arc<Auditor>, workspace: &Path) -> Result<(), UndoError> {
        let steps = self.steps(log)?;
        let decision = Decision::new(Verdict::Allow, Decider::User, "");
        let begin = |(place, ..): &(PathBuf, _, _)| {
            let capability = format!("write:{}", place.strip_prefix(workspace).unwrap_or(place).display());
            auditor.begin(Item { actor: None, capability, target: &place.to_string_lossy(), decision: &decision })
        };
        let records = self.changes.iter().map(begin).collect::<Result<Vec<_>, _>>().map_err(failed)?;
        let applied = self.root.apply(&steps);
        records.into_iter().for_each(|record| record.conclude(if applied.is_ok() { "undone" } else { "failed" }));
        applied.map_err(|failure| failed(format!("{}: {}", steps[failure.step].path.display(), failure.error)))
    }

    fn is_untouched(&self) -> bool {
        self.changes
            .iter()
            .all(|(place, was, _)| Snapshot::take(&self.root, place).is_ok_and(|now| now.state == was.state))
    }

    /// Clears the way from the deepest path up, then builds from the top down.
    fn steps(&self, log: &Log) -> Result<Vec<Step>, UndoError> {
        let mut steps = Vec::new();
        for (place, now, wanted) in self.changes.iter().rev() {
            let operation = match (&now.state, wanted) {
                (FileState::Absent, _) | (FileState::File { .. }, FileState::File { .. }) => continue,
                (FileState::Folder { .. }, _) => Operation::RemoveFolder,
                _ => Operation::Remove,
            };
            steps.push(Step { path: place.clone(), operation });
        }
        for (place, _, wanted) in &self.changes {
            let operation = match wanted {
                FileState::Absent => continue,
                FileState::Folder { mode } => Operation::MakeFolder { mode: *mode },
                FileState::Link { target } => Operation::Link { target: target.into() },
                FileState::File { digest, mode } => {
                    Operation::Write { content: log.blob(digest).map_err(failed)?, mode: *mode }
                }
            };
            steps.push(Step { path: place.clone(), operation });
        }
        Ok(steps)
    }
}
