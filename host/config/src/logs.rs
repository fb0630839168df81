//! `[logs]`.

use std::num::NonZeroU8;

use serde::Deserialize;

use crate::Config;

/// Room for a few records.
const LEAST_BYTES: u64 = 4096;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, expecting = "a table of level, max_bytes and max_files")]
pub struct LogSettings {
    pub level: LogLevel,
    /// Of one file.
    pub max_bytes: FileSize,
    /// With the one that is being written.
    pub max_files: NonZeroU8,
}

impl Default for LogSettings {
    fn default() -> Self {
        Self { level: LogLevel::Info, max_bytes: FileSize(4 << 20), max_files: const { NonZeroU8::new(5).unwrap() } }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Off,
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub struct FileSize(pub u64);

impl TryFrom<i64> for FileSize {
    type Error = String;

    fn try_from(bytes: i64) -> Result<Self, Self::Error> {
        let bytes = u64::try_from(bytes).ok().filter(|bytes| *bytes >= LEAST_BYTES);
        bytes
            .map(Self)
            .ok_or_else(|| format!("it must be at least {LEAST_BYTES}; for no logs, set logs.level to \"off\""))
    }
}

#[doc(hidden)]
impl Config {
    pub fn logs(&self) -> LogSettings {
        self.settings.logs
    }
}
