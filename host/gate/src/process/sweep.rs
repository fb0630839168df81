//! A mount can guard only what exists. So what a command makes under a forbidden name is moved out
//! of the way when it ends, and kept, since the user may have made it at that moment.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use reeve_broker::files::{LastLink, Operation, Step, resolve};
use reeve_broker::sandbox::Confinement;
use reeve_policy::{Access, Decision, Verdict};
use reeve_types::Decider;
use tokio_util::sync::CancellationToken;

use super::confine::Bounds;
use crate::subject::Subject;
use crate::{Pass, lock};

/// The name that an intruder was moved to, if there was one.
type Restored = std::io::Result<Option<PathBuf>>;
/// Each path that a command wrote although it may not.
pub type SetAside = Arc<Mutex<Vec<(PathBuf, Restored)>>>;

#[derive(PartialEq)]
enum Presence {
    Absent,
    /// A mount keeps the command from it, so any change is the user's.
    Mounted,
    /// Only a link's target can be mounted, so the link itself can be replaced.
    Link(PathBuf),
}

impl Presence {
    fn of(path: &Path) -> Self {
        match path.read_link() {
            Ok(target) => Self::Link(target),
            Err(error) if error.kind() == ErrorKind::InvalidInput => Self::Mounted,
            Err(_) => Self::Absent,
        }
    }
}

pub struct Sweep {
    bounds: Bounds,
    writable: Vec<PathBuf>,
    /// What may not be written, and what each was when the command started.
    guarded: HashMap<PathBuf, Presence>,
    set_aside: SetAside,
}

impl Sweep {
    pub fn new(bounds: Bounds, confinement: &Confinement, guarded: Vec<PathBuf>, set_aside: SetAside) -> Self {
        let guarded = guarded.into_iter().map(|path| (path.clone(), Presence::of(&path))).collect();
        Self { bounds, writable: confinement.writable.clone(), guarded, set_aside }
    }

    pub fn run(self) {
        if self.writable.is_empty() {
            return;
        }
        let matching = self.bounds.matching(Access::Write, &CancellationToken::new()).unwrap_or_default();
        let new =
            matching.iter().filter(|path| !self.guarded.contains_key(*path)).map(|path| (path, &Presence::Absent));
        for (path, before) in self.guarded.iter().chain(new).filter(|(_, before)| **before != Presence::Mounted) {
            if *before == Presence::Absent
                && path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
            {
                continue;
            }
            // It may be reached through a link that the command made above it.
            let Ok(place) = resolve(Path::new("/"), path, LastLink::Keep) else { continue };
            let Some(top) = self.writable.iter().find(|top| place.starts_with(top) && place != **top) else { continue };
            if place.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
                self.bounds.gate.root.open_up(top, &place);
            }
            if Presence::of(&place) != *before {
                let aside = self.restore(top, &place, before);
                lock(&self.set_aside).push((path.clone(), aside));
            }
        }
    }

    fn restore(&self, top: &Path, place: &Path, before: &Presence) -> Restored {
        let (root, aside) =
            (&self.bounds.gate.root, place.with_file_name(format!(".reeve-refused-{:08x}", fastrand::u32(..))));
        let (has_intruder, mut operations) = (Presence::of(place) != Presence::Absent, Vec::new());
        operations.extend(has_intruder.then(|| Operation::MoveTo(aside.clone())));
        if let Presence::Link(target) = before {
            operations.push(Operation::Link { target: target.clone() });
        }
        let steps: Vec<Step> = operations.into_iter().map(|operation| Step { path: place.into(), operation }).collect();
        // The command may have locked the folder behind it.
        let result = root.apply(&steps).or_else(|_| {
            root.open_up(top, place);
            root.apply(&steps)
        });
        result.map(|()| has_intruder.then_some(aside)).map_err(|failure| failure.error)
    }
}

impl Pass {
    /// Counts it as a refusal, and gives the sentence for the model.
    pub(crate) fn report_set_aside(&mut self, place: PathBuf, restored: Restored) -> String {
        let subject = Subject::File { access: Access::Write, spelled: self.gate.display(&place), place };
        let decision = Some(subject.decide(&self.gate.authority(), &self.caller.holder))
            .filter(|decision| decision.verdict != Verdict::Allow);
        let mut decision = decision.unwrap_or(Decision::deny(Decider::Protection, "it controls what git does"));
        if let Ok(Some(aside)) = &restored {
            decision.remedy = Some(format!("move it back yourself from {}", self.gate.display(aside)));
        }
        let refusal = self.refuse(&subject, &decision);
        let Err(error) = restored else {
            return format!("[{refusal} The command did so, and that has been taken back.]");
        };
        self.gate
            .auditor
            .warn(format!("a command made {}, which it may not, and it is still there: {error}", subject.target()));
        format!("[{refusal} The command did so, and that could not be taken back. Tell the user.]")
    }
}
