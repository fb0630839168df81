//! Every place that one hunk may mean.

use super::document::{Document, Likeness, Match};
use super::{anchor, miss};
use crate::parse::excerpt;
use crate::patch::{Hunk, Line, Mark};

/// A wrong line number still picks among equal matches if one is at most this far from it,
const NEAR_LINES: usize = 30;
/// and every other is this many times as far.
const FARTHER: usize = 4;

pub struct Candidates {
    /// In order, and never empty.
    pub matches: Vec<Match>,
    /// Why the model should check the place.
    pub doubt: Option<String>,
}

/// `drift` is how far the last hunk was from its line number.
pub fn candidates(document: &Document, hunk: &Hunk, drift: isize) -> Result<Candidates, String> {
    let mut wanted: Vec<&Line> = hunk.old().collect();
    if wanted.is_empty() {
        return insertion(document, hunk, drift);
    }
    let expected = hunk.stated.map(|stated| stated.saturating_add_signed(drift));
    let mut as_stated = expected.into_iter().chain(hunk.stated).filter_map(|start| document.match_at(&wanted, start));
    if let Some(found) = as_stated.find(|found| found.likeness <= Likeness::TrailingSpace) {
        let doubt = check_heading(document, hunk, &wanted, found.start)?;
        return Ok(Candidates { matches: vec![found], doubt });
    }
    let mut found = Candidates { matches: document.matches(&wanted), doubt: None };
    // Models take a file's last newline for one more, empty, line.
    let ends_blank = hunk.lines.last().is_some_and(|line| line.mark == Mark::Context && line.text().is_empty());
    if found.matches.is_empty() && ends_blank && wanted.len() > 1 {
        wanted.pop();
        found.matches.extend(document.match_at(&wanted, document.len().saturating_sub(wanted.len())));
    }
    if found.matches.is_empty() {
        return Err(miss::explain(document, hunk));
    }
    if hunk.is_at_end || wanted.iter().any(|line| line.is_unterminated) {
        found.keep_last(document, wanted.len());
    }
    found.keep_anchored(document, hunk, wanted.len())?;
    let best = found.matches.iter().map(|found| found.likeness).min();
    found.matches.retain(|found| Some(found.likeness) == best);
    if let Some(expected) = expected {
        found.keep_nearest(expected);
    }
    Ok(found)
}

/// For a hunk that fits at `start`, as its number says. Gives any doubt that its heading casts on that.
fn check_heading(document: &Document, hunk: &Hunk, wanted: &[&Line], start: usize) -> Result<Option<String>, String> {
    let Some(heading) = hunk.anchors.last() else { return Ok(None) };
    // No diff nests headings. A model may repeat one as context.
    let before = anchor::heading_before(document, heading, start + wanted.len()).filter(|_| hunk.anchors.len() == 1);
    if before.is_some_and(|place| !anchor::is_superseded(document, place, start)) {
        return Ok(None);
    }
    let places = anchor::places(document, &hunk.anchors);
    let under: Vec<usize> = if wanted.is_empty() {
        places.iter().map(|place| place + 1).filter(|_| places.iter().all(|&place| place >= start)).collect()
    } else {
        let matches = anchor::narrow(document, &places, &document.matches(wanted), wanted.len());
        matches.iter().map(|found| found.start).collect()
    };
    let Some(rival) = under.first().filter(|_| !under.contains(&start)) else { return Ok(None) };
    let (name, line, rival) = (excerpt(heading), start + 1, rival + 1);
    match before {
        // Git's guess at a heading can be a poor one, but it always precedes the hunk.
        Some(_) => Ok(Some(format!("went to its line number, but also fits under `{name}` at line {rival}"))),
        None => Err(format!(
            "is ambiguous: its number says line {line}, but it also fits under `{name}` at line {rival}. Correct its \
             @@ line, or give it more context."
        )),
    }
}

/// For a hunk that only adds, and so has nothing to match.
fn insertion(document: &Document, hunk: &Hunk, drift: isize) -> Result<Candidates, String> {
    let starts = match (hunk.stated, hunk.anchors.last()) {
        _ if hunk.is_at_end || document.len() == 0 => vec![document.len()],
        (Some(stated), _) if stated.saturating_add_signed(drift) > document.len() => {
            return Err(format!("adds after line {stated}, but the file has {}. Give it context.", document.len()));
        }
        (Some(stated), _) => {
            let start = stated.saturating_add_signed(drift);
            let doubt = check_heading(document, hunk, &[], start)?;
            return Ok(Candidates { matches: document.match_at(&[], start).into_iter().collect(), doubt });
        }
        (None, Some(last)) => match anchor::places(document, &hunk.anchors) {
            none if none.is_empty() => {
                return Err(format!("adds after `{}`, which is not in the file. Give it context.", excerpt(last)));
            }
            places => places.iter().map(|place| place + 1).collect(),
        },
        (None, None) => vec![document.len()],
    };
    let is_unplaced = hunk.stated.is_none() && hunk.anchors.is_empty() && !hunk.is_at_end && document.len() > 0;
    Ok(Candidates {
        matches: starts.into_iter().filter_map(|start| document.match_at(&[], start)).collect(),
        doubt: is_unplaced.then(|| "has no context, and so went to the end".into()),
    })
}

impl Candidates {
    fn keep_last(&mut self, document: &Document, length: usize) {
        let is_last = |found: &&Match| (found.start + length..document.len()).all(|at| document.text(at).is_empty());
        match self.matches.last().filter(is_last) {
            Some(&last) => self.matches = vec![last],
            None => self.doubt = Some("is not at the end of the file".into()),
        }
    }

    fn keep_anchored(&mut self, document: &Document, hunk: &Hunk, length: usize) -> Result<(), String> {
        let Some(name) = hunk.anchors.last().map(|anchor| excerpt(anchor)) else { return Ok(()) };
        let places = anchor::places(document, &hunk.anchors);
        let narrowed = anchor::narrow(document, &places, &self.matches, length);
        match places.first() {
            _ if !narrowed.is_empty() => self.matches = narrowed,
            // After line numbers it is only git's guess at a heading.
            _ if hunk.stated.is_some() => {}
            None => self.doubt = Some(format!("names `{name}`, which is not in the file")),
            Some(&place) => {
                self.matches.retain(|found| found.start > place);
                if self.matches.is_empty() {
                    return Err(format!(
                        "matches only before `{name}`, which is at line {}. Correct its @@ line or its context.",
                        place + 1
                    ));
                }
                self.doubt = Some(format!("matches only after the end of `{name}`"));
            }
        }
        Ok(())
    }

    fn keep_nearest(&mut self, expected: usize) {
        let distance = |found: &Match| found.start.abs_diff(expected);
        let Some(&nearest) = self.matches.iter().min_by_key(|found| distance(found)) else { return };
        let is_rival = |other: &Match| *other != nearest && distance(other) < distance(&nearest) * FARTHER;
        if self.matches.len() > 1 && distance(&nearest) <= NEAR_LINES && !self.matches.iter().any(is_rival) {
            self.doubt = Some(format!("matches {} places, and took the nearest to its number", self.matches.len()));
            self.matches = vec![nearest];
        }
    }
}
