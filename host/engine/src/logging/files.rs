//! `reeve.log` and the older files, which any number of processes write and none waits for.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use reeve_config::LogSettings;

const NEWEST: &str = "reeve.log";
/// How far a full file may grow while it cannot be put aside. Beyond that, records are dropped.
const OVERRUN_BYTES: u64 = 1 << 20;

pub struct LogFiles {
    folder: PathBuf,
    settings: LogSettings,
}

impl LogFiles {
    pub fn new(folder: PathBuf, settings: LogSettings) -> Self {
        Self { folder, settings }
    }

    /// Opens the file anew, as another process may have put it aside, and writes once, so that lines do not mix.
    pub fn append(&self, line: &str) -> io::Result<()> {
        let (path, most) = (path(&self.folder, 0), self.settings.max_bytes.0);
        match path.metadata() {
            // A pipe would block.
            Ok(file) if !file.is_file() => return Err(ErrorKind::InvalidInput.into()),
            Ok(file) if file.len() >= most => {
                self.rotate().or_else(|error| if file.len() - most < OVERRUN_BYTES { Ok(()) } else { Err(error) })?;
            }
            Ok(_) => {}
            Err(_) => DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?,
        }
        File::options().append(true).create(true).mode(0o600).open(path)?.write_all(line.as_bytes())
    }

    fn rotate(&self) -> io::Result<()> {
        let folder = File::open(&self.folder)?;
        folder.try_lock()?;
        let shifted = self.shift();
        // Closing it would not do, if a process that was forked meanwhile has a copy.
        folder.unlock().and(shifted)
    }

    fn shift(&self) -> io::Result<()> {
        // Another process may have just done so.
        if path(&self.folder, 0).metadata()?.len() < self.settings.max_bytes.0 {
            return Ok(());
        }
        ages(&self.folder).into_iter().try_for_each(|age| {
            match age.checked_add(1).filter(|older| *older < self.settings.max_files.get()) {
                Some(older) => fs::rename(path(&self.folder, age), path(&self.folder, older)),
                None => fs::remove_file(path(&self.folder, age)),
            }
        })
    }
}

/// The logs in a folder, from the newest.
pub fn paths(folder: &Path) -> Vec<PathBuf> {
    ages(folder).into_iter().rev().map(|age| path(folder, age)).collect()
}

fn path(folder: &Path, age: u8) -> PathBuf {
    if age == 0 { folder.join(NEWEST) } else { folder.join(format!("{NEWEST}.{age}")) }
}

/// From the oldest.
fn ages(folder: &Path) -> Vec<u8> {
    let age = |file: fs::DirEntry| {
        let ending = file.path().extension()?.to_str()?.to_owned();
        Some(ending.parse().unwrap_or(0)).filter(|age| path(folder, *age) == file.path())
    };
    let mut ages: Vec<u8> = folder.read_dir().into_iter().flatten().flatten().filter_map(age).collect();
    ages.sort_unstable();
    ages.reverse();
    ages
}
