//! `reeve:plugin/history`.

use reeve_gate::Breadth;

use super::{Answer, answer};
use crate::State;
use crate::bindings::reeve::plugin::history::{Hit, Host, Scope};

impl Host for State {
    async fn read(&mut self, entry: u64) -> Answer<String> {
        answer(self.pass()?.recall(None, entry).await)
    }

    async fn read_from(&mut self, session: String, entry: u64) -> Answer<String> {
        answer(self.pass()?.recall(Some(&session), entry).await)
    }

    async fn search(&mut self, query: String, scope: Scope, limit: u32) -> Answer<Vec<Hit>> {
        let breadth = match scope {
            Scope::Session => Breadth::Session,
            Scope::Workspace => Breadth::Workspace,
            Scope::All => Breadth::All,
        };
        let pass = self.pass()?;
        let hits = pass.search_history(&query, breadth, limit as usize).await;
        let convert = |hit: reeve_gate::Hit| Hit {
            session: Some(hit.session).filter(|session| session != pass.gate().session().as_str()),
            title: hit.title,
            entry: hit.seq,
            time: format!("{:.0}", hit.time),
            kind: hit.kind.into(),
            excerpt: hit.excerpt,
            extra: None,
        };
        answer(hits.map(|hits| hits.into_iter().map(convert).collect()))
    }
}
