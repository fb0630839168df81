//! Finds, again and again, the entries of a tree that a test picks out. Only folders that have
//! changed are read anew, so that a large tree costs one `stat` for each folder.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

/// A folder that changed this recently may change again within the same tick of a coarse clock.
const SETTLING_SECONDS: i64 = 2;

/// Holds good for one test.
#[derive(Default)]
pub struct Scanner(HashMap<PathBuf, Listing>);

#[derive(Default)]
struct Listing {
    /// The folder's inode and change time, if it had settled when it was read.
    version: Option<(u64, i64, i64)>,
    picked: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Scanner {
    /// A picked folder is not entered, nor is `.git` or a link. A folder that cannot be read is
    /// picked, since anything may be in it. `None` if `is_over` ended the scan.
    pub fn scan(
        &mut self,
        top: &Path,
        picks: impl Fn(&Path) -> bool,
        is_over: impl Fn() -> bool,
    ) -> Option<Vec<PathBuf>> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64);
        let (mut picked, mut pending) = (Vec::new(), vec![top.to_owned()]);
        while let Some(folder) = pending.pop() {
            if is_over() {
                return None;
            }
            let Some(metadata) = folder.symlink_metadata().ok().filter(fs::Metadata::is_dir) else { continue };
            let version = (metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
            let listing = self.0.entry(folder.clone()).or_default();
            if listing.version != Some(version) {
                *listing =
                    read(&folder, &picks).unwrap_or_else(|_| Listing { picked: vec![folder], ..Listing::default() });
                listing.version = (metadata.ctime() + SETTLING_SECONDS <= now).then_some(version);
            }
            picked.extend_from_slice(&listing.picked);
            pending.extend_from_slice(&listing.folders);
        }
        Some(picked)
    }
}

fn read(folder: &Path, picks: impl Fn(&Path) -> bool) -> std::io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if picks(&path) {
            listing.picked.push(path);
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !is_skipped(&path) {
            listing.folders.push(path);
        }
    }
    Ok(listing)
}

/// A sandbox has a `/proc` and a `/dev` of its own, and `/sys` holds nobody's files.
fn is_skipped(folder: &Path) -> bool {
    folder.ends_with(".git") || ["/proc", "/dev", "/sys"].iter().any(|special| folder == Path::new(special))
}
