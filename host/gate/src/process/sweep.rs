//! A mount can guard only what exists, and Landlock nothing within a writable folder. So what a
//! command wrote where it may not is moved out of the way when it ends. It is kept, since the user
//! may have written it at that moment.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use reeve_broker::files::{LastLink, Operation, Step, resolve};
use reeve_policy::{Access, Decision, Verdict};
use reeve_types::Decider;
use tokio_util::sync::CancellationToken;

use super::confine::Bounds;
use super::fit::Fitted;
use super::originals::{Original, Originals};
use crate::audit::Item;
use crate::subject::Subject;
use crate::{Gate, Pass};

const SET_ASIDE_PREFIX: &str = ".reeve-refused-";

/// A path that a command wrote although it may not.
pub struct Breach {
    path: PathBuf,
    /// The name that the intruder was moved to, if there was one.
    mended: io::Result<Option<PathBuf>>,
}

pub type SharedSweep = std::sync::Arc<std::sync::Mutex<Sweep>>;

pub struct Sweep {
    bounds: Bounds,
    writable: Vec<PathBuf>,
    /// What may not be written. `None` if it existed, and so is the backend's or `originals`' to guard.
    guarded: HashMap<PathBuf, Option<Original>>,
    exposed: Vec<PathBuf>,
    originals: Originals,
}

/// Only a link's target can be mounted, so the link itself can be replaced.
fn unguardable(path: &Path) -> Option<Original> {
    match path.read_link() {
        Ok(target) => Some(Original::Link(target)),
        Err(error) if error.kind() == ErrorKind::InvalidInput => None,
        Err(_) => Some(Original::Absent),
    }
}

pub fn is_set_aside(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(SET_ASIDE_PREFIX.as_bytes()))
}

impl Sweep {
    /// `None` for a command that can write nothing.
    pub fn new(bounds: Bounds, Fitted { confinement, exposed, guarded, .. }: &Fitted) -> io::Result<Option<Self>> {
        let writable = confinement.writable.clone();
        if writable.is_empty() {
            return Ok(None);
        }
        let exposed: Vec<PathBuf> =
            exposed.iter().filter(|path| writable.iter().any(|top| path.starts_with(top))).cloned().collect();
        let originals = Originals::take(&bounds.disk.root, &exposed, &writable)?;
        let guarded = guarded.iter().map(|path| (path.clone(), unguardable(path))).collect();
        Ok(Some(Self { bounds, writable, guarded, exposed, originals }))
    }

    /// Takes things as they are now for how they should be.
    pub fn start_afresh(&mut self) {
        let paths = self.matching().into_iter().chain(std::mem::take(&mut self.guarded).into_keys());
        self.guarded = paths.map(|path| (path.clone(), unguardable(&path))).collect();
        if let Ok(originals) = Originals::take(&self.bounds.disk.root, &self.exposed, &self.writable) {
            self.originals = originals;
        }
    }

    pub fn run(&self) -> Vec<Breach> {
        let mut breaches: Vec<Breach> = Vec::new();
        for (path, original) in &self.originals.0 {
            let breach = self.mend(path, path, original);
            // All that was in a folder went with it.
            let is_news =
                |breach: &Breach| breach.mended.is_err() || breaches.iter().all(|known| !path.starts_with(&known.path));
            breaches.extend(breach.filter(is_news));
        }
        let matching =
            self.matching().into_iter().filter(|path| !self.guarded.contains_key(path) && !is_set_aside(path));
        let new: Vec<PathBuf> = matching.chain(self.originals.newcomers(&self.bounds.disk.root)).collect();
        let unguarded = self.guarded.iter().filter_map(|(path, before)| Some((path, before.as_ref()?)));
        for (path, before) in unguarded.chain(new.iter().map(|path| (path, &Original::Absent))) {
            if *before == Original::Absent
                && path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
            {
                continue;
            }
            // It may be reached through a link that the command made above it.
            let place = resolve(Path::new("/"), path, LastLink::Keep).ok();
            breaches.extend(place.and_then(|place| self.mend(path, &place, before)));
        }
        breaches
    }

    fn matching(&self) -> Vec<PathBuf> {
        self.bounds.matching(Access::Write, &CancellationToken::new()).unwrap_or_default()
    }

    fn mend(&self, path: &Path, place: &Path, before: &Original) -> Option<Breach> {
        let root = &self.bounds.disk.root;
        let top = self.writable.iter().filter(|top| place.starts_with(top) && place != *top).min()?;
        if place.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
            root.open_up(top, place);
        }
        let now = Original::of(root, place);
        if before.is_still(&now, path) {
            return None;
        }
        let aside = place.with_file_name(format!("{SET_ASIDE_PREFIX}{:08x}", fastrand::u32(..)));
        let aside = (now != Original::Absent).then_some(aside);
        let operations = aside.clone().map(Operation::MoveTo).into_iter().chain(before.remaking());
        let steps: Vec<Step> = operations.map(|operation| Step { path: place.into(), operation }).collect();
        // The command may have locked the folder behind it.
        let result = root.apply(&steps).or_else(|_| {
            root.open_up(top, place);
            root.apply(&steps)
        });
        Some(Breach { path: path.into(), mended: result.map(|()| aside).map_err(|failure| failure.error) })
    }
}

fn protection() -> Decision {
    Decision::deny(Decider::Protection, "it controls what git does")
}

impl Pass {
    /// Counts it as a refusal, and gives the sentence for the model.
    pub(crate) fn report_breach(&mut self, Breach { path: place, mended }: Breach) -> String {
        let subject = Subject::File { access: Access::Write, spelled: self.gate.display(&place), place };
        let decision = Some(subject.decide(&self.authority(), &self.caller.holder))
            .filter(|decision| decision.verdict != Verdict::Allow);
        let mut decision = decision.unwrap_or_else(protection);
        if let Ok(Some(aside)) = &mended {
            decision.remedy = Some(format!("move it back yourself from {}", self.gate.display(aside)));
        }
        let refusal = self.refuse(&subject, &decision);
        let Err(error) = mended else {
            return format!("[{refusal} It changed while a command ran, and that has been taken back.]");
        };
        self.gate
            .auditor
            .warn(format!("a command wrote {}, which it may not, and it is still so: {error}", subject.target()));
        format!("[{refusal} It changed while a command ran, and that could not be taken back. Tell the user.]")
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.audit_breaches(self.commands.close());
    }
}

impl Gate {
    /// For those that are found between calls.
    pub(crate) fn audit_breaches(&self, breaches: Vec<Breach>) {
        for Breach { path, .. } in breaches {
            let (capability, target) = (format!("write:{}", self.display(&path)), &path.to_string_lossy());
            let _ = self.auditor.record(Item { actor: None, capability, target, decision: &protection() }, "denied");
        }
    }
}
