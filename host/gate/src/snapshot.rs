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
    /// A crash can leave such a file half written.
    pub is_written_in_place: bool,
}

impl Snapshot {
    pub const ABSENT: Self = Self { state: FileState::Absent, content: None, inode: None, is_written_in_place: false };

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
                let is_written_in_place = file.is_written_in_place();
                return Ok(Self { state, content, inode: Some(file.inode()), is_written_in_place });
            }
        };
        Ok(Self { state, ..Self::ABSENT })
    }

    pub fn blob(&self) -> Option<(&Digest, &[u8])> {
        Some((self.state.digest()?, self.content.as_deref()?))
    }

    /// Whether writing one of these over the other could have stopped here.
    pub fn is_blend_of(&self, one: &[u8], other: &[u8]) -> bool {
        let is_theirs = |(place, byte)| one.get(place) == Some(byte) || other.get(place) == Some(byte);
        let content = self.content.as_ref().filter(|content| content.len() >= one.len().min(other.len()));
        content.is_some_and(|content| content.iter().enumerate().all(is_theirs))
    }
}
