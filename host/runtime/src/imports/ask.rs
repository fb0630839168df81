//! `reeve:plugin/ask`.

use reeve_policy::Access;
use reeve_types::{Choice, Query};

use crate::State;
use crate::bindings::reeve::plugin::ask as wit;

impl wit::Host for State {
    async fn add_folder(&mut self, request: wit::FolderRequest) -> wasmtime::Result<Result<String, String>> {
        let access = match request.access {
            wit::Access::Read => Access::Read,
            wit::Access::Write => Access::Write,
        };
        let is_for_session = request.duration == wit::Duration::Session;
        let added = self.pass()?.add_folder(&request.path, access, is_for_session, &request.reason).await;
        Ok(added.map_err(|error| error.message))
    }

    async fn questions(&mut self, asked: Vec<wit::Question>) -> wasmtime::Result<Result<Vec<Vec<String>>, String>> {
        let choice = |wit::Choice { label, description, .. }| Choice { label, description };
        let query = |wit::Question { text, choices, multiple, .. }| Query {
            text,
            choices: choices.into_iter().map(choice).collect(),
            takes_several: multiple,
        };
        Ok(self.pass()?.inquire(asked.into_iter().map(query).collect()).await.map_err(|error| error.message))
    }
}
