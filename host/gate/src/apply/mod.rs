//! Changing files.

pub(crate) mod diff;
mod plan;

use reeve_broker::files::{Failure, LastLink};
use reeve_policy::{Access, Verdict};
use reeve_types::{Activity, ChangedFile, Digest, Effect, FileChange, FileState, Proposal};

use self::plan::{Edit, Plan};
use crate::snapshot::Snapshot;
use crate::{Error, ErrorKind, Pass, Result};

pub struct Change {
    pub path: String,
    pub expect: Expect,
    pub action: Action,
}

pub enum Expect {
    Anything,
    Absent,
    Digest(Digest),
}

pub enum Action {
    Write(Vec<u8>),
    Splice(Vec<Splice>),
    Remove,
    MoveTo(String),
}

impl Action {
    /// A write goes through a link, while a link itself is removed or moved.
    fn last_link(&self) -> LastLink {
        match self {
            Self::Write(_) | Self::Splice(_) => LastLink::Follow,
            Self::Remove | Self::MoveTo(_) => LastLink::Keep,
        }
    }
}

pub struct Splice {
    pub offset: u64,
    pub remove: u64,
    pub insert: Vec<u8>,
}

impl Pass {
    pub async fn apply(&mut self, changes: Vec<Change>) -> Result<()> {
        if self.gate.attendance.offers_folders {
            self.offer_folders(&changes).await?;
        }
        let mut plan = Plan::make(self, changes)?;
        self.gate.guard_shared_memory(&mut plan.subjects);
        let mut cleared: Vec<_> = plan.subjects.iter().map(|(subject, decision)| (subject, decision.clone())).collect();
        let pending: Vec<_> =
            cleared.iter().filter(|(_, decision)| decision.verdict == Verdict::Ask).cloned().collect();
        if !pending.is_empty() {
            let diff = if self.gate.can_ask() { diff::describe(&plan, &self.gate.authority()) } else { String::new() };
            let approval = self.approve(&pending, Proposal::changes(diff, self.whole_texts(&plan))).await?;
            cleared.iter_mut().for_each(|(_, decision)| *decision = approval.clone());
        }

        let gate = self.gate.clone();
        let _alone = crate::lock(&gate.eldest().changing_files);
        if !pending.is_empty() || gate.eldest().has_agents.load(std::sync::atomic::Ordering::Relaxed) {
            self.check_unchanged(&plan)?;
        }

        let change = |edit: &Edit| FileChange {
            path: edit.place.to_string_lossy().into(),
            before: edit.before.state.clone(),
            after: edit.after.clone(),
        };
        let snapshots = plan.edits.iter().filter_map(|edit| edit.before.blob()).chain(plan.new_contents()).collect();
        let _mark = gate.journal().mark_change();
        let journalled = self.journal(&cleared, Effect::Files(plan.edits.iter().map(change).collect()), snapshots)?;
        if let Err(Failure { step, error, is_rolled_back }) = self.gate.root.apply(&plan.steps) {
            let mut error = Error::io(&self.gate.display(&plan.steps[step].path), &error);
            journalled.conclude(if is_rolled_back { "failed" } else { "failed in part" }.into());
            error.message += if is_rolled_back {
                " Nothing was changed."
            } else {
                " Not all could be put back, so check the files."
            };
            return Err(error);
        }
        journalled.conclude("done".into());
        self.report(|| Some(Activity::changes(diff::describe(&plan, &self.gate.authority()), self.whole_texts(&plan))));

        for Edit { place, after, .. } in plan.edits.iter().filter(|edit| !edit.is_of_folder()) {
            self.observed.changed_files.push(self.gate.display(place));
            self.observed.touched.insert(place.clone());
            // The session knows what it has just written.
            self.reads.remove(place);
            self.observed.seen.insert(place.to_string_lossy().into(), after.digest().cloned());
        }
        Ok(())
    }

    /// Only for a front end that shows activity.
    fn whole_texts(&self, plan: &Plan) -> Vec<ChangedFile> {
        self.gate.attendance.wire.as_ref().and_then(|wire| diff::whole_texts(plan, &wire.keyring)).unwrap_or_default()
    }

    async fn offer_folders(&mut self, changes: &[Change]) -> Result<()> {
        for Change { path, action, .. } in changes {
            let destination = if let Action::MoveTo(destination) = action { Some(destination) } else { None };
            for path in [path].into_iter().chain(destination) {
                self.offer_folder(Access::Write, &self.resolve(path, action.last_link())?, path).await?;
            }
        }
        Ok(())
    }

    /// The user approved a diff, which is no longer the truth if a file has changed meanwhile.
    fn check_unchanged(&self, plan: &Plan) -> Result<()> {
        let is_unchanged = |edit: &&Edit| {
            Snapshot::take(&self.gate.root, &edit.place).is_ok_and(|now| now.state == edit.before.state)
                && (!matches!(edit.before.state, FileState::Folder { .. })
                    || self.gate.root.list(&edit.place).is_ok_and(|mut all| all.all(|entry| plan.has(&entry.path))))
        };
        match plan.edits.iter().find(|edit| !is_unchanged(edit)) {
            None => Ok(()),
            Some(edit) => Err(Error::new(
                ErrorKind::Stale,
                format!(
                    "{} changed while the user was being asked, so nothing was changed.",
                    self.gate.display(&edit.place)
                ),
            )),
        }
    }
}
