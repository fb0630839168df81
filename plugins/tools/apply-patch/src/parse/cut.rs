//! Telling a unified diff that was cut short from one that is only miscounted.

use super::hunk;
use crate::patch::Mark;

/// Counts are often off by less than this many lines,
const MISCOUNTED_LINES: usize = 3;
/// or, in a long hunk, by up to one line in this many.
const MISCOUNTED_ONE_IN: usize = 4;

pub enum Ending {
    Whole,
    Doubtful,
    Cut,
}

/// `lines` is the last hunk, from its `@@`. `is_closed` if a fence or the like shows where the patch ends.
pub fn ending(lines: &[&str], is_closed: bool) -> Ending {
    let [first, body @ ..] = lines else { return Ending::Whole };
    let cut = if is_closed { Ending::Doubtful } else { Ending::Cut };
    let written = hunk::lines(hunk::without_gap(body));
    let Some(last) = written.last() else { return if first.starts_with("@@ -") { cut } else { Ending::Whole } };
    let Some((old, new)) = hunk::header(first).and_then(|header| header.counts) else { return Ending::Whole };

    // Empty lines at the end may be context that has lost its space.
    let all = hunk::lines(body);
    let [has_old, has_new] = [Mark::Added, Mark::Removed].map(|other| all.iter().filter(|it| it.mark != other).count());
    let (lacks_old, lacks_new) = (old.saturating_sub(has_old), new.saturating_sub(has_new));
    let lacks = lacks_old.max(lacks_new);
    if lacks == 0 || (last.is_unterminated && last.mark != Mark::Removed) {
        return Ending::Whole;
    }
    // Context that was left out would be missing from both sides, so this gap is of added lines.
    let is_many = lacks >= MISCOUNTED_LINES || lacks_new.saturating_sub(lacks_old) > 1;
    let is_far_short = is_many && (lacks_old > old / MISCOUNTED_ONE_IN || lacks_new > new / MISCOUNTED_ONE_IN);
    // No cut leaves more lines than were announced.
    let is_miscounted = has_old > old || has_new > new;
    match (last.mark, is_far_short) {
        _ if written.iter().all(|line| line.mark == Mark::Context) => cut,
        (Mark::Context, false) => Ending::Whole,
        (Mark::Added | Mark::Removed, true) if !is_miscounted => cut,
        _ => Ending::Doubtful,
    }
}
