//! Commands that outlast the call, with a `run:` capability.
//!
//! ```no_run
//! use reeve_plugin::process::{self, Command, Request};
//! use reeve_plugin::tasks::{self, Terms, Wait};
//!
//! # fn example() -> reeve_plugin::Result<()> {
//! let server = process::spawn(&Request::new(Command::Script("npm start".into())))?;
//! let id = tasks::adopt(server, &Terms { watch: Some("listening".into()), ..Terms::default() })?;
//! let is_up = !tasks::read(id, &Wait::at_most(30_000))?.matches.is_empty();
//! # Ok(())
//! # }
//! ```

pub use crate::bindings::tool::reeve::plugin::tasks::{News, Task, Terms, Wait, adopt, list, read, stop, watch, write};

#[allow(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Terms {
    fn default() -> Self {
        Self { timeout_ms: None, watch: None, extra: None }
    }
}

impl Wait {
    /// Until the task ends or prints a watched line, for so many milliseconds at most.
    pub fn at_most(most_ms: u32) -> Self {
        Self { most_ms, quiet_ms: None, extra: None }
    }
}
