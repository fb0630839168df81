//! From a tool's authority to what the sandbox is told.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reeve_broker::files::{Kind, LastLink, Operation, Step, resolve};
use reeve_broker::sandbox::Confinement;
use reeve_policy::{Access, Authority, Holder, Scope};
use tokio_util::sync::CancellationToken;

use super::git;
use super::sweep::Sweep;
use crate::{Gate, Pass, lock};

/// Each mask is a mount, and bubblewrap slows with the square of their number.
const MAX_MASKS: usize = 500;

pub enum Unconfined {
    TooManyMasks,
    Interrupted,
    Io(io::Error),
}

/// One tool's bounds, as they stand when its command starts.
pub struct Bounds {
    pub gate: Arc<Gate>,
    authority: Arc<Authority>,
    holder: Arc<Holder>,
}

impl Pass {
    pub(super) async fn confine(&self, can_write: bool) -> Result<(Confinement, Sweep), Unconfined> {
        let bounds =
            Bounds { gate: self.gate.clone(), authority: self.gate.authority(), holder: self.caller.holder.clone() };
        let (cancel, set_aside) = (self.cancel.clone(), self.set_aside.clone());
        let must_scan = [Access::Read, Access::Write].iter().any(|access| !bounds.globs(*access).is_empty());
        let work = move || {
            let (confinement, guarded) = bounds.confinement(can_write, &cancel)?;
            let sweep = Sweep::new(bounds, &confinement, guarded, set_aside);
            Ok((confinement, sweep))
        };
        if must_scan {
            tokio::task::spawn_blocking(work).await.map_err(|error| Unconfined::Io(error.into()))?
        } else {
            work()
        }
    }
}

impl Bounds {
    /// Also gives the paths that may not be written, whether they exist or not.
    fn confinement(
        &self,
        can_write: bool,
        cancel: &CancellationToken,
    ) -> Result<(Confinement, Vec<PathBuf>), Unconfined> {
        let Self { gate, authority, holder } = self;
        let readable = self.mountable(authority.subtrees(holder, Access::Read));
        let mut hidden = authority.private.clone();
        hidden.extend(
            self.forbidden(Access::Read, cancel)
                .ok_or(Unconfined::Interrupted)?
                .iter()
                .filter_map(|path| self.target(path)),
        );

        let (mut writable, mut guarded) = (Vec::new(), Vec::new());
        if can_write {
            writable = authority.subtrees(holder, Access::Write);
            // A writable mount can be read as well.
            writable.retain(|path| readable.iter().any(|top| path.starts_with(top)));
            for path in authority.build_folders().into_iter().filter(|folder| writable.contains(folder)) {
                // A command could not make it, the folder above being read-only. It may well exist.
                let _ = gate.root.apply(&[Step { path, operation: Operation::MakeFolder { mode: None } }]);
            }
            guarded = self.forbidden(Access::Write, cancel).ok_or(Unconfined::Interrupted)?;
            guarded.extend(
                authority
                    .work_folders()
                    .flat_map(|folder| git::controls(folder).into_iter().chain([folder.join(".reeve")])),
            );
            guarded.extend(authority.guarded.iter().cloned());
            guarded.extend(
                authority.work_folders().filter(|folder| !authority.reaches(Access::Write, folder)).map(PathBuf::from),
            );
        }
        let read_only: Vec<PathBuf> = guarded.iter().filter_map(|path| self.target(path)).collect();
        if hidden.len() + read_only.len() > MAX_MASKS {
            return Err(Unconfined::TooManyMasks);
        }
        let confinement = Confinement {
            folders: authority.work_folders().map(PathBuf::from).collect(),
            writable: self.mountable(writable),
            temporary: gate.commands.temporary_folder(&holder.plugin.name).map_err(Unconfined::Io)?,
            readable,
            read_only,
            hidden,
        };
        Ok((confinement, guarded))
    }

    /// A mount follows links, so only a folder that is reached without any may be mounted.
    fn mountable(&self, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
        folders.retain(|path| self.gate.root.stat(path).is_ok_and(|entry| entry.kind == Kind::Directory));
        folders
    }

    /// What to mask so that `path` is masked. A link to a folder of the system is left alone.
    fn target(&self, path: &Path) -> Option<PathBuf> {
        // Most of what a long policy names does not exist.
        path.symlink_metadata().ok()?;
        let target = resolve(Path::new("/"), path, LastLink::Follow).ok()?;
        let is_ours = self.authority.work_folders().any(|folder| target.starts_with(folder) && target != folder);
        let is_named = !path.is_symlink() || is_ours;
        self.gate.root.stat(&target).is_ok_and(|entry| is_named || entry.kind == Kind::File).then_some(target)
    }

    fn globs(&self, access: Access) -> Vec<&Scope> {
        self.authority.masks(&self.holder, access).into_iter().filter(|scope| scope.is_glob()).collect()
    }

    /// The places that rules and revocations keep from commands. `None` if it was cancelled.
    fn forbidden(&self, access: Access, cancel: &CancellationToken) -> Option<Vec<PathBuf>> {
        let literal = self.authority.masks(&self.holder, access).into_iter().filter(|scope| !scope.is_glob());
        let anchors = literal.flat_map(|scope| self.authority.work_folders().map(|folder| scope.anchor(folder)));
        Some(anchors.chain(self.matching(access, cancel)?).collect())
    }

    /// The existing files that a forbidding glob matches.
    pub fn matching(&self, access: Access, cancel: &CancellationToken) -> Option<Vec<PathBuf>> {
        let globs = self.globs(access);
        if globs.is_empty() {
            return Some(Vec::new());
        }
        let mut tops: Vec<PathBuf> =
            globs.iter().flat_map(|scope| self.authority.work_folders().map(|folder| scope.anchor(folder))).collect();
        tops.sort_unstable();
        tops.dedup_by(|inner, outer| inner.starts_with(outer));
        let key = format!(
            "{:?} {:?}",
            globs.iter().map(|scope| scope.as_str()).collect::<Vec<_>>(),
            self.authority.work_folders().collect::<Vec<_>>()
        );
        let mut scanners = lock(&self.gate.commands.scanners);
        let scanner = scanners.entry(key).or_default();
        let picks = |path: &Path| self.authority.encloses(globs.iter().copied(), path);
        let found = tops.iter().map(|top| scanner.scan(top, picks, || cancel.is_cancelled()));
        Some(found.collect::<Option<Vec<_>>>()?.concat())
    }
}
