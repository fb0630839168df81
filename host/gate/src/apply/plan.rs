//! From the changes that a plugin asks for to every path that they touch, each screened.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use reeve_broker::files::{LastLink, MAX_HASHED_BYTES, Operation, Step};
use reeve_policy::{Access, Decision};
use reeve_types::{Digest, FileChange, FileState};

use super::{Action, Change, Expect, Splice};
use crate::snapshot::Snapshot;
use crate::subject::Subject;
use crate::{Error, ErrorKind, Pass, Result, lock};

/// Counts both ends of all that a move takes along.
const MAX_PATHS: usize = 2000;
/// Bounds the old and new content that the host holds, and stores, for one list of changes.
const MAX_CONTENT_BYTES: usize = 64 << 20;
/// A longer file is not hashed or kept, so a change to it could not be undone.
const MAX_FILE_BYTES: usize = MAX_HASHED_BYTES as usize;
/// Each splice may move the whole file in memory.
const MAX_SPLICES: usize = 1000;

pub struct Edit {
    pub place: PathBuf,
    pub before: Snapshot,
    pub after: FileState,
}

impl Edit {
    pub fn is_of_folder(&self) -> bool {
        [&self.before.state, &self.after].iter().any(|state| matches!(state, FileState::Folder { .. }))
    }
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub edits: Vec<Edit>,
    pub subjects: Vec<(Subject, Decision)>,
    places: HashSet<PathBuf>,
    content_bytes: usize,
}

impl Plan {
    pub fn make(pass: &mut Pass, changes: Vec<Change>) -> Result<Self> {
        let mut planner = Planner {
            pass,
            plan: Self::default(),
            move_ends: HashMap::new(),
            arrivals: HashMap::new(),
            rewritten: HashMap::new(),
        };
        changes.into_iter().try_for_each(|change| planner.add(change))?;
        planner.check_moves().map(|()| planner.plan)
    }

    pub fn has(&self, place: &Path) -> bool {
        self.places.contains(place)
    }

    /// What is written, as far as a trace can show it or it is needed to know a half-written file after a crash.
    pub fn new_contents(&self) -> impl Iterator<Item = (&Digest, &[u8])> {
        let digests: HashMap<&PathBuf, &Digest> =
            self.edits.iter().filter_map(|edit| Some((&edit.place, edit.after.digest()?))).collect();
        let can_tear = self.edits.iter().any(|edit| edit.before.is_written_in_place);
        self.steps.iter().filter_map(move |Step { path, operation }| match operation {
            Operation::Write { content, .. } if can_tear || content.len() <= FileChange::MAX_COMPARED_BYTES => {
                Some((*digests.get(path)?, &content[..]))
            }
            _ => None,
        })
    }
}

struct Planner<'a> {
    pass: &'a mut Pass,
    plan: Plan,
    /// Both ends of each move, and whether a write may follow there: once, if a file was moved.
    move_ends: HashMap<PathBuf, bool>,
    /// The inode that a move brings to each destination.
    arrivals: HashMap<PathBuf, (u64, u64)>,
    /// For each inode that gets new content, by which path and what content.
    rewritten: HashMap<(u64, u64), (PathBuf, Digest)>,
}

