//! A mount can guard only what exists. So what a command makes under a forbidden name is moved out
//! of the way when it ends, and kept, since the user may have made it at that moment.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use reeve_broker::files::{LastLink, resolve};
use reeve_broker::sandbox::Confinement;
use reeve_policy::{Access, Decision, Verdict};
use reeve_types::Decider;
use tokio_util::sync::CancellationToken;

use super::confine::Bounds;
use crate::subject::Subject;
use crate::{Pass, lock};

type SetAside = Arc<Mutex<Vec<(PathBuf, PathBuf)>>>;

pub struct Sweep {
    bounds: Bounds,
    writable: Vec<PathBuf>,
    guarded: Vec<PathBuf>,
    unborn: Vec<PathBuf>,
    set_aside: SetAside,
}

impl Sweep {
    pub fn new(bounds: Bounds, confinement: &Confinement, unborn: Vec<PathBuf>, set_aside: SetAside) -> Self {
        Self {
            bounds,
            writable: confinement.writable.clone(),
            guarded: confinement.read_only.clone(),
            unborn,
            set_aside,
        }
    }

    pub fn run(self) {
        if self.writable.is_empty() {
            return;
        }
        let mut matching = self.bounds.matching(Access::Write, &CancellationToken::new()).unwrap_or_default();
        matching.retain(|path| self.bounds.target(path).is_none_or(|target| !self.guarded.contains(&target)));
        for path in self.unborn.iter().chain(&matching).filter(|path| path.symlink_metadata().is_ok()) {
            // It may have been reached through a link that the command made above it.
            let Ok(place) = resolve(Path::new("/"), path, LastLink::Keep) else { continue };
            let is_made = |top: &PathBuf| place.starts_with(top) && place != *top;
            let aside = place.with_file_name(format!(".reeve-refused-{:08x}", fastrand::u32(..)));
            if self.writable.iter().any(is_made) && self.bounds.gate.root.rename(&place, &aside).is_ok() {
                lock(&self.set_aside).push((path.clone(), aside));
            }
        }
    }
}

impl Pass {
    /// Counts it as a refusal, and gives the sentence for the model.
    pub(crate) fn report_set_aside(&mut self, place: PathBuf, aside: &Path) -> String {
        let subject = Subject::File { access: Access::Write, spelled: self.gate.display(&place), place };
        let decision = Some(subject.decide(&self.gate.authority(), &self.caller.holder))
            .filter(|decision| decision.verdict != Verdict::Allow);
        let decision = decision.unwrap_or(Decision::deny(Decider::Protection, "it controls what git does"));
        let aside = self.gate.display(aside);
        let refusal = self.refuse(&subject, &decision.with_remedy(format!("move it back yourself from {aside}")));
        format!("[{refusal} The command made it, so it was moved out of the way.]")
    }
}
