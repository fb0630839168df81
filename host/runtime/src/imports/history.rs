//! `reeve:plugin/history`.

use crate::State;
use crate::bindings::reeve::plugin::history::Host;

impl Host for State {
    async fn read(&mut self, entry: u64) -> wasmtime::Result<Result<String, String>> {
        Ok(self.pass()?.recall(entry).await.map_err(|error| error.message))
    }
}
