//! The files as the patch so far has left them. Nothing here writes.

use file_common::{MAX_WHOLE_FILE_BYTES, names};
use reeve_plugin::files::{self, Action, Change, Chunk, Entry, ErrorKind, Expect, Kind};
use reeve_plugin::{Error, Result};

#[derive(Default)]
pub struct Stage {
    slots: Vec<Slot>,
}

/// A path that the patch names.
struct Slot {
    path: String,
    existed: bool,
    is_link: bool,
    /// What is on the disk, once it has been needed.
    saved: Option<Chunk>,
    file: Option<File>,
}

enum File {
    /// What is on the disk at that slot, with any new content.
    From(usize, Option<Vec<u8>>),
    New(Vec<u8>),
}

impl Stage {
    pub fn exists(&mut self, path: &str) -> Result<bool> {
        self.slot(path).map(|index| self.slots[index].file.is_some())
    }

    /// The file as it is on the disk, whatever the patch has done to it.
    pub fn saved(&mut self, path: &str) -> Result<&Chunk> {
        self.slot(path).and_then(|index| self.load(index))
    }

    pub fn read(&mut self, path: &str) -> Result<&[u8]> {
        let index = self.occupied(path)?;
        if let Some(File::From(origin, None)) = self.slots[index].file {
            return Ok(&self.load(origin)?.bytes);
        }
        match &self.slots[index].file {
            Some(File::From(_, Some(content)) | File::New(content)) => Ok(content),
            _ => Ok(&[]),
        }
    }

    /// What the patch has removed from a path that it may now use again.
    pub fn replaced(&mut self, path: &str) -> Option<&[u8]> {
        let index = self.slot(path).ok().filter(|&index| self.slots[index].existed)?;
        self.load(index).ok().map(|saved| &saved.bytes[..])
    }

    pub fn write(&mut self, path: &str, content: Vec<u8>) -> Result<()> {
        let index = self.slot(path)?;
        let file = &mut self.slots[index].file;
        *file = Some(match file {
            Some(File::From(origin, _)) => File::From(*origin, Some(content)),
            _ => File::New(content),
        });
        Ok(())
    }

    pub fn remove(&mut self, path: &str) -> Result<()> {
        self.occupied(path).map(|index| self.slots[index].file = None)
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let (source, destination) = (self.occupied(from)?, self.slot(to)?);
        if source != destination && self.slots[destination].file.is_some() {
            return Err(Error::new(format!("{to} exists already. To replace it, delete it earlier in the patch.")));
        }
        self.slots[destination].file = self.slots[source].file.take();
        Ok(())
    }

    /// What to ask of the host, and anything that the model should know of it.
    pub fn into_changes(mut self) -> Result<(Vec<Change>, Vec<String>)> {
        let (mut changes, mut writes, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut is_in_move, mut is_gone) = (vec![false; self.slots.len()], Vec::new());
        for index in 0..self.slots.len() {
            let Slot { path, existed, is_link, file, .. } = &self.slots[index];
            // A write would go through the link that the patch means to be rid of.
            if *is_link && file.as_ref().is_some_and(|file| !matches!(file, File::From(origin, _) if *origin == index))
            {
                return Err(Error::new(format!(
                    "{path} is a symbolic link. Remove it in one patch, and use its name in the next."
                )));
            }
            let (path, existed) = (path.clone(), *existed);
            match self.slots[index].file.take() {
                None => is_gone.extend(existed.then_some(index)),
                Some(File::New(content)) => writes.push((index, content)),
                Some(File::From(origin, content)) if origin == index || !existed => {
                    if origin != index {
                        changes.push(self.change(origin, Action::MoveTo(path)));
                        (is_in_move[origin], is_in_move[index]) = (true, true);
                    }
                    let saved = self.slots[origin].saved.as_ref().map(|saved| &saved.bytes);
                    writes.extend(content.filter(|content| Some(content) != saved).map(|content| (index, content)));
                }
                // The host moves nothing to a path that was in use.
                Some(File::From(origin, content)) => {
                    writes.push((index, content.map_or_else(|| self.load(origin).map(|it| it.bytes.clone()), Ok)?));
                    notes.push(format!("{path} took another file's place, so its permissions did not move with it."));
                }
            }
        }
        let removals = is_gone.into_iter().filter(|&index| !is_in_move[index]);
        changes.extend(removals.map(|index| self.change(index, Action::Remove)));
        for (index, content) in writes {
            let change = self.change(index, Action::Write(content));
            changes.push(if is_in_move[index] { Change { expect: Expect::Anything, ..change } } else { change });
        }
        Ok((changes, notes))
    }

    fn change(&self, index: usize, action: Action) -> Change {
        let Slot { path, existed, is_link, saved, .. } = &self.slots[index];
        // What was read is the target's, and only a write goes there.
        let saved = saved.as_ref().filter(|_| !is_link || matches!(action, Action::Write(_)));
        let unread = if *existed { Expect::Anything } else { Expect::Absent };
        let expect = saved.map_or(unread, |saved| Expect::Digest(saved.digest.clone()));
        Change { path: path.clone(), expect, action }
    }

    fn slot(&mut self, spelled: &str) -> Result<usize> {
        let path = tidy(spelled);
        if let Some(index) = self.slots.iter().position(|slot| slot.path == path) {
            return Ok(index);
        }
        let resolved = match files::stat(&path) {
            Err(error) if error.kind == ErrorKind::NotFound => None,
            result => Some(result?.path),
        };
        let existed = resolved.is_some();
        let is_link = resolved.is_some_and(|resolved| resolved != path && is_link(&path));
        let index = self.slots.len();
        self.slots.push(Slot { path, existed, is_link, saved: None, file: existed.then_some(File::From(index, None)) });
        Ok(index)
    }

    fn occupied(&mut self, path: &str) -> Result<usize> {
        let index = self.slot(path)?;
        match &mut self.slots[index] {
            Slot { file: Some(_), .. } => Ok(index),
            Slot { existed: true, .. } => Err(Error::new(format!("{path} is moved or deleted earlier in the patch."))),
            // One that leads nowhere can still be moved or deleted.
            Slot { path, .. } if is_link(path) => {
                let slot = &mut self.slots[index];
                (slot.existed, slot.is_link, slot.file) = (true, true, Some(File::From(index, None)));
                Ok(index)
            }
            _ => Err(names::missing(path)),
        }
    }

    fn load(&mut self, index: usize) -> Result<&Chunk> {
        let Slot { path, saved, .. } = &mut self.slots[index];
        match saved {
            Some(saved) => Ok(saved),
            None => Ok(saved.insert(files::read_all(path, MAX_WHOLE_FILE_BYTES)?)),
        }
    }
}

/// So that `./a` and `a` are one file. `..` stays, since only the host knows where it leads.
fn tidy(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').collect();
    let is_needed = |(index, part): &(usize, &&str)| match **part {
        "" => *index == 0 || index + 1 == parts.len(),
        "." => index + 1 == parts.len(),
        _ => true,
    };
    let tidied = parts.iter().enumerate().filter(is_needed).map(|(_, part)| *part).collect::<Vec<_>>().join("/");
    if tidied.is_empty() { path.into() } else { tidied }
}

/// `stat` follows links, so only the folder's listing shows one.
fn is_link(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    let is_it = |entry: &Entry| entry.kind == Kind::Symlink && entry.path.rsplit('/').next() == Some(name);
    files::list(folder).is_ok_and(|all| all.entries.iter().any(is_it))
}
