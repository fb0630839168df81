//! What every compiler's rule does with warnings.

use std::collections::HashSet;

use crate::line::{Fate, Line, Noise, mark, omit_as_one};

/// A warning sometimes explains an error, but the hundredth does not.
const KEPT_BESIDE_FAILURES: usize = 10;
/// The one that does may follow a flood of another kind, so the first of each stays too.
const KINDS_BESIDE_FAILURES: usize = 30;

pub struct Warnings<'a> {
    beside_failures: bool,
    seen: HashSet<(&'a str, &'a str)>,
    kinds: HashSet<String>,
}

impl<'a> Warnings<'a> {
    pub fn new(beside_failures: bool) -> Self {
        Self { beside_failures, seen: HashSet::new(), kinds: HashSet::new() }
    }

    /// Judges a warning whose first `head` lines give its message and location. Says whether it stays whole.
    pub fn sift(&mut self, warning: &mut [Line<'a>], head: usize) -> bool {
        let is_new = self.seen.insert((warning[0].text, warning[head - 1].text));
        let is_new_kind = self.kinds.len() < KINDS_BESIDE_FAILURES && self.kinds.insert(kind(warning[0].text));
        if !is_new || (self.beside_failures && !is_new_kind && self.seen.len() > KEPT_BESIDE_FAILURES) {
            omit_as_one(warning, Noise::Warning);
            return false;
        }
        let (head, rest) = warning.split_at_mut(head);
        mark(head, if self.beside_failures { Fate::Context } else { Fate::Keep });
        mark(rest, if self.beside_failures { Fate::Drop(Noise::Source) } else { Fate::Context });
        !self.beside_failures
    }
}

/// The flag that turns a warning on, or else its message without names and numbers.
fn kind(text: &str) -> String {
    if let Some((_, flag)) = text.rsplit_once(" [-W") {
        return flag.into();
    }
    let message = text.split_once("warning").map_or(text, |(_, message)| message);
    let unquoted = message.split(['`', '\'', '"', '‘', '’']).step_by(2);
    unquoted.flat_map(str::chars).filter(|letter| letter.is_alphabetic()).collect()
}
