//! What each path has been through, and so what it may be now.

use std::collections::BTreeMap;
use std::path::Path;

use reeve_store::Log;
use reeve_types::{Effect, FileChange, FileState};

use super::Done;
use crate::snapshot::Snapshot;

/// One path over several changes.
pub(super) struct Course<'a> {
    pub first: &'a FileState,
    /// What it may be now, if nobody else has touched it.
    expected: Vec<&'a FileState>,
    /// Somebody else changed it between two of the changes.
    pub has_gap: bool,
}

impl Course<'_> {
    /// A file that is written in place can also be caught between the old content and the new.
    pub fn explains(&self, now: &Snapshot, log: &Log) -> bool {
        let content = |state: &&FileState| log.blob(state.digest()?).ok();
        let is_between = || {
            let (after, earlier) = self.expected.split_first()?;
            let new = content(after)?;
            Some(earlier.iter().filter_map(content).any(|old| now.is_blend_of(&old, &new)))
        };
        self.expected.iter().any(|state| state.agrees_with(&now.state))
            || (now.is_written_in_place && is_between() == Some(true))
    }
}

pub(super) fn courses<'a>(effects: impl Iterator<Item = &'a Done>) -> BTreeMap<&'a Path, Course<'a>> {
    let mut courses = BTreeMap::new();
    for done in effects {
        let Effect::Files(changes) = &done.effect else { continue };
        for FileChange { path, before, after } in changes {
            let course = courses.entry(Path::new(path)).or_insert(Course {
                first: before,
                expected: vec![before],
                has_gap: false,
            });
            course.has_gap |= !course.expected.iter().any(|state| state.agrees_with(before));
            course.expected = vec![after];
            if done.outcome.as_deref() != Some("done") {
                // For a moment during a write, there is no file at all.
                course.expected.extend([before, &FileState::Absent]);
                // And a file that is moved and then written arrives as it was.
                if *before == FileState::Absent {
                    course.expected.extend(changes.iter().map(|other| &other.before));
                }
            }
        }
    }
    courses
}
