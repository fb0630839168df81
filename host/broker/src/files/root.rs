//! Opening and reading below a root.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, MetadataExt as _, OpenOptions};
use reeve_types::Digest;

/// Hashing a longer file would make each page of it slow to read.
pub const MAX_HASHED_BYTES: u64 = 16 << 20;

/// The only way to files. Every path given is absolute and resolved.
pub struct Root(Dir);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink,
    Special,
}

#[derive(Debug)]
pub struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
    pub size: u64,
    pub mode: u32,
    pub modified_ms: i64,
}

impl Entry {
    fn new(path: PathBuf, metadata: &Metadata) -> Self {
        let (kind, size) = match metadata.file_type() {
            kind if kind.is_file() => (Kind::File, metadata.len()),
            kind if kind.is_dir() => (Kind::Directory, 0),
            kind if kind.is_symlink() => (Kind::Symlink, 0),
            _ => (Kind::Special, 0),
        };
        let modified_ms = metadata.mtime().saturating_mul(1000) + metadata.mtime_nsec() / 1_000_000;
        Self { path, kind, size, mode: metadata.mode() & 0o7777, modified_ms }
    }
}

impl Root {
    pub fn open() -> io::Result<Self> {
        Dir::open_ambient_dir("/", cap_std::ambient_authority()).map(Self)
    }

    pub fn stat(&self, path: &Path) -> io::Result<Entry> {
        let (folder, name) = self.locate(path)?;
        Ok(Entry::new(path.into(), &folder.symlink_metadata(name)?))
    }

    pub fn list(&self, path: &Path) -> io::Result<impl Iterator<Item = Entry>> {
        let entries = self.folder(path)?.entries()?;
        Ok(entries
            .flatten()
            .filter_map(|entry| Some(Entry::new(path.join(entry.file_name()), &entry.metadata().ok()?))))
    }

    pub fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        let (folder, name) = self.locate(path)?;
        folder.read_link_contents(name)
    }

    pub fn open_file(&self, path: &Path) -> io::Result<OpenFile> {
        self.open_with(path, OpenOptions::new().read(true))
    }

    pub(super) fn open_with(&self, path: &Path, options: &mut OpenOptions) -> io::Result<OpenFile> {
        let (folder, name) = self.locate(path)?;
        open_in(&folder, name, options)
    }

    fn folder(&self, path: &Path) -> io::Result<Dir> {
        path.iter().skip(1).try_fold(self.0.try_clone()?, |folder, name| folder.open_dir_nofollow(name))
    }

    /// The folder that holds `path`, and its name there.
    pub(super) fn locate<'a>(&self, path: &'a Path) -> io::Result<(Dir, &'a OsStr)> {
        Ok((self.folder(path.parent().unwrap_or(path))?, path.file_name().unwrap_or(OsStr::new("."))))
    }
}

/// Never blocks, as opening a pipe would.
fn open_in(folder: &Dir, name: &OsStr, options: &mut OpenOptions) -> io::Result<OpenFile> {
    let file = folder.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?.into_std();
    let metadata = file.metadata()?;
    match metadata.file_type() {
        kind if kind.is_file() => Ok(OpenFile { file, metadata }),
        kind if kind.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        _ => Err(io::ErrorKind::NotSeekable.into()),
    }
}

/// Opens many files in path order, and keeps the folders that they share open.
pub(super) struct Trail<'a> {
    root: &'a Root,
    path: PathBuf,
    /// One for each name in `path`.
    folders: Vec<Dir>,
}

impl<'a> Trail<'a> {
    pub fn new(root: &'a Root) -> Self {
        Self { root, path: "/".into(), folders: Vec::new() }
    }

    pub fn open_file(&mut self, path: &Path) -> io::Result<OpenFile> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        if parent.as_os_str() != self.path.as_os_str() {
            while !parent.starts_with(&self.path) && self.path.pop() {
                self.folders.pop();
            }
            for name in parent.iter().skip(1 + self.folders.len()) {
                self.folders.push(self.folder().open_dir_nofollow(name)?);
                self.path.push(name);
            }
        }
        open_in(self.folder(), name, OpenOptions::new().read(true))
    }

    fn folder(&self) -> &Dir {
        self.folders.last().unwrap_or(&self.root.0)
    }
}

/// A regular file.
pub struct OpenFile {
    pub(super) file: File,
    pub(super) metadata: std::fs::Metadata,
}

impl OpenFile {
    pub fn size(&self) -> u64 {
        self.metadata.len()
    }

    /// The device and the inode, which all hard links of a file share.
    pub fn inode(&self) -> (u64, u64) {
        (self.metadata.dev(), self.metadata.ino())
    }

    /// Whether replacing it would lose its hard links or its owner.
    pub fn is_written_in_place(&self) -> bool {
        self.metadata.nlink() > 1 || self.metadata.uid() != rustix::process::geteuid().as_raw()
    }

    pub fn mode(&self) -> u32 {
        self.metadata.mode() & 0o7777
    }

    pub fn read(&mut self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let length = length.min(self.size().saturating_sub(offset));
        let mut bytes = Vec::with_capacity(length as usize);
        if length > 0 {
            self.file.seek(SeekFrom::Start(offset))?;
            (&self.file).take(length).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// What identifies the content, and the content itself unless it is very long. A very long
    /// file is known by its size and time instead.
    pub fn identify(&mut self) -> io::Result<(Digest, Option<Vec<u8>>)> {
        if self.size() > MAX_HASHED_BYTES {
            let metadata = &self.metadata;
            return Ok((Digest::of(format!("{} {} {}", self.size(), metadata.mtime(), metadata.mtime_nsec())), None));
        }
        let content = self.read(0, self.size())?;
        Ok((Digest::of(&content), Some(content)))
    }
}
