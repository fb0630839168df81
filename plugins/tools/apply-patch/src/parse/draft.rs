//! What the headers of one file in a unified diff add up to.

use super::{Result, complaint, names};
use crate::patch::{Hunk, Mark, Operation, Section};

const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

/// What has been read of one file.
#[derive(Default)]
pub struct Draft<'a> {
    pub start: usize,
    pub old: Option<String>,
    pub new: Option<String>,
    /// As its `diff --git` line shows them, since git can be set to use others than `a/` and `b/`.
    pub prefixes: Option<[String; 2]>,
    pub has_names: bool,
    pub is_created: bool,
    pub is_deleted: bool,
    pub is_dated_missing: bool,
    pub is_copy: bool,
    pub from: Option<String>,
    pub to: Option<String>,
    pub mode: Option<&'a str>,
    pub is_special: bool,
    pub sha256: Option<String>,
    pub hunks: Vec<Hunk<'a>>,
    pub may_be_cut: bool,
}

impl<'a> Draft<'a> {
    /// Whether these names go with its `diff --git` line, rather than beginning another file.
    pub fn is_of(&self, old: &names::Side, new: &names::Side) -> bool {
        let is_complete = self.is_created || self.is_deleted || self.to.is_some() || self.mode.is_some();
        let agrees = |ours: &Option<String>, theirs: &names::Side| {
            let both = ours.as_ref().zip(theirs.path.as_ref());
            both.is_some_and(|(ours, theirs)| ours.ends_with(theirs) || theirs.ends_with(ours))
        };
        !is_complete || agrees(&self.old, old) || agrees(&self.new, new) || agrees(&self.to, new)
    }

    /// Takes in one of git's extended headers.
    pub fn note(&mut self, line: &'a str) {
        let (after, last_word) = (|start| line.strip_prefix(start), line.trim_end().rsplit(' ').next());
        if let Some(from) = after("rename from ").or(after("copy from ")) {
            (self.from, self.is_copy) = (names::plain(from), line.starts_with("copy"));
        } else if let Some(to) = after("rename to ").or(after("copy to ")) {
            self.to = names::plain(to);
        } else if after("deleted file mode ").is_some() {
            self.is_deleted = true;
        } else if after("new file mode ").is_some() {
            (self.is_created, self.mode) = (true, last_word.filter(|mode| *mode != "100644"));
        } else if after("new mode ").is_some() {
            self.mode = last_word;
        }
        self.is_special |= matches!(last_word, Some(LINK_MODE | SUBMODULE_MODE));
    }

    pub fn finish(mut self, lines: &[&str]) -> Result<Section<'a>> {
        let fail = |problem| Err(complaint(lines, self.start, problem));
        self.hunks.retain(|hunk| !hunk.lines.is_empty());
        let has = |path: &Option<String>, prefix: &str| path.as_ref().is_none_or(|path| path.starts_with(prefix));
        let shown = self.prefixes.iter().map(|[old, new]| (old.as_str(), new.as_str()));
        let prefixes = shown.chain([("a/", "b/")]).find(|(old, new)| has(&self.old, old) && has(&self.new, new));
        let (is_from_git, (before_old, before_new)) = (prefixes.is_some(), prefixes.unwrap_or_default());
        let old = self.old.map(|mut path| path.split_off(before_old.len()));
        let new = self.new.map(|mut path| path.split_off(before_new.len()));
        let keeps_nothing = self.hunks.iter().flat_map(|hunk| &hunk.lines).all(|line| line.mark == Mark::Removed);

        let (path, operation) = match (self.from.zip(self.to), old, new) {
            (Some((from, to)), ..) => (from, if self.is_copy { Operation::CopyTo(to) } else { Operation::MoveTo(to) }),
            (_, old, Some(new)) if old.is_none() || self.is_created => (new, Operation::Add),
            (_, Some(old), new) if new.is_none() || self.is_deleted => (old, Operation::Delete),
            (_, Some(old), Some(new)) => {
                (old, Operation::Compare { new, is_from_git, empties: self.is_dated_missing && keeps_nothing })
            }
            _ => return fail("names no file."),
        };
        if self.is_special && operation == Operation::Delete {
            // These hold the link's target, and not the text that reading through it gives.
            self.hunks.clear();
        } else if self.is_special && !self.hunks.is_empty() {
            return fail("is for a symbolic link or a submodule. Leave it out, and use a command.");
        }
        let mode = self.mode.map(|mode| mode.strip_prefix("100").unwrap_or(mode));
        Ok(Section { path, operation, hunks: self.hunks, sha256: self.sha256, mode, may_be_cut: self.may_be_cut })
    }
}
