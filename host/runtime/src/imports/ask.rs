//! `reeve:plugin/ask`.

use reeve_policy::Access;
use reeve_types::{Choice, Query, Response};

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

    async fn questions(&mut self, asked: Vec<wit::Question>) -> wasmtime::Result<Result<Vec<wit::Answer>, String>> {
        let answers = self.pass()?.inquire(asked.into_iter().map(query).collect()).await;
        let answer = |Response { chosen, words, .. }| wit::Answer { chosen, words, extra: None };
        Ok(answers.map(|answers| answers.into_iter().map(answer).collect()).map_err(|error| error.message))
    }
}

fn query(asked: wit::Question) -> Query {
    let choice = |offered: wit::Choice| {
        let mut choice = Choice::default();
        (choice.label, choice.description) = (offered.label, offered.description);
        choice
    };
    let mut query = Query::default();
    (query.text, query.takes_several) = (asked.text, asked.multiple);
    query.choices = asked.choices.into_iter().map(choice).collect();
    query
}
