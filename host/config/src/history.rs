//! What the user has typed in the chat, as a line of JSON each.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Config, HistoryScope, files};

/// Beyond this the older half is dropped.
const MAX_FILE_BYTES: u64 = 2 << 20;
/// One paste must not push all else out.
const MAX_PROMPT_BYTES: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
struct Record {
    workspace: String,
    text: String,
}

pub struct PromptHistory {
    file: PathBuf,
    workspace: String,
    scope: HistoryScope,
}

impl PromptHistory {
    pub fn of(config: &Config) -> Self {
        Self {
            file: config.home.root().join("history.jsonl"),
            workspace: config.workspace.key.clone(),
            scope: config.chat().history,
        }
    }

    /// The oldest first. A damaged line is skipped.
    pub fn read(&self) -> Vec<String> {
        let bytes = fs::read(&self.file).unwrap_or_default();
        let records = bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Record>(line).ok());
        let is_wanted = |record: &Record| match self.scope {
            HistoryScope::Project => record.workspace == self.workspace,
            HistoryScope::All => true,
            HistoryScope::Off => false,
        };
        records.filter(is_wanted).map(|record| record.text).collect()
    }

    pub fn add(&self, text: &str) -> io::Result<()> {
        if self.scope == HistoryScope::Off || text.len() > MAX_PROMPT_BYTES {
            return Ok(());
        }
        let _turn = files::lock(&self.file.with_file_name(""))?;
        if self.file.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            let bytes = fs::read(&self.file)?;
            let newer = bytes[bytes.len() / 2..].splitn(2, |byte| *byte == b'\n').nth(1);
            files::replace(&self.file, newer.unwrap_or_default(), None)?;
        }
        let line = serde_json::to_string(&Record { workspace: self.workspace.clone(), text: text.into() })? + "\n";
        OpenOptions::new().append(true).create(true).mode(0o600).open(&self.file)?.write_all(line.as_bytes())
    }
}
