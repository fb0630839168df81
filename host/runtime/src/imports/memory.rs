//! `reeve:plugin/memory`.

use reeve_types::memory::{Fields, Kind, Memory, Scope, Wish};

use super::{Answer, answer};
use crate::State;
use crate::bindings::reeve::plugin::memory as wit;

impl wit::Host for State {
    async fn search(&mut self, query: String, limit: u32) -> Answer<Vec<wit::Entry>> {
        let found = self.pass()?.memory_search(query, limit as usize).await;
        answer(found.map(|found| found.into_iter().map(entry).collect()))
    }

    async fn read(&mut self, id: String) -> Answer<wit::Entry> {
        answer(self.pass()?.memory_read(id).await.map(entry))
    }

    async fn add(&mut self, scope: wit::Scope, wanted: wit::Fields) -> Answer<String> {
        let scope = match scope {
            wit::Scope::User => Scope::User,
            wit::Scope::Project => Scope::Project,
            wit::Scope::Other(_) => return Ok(Err("The scope is user or project.".into())),
        };
        self.change_memory(Wish::Add(scope, fields(wanted))).await
    }

    async fn update(&mut self, id: String, wanted: wit::Fields) -> Answer<String> {
        self.change_memory(Wish::Update(id, fields(wanted))).await
    }

    async fn remove(&mut self, id: String) -> Answer<String> {
        self.change_memory(Wish::Remove(id)).await
    }
}

impl State {
    async fn change_memory(&mut self, wish: Wish) -> Answer<String> {
        answer(self.pass()?.memory_change(wish).await)
    }
}

fn fields(wit::Fields { kind, title, summary, applies_when, body, .. }: wit::Fields) -> Fields {
    let kind = kind.and_then(|kind| match kind {
        wit::Kind::User => Some(Kind::User),
        wit::Kind::Feedback => Some(Kind::Feedback),
        wit::Kind::Project => Some(Kind::Project),
        wit::Kind::Reference => Some(Kind::Reference),
        wit::Kind::Other(_) => None,
    });
    Fields { kind, title, summary, applies_when, body }
}

fn entry(entry: Memory) -> wit::Entry {
    let Memory { id, scope, kind, heading, title, summary, applies_when, body, updated, pinned, .. } = entry;
    let scope = match scope {
        Scope::User => wit::Scope::User,
        Scope::Project => wit::Scope::Project,
    };
    let kind = match kind {
        Kind::User => wit::Kind::User,
        Kind::Feedback => wit::Kind::Feedback,
        Kind::Project => wit::Kind::Project,
        Kind::Reference => wit::Kind::Reference,
    };
    let updated = updated.map(|time| time.to_string());
    wit::Entry { id, scope, kind, heading, title, summary, applies_when, body, updated, pinned, extra: None }
}
