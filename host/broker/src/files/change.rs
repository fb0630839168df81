//! Changes to several files, made all or not at all.
//!
//! New content goes to a temporary file that then takes the old one's name, so a full disk or a
//! crash leaves the old content whole. Where that would lose hard links or the owner, the file is
//! written in place.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::root::{OpenFile, Root, open_regular};

pub struct Step {
    pub path: PathBuf,
    pub operation: Operation,
}

pub enum Operation {
    Write(Vec<u8>),
    Remove,
    MoveTo(PathBuf),
}

pub struct Failure {
    pub step: usize,
    pub error: io::Error,
    pub is_rolled_back: bool,
}

/// A name in a folder that is held open.
struct Place {
    folder: Dir,
    name: OsString,
}

impl Place {
    fn rename_to(&self, other: &Self) -> io::Result<()> {
        self.folder.rename(&self.name, &other.folder, &other.name)
    }

    fn with_name(&self, name: OsString) -> io::Result<Self> {
        Ok(Self { folder: self.folder.try_clone()?, name })
    }

    fn temporary_sibling(&self) -> io::Result<Self> {
        self.with_name(format!(".reeve-{:016x}.tmp", fastrand::u64(..)).into())
    }

    fn duplicate(&self) -> io::Result<Self> {
        self.with_name(self.name.clone())
    }
}

enum Undo {
    RemoveFolder(Place),
    RemoveFile(Place),
    Rename { from: Place, to: Place },
    Rewrite(File, Vec<u8>),
}

#[derive(Default)]
struct Transaction {
    undo: Vec<Undo>,
    /// Old files, kept under other names until every step has succeeded.
    set_aside: Vec<Place>,
}

impl Root {
    pub fn apply(&self, steps: &[Step]) -> Result<(), Failure> {
        let mut transaction = Transaction::default();
        for (index, step) in steps.iter().enumerate() {
            if let Err(error) = transaction.perform(self, step, index + 1 == steps.len()) {
                return Err(Failure { step: index, error, is_rolled_back: transaction.roll_back() });
            }
        }
        for place in transaction.set_aside {
            let _ = place.folder.remove_file(&place.name);
        }
        Ok(())
    }
}

impl Transaction {
    fn perform(&mut self, root: &Root, step: &Step, is_last: bool) -> io::Result<()> {
        let existing = || root.locate(&step.path).map(|(folder, name)| Place { folder, name: name.into() });
        match &step.operation {
            Operation::Write(content) => {
                let place = self.make_room(root, &step.path)?;
                self.write(place, content, is_last)
            }
            Operation::Remove => self.set_aside(existing()?),
            Operation::MoveTo(destination) => {
                let destination = self.make_room(root, destination)?;
                self.rename(existing()?, destination)
            }
        }
    }

    /// Creates whichever folders above `path` are missing.
    fn make_room(&mut self, root: &Root, path: &Path) -> io::Result<Place> {
        match (root.locate(path), path.parent()) {
            (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
                let folder = self.make_room(root, parent)?;
                folder.folder.create_dir(&folder.name)?;
                self.undo.push(Undo::RemoveFolder(folder));
                root.locate(path)
            }
            (result, _) => result,
        }
        .map(|(folder, name)| Place { folder, name: name.into() })
    }

    fn write(&mut self, place: Place, content: &[u8], is_last: bool) -> io::Result<()> {
        // Opened for writing even if it will be replaced, so that a read-only file is respected.
        let old = match open_regular(&place.folder, &place.name, OpenOptions::new().read(true).write(true)) {
            Ok(old) if old.metadata.nlink() > 1 => return self.write_in_place(old, content),
            Ok(old) => Some(old),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let temporary = place.temporary_sibling()?;
        self.undo.push(Undo::RemoveFile(temporary.duplicate()?));
        let replaces = old.is_some();
        let mut file = match (create_like(&temporary.folder, &temporary.name, old.as_ref()), old) {
            (Err(error), Some(old)) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.set_aside.push(temporary);
                return self.write_in_place(old, content);
            }
            (result, _) => result?,
        };
        file.write_all(content)?;
        file.sync_data()?;
        if replaces && !is_last {
            self.set_aside(place.duplicate()?)?;
        }
        self.rename(temporary, place)
    }

    fn write_in_place(&mut self, mut old: OpenFile, content: &[u8]) -> io::Result<()> {
        let before = old.read(0, old.size())?;
        let (overlap, growth) = content.split_at(before.len().min(content.len()));
        self.undo.push(Undo::Rewrite(old.file.try_clone()?, before));
        // Growing first means that a full disk is met before any old byte is lost.
        old.file.write_all_at(growth, overlap.len() as u64)?;
        overwrite(&old.file, overlap, content.len())
    }

    fn set_aside(&mut self, place: Place) -> io::Result<()> {
        let aside = place.temporary_sibling()?;
        self.set_aside.push(aside.duplicate()?);
        self.rename(place, aside)
    }

    fn rename(&mut self, from: Place, to: Place) -> io::Result<()> {
        from.rename_to(&to)?;
        self.undo.push(Undo::Rename { from: to, to: from });
        Ok(())
    }

    /// Undoes all that it can, and says whether every file has its old content.
    fn roll_back(self) -> bool {
        let undo = |undo| match undo {
            Undo::RemoveFolder(place) => place.folder.remove_dir(&place.name).or(Ok(())),
            Undo::RemoveFile(place) => place.folder.remove_file(&place.name).or(Ok(())),
            Undo::Rename { from, to } => from.rename_to(&to),
            Undo::Rewrite(file, content) => overwrite(&file, &content, content.len()),
        };
        self.undo.into_iter().rev().map(undo).filter(Result::is_err).count() == 0
    }
}

/// Creates a file with the owner and mode of `old`, or as the umask has it.
fn create_like(folder: &Dir, name: &OsStr, old: Option<&OpenFile>) -> io::Result<File> {
    let mode = if old.is_some() { 0o600 } else { 0o666 };
    let file = folder.open_with(name, OpenOptions::new().write(true).create_new(true).mode(mode))?.into_std();
    if let Some(OpenFile { metadata, .. }) = old {
        fchown(&file, Some(metadata.uid()), Some(metadata.gid()))?;
        file.set_permissions(metadata.permissions())?;
    }
    Ok(file)
}

fn overwrite(file: &File, start: &[u8], length: usize) -> io::Result<()> {
    file.write_all_at(start, 0)?;
    file.set_len(length as u64)?;
    file.sync_data()
}
