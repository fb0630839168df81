//! The one description of a sandbox, which each backend puts in its own terms.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{Mode, OFlags};

/// The files that a process may reach. It sees no others. Every path is resolved, and exists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Confinement {
    /// Unseen but for what `readable` and `writable` name in them, even within a readable folder.
    pub folders: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Kept from change although they are within a writable folder.
    pub read_only: Vec<PathBuf>,
    /// Kept from view, wherever they are.
    pub hidden: Vec<PathBuf>,
    /// The links by which programs know those paths, such as `/bin`, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Folders that must be there, whether or not anything in them is seen.
    pub empty: Vec<PathBuf>,
    /// A folder of its own for temporary files.
    pub temporary: PathBuf,
    /// Whether it may use the machine's `/dev/shm`, where it cannot have one of its own.
    pub may_share_memory: bool,
}

/// How a path appears to a process, from the least access to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    /// It is there, and cannot be opened.
    Masked,
    Unseen,
    ReadOnly,
    Writable,
}

/// The places where the view changes. Path order puts each after those around it.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout(pub(super) BTreeMap<PathBuf, View>);

impl Layout {
    pub fn of(Confinement { folders, readable, writable, read_only, hidden, .. }: &Confinement) -> Self {
        let mut layout = Self(folders.iter().map(|folder| (folder.clone(), View::Unseen)).collect());
        for (paths, view) in [(writable, View::Writable), (readable, View::ReadOnly)] {
            let mut paths: Vec<&PathBuf> = paths.iter().collect();
            paths.sort_unstable();
            for path in paths {
                if layout.at(path) < view {
                    layout.0.insert(path.clone(), view);
                }
            }
        }
        for path in read_only {
            layout
                .0
                .retain(|inner, view| *view != View::Writable || !inner.starts_with(path) || folders.contains(inner));
            if layout.at(path) == View::Writable || writable.contains(path) {
                layout.0.insert(path.clone(), View::ReadOnly);
            }
        }
        for path in hidden {
            layout.0.retain(|inner, _| !inner.starts_with(path));
            if layout.at(path) >= View::ReadOnly {
                layout.0.insert(path.clone(), View::Masked);
            }
        }
        layout
    }

    pub fn at(&self, path: &Path) -> View {
        path.ancestors().find_map(|above| self.0.get(above).copied()).unwrap_or(View::Unseen)
    }

    /// How the folder that holds `path` appears.
    pub fn around(&self, path: &Path) -> View {
        path.parent().map_or(View::Unseen, |folder| self.at(folder))
    }
}

/// Tells a file from one that has since taken its name, and perhaps its inode number.
pub(super) type Identity = Option<(u64, u64, Option<SystemTime>)>;

pub(super) fn identity(path: &Path) -> Identity {
    path.symlink_metadata().ok().map(|file| (file.dev(), file.ino(), file.created().ok()))
}

/// A handle on just this path, lest a process that is still running has put a link in the way.
pub(super) fn open_exactly(path: &Path) -> io::Result<OwnedFd> {
    let handle = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    if own_path(&handle).read_link()? == path {
        Ok(handle)
    } else {
        Err(io::Error::other(format!("{} was moved as the command started", path.display())))
    }
}

/// The path by which this process reaches what it has open.
pub(super) fn own_path(handle: impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_fd().as_raw_fd()).into()
}
