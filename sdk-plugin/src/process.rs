//! Sandboxed commands, within the tool's `run:` capabilities.

pub use crate::bindings::tool::reeve::plugin::process::{
    Blocked, Child, Command, Error, ErrorKind, Event, Exit, Request, spawn,
};

impl Request {
    /// Runs `command` in the workspace, with empty input and both outputs as one stream.
    pub fn new(command: Command) -> Self {
        Self {
            command,
            workdir: None,
            timeout_ms: None,
            stdin: false,
            merge_output: true,
            unsandboxed: None,
            linger: false,
            extra: None,
        }
    }
}
