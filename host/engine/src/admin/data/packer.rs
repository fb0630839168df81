//! Writing a compressed tar file that is its owner's alone, and gets its name only once it is whole.

use std::io::{self, Read};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

/// Higher levels take longer and gain little.
const LEVEL: u32 = 2;

pub(crate) struct Packer(tar::Builder<GzEncoder<NamedTempFile>>);

impl Packer {
    /// Starts an archive under a temporary name in the folder of `path`.
    pub fn beside(path: &Path) -> io::Result<Self> {
        let file = NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))?;
        Ok(Self(tar::Builder::new(GzEncoder::new(file, Compression::new(LEVEL)))))
    }

    pub fn add(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        self.add_from(name, (bytes.len() as u64, 0o600, now), bytes)
    }

    /// `content` must have that `size`. The time is in seconds since 1970.
    pub fn add_from(&mut self, name: &str, (size, mode, time): (u64, u32, u64), content: impl Read) -> io::Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(mode);
        header.set_mtime(time);
        header.set_uid(0);
        header.set_gid(0);
        self.0.append_data(&mut header, name, content.take(size))
    }

    /// It is on the disk, and is removed unless it is persisted.
    pub fn finish(self) -> io::Result<NamedTempFile> {
        let file = self.0.into_inner()?.finish()?;
        file.as_file().sync_all().map(|()| file)
    }
}
