//! The list of a backup's files, which comes first in the archive.

use jiff::Timestamp;
use reeve_store::{DATABASE_FILE, WAL_FILE};
use reeve_types::Digest;
use serde::{Deserialize, Serialize};

use super::survey::{LeftOut, MAX_FILES, is_kept};

pub const CONTENTS_FILE: &str = "reeve-backup.json";
pub const NOT_A_BACKUP: &str = "it is not a backup that `reeve data backup` made";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Contents {
    format: u32,
    /// Of the Reeve that made it.
    pub version: String,
    pub created: Timestamp,
    pub files: Vec<Listed>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    /// Relative to the home.
    pub path: String,
    pub bytes: u64,
    pub sha256: Digest,
}

impl Listed {
    pub fn is_database(&self) -> bool {
        [DATABASE_FILE, WAL_FILE].contains(&self.path.as_str())
    }
}

impl Contents {
    pub fn empty() -> Self {
        let (version, created) = (env!("CARGO_PKG_VERSION").into(), Timestamp::now());
        Self { format: FORMAT, version, created, files: Vec::new(), left_out: Vec::new() }
    }

    pub fn parse(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Format {
            format: u64,
        }
        if serde_json::from_slice(json).is_ok_and(|Format { format }| format > FORMAT.into()) {
            return Err("a newer Reeve made it; upgrade".into());
        }
        let contents: Self =
            serde_json::from_slice(json).map_err(|error| format!("its {CONTENTS_FILE} is damaged ({error})"))?;
        if contents.files.iter().filter(|file| !file.is_database()).count() > MAX_FILES {
            return Err(format!("it has over {MAX_FILES} files"));
        }
        let is_allowed = |file: &&Listed| is_kept(&file.path) || (file.is_database() && contents.has(DATABASE_FILE));
        match contents.files.iter().find(|file| !is_allowed(file)) {
            Some(file) => Err(format!("it has {:?}, which no backup may have", file.path)),
            None => Ok(contents),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.path == path)
    }

    /// Of all the files, unpacked.
    pub fn bytes(&self) -> u64 {
        self.files.iter().fold(0, |sum, file| sum.saturating_add(file.bytes))
    }
}