impl Planner<'_> {
    fn add(&mut self, Change { path, expect, action }: Change) -> Result<()> {
        if matches!(action, Action::Write(_) | Action::Splice(_)) && path.ends_with('/') {
            return Err(Error::invalid(format!("{path} ends in /, which names a folder. Give a file's path.")));
        }
        if let Action::Write(content) = &action
            && !self.move_ends.is_empty()
            && let end = self.pass.resolve(&path, LastLink::Keep)?
            && self.move_ends.contains_key(&end)
        {
            return self.write_after_move(&path, end, &expect, content.clone());
        }
        let place = self.pass.resolve(&path, action.last_link())?;
        let before = self.claim(&place, &path)?;
        // Whether a range or a digest fits says something of the content.
        let reveals = matches!(action, Action::Splice(_)) || matches!(expect, Expect::Digest(_));
        if reveals && !self.pass.reads.contains_key(&place) {
            self.screen(Access::Read, &place, &path)?;
        }
        match (&before.state, &action) {
            (FileState::Absent, Action::Write(_)) | (FileState::Folder { .. }, Action::MoveTo(_)) => {}
            (FileState::Absent, _) => return Err(Error::io(&path, &io::ErrorKind::NotFound.into())),
            (FileState::Folder { .. }, _) => return Err(Error::io(&path, &io::ErrorKind::IsADirectory.into())),
            _ => {}
        }
        self.check_preconditions(&path, &place, &expect, &before.state)?;
        match action {
            Action::Write(content) => self.write(place, before, content),
            Action::Splice(splices) => {
                let content = spliced(&path, before.content.clone().unwrap_or_default(), splices)?;
                self.write(place, before, content)
            }
            Action::Remove => {
                self.plan.steps.push(Step { path: place.clone(), operation: Operation::Remove });
                self.plan.edits.push(Edit { place, before, after: FileState::Absent });
                Ok(())
            }
            Action::MoveTo(spelled) => {
                let destination = self.pass.resolve(&spelled, LastLink::Keep)?;
                self.plan.steps.push(Step { path: place.clone(), operation: Operation::MoveTo(destination.clone()) });
                let is_file = before.state.digest().is_some();
                self.move_ends.extend([(place.clone(), is_file), (destination.clone(), is_file)]);
                self.arrivals.extend(before.inode.map(|inode| (destination.clone(), inode)));
                self.shift((place, &path), before, (destination.clone(), &spelled))?;
                self.make_room(&destination);
                Ok(())
            }
        }
    }

    fn screen(&mut self, access: Access, place: &Path, spelled: &str) -> Result<()> {
        let subject = Subject::File { access, place: place.into(), spelled: spelled.into() };
        let decision = self.pass.screen(&subject)?;
        self.plan.subjects.push((subject, decision));
        Ok(())
    }

    /// Screens a write to `place`, and gives what is there.
    fn claim(&mut self, place: &Path, spelled: &str) -> Result<Snapshot> {
        self.screen(Access::Write, place, spelled)?;
        let problem = match place.to_str() {
            None => "leads to a name that is not valid UTF-8",
            Some(_) if !self.plan.places.insert(place.into()) => "is named by two changes",
            Some(_) if self.plan.places.len() > MAX_PATHS => "makes too many paths to change at once",
            Some(_) => {
                let before = Snapshot::take(&self.pass.gate.root, place).map_err(|error| Error::io(spelled, &error))?;
                let size = before.state.digest().map_or(0, |_| before.content.as_ref().map_or(usize::MAX, Vec::len));
                return self.count(spelled, size).map(|()| before);
            }
        };
        Err(Error::invalid(format!("{spelled} {problem}.")))
    }

    fn count(&mut self, path: &str, bytes: usize) -> Result<()> {
        self.plan.content_bytes = self.plan.content_bytes.saturating_add(bytes);
        if bytes > MAX_FILE_BYTES || self.plan.content_bytes > MAX_CONTENT_BYTES {
            let (one, all) = (MAX_FILE_BYTES >> 20, MAX_CONTENT_BYTES >> 20);
            return Err(Error::invalid(format!(
                "The change to {path} is too large to be undone ({one} MiB for a file, {all} MiB in all). Use a command."
            )));
        }
        Ok(())
    }

    /// Hard links are written in place, so a second write with other content would wipe out the first.
    fn claim_content(&mut self, inode: Option<(u64, u64)>, place: &Path, digest: &Digest) -> Result<()> {
        match inode.and_then(|inode| self.rewritten.insert(inode, (place.into(), digest.clone()))) {
            Some((other, theirs)) if theirs != *digest => Err(Error::invalid(format!(
                "{} is named by two changes, as {} is a hard link of it. Make both changes under one name.",
                self.pass.gate.display(&other),
                self.pass.gate.display(place)
            ))),
            _ => Ok(()),
        }
    }

    fn write(&mut self, place: PathBuf, before: Snapshot, content: Vec<u8>) -> Result<()> {
        self.count(&self.pass.gate.display(&place), content.len())?;
        let digest = Digest::of(&content);
        self.claim_content(before.inode, &place, &digest)?;
        self.make_room(&place);
        let mode = if let FileState::File { mode, .. } = before.state { mode } else { None };
        let after = FileState::File { digest, mode };
        self.plan.steps.push(Step { path: place.clone(), operation: Operation::Write { content, mode: None } });
        self.plan.edits.push(Edit { place, before, after });
        Ok(())
    }

    /// The move has screened a write to `place` already, and checked what was there.
    fn write_after_move(&mut self, path: &str, place: PathBuf, expect: &Expect, content: Vec<u8>) -> Result<()> {
        self.count(path, content.len())?;
        let is_open = self.move_ends.insert(place.clone(), false) == Some(true) && matches!(expect, Expect::Anything);
        let Some(Edit { after, .. }) = self.plan.edits.iter_mut().find(|edit| is_open && edit.place == place) else {
            return Err(Error::invalid(format!(
                "{path} is named by two changes. Only one write, with no precondition, may follow a move, and only of \
                 a regular file."
            )));
        };
        let mode = if let FileState::File { mode, .. } = *after { mode } else { None };
        let digest = Digest::of(&content);
        *after = FileState::File { digest: digest.clone(), mode };
        self.claim_content(self.arrivals.get(&place).copied(), &place, &digest)?;
        self.plan.steps.push(Step { path: place, operation: Operation::Write { content, mode: None } });
        Ok(())
    }

    /// Notes the folders that will be made on the way to `place`, so that undoing removes them.
    fn make_room(&mut self, place: &Path) {
        for folder in place.ancestors().skip(1) {
            let is_missing =
                self.pass.gate.root.stat(folder).is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
            if !is_missing || !self.plan.places.insert(folder.into()) {
                break;
            }
            self.plan.edits.push(Edit {
                place: folder.into(),
                before: Snapshot::ABSENT,
                after: FileState::Folder { mode: None },
            });
        }
    }

    /// Screens both ends of a move, and of everything beneath. A move would otherwise carry
    /// content out from under a rule, or into a place that may not be written.
    fn shift(&mut self, source: (PathBuf, &str), before: Snapshot, destination: (PathBuf, &str)) -> Result<()> {
        let mut pending = vec![(source.0, before, destination.0)];
        // Errors name the top alone: what lies beneath may be what the tool must not know of.
        while let Some((from, before, to)) = pending.pop() {
            self.screen(Access::Read, &from, source.1)?;
            if self.pass.gate.authority().folders.iter().any(|folder| folder.path == from) || to.starts_with(&from) {
                return Err(Error::invalid(format!("{} cannot be moved there.", source.1)));
            }
            if self.claim(&to, destination.1)?.state != FileState::Absent {
                return Err(Error::invalid(format!("{} exists already.", destination.1)));
            }
            if matches!(before.state, FileState::Folder { .. }) {
                let entries = self.pass.gate.root.list(&from).map_err(|error| Error::io(source.1, &error))?;
                for inner in entries.take(MAX_PATHS).map(|entry| entry.path).collect::<Vec<_>>() {
                    let moved = to.join(inner.file_name().unwrap_or_default());
                    pending.push((inner.clone(), self.claim(&inner, source.1)?, moved));
                }
            }
            self.plan.edits.push(Edit { place: to, before: Snapshot::ABSENT, after: before.state.clone() });
            self.plan.edits.push(Edit { place: from, before, after: FileState::Absent });
        }
        Ok(())
    }

    /// Another change within a moved folder would end up where it was not screened for.
    fn check_moves(&self) -> Result<()> {
        for (index, step) in self.plan.steps.iter().enumerate() {
            let Operation::MoveTo(destination) = &step.operation else { continue };
            let mut others =
                self.plan.steps.iter().enumerate().filter(|other| other.0 != index).flat_map(|(_, other)| match &other
                    .operation
                {
                    Operation::MoveTo(theirs) => vec![&other.path, theirs],
                    _ => vec![&other.path],
                });
            let is_inner =
                |other: &&PathBuf| [&step.path, destination].iter().any(|end| other.starts_with(end) && other != end);
            if let Some(inner) = others.find(is_inner) {
                return Err(Error::invalid(format!(
                    "{} is in a folder that another change moves.",
                    self.pass.gate.display(inner)
                )));
            }
        }
        Ok(())
    }

    fn check_preconditions(&self, path: &str, place: &Path, expect: &Expect, current: &FileState) -> Result<()> {
        let last_seen = match self.pass.observed.seen.get(&*place.to_string_lossy()) {
            Some(written) => written.clone(),
            None => lock(&self.pass.gate.seen).get(place).cloned(),
        };
        let problem = match (expect, current.digest()) {
            (_, Some(digest)) if last_seen.is_some_and(|seen| seen != *digest) => "has changed since you last read it",
            (Expect::Absent, _) if *current != FileState::Absent => "exists already",
            (Expect::Digest(expected), digest) if digest != Some(expected) => "does not have the expected content",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Stale, format!("{path} {problem}, so nothing was changed.")))
    }
}

fn spliced(path: &str, mut content: Vec<u8>, splices: Vec<Splice>) -> Result<Vec<u8>> {
    if splices.len() > MAX_SPLICES {
        return Err(Error::invalid(format!("At most {MAX_SPLICES} ranges of a file can be changed at once.")));
    }
    for Splice { offset, remove, insert } in splices {
        let end = offset.checked_add(remove).filter(|&end| end <= content.len() as u64);
        let end = end.ok_or_else(|| Error::invalid(format!("A range runs past the end of {path}.")))?;
        content.splice(offset as usize..end as usize, insert);
    }
    Ok(content)
}
