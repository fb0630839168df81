//! Writes out the lines that stay, and says what went.

use crate::line::{Fate, Line, Noise};

/// The host cuts the middle out of more than 30 KiB, which would lose whole failures.
const BUDGET_BYTES: usize = 28 << 10;
const LONG_LINE_BYTES: usize = 2000;
const SHORT_LINE_BYTES: usize = 240;

const NAMES: [(Noise, &str, &str); 13] = [
    (Noise::PassingTest, "passing test", "passing tests"),
    (Noise::PassingSuite, "passing suite", "passing suites"),
    (Noise::PassingOutput, "line from passing tests", "lines from passing tests"),
    (Noise::EmptySuite, "suite that ran no test", "suites that ran no test"),
    (Noise::Warning, "warning", "warnings"),
    (Noise::Note, "note in system headers", "notes in system headers"),
    (Noise::Frame, "library stack frame", "library stack frames"),
    (Noise::Source, "line of quoted source", "lines of quoted source"),
    (Noise::Repeat, "repeated line", "repeated lines"),
    (Noise::Package, "listed package", "listed packages"),
    (Noise::Progress, "progress line", "progress lines"),
    (Noise::Matched, "line", "lines"),
    (Noise::Trimmed, "line of detail", "lines of detail"),
];

/// Gives up what is worth least, from the end, until the text fits. The first failures stay fullest.
pub fn fitted(lines: &mut [Line]) -> String {
    let mut text = render(lines, usize::MAX);
    if text.len() > BUDGET_BYTES {
        text = render(lines, LONG_LINE_BYTES);
    }
    for (fate, noise) in [(Fate::Bulk, Noise::Gap), (Fate::Context, Noise::Trimmed), (Fate::Detail, Noise::Trimmed)] {
        if text.len() <= BUDGET_BYTES {
            return text;
        }
        // With some to spare for saying what went.
        let mut excess = text.len() - BUDGET_BYTES + SHORT_LINE_BYTES;
        for line in lines.iter_mut().rev().filter(|line| line.fate == fate) {
            line.omit(noise);
            if !line.is_blank() {
                excess = excess.saturating_sub(line.text.len().min(LONG_LINE_BYTES) + 1);
            }
            if excess == 0 {
                break;
            }
        }
        text = render(lines, LONG_LINE_BYTES);
    }
    if text.len() > BUDGET_BYTES { render(lines, SHORT_LINE_BYTES) } else { text }
}

fn render(lines: &[Line], width: usize) -> String {
    let mut text = String::new();
    let mut counts = [0usize; Noise::Uncounted as usize + 1];
    let mut follows_drop = false;
    let gap = Fate::Drop(Noise::Gap);
    for run in lines.chunk_by(|one, next| one.fate == gap && next.fate == gap) {
        let line = run[0];
        match line.fate {
            Fate::Drop(Noise::Gap) if !follows_drop => text += &format!("[… {} lines omitted …]\n", run.len()),
            Fate::Drop(Noise::Gap) => counts[Noise::Trimmed as usize] += run.len(),
            Fate::Drop(noise) => counts[noise as usize] += usize::from(!line.is_blank()),
            _ if follows_drop && line.is_blank() && (text.is_empty() || text.ends_with("\n\n")) => continue,
            fate => {
                push_clipped(&mut text, line.text, width);
                text += if fate == Fate::Again { " again\n" } else { "\n" };
            }
        }
        follows_drop = line.is_dropped();
    }

    let name = |&(noise, one, many): &(Noise, &str, &str)| match counts[noise as usize] {
        0 => None,
        1 => Some(format!("1 {one}")),
        count => Some(format!("{count} {many}")),
    };
    let omitted: Vec<String> = NAMES.iter().filter_map(name).collect();
    if !omitted.is_empty() {
        text += &format!("[{} omitted]\n", omitted.join(", "));
    }
    text
}

/// Keeps both ends, since a location may be at either.
fn push_clipped(text: &mut String, line: &str, width: usize) {
    if line.len() <= width {
        return text.push_str(line);
    }
    text.push_str(&line[..line.floor_char_boundary(width / 3 * 2)]);
    text.push_str(" […] ");
    text.push_str(&line[line.ceil_char_boundary(line.len() - width / 4)..]);
}
