//! The Unix sockets that the machine's programs have open.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

/// Those of a sandbox are not listed, as it has a network namespace of its own.
pub fn listening() -> Vec<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    // The path is the last column, and no other has a slash.
    let path = |line: &'_ [u8]| {
        let start = line.windows(2).position(|pair| pair == b" /")?;
        Some(PathBuf::from(OsStr::from_bytes(&line[start + 1..])))
    };
    let mut paths: Vec<PathBuf> = table.split(|byte| *byte == b'\n').filter_map(path).collect();
    paths.sort_unstable();
    paths.dedup();
    paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect()
}

pub fn exists(socket: &Path) -> bool {
    socket.symlink_metadata().is_ok_and(|file| file.file_type().is_socket())
}
