//! Effects, as the log and the audit trail record them. Their JSON must not change.

use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Files(Vec<FileChange>),
    Command {
        command: String,
        workdir: String,
        can_write: bool,
        /// What confined it: `bubblewrap`, `landlock`, `external` or `none`.
        #[serde(default)]
        sandbox: String,
    },
    /// The URL is without any secret.
    Request {
        method: String,
        url: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Absolute and resolved.
    pub path: String,
    /// A file's content is stored as a blob under its digest.
    pub before: FileState,
    /// So is this one's, up to [`FileChange::MAX_COMPARED_BYTES`].
    pub after: FileState,
}

impl FileChange {
    /// New content is stored only for a trace's diff, which is not worth the room of a larger file.
    pub const MAX_COMPARED_BYTES: usize = 1 << 20;
}

/// A mode of `None` is whatever the umask makes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileState {
    Absent,
    File { digest: Digest, mode: Option<u32> },
    Link { target: String },
    Folder { mode: Option<u32> },
}

impl FileState {
    /// Whether the two may be the same, as far as each is known.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { digest, mode }, Self::File { digest: theirs, mode: their_mode }) => {
                digest == theirs && mode.zip(*their_mode).is_none_or(|modes| modes.0 == modes.1)
            }
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            _ => self == other,
        }
    }

    pub fn digest(&self) -> Option<&Digest> {
        match self {
            Self::File { digest, .. } => Some(digest),
            _ => None,
        }
    }
}

/// One effect, refusal or model request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AuditRecord {
    /// Of this format. Fields may be added without changing it.
    pub version: u32,
    /// Pairs a sink's `started` line with the line that gives the outcome.
    pub id: String,
    /// In RFC 3339.
    pub time: String,
    /// The host's name.
    pub machine: String,
    /// The account that Reeve ran as.
    pub user: String,
    /// The session's workspace.
    pub workspace: String,
    /// The session's id. Empty for a run that a policy kept from starting.
    pub session: String,
    /// The session of the sub-agent that did it for that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The plugin that asked. `None` is the user.
    pub plugin: Option<String>,
    /// The plugin's `sha256:…`.
    pub digest: Option<String>,
    /// What it took, such as `write:src/main.rs`.
    pub capability: String,
    /// The absolute path, the command, the request, or the model and its address.
    pub target: String,
    /// `denied`, `started`, `done`, `exit 1` and so on.
    pub outcome: String,
    /// What allowed or refused it.
    pub by: String,
    /// Where the deciding rule or policy is written.
    pub source: Option<String>,
    /// Makes other programs match it with `..`, as it may gain fields.
    #[doc(hidden)]
    #[serde(skip)]
    pub _more: (),
}

impl AuditRecord {
    #[doc(hidden)]
    pub const VERSION: u32 = 1;
}
