//! A search of many files on several threads, with the result that one thread would get.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use super::root::Trail;
use super::search::Searching;
use super::{Line, Query, Root};
use crate::lock;

/// Neighbours share their folders, and taking many at once spares the lock.
const BATCH_FILES: usize = 64;
/// More would only wait for the walk, which is in order and so on one thread at a time.
const MAX_THREADS: usize = 8;

pub struct FileMatches {
    pub path: PathBuf,
    pub lines: Vec<Line>,
}

pub struct Matches {
    pub files: Vec<FileMatches>,
    pub truncated: bool,
}

impl Root {
    /// The first `limit` matching lines of those `paths` that `may_read` lets through.
    pub fn search(
        &self,
        paths: impl Iterator<Item = PathBuf> + Send,
        may_read: impl Fn(&Path) -> bool + Sync,
        query: &Query,
        limit: u32,
    ) -> Result<Matches, grep_regex::Error> {
        let (matcher, queue, total) = (query.matcher()?, Mutex::new(paths.enumerate()), AtomicU32::new(0));
        let found = Mutex::new(Vec::new());
        let work = || {
            let (mut searching, mut trail) = (Searching::new(query, matcher.clone()), Trail::new(self));
            // Batches are taken in order and always finished, so none before the limit is missed.
            while total.load(Ordering::Relaxed) <= limit {
                let batch: Vec<(usize, PathBuf)> = lock(&queue).by_ref().take(BATCH_FILES).collect();
                if batch.is_empty() {
                    break;
                }
                // One more than is wanted tells that there are more.
                let mut remaining = limit + 1;
                for (place, path) in batch {
                    if let Some(Ok(file)) = (remaining > 0 && may_read(&path)).then(|| trail.open_file(&path)) {
                        let lines = Some(searching.file(&file, &mut remaining)).filter(|lines| !lines.is_empty());
                        lines
                            .into_iter()
                            .for_each(|lines| lock(&found).push((place, FileMatches { path: path.clone(), lines })));
                    }
                }
                total.fetch_add(limit + 1 - remaining, Ordering::Relaxed);
            }
        };
        std::thread::scope(|scope| {
            // With no thread to be had, this one does it all.
            let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
            (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        let mut found = std::mem::take(&mut *lock(&found));
        found.sort_unstable_by_key(|(place, _)| *place);
        Ok(first(found.into_iter().map(|(_, file)| file), limit as usize))
    }
}

fn first(all: impl Iterator<Item = FileMatches>, mut remaining: usize) -> Matches {
    let mut files = Vec::new();
    for mut file in all {
        // A long line has a record for each of its windows.
        let mut numbers: Vec<u64> = file.lines.iter().filter(|line| line.is_match).map(|line| line.number).collect();
        numbers.dedup();
        if let Some(beyond) = numbers.get(remaining) {
            file.lines.retain(|line| line.number < *beyond);
            files.extend((remaining > 0).then_some(file));
            return Matches { files, truncated: true };
        }
        remaining -= numbers.len();
        files.push(file);
    }
    Matches { files, truncated: false }
}
