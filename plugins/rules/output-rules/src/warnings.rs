//! What every compiler's rule does with warnings.

use std::collections::HashSet;

use crate::line::{Fate, Line, Noise, mark, omit_as_one};

/// A warning sometimes explains an error, but the hundredth does not.
const KEPT_BESIDE_FAILURES: usize = 10;

pub struct Warnings<'a> {
    beside_failures: bool,
    seen: HashSet<(&'a str, &'a str)>,
}

impl<'a> Warnings<'a> {
    pub fn new(beside_failures: bool) -> Self {
        Self { beside_failures, seen: HashSet::new() }
    }

    /// Judges a warning whose first `head` lines give its message and location. Says whether it stays whole.
    pub fn sift(&mut self, warning: &mut [Line<'a>], head: usize) -> bool {
        let is_new = self.seen.insert((warning[0].text, warning[head - 1].text));
        if !is_new || (self.beside_failures && self.seen.len() > KEPT_BESIDE_FAILURES) {
            omit_as_one(warning, Noise::Warning);
            return false;
        }
        let (head, rest) = warning.split_at_mut(head);
        mark(head, if self.beside_failures { Fate::Context } else { Fate::Keep });
        mark(rest, if self.beside_failures { Fate::Drop(Noise::Source) } else { Fate::Context });
        !self.beside_failures
    }
}
