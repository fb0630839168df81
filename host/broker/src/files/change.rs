//! Changes to several files, made all or not at all.
//!
//! New content goes to a temporary file that then takes the old one's name, so a full disk or a
//! crash leaves the old content whole. Where that would lose hard links or the owner, the file is
//! written in place.

use std::collections::HashSet;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use cap_std::fs::{DirBuilder, DirBuilderExt, OpenOptions, OpenOptionsExt};
use reeve_types::Digest;

use super::root::{Kind, OpenFile, Root};

pub struct Step {
    pub path: PathBuf,
    pub operation: Operation,
}

/// Without a mode, a file keeps its own and a new one follows the umask.
pub enum Operation {
    Write {
        content: Vec<u8>,
        mode: Option<u32>,
    },
    Link {
        target: PathBuf,
    },
    MakeFolder {
        mode: Option<u32>,
    },
    /// Of a file or a link.
    Remove,
    /// Does nothing unless earlier steps have emptied it.
    RemoveFolder,
    MoveTo(PathBuf),
}

pub struct Failure {
    pub step: usize,
    pub error: io::Error,
    pub is_rolled_back: bool,
}

enum Undo {
    /// Of something that was made. It may fail, as that may never have come to exist.
    Remove(PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Rewrite(File, Vec<u8>),
}

struct Transaction<'a> {
    root: &'a Root,
    undo: Vec<Undo>,
    /// Old files, kept under other names until every step has succeeded.
    set_aside: Vec<PathBuf>,
}

impl Root {
    pub fn apply(&self, steps: &[Step]) -> Result<(), Failure> {
        let mut transaction = Transaction { root: self, undo: Vec::new(), set_aside: Vec::new() };
        for (index, step) in steps.iter().enumerate() {
            if let Err(error) = transaction.perform(step, index + 1 == steps.len()) {
                return Err(Failure { step: index, error, is_rolled_back: transaction.roll_back() });
            }
        }
        transaction.set_aside.iter().for_each(|path| drop(self.remove(path)));
        Ok(())
    }

    /// Removes the temporary files that a process left which died while changing `paths`.
    pub fn remove_temporaries<'a>(&self, paths: impl Iterator<Item = &'a Path> + Clone) {
        let prefixes: HashSet<String> = paths.clone().map(temporary_prefix).collect();
        let is_theirs = |path: &PathBuf| {
            let name = path.file_name().and_then(|name| name.to_str()).filter(|name| name.ends_with(".tmp"));
            name.is_some_and(|name| name.rfind('-').is_some_and(|dash| prefixes.contains(&name[..=dash])))
        };
        for folder in paths.filter_map(Path::parent).collect::<HashSet<_>>() {
            let found: Vec<_> = self.list(folder).into_iter().flatten().map(|it| it.path).filter(is_theirs).collect();
            found.iter().for_each(|path| self.remove_temporary(path));
        }
    }

    /// A folder that was set aside holds what had been set aside within it.
    fn remove_temporary(&self, path: &Path) {
        let is_temporary = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "tmp");
        let within: Vec<_> = self.list(path).into_iter().flatten().map(|it| it.path).filter(is_temporary).collect();
        within.iter().for_each(|path| self.remove_temporary(path));
        let _ = self.remove(path);
    }

    /// Lets the owner into the folders from `top` down to the one that holds `path`, as far as it can.
    pub fn open_up(&self, top: &Path, path: &Path) {
        let folders: Vec<&Path> = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
        for folder in folders.into_iter().rev() {
            if let (Ok(entry), Ok((parent, name))) = (self.stat(folder), self.locate(folder))
                && entry.kind == Kind::Directory
                && entry.mode & 0o700 != 0o700
            {
                let _ = parent.set_permissions(name, cap_std::fs::PermissionsExt::from_mode(entry.mode | 0o700));
            }
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let ((folder, name), (new_folder, new_name)) = (self.locate(from)?, self.locate(to)?);
        folder.rename(name, &new_folder, new_name)
    }

    /// Of a file, a link or an empty folder.
    fn remove(&self, path: &Path) -> io::Result<()> {
        let (folder, name) = self.locate(path)?;
        folder.remove_file(name).or_else(|_| folder.remove_dir(name))
    }
}

