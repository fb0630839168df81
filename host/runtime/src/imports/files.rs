//! `reeve:plugin/files`.

use reeve_gate::{self as gate, Gate};
use reeve_types::Digest;

use crate::State;
use crate::bindings::reeve::plugin::files as wit;

type Answer<T> = wasmtime::Result<Result<T, wit::Error>>;

impl wit::Host for State {
    async fn stat(&mut self, path: String) -> Answer<wit::Entry> {
        let found = self.pass()?.stat(&path).await;
        self.answer(found, |found, gate| entry(&found, gate))
    }

    async fn read(&mut self, path: String, offset: u64, length: u32) -> Answer<wit::Chunk> {
        let found = self.pass()?.read(&path, offset, length).await;
        self.answer(found, chunk)
    }

    async fn peek(&mut self, path: String, offset: u64, length: u32) -> Answer<wit::Chunk> {
        let found = self.pass()?.peek(&path, offset, length).await;
        self.answer(found, chunk)
    }

    async fn may_read(&mut self, paths: Vec<String>) -> Answer<Vec<bool>> {
        Ok(self.pass()?.may_read(&paths).map_err(Into::into))
    }

    async fn list(&mut self, path: String) -> Answer<wit::Listing> {
        let found = self.pass()?.list(&path).await;
        self.answer(found, listing)
    }

    async fn walk(&mut self, selection: wit::Selection) -> Answer<wit::Listing> {
        let found = self.pass()?.walk(selection.into()).await;
        self.answer(found, listing)
    }

    async fn search(&mut self, selection: wit::Selection, query: wit::Query) -> Answer<wit::Matches> {
        let wit::Query { pattern, ignore_case, context, extra } = query;
        let extra: serde_json::Value = extra.and_then(|extra| extra.parse().ok()).unwrap_or_default();
        let query = gate::Query { pattern, ignore_case, context, first_only: extra["first_only"] == true };
        let found = self.pass()?.search(selection.into(), query).await;
        self.answer(found, matches)
    }

    async fn apply(&mut self, changes: Vec<wit::Change>) -> Answer<()> {
        let pass = self.pass()?;
        let applied = async { pass.apply(changes.into_iter().map(change).collect::<Result<_, _>>()?).await }.await;
        self.answer(applied, |(), _| ())
    }
}

impl State {
    fn answer<T, U>(&mut self, result: gate::Result<T>, translate: impl FnOnce(T, &Gate) -> U) -> Answer<U> {
        let gate = self.pass()?.gate();
        Ok(result.map(|value| translate(value, gate)).map_err(Into::into))
    }
}

impl From<gate::Error> for wit::Error {
    fn from(gate::Error { kind, message }: gate::Error) -> Self {
        let kind = match kind {
            gate::ErrorKind::NotFound => wit::ErrorKind::NotFound,
            gate::ErrorKind::Denied => wit::ErrorKind::Denied,
            gate::ErrorKind::Stale => wit::ErrorKind::Stale,
            gate::ErrorKind::WrongKind => wit::ErrorKind::WrongKind,
            gate::ErrorKind::Invalid => wit::ErrorKind::Invalid,
            gate::ErrorKind::Io => wit::ErrorKind::Other(super::IO_ERROR.into()),
        };
        Self { kind, message }
    }
}

impl From<wit::Selection> for gate::Selection {
    fn from(wit::Selection { path, glob, limit, .. }: wit::Selection) -> Self {
        Self { path, glob, limit }
    }
}

fn entry(entry: &gate::Entry, gate: &Gate) -> wit::Entry {
    let kind = match entry.kind {
        gate::Kind::File => wit::Kind::File,
        gate::Kind::Directory => wit::Kind::Directory,
        gate::Kind::Symlink => wit::Kind::Symlink,
        gate::Kind::Special => wit::Kind::Special,
    };
    wit::Entry { path: gate.display(&entry.path), kind, size: entry.size, extra: None }
}

fn chunk(gate::Chunk { bytes, size, digest }: gate::Chunk, _: &Gate) -> wit::Chunk {
    wit::Chunk { bytes, size, digest: digest.to_string() }
}

fn listing(listing: gate::Listing, gate: &Gate) -> wit::Listing {
    wit::Listing {
        entries: listing.entries.iter().map(|found| entry(found, gate)).collect(),
        truncated: listing.truncated,
    }
}

fn matches(matches: gate::Matches, gate: &Gate) -> wit::Matches {
    let line = |gate::Line { number, text, bytes_before, bytes_after, is_match }| wit::Line {
        number,
        text,
        bytes_before,
        bytes_after,
        is_match,
    };
    let file = |file: gate::FileMatches| wit::FileMatches {
        path: gate.display(&file.path),
        lines: file.lines.into_iter().map(line).collect(),
    };
    wit::Matches { files: matches.files.into_iter().map(file).collect(), truncated: matches.truncated }
}

fn change(wit::Change { path, expect, action }: wit::Change) -> gate::Result<gate::Change> {
    let expect = match expect {
        wit::Expect::Anything => gate::Expect::Anything,
        wit::Expect::Absent => gate::Expect::Absent,
        wit::Expect::Digest(digest) => gate::Expect::Digest(Digest::from_hex(digest)),
    };
    let splice = |wit::Splice { offset, remove, insert }| gate::Splice { offset, remove, insert };
    let action = match action {
        wit::Action::Write(content) => gate::Action::Write(content),
        wit::Action::Splice(splices) => gate::Action::Splice(splices.into_iter().map(splice).collect()),
        wit::Action::Remove => gate::Action::Remove,
        wit::Action::MoveTo(destination) => gate::Action::MoveTo(destination),
        wit::Action::Other(_) => {
            return Err(gate::Error::new(gate::ErrorKind::Invalid, "That kind of change needs a newer Reeve."));
        }
    };
    Ok(gate::Change { path, expect, action })
}
