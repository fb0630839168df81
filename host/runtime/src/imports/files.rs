//! `reeve:plugin/files`.

use std::time::Instant;

use reeve_gate::{self as gate, Gate};
use reeve_types::Digest;

use crate::State;
use crate::bindings::reeve::plugin::files as wit;

type Answer<T> = wasmtime::Result<Result<T, wit::Error>>;

impl wit::Host for State {
    fn stat(&mut self, path: String) -> Answer<wit::Entry> {
        self.on_host(|pass| Ok(entry(&pass.stat(&path)?, pass.gate())))
    }

    fn read(&mut self, path: String, offset: u64, length: u32) -> Answer<wit::Chunk> {
        self.on_host(|pass| {
            let gate::Chunk { bytes, size, digest } = pass.read(&path, offset, length)?;
            Ok(wit::Chunk { bytes, size, digest: digest.to_string() })
        })
    }

    fn list(&mut self, path: String) -> Answer<wit::Listing> {
        self.on_host(|pass| Ok(listing(&pass.list(&path)?, pass.gate())))
    }

    async fn walk(&mut self, selection: wit::Selection) -> Answer<wit::Listing> {
        let started = Instant::now();
        let found = self.pass()?.walk(selection.into()).await;
        self.clock.in_host += started.elapsed();
        self.on_host(|pass| Ok(listing(&found?, pass.gate())))
    }

    async fn search(&mut self, selection: wit::Selection, query: wit::Query) -> Answer<wit::Matches> {
        let query = gate::Query { pattern: query.pattern, ignore_case: query.ignore_case, context: query.context };
        let started = Instant::now();
        let found = self.pass()?.search(selection.into(), query).await;
        self.clock.in_host += started.elapsed();
        self.on_host(|pass| Ok(matches(found?, pass.gate())))
    }

    fn apply(&mut self, changes: Vec<wit::Change>) -> Answer<()> {
        self.on_host(|pass| Ok(pass.apply(changes.into_iter().map(change).collect::<Result<_, _>>()?)?))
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

fn listing(listing: &gate::Listing, gate: &Gate) -> wit::Listing {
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