impl Transaction<'_> {
    fn perform(&mut self, Step { path, operation }: &Step, is_last: bool) -> io::Result<()> {
        match operation {
            Operation::Write { content, mode } => self.write(path, content, *mode, is_last),
            Operation::Link { target } => {
                self.make_room(path)?;
                let (folder, name) = self.root.locate(path)?;
                folder.symlink_contents(target, name).map(|()| self.undo.push(Undo::Remove(path.clone())))
            }
            Operation::MakeFolder { mode } => self.make_folder(path, *mode),
            Operation::Remove => self.set_aside(path),
            Operation::RemoveFolder if self.root.list(path)?.all(|entry| self.set_aside.contains(&entry.path)) => {
                self.set_aside(path)
            }
            Operation::RemoveFolder => Ok(()),
            Operation::MoveTo(destination) => self.make_room(destination).and_then(|()| self.rename(path, destination)),
        }
    }

    /// Creates whichever folders above `path` are missing.
    fn make_room(&mut self, path: &Path) -> io::Result<()> {
        match (self.root.locate(path), path.parent()) {
            (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => self.make_folder(parent, None),
            (result, _) => result.map(drop),
        }
    }

    fn make_folder(&mut self, path: &Path, mode: Option<u32>) -> io::Result<()> {
        self.make_room(path)?;
        let (folder, name) = self.root.locate(path)?;
        folder.create_dir_with(name, DirBuilder::new().mode(mode.unwrap_or(0o777)))?;
        self.undo.push(Undo::Remove(path.into()));
        mode.map_or(Ok(()), |mode| folder.set_permissions(name, cap_std::fs::PermissionsExt::from_mode(mode)))
    }

    fn write(&mut self, path: &Path, content: &[u8], mode: Option<u32>, is_last: bool) -> io::Result<()> {
        self.make_room(path)?;
        // Opened for writing even if it will be replaced, so that a read-only file is respected.
        let old = match self.root.open_with(path, OpenOptions::new().read(true).write(true)) {
            Ok(old) if old.metadata.nlink() > 1 => return self.write_in_place(old, content, mode),
            Ok(old) => Some(old),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let (temporary, replaces) = (temporary_sibling(path), old.is_some());
        self.undo.push(Undo::Remove(temporary.clone()));
        let mut file = match (self.create_like(&temporary, old.as_ref(), mode), old) {
            (Err(error), Some(old)) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.set_aside.push(temporary);
                return self.write_in_place(old, content, mode);
            }
            (result, _) => result?,
        };
        file.write_all(content)?;
        file.sync_data()?;
        if replaces && !is_last {
            self.set_aside(path)?;
        }
        self.rename(&temporary, path)
    }

    /// Creates a file with the owner and mode of `old`, or as the umask has it.
    fn create_like(&self, path: &Path, old: Option<&OpenFile>, mode: Option<u32>) -> io::Result<File> {
        let mode = mode.or(old.map(|old| old.metadata.mode()));
        let at_first = if mode.is_some() { 0o600 } else { 0o666 };
        let file = self.root.open_with(path, OpenOptions::new().write(true).create_new(true).mode(at_first))?.file;
        if let Some(OpenFile { metadata, .. }) = old {
            fchown(&file, Some(metadata.uid()), Some(metadata.gid()))?;
        }
        mode.map_or(Ok(()), |mode| file.set_permissions(Permissions::from_mode(mode))).map(|()| file)
    }

    fn write_in_place(&mut self, mut old: OpenFile, content: &[u8], mode: Option<u32>) -> io::Result<()> {
        let before = old.read(0, old.size())?;
        let (overlap, growth) = content.split_at(before.len().min(content.len()));
        self.undo.push(Undo::Rewrite(old.file.try_clone()?, before));
        // Growing first means that a full disk is met before any old byte is lost.
        old.file.write_all_at(growth, overlap.len() as u64)?;
        overwrite(&old.file, overlap, content.len())?;
        mode.filter(|mode| *mode != old.mode())
            .map_or(Ok(()), |mode| old.file.set_permissions(Permissions::from_mode(mode)))
    }

    fn set_aside(&mut self, path: &Path) -> io::Result<()> {
        let aside = temporary_sibling(path);
        self.rename(path, &aside)?;
        // What was set aside within a folder moves with it.
        if self.root.stat(&aside)?.kind == Kind::Directory {
            for earlier in &mut self.set_aside {
                *earlier = earlier.strip_prefix(path).map_or_else(|_| earlier.clone(), |within| aside.join(within));
            }
        }
        self.set_aside.push(aside);
        Ok(())
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        self.root.rename(from, to).map(|()| self.undo.push(Undo::Rename { from: to.into(), to: from.into() }))
    }

    /// Undoes all that it can, and says whether every file has its old content.
    fn roll_back(self) -> bool {
        let undo = |undo| match undo {
            Undo::Remove(path) => self.root.remove(&path).or(Ok(())),
            Undo::Rename { from, to } => self.root.rename(&from, &to),
            Undo::Rewrite(file, content) => overwrite(&file, &content, content.len()),
        };
        self.undo.into_iter().rev().map(undo).filter(Result::is_err).count() == 0
    }
}

fn temporary_sibling(path: &Path) -> PathBuf {
    path.with_file_name(format!("{}{:016x}.tmp", temporary_prefix(path), fastrand::u64(..)))
}

/// It tells whose a temporary file is, so that clearing up after a crash spares other sessions'.
fn temporary_prefix(path: &Path) -> String {
    format!(".reeve-{:.8}-", Digest::of(path.as_os_str().as_encoded_bytes()).as_str())
}

fn overwrite(file: &File, start: &[u8], length: usize) -> io::Result<()> {
    file.write_all_at(start, 0)?;
    file.set_len(length as u64)?;
    file.sync_data()
}
