//! Looking at one file or folder.

use reeve_broker::files::{Entry, Kind, LastLink};
use reeve_policy::{Access, Request};
use reeve_types::Digest;

use crate::pass::Sight;
use crate::{Error, ErrorKind, Pass, Result};

/// Bounds what one host call copies into a plugin.
const MAX_READ_BYTES: u32 = 16 << 20;
pub(crate) const MAX_LISTED_ENTRIES: usize = 10_000;

pub struct Chunk {
    pub bytes: Vec<u8>,
    pub size: u64,
    pub digest: Digest,
}

pub struct Listing {
    pub entries: Vec<Entry>,
    pub truncated: bool,
}

impl Pass {
    pub fn stat(&mut self, path: &str) -> Result<Entry> {
        let place = self.entrance(path)?;
        let entry = self.gate.root.stat(&place);
        if !entry.as_ref().is_ok_and(|entry| entry.kind == Kind::Directory) {
            self.authorise(Request::File(Access::Read, &place), path)?;
        }
        entry.map_err(|error| Error::io(path, &error))
    }

    pub fn read(&mut self, path: &str, offset: u64, length: u32) -> Result<Chunk> {
        let place = self.file(Access::Read, path, LastLink::Follow)?;
        let failed = |error| Error::io(path, &error);
        let mut file = self.gate.root.open_file(&place).map_err(failed)?;
        let length = u64::from(length.min(MAX_READ_BYTES));
        let (digest, content) = match self.reads.get(&place) {
            Some(digest) => (digest.clone(), None),
            None => file.identify().map_err(failed)?,
        };
        let bytes = match content {
            Some(mut content) if offset == 0 => {
                content.truncate(length as usize);
                content
            }
            _ => file.read(offset, length).map_err(failed)?,
        };
        self.reads.insert(place, digest.clone());
        Ok(Chunk { bytes, size: file.size(), digest })
    }

    pub fn list(&mut self, path: &str) -> Result<Listing> {
        let folder = self.stat(path)?;
        if folder.kind != Kind::Directory {
            return Err(Error::new(ErrorKind::WrongKind, format!("{path} is a file, not a folder.")));
        }
        let sight = Sight::of(self);
        let is_visible = |entry: &Entry| match entry.kind {
            Kind::Directory => sight.has_folder(&entry.path),
            _ => sight.has_file(&entry.path),
        };
        let mut visible =
            self.gate.root.list(&folder.path).map_err(|error| Error::io(path, &error))?.filter(is_visible);
        let mut entries: Vec<Entry> = visible.by_ref().take(MAX_LISTED_ENTRIES).collect();
        entries.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        Ok(Listing { entries, truncated: visible.next().is_some() })
    }
}
