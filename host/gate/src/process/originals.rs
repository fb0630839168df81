//! Copies of the protected files that a backend cannot guard, from which they are put back.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use reeve_broker::files::{Kind, Operation, Root};

/// Hooks and configuration are small, and this bounds what a repository can make Reeve hold.
const MAX_BYTES: u64 = 16 << 20;

#[derive(PartialEq)]
pub enum Original {
    Absent,
    /// Without its mode, it is one above what is protected, and only has to stay a folder.
    Folder(Option<u32>),
    File(Vec<u8>, u32),
    Link(PathBuf),
    /// A pipe, a device, or what cannot be read.
    Other,
}

impl Original {
    pub fn of(root: &Root, path: &Path) -> Self {
        let entry = match root.stat(path) {
            Ok(entry) => entry,
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Self::Other,
            Err(_) => return Self::Absent,
        };
        let read = match entry.kind {
            Kind::Directory => Ok(Self::Folder(Some(entry.mode))),
            Kind::File if entry.size <= MAX_BYTES => root
                .open_file(path)
                .and_then(|mut file| file.read(0, entry.size))
                .map(|bytes| Self::File(bytes, entry.mode)),
            Kind::Symlink => root.read_link(path).map(Self::Link),
            Kind::File | Kind::Special => Ok(Self::Other),
        };
        read.unwrap_or(Self::Other)
    }

    pub fn is_still(&self, now: &Self, path: &Path) -> bool {
        match (self, now) {
            (Self::Folder(None), Self::Folder(_)) => true,
            (Self::File(before, _), Self::File(after, _)) if before != after && path.ends_with(".git/config") => {
                super::git::differ_only_in_tracking(before, after)
            }
            _ => self == now,
        }
    }

    pub fn remaking(&self) -> Option<Operation> {
        match self {
            Self::Folder(mode) => Some(Operation::MakeFolder { mode: *mode }),
            Self::File(content, mode) => Some(Operation::Write { content: content.clone(), mode: Some(*mode) }),
            Self::Link(target) => Some(Operation::Link { target: target.clone() }),
            Self::Absent | Self::Other => None,
        }
    }
}

/// In path order, which puts each folder before its content.
#[derive(Default)]
pub struct Originals(pub BTreeMap<PathBuf, Original>);

impl Originals {
    /// Of `paths`, all within them, and the folders from `tops` down to them.
    pub fn take(root: &Root, paths: &[PathBuf], tops: &[PathBuf]) -> io::Result<Self> {
        let is_movable = |folder: &&Path| tops.iter().any(|top| folder.starts_with(top) && folder != top);
        let above = paths.iter().flat_map(|path| path.ancestors().skip(1)).filter(is_movable);
        let mut originals = Self(above.map(|folder| (folder.into(), Original::Folder(None))).collect());
        let (mut pending, mut bytes) = (paths.to_vec(), 0);
        while let Some(path) = pending.pop() {
            let original = Original::of(root, &path);
            match &original {
                Original::Folder(_) => pending.extend(root.list(&path).into_iter().flatten().map(|entry| entry.path)),
                Original::File(content, _) => bytes += content.len() as u64,
                _ => {}
            }
            bytes += path.as_os_str().len() as u64;
            if bytes > MAX_BYTES {
                let problem = format!("the protected files around {} are too large to keep a copy of", path.display());
                return Err(io::Error::other(problem));
            }
            originals.0.insert(path, original);
        }
        Ok(originals)
    }

    /// What has appeared in a protected folder.
    pub fn newcomers(&self, root: &Root) -> Vec<PathBuf> {
        let folders = self.0.iter().filter(|(_, original)| matches!(original, Original::Folder(Some(_))));
        let entries = folders.flat_map(|(folder, _)| root.list(folder)).flatten().map(|entry| entry.path);
        entries.filter(|path| !self.0.contains_key(path) && !super::sweep::is_set_aside(path)).collect()
    }
}
