//! Looking after what is stored: measuring, trimming, backing up and restoring a home.

mod backup;
mod bundle;
mod changes;
mod contents;
mod gc;
mod keys;
pub(crate) mod packer;
mod progress;
mod restore;
mod survey;
mod unpack;
mod usage;

use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use reeve_config::Home;
use reeve_store::Store;
pub use reeve_store::{Census, Family};
use tempfile::TempDir;

pub use self::backup::BackedUp;
pub use self::changes::Changes;
pub use self::gc::{Collected, Keep};
pub use self::keys::Keys;
pub use self::progress::Watcher;
pub use self::restore::Restored;
pub use self::survey::LeftOut;
pub use self::usage::{Share, Usage, Vacuumed};
use crate::Error;

/// In the home, for what each restore has replaced.
const BACKUPS_FOLDER: &str = "backups";
const SCRATCH_PREFIX: &str = ".reeve-backup-";

/// A home's data. It needs no configuration, so it works where that is broken.
pub struct Data {
    home: Home,
}

impl Data {
    pub fn locate() -> Result<Self, Error> {
        Ok(Self { home: Home::locate()? })
    }

    fn store(&self) -> Result<Option<Store>, Error> {
        Ok(Store::open_existing(self.home.root())?)
    }
}

fn failed(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        let is_full = matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
        let advice = if is_full { "; make room, and try again" } else { "" };
        Error::Storage(format!("cannot {verb} {}: {error}{advice}", path.display()))
    }
}

fn scratch_in(folder: &Path) -> Result<TempDir, Error> {
    let made =
        tempfile::Builder::new().prefix(SCRATCH_PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(folder);
    made.map_err(failed("write to", folder))
}

fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A file that was not there, with its folders.
fn create(path: &Path, is_program: bool) -> io::Result<File> {
    create_folder(&path.with_file_name(""))?;
    File::options().write(true).create_new(true).mode(if is_program { 0o700 } else { 0o600 }).open(path)
}

/// So that the names in it outlast a power cut.
fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}
