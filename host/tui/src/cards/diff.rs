//! A unified diff, with colours and line numbers.

use crate::look::{ACCENT, BAD, DIM, GOOD, PLAIN, STRONG};
use crate::text::{Item, Wrap, span};

/// The next line's number, and how many lines of the hunk are left.
#[derive(Clone, Copy, Default)]
struct Side {
    number: usize,
    left: usize,
}

impl Side {
    fn parse(range: &str) -> Option<Self> {
        let (number, left) = range.get(1..)?.split_once(',').unwrap_or((&range[1..], "1"));
        Some(Self { number: number.parse().ok()?, left: left.parse().ok()? })
    }

    fn take(&mut self) -> usize {
        *self = Self { number: self.number.saturating_add(1), left: self.left.saturating_sub(1) };
        self.number - 1
    }
}

/// For a change that has been made: nothing in it is hidden, but for the CR of each CRLF.
pub fn of_change(diff: &str) -> Vec<Item> {
    items(&reeve_types::text::spelled_out(&diff.replace("\r\n", "\n")))
}

/// Hunks are counted, so that a line which reads like a heading is not taken for one.
pub fn items(diff: &str) -> Vec<Item> {
    let (mut items, mut sides, mut old_name, mut is_first_hunk) = (Vec::new(), [Side::default(); 2], "", true);
    for line in diff.lines() {
        let is_in_hunk = sides.iter().any(|side| side.left > 0);
        let (number, style) = match line.as_bytes().first() {
            Some(b'+') if is_in_hunk => (sides[1].take(), GOOD),
            Some(b'-') if is_in_hunk => (sides[0].take(), BAD),
            Some(b' ') if is_in_hunk => (sides.each_mut().map(Side::take)[1], PLAIN),
            _ if let Some(hunk) = line.strip_prefix("@@ ") => {
                let mut ranges = hunk.split(' ').map(Side::parse);
                sides = [(); 2].map(|()| ranges.next().flatten().unwrap_or_default());
                items.extend((!std::mem::take(&mut is_first_hunk)).then(|| Item::words("   ⋮", DIM)));
                continue;
            }
            _ if let Some(name) = line.strip_prefix("--- ") => {
                old_name = name;
                continue;
            }
            _ if let Some(name) = line.strip_prefix("+++ ") => {
                let (name, remark) = match (old_name, name) {
                    ("/dev/null", _) => (name, crate::words::t!("diff.new")),
                    (_, "/dev/null") => (old_name, crate::words::t!("diff.removed")),
                    _ => (name, String::new()),
                };
                items.push(Item::new(
                    [span(name.trim_end_matches('\t'), STRONG.patch(ACCENT)), span(remark, DIM)],
                    Wrap::Letters,
                ));
                is_first_hunk = true;
                continue;
            }
            first => {
                let style = match first {
                    Some(b'+') => GOOD,
                    Some(b'-') => BAD,
                    Some(b'\\') => DIM,
                    _ => PLAIN,
                };
                items.push(Item::new([span(line, style)], Wrap::Letters));
                continue;
            }
        };
        let (mark, text) = line.split_at(1);
        items.push(
            Item::new([span(text, style)], Wrap::Letters)
                .marked(&format!("{mark} "), style)
                .marked(&format!("{number:4} "), DIM),
        );
    }
    let is_heading_alone = diff.starts_with("--- ") && diff.lines().count() == 2 && !diff.contains("/dev/null");
    items.extend(is_heading_alone.then(|| Item::words(crate::words::t!("diff.same"), DIM)));
    items
}
