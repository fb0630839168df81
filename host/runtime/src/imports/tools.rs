//! `reeve:plugin/tools`.

use reeve_types::ToolSpec;

use crate::State;
use crate::bindings::reeve::plugin::tools::{Entry, Host};

impl Host for State {
    async fn list(&mut self) -> wasmtime::Result<Result<Vec<Entry>, String>> {
        let entry = |(ToolSpec { name, description, parameters }, is_deferred)| Entry {
            name,
            description,
            parameters,
            is_deferred,
            extra: None,
        };
        let tools = self.pass()?.tools().await.map_err(|error| error.message);
        Ok(tools.map(|tools| tools.iter().cloned().map(entry).collect()))
    }

    async fn hand_over(&mut self, name: String, arguments: String) -> wasmtime::Result<Result<(), String>> {
        Ok(self.pass()?.hand_over(name, &arguments).await.map_err(|error| error.message))
    }
}
