//! One place for each of a file's hunks, or the reason why there is none.

use std::ops::Range;

use super::document::{Document, Match};
use super::locate::{self, Candidates};
use crate::patch::{Hunk, Mark};

/// Enough places for the model to pick from.
const LISTED_MATCHES: usize = 10;

pub struct Placed<'a> {
    /// From 1, in the patch's order.
    pub number: usize,
    pub hunk: &'a Hunk<'a>,
    pub found: Match,
    /// The file's lines from its first change to its last.
    pub changed: Range<usize>,
    pub doubt: Option<String>,
}

/// The hunks that change something, in the file's order.
pub fn all<'a>(document: &Document, hunks: &'a [Hunk<'a>]) -> Result<Vec<Placed<'a>>, String> {
    let (mut candidates, mut drift) = (Vec::new(), 0);
    for (hunk, number) in hunks.iter().zip(1..) {
        let found = locate::candidates(document, hunk, drift).map_err(|problem| format!("hunk {number} {problem}"))?;
        if let ([only], Some(stated)) = (&found.matches[..], hunk.stated) {
            drift = only.start.wrapping_sub(stated).cast_signed();
        }
        candidates.push(found);
    }
    let in_order = keep_in_order(hunks, &candidates);

    let mut placed = Vec::new();
    for (index, (hunk, Candidates { matches, doubt })) in hunks.iter().zip(candidates).enumerate() {
        let number = index + 1;
        let found = match in_order.as_ref().map_or(&matches[..], |all| &all[index]) {
            _ if !hunk.has_changes() => continue,
            [only] => *only,
            many => return Err(ambiguous(number, many)),
        };
        let (leading, core) = hunk.core();
        let start = found.start + leading;
        let changed = start..start + core.iter().filter(|line| line.mark != Mark::Added).count();
        placed.push(Placed { number, hunk, found, changed, doubt });
    }
    placed.sort_unstable_by_key(|one| (one.changed.start, one.changed.end, one.number));
    // Neighbours may share context. Only a hunk that is there twice may not add at the same point.
    let collide = |pair: &&[Placed]| {
        pair[0].changed.end > pair[1].changed.start || (pair[0].changed == pair[1].changed && in_order.is_none())
    };
    match placed.windows(2).find(collide) {
        Some([one, other]) => Err(format!(
            "hunks {} and {} both change line {}. Make them one hunk.",
            one.number,
            other.number,
            other.changed.start + 1
        )),
        _ => Ok(placed),
    }
}

/// The matches that leave room for all other hunks in the patch's order. `None` if that cannot be.
fn keep_in_order(hunks: &[Hunk], candidates: &[Candidates]) -> Option<Vec<Vec<Match>>> {
    let mut kept: Vec<Vec<Match>> = candidates.iter().map(|found| found.matches.clone()).collect();
    let (mut earliest, mut follows_pointer) = (0, false);
    for (hunk, matches) in hunks.iter().zip(&mut kept) {
        matches.retain(|found| found.start >= earliest);
        if follows_pointer {
            matches.truncate(1);
        }
        earliest = matches.first()?.start + hunk.old().count();
        // Context alone is there to point to the next match.
        follows_pointer = !hunk.has_changes() && matches.len() == 1;
    }
    let mut latest = usize::MAX;
    for (hunk, matches) in hunks.iter().zip(&mut kept).rev() {
        let length = hunk.old().count();
        matches.retain(|found| found.start + length <= latest);
        latest = matches.last()?.start;
    }
    Some(kept)
}

fn ambiguous(number: usize, matches: &[Match]) -> String {
    let lines: Vec<_> = matches.iter().take(LISTED_MATCHES).map(|found| (found.start + 1).to_string()).collect();
    format!(
        "hunk {number} matches {} places (lines {}). Give it more context, or name its function or class after @@.",
        matches.len(),
        lines.join(", ")
    )
}
