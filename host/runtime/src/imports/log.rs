//! `reeve:plugin/log`.

use crate::bindings::reeve::plugin::log::{Host, Level};
use crate::{State, limits};

impl Host for State {
    fn write(&mut self, level: Level, mut message: String) -> wasmtime::Result<()> {
        message.truncate(message.floor_char_boundary(limits::LOG_BYTES));
        // An empty message still makes a line.
        self.logged_bytes = self.logged_bytes.saturating_add(message.len().max(64));
        if self.logged_bytes <= limits::LOG_BYTES {
            tracing::debug!(plugin = self.plugin, ?level, text = message);
        }
        if level == Level::Error {
            self.last_error = Some(message);
        }
        Ok(())
    }
}
