//! Changing files.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use reeve_broker::files::{Failure, Kind, LastLink, Operation, Step};
use reeve_policy::Access;
use reeve_types::{Digest, Effect};

use crate::{Error, ErrorKind, Pass, Result, lock};

/// Each change holds a few descriptors until all are made.
const MAX_CHANGES: usize = 128;
/// Bounds the new content that the host holds for one list of changes.
const MAX_CONTENT_BYTES: usize = 64 << 20;
/// Each splice may move the whole file in memory.
const MAX_SPLICES: usize = 1000;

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

pub struct Splice {
    pub offset: u64,
    pub remove: u64,
    pub insert: Vec<u8>,
}

/// What is at a path before it is changed.
#[derive(Default)]
struct Current {
    exists: bool,
    digest: Option<Digest>,
    content: Option<Vec<u8>>,
}

impl Pass {
    pub fn apply(&mut self, changes: Vec<Change>) -> Result<()> {
        if changes.len() > MAX_CHANGES {
            return Err(Error::invalid(format!("At most {MAX_CHANGES} files can be changed at once.")));
        }
        let (mut steps, mut content_bytes) = (Vec::new(), 0);
        for change in changes {
            let step = self.plan(change)?;
            content_bytes += if let Operation::Write(content) = &step.operation { content.len() } else { 0 };
            if content_bytes > MAX_CONTENT_BYTES {
                return Err(Error::invalid(format!("At most {MAX_CONTENT_BYTES} bytes can be written at once.")));
            }
            steps.push(step);
        }
        let places: Vec<&Path> = steps.iter().flat_map(places).collect();
        let mut distinct = HashSet::new();
        if let Some(repeated) = places.iter().find(|place| !distinct.insert(**place)) {
            return Err(Error::invalid(format!("{} is named by two changes.", self.gate.display(repeated))));
        }
        let paths: Vec<String> = places.iter().map(|place| self.gate.display(place)).collect();

        let journalled = self.journal(Effect::Files { paths: paths.clone() })?;
        if let Err(Failure { step, error, is_rolled_back }) = self.gate.root.apply(&steps) {
            let mut error = Error::io(&self.gate.display(&steps[step].path), &error);
            journalled.conclude(format!("failed: {error}"));
            error.message += if is_rolled_back {
                " Nothing was changed."
            } else {
                " Not all could be put back, so check the files."
            };
            return Err(error);
        }
        journalled.conclude("done".into());
        self.observed.changed_files.extend(paths);
        places.into_iter().for_each(|place| self.note_change(place));
        Ok(())
    }

    /// Authorises one change and checks its preconditions.
    fn plan(&mut self, Change { path, expect, action }: Change) -> Result<Step> {
        let last = match action {
            Action::Write(_) | Action::Splice(_) if path.ends_with('/') => {
                return Err(Error::invalid(format!("{path} ends in /, which names a folder. Give a file's path.")));
            }
            Action::Write(_) | Action::Splice(_) => LastLink::Follow,
            Action::Remove | Action::MoveTo(_) => LastLink::Keep,
        };
        let place = self.file(Access::Write, &path, last)?;
        let current = self.current(&place).map_err(|error| Error::io(&path, &error))?;
        if !current.exists && !matches!(action, Action::Write(_)) {
            return Err(Error::io(&path, &io::ErrorKind::NotFound.into()));
        }
        self.check_preconditions(&path, &place, &expect, &current)?;
        let operation = match action {
            Action::Write(content) => Operation::Write(content),
            Action::Splice(splices) => Operation::Write(spliced(&path, current.content, splices)?),
            Action::Remove => Operation::Remove,
            Action::MoveTo(destination) => Operation::MoveTo(self.destination(&path, &destination)?),
        };
        Ok(Step { path: place, operation })
    }

    fn destination(&mut self, source: &str, destination: &str) -> Result<PathBuf> {
        // A move would otherwise carry content to where the tool may read it.
        self.file(Access::Read, source, LastLink::Keep)?;
        let place = self.file(Access::Write, destination, LastLink::Keep)?;
        if self.gate.root.stat(&place).is_ok() {
            return Err(Error::invalid(format!("{destination} exists already.")));
        }
        Ok(place)
    }

    fn current(&self, place: &Path) -> io::Result<Current> {
        match self.gate.root.stat(place) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Current::default()),
            Ok(entry) if entry.kind == Kind::Symlink => Ok(Current { exists: true, ..Current::default() }),
            _ => {
                let (digest, content) = self.gate.root.open_file(place)?.identify()?;
                Ok(Current { exists: true, digest: Some(digest), content })
            }
        }
    }

    fn check_preconditions(&self, path: &str, place: &Path, expect: &Expect, current: &Current) -> Result<()> {
        let last_seen = match self.observed.seen.get(&*place.to_string_lossy()) {
            Some(written) => written.clone(),
            None => lock(&self.gate.seen).get(place).cloned(),
        };
        let problem = match (expect, &current.digest) {
            (_, Some(digest)) if last_seen.is_some_and(|seen| seen != *digest) => "has changed since you last read it",
            (Expect::Absent, _) if current.exists => "exists already",
            (Expect::Digest(expected), digest) if digest.as_ref() != Some(expected) => {
                "does not have the expected content"
            }
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Stale, format!("{path} {problem}, so nothing was changed.")))
    }

    /// The session knows what it has just written.
    fn note_change(&mut self, place: &Path) {
        self.reads.remove(place);
        let digest = self.current(place).ok().and_then(|current| current.digest);
        self.observed.seen.insert(place.to_string_lossy().into(), digest);
    }
}

fn places(step: &Step) -> impl Iterator<Item = &Path> {
    let destination = if let Operation::MoveTo(destination) = &step.operation { Some(&**destination) } else { None };
    [&*step.path].into_iter().chain(destination)
}

fn spliced(path: &str, content: Option<Vec<u8>>, splices: Vec<Splice>) -> Result<Vec<u8>> {
    let mut content = content.ok_or_else(|| Error::invalid(format!("{path} is too long to be changed in part.")))?;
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
