//! `reeve:plugin/tools`.

use reeve_types::ToolSpec;

use super::{Answer, answer};
use crate::State;
use crate::bindings::reeve::plugin::tools::{Entry, Host};

impl Host for State {
    async fn list(&mut self) -> Answer<Vec<Entry>> {
        let entry = |(ToolSpec { name, description, parameters }, is_deferred)| Entry {
            name,
            description,
            parameters,
            is_deferred,
            extra: None,
        };
        let tools = self.pass()?.tools().await;
        answer(tools.map(|tools| tools.iter().cloned().map(entry).collect()))
    }

    async fn hand_over(&mut self, name: String, arguments: String) -> Answer<()> {
        answer(self.pass()?.hand_over(name, &arguments).await)
    }
}
