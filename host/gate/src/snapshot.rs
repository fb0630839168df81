//! What is at a path, in enough detail to put it back.

use std::io;
use std::path::Path;

use reeve_broker::files::{Kind, Root};
use reeve_types::{Digest, FileState};

pub(crate) struct Snapshot {
    pub state: FileState,
    /// A file's bytes. `None` for one too long to keep.
    pub content: Option<Vec<u8>>,
    pub inode: Option<(u64, u64)>,
}

impl Snapshot {
    pub const ABSENT: Self = Self { state: FileState::Absent, content: None, inode: None };

    pub fn take(root: &Root, place: &Path) -> io::Result<Self> {
        let state = match root.stat(place) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                FileState::Absent
            }
            Ok(entry) if entry.kind == Kind::Directory => FileState::Folder { mode: Some(entry.mode) },
            Ok(entry) if entry.kind == Kind::Symlink => {
                let target = root.read_link(place)?.into_os_string().into_string();
                FileState::Link { target: target.map_err(|_| io::Error::other("its target is not valid UTF-8"))? }
            }
            _ => {
                let mut file = root.open_file(place)?;
                let (digest, content) = file.identify()?;
                let state = FileState::File { digest, mode: Some(file.mode()) };
                return Ok(Self { state, content, inode: Some(file.inode()) });
            }
        };
        Ok(Self { state, content: None, inode: None })
    }

    pub fn blob(&self) -> Option<(&Digest, &[u8])> {
        Some((self.state.digest()?, self.content.as_deref()?))
    }
}
