//! Pytest's reports of failed tests, in its long and short styles.

use std::collections::HashSet;

use crate::line::{Fate, Line, Noise, block_end, message, printed};
use crate::text::{contains_any, is_made_of, located};

/// Pytest quotes a function from its start. This much before the failing line stays.
const SOURCE_LINES: usize = 3;
const LIBRARIES: [&str; 4] = ["site-packages/", "dist-packages/", "lib/python", "<frozen "];

/// The test in `___ test_name ___`.
pub fn name(text: &str) -> Option<&str> {
    let name = text.strip_prefix('_')?.strip_suffix('_')?.trim_matches('_').strip_prefix(' ')?.strip_suffix(' ')?;
    (!is_made_of(name, "_")).then_some(name)
}

/// Cuts the rule on each side of a title to three characters.
pub fn short_rule(text: &str, rule: char) -> &str {
    let start = (text.len() - text.trim_start_matches(rule).len()).saturating_sub(3);
    text.get(start..(text.trim_end_matches(rule).len() + 3).min(text.len())).unwrap_or(text)
}

/// `shown` holds the places whose source has been quoted, which parametrised tests repeat.
pub fn reports<'a>(lines: &mut [Line<'a>], shown: &mut HashSet<&'a str>) {
    let mut start = 0;
    while start < lines.len() {
        let end = block_end(lines, start, |text| name(text).is_some());
        if name(lines[start].text).is_some() {
            lines[start].text = short_rule(lines[start].text, '_');
            let output = block_end(&lines[..end], start, is_captured);
            traceback(&mut lines[start + 1..output], shown);
            printed(&mut lines[output..end]);
            for line in lines[output..end].iter_mut().filter(|line| is_captured(line.text)) {
                line.text = short_rule(line.text, '-');
            }
        }
        start = end;
    }
}

fn is_captured(text: &str) -> bool {
    text.starts_with("--") && text.contains("- Captured ")
}

fn is_error(text: &str) -> bool {
    text == "E" || text.starts_with("E ")
}

fn traceback<'a>(lines: &mut [Line<'a>], shown: &mut HashSet<&'a str>) {
    let (mut start, mut index) = (0, 0);
    while index < lines.len() {
        let text = lines[index].text;
        let mut end = index + 1;
        if is_error(text) {
            end = block_end(lines, index, |text| !is_error(text));
            message(&mut lines[index..end]);
        } else if lines[index].is_blank() || is_made_of(text, "_^~") || text.starts_with("[gw") {
            lines[index].omit(Noise::Uncounted);
        } else if text.ends_with("exception:") || text.ends_with("exception occurred:") {
            start = end;
        } else if let Some((path, rest)) = located(text).filter(|(path, _)| is_path(path)) {
            // The short style puts the place before the source, and the long style after it.
            let is_short = rest.starts_with(" in ");
            if is_short {
                end = block_end(lines, index, |text| !text.starts_with("    "));
            }
            let source = if is_short { index + 1..end } else { start..index };
            if !is_short && !lines[source.clone()].iter().any(|line| line.text.starts_with('>')) {
                // No frame after all, but a message that names a place.
            } else if contains_any(path, &LIBRARIES) {
                lines[index].omit(Noise::Frame);
                for line in lines[source].iter_mut().filter(|line| !is_error(line.text)) {
                    line.omit(Noise::Uncounted);
                }
                let raised_here =
                    if is_short { lines.get(end).is_some_and(|it| is_error(it.text)) } else { rest.len() > 1 };
                if raised_here {
                    lines[index].fate = Fate::Detail;
                }
            } else {
                quoted(&mut lines[source], shown.insert(text));
            }
            start = end;
        }
        index = end;
    }
}

fn is_path(text: &str) -> bool {
    text.starts_with('<') || !(text.starts_with([' ', '>']) || text.contains(" = "))
}

/// The arguments and source of a frame in the project.
fn quoted(lines: &mut [Line], is_new: bool) {
    let failing = lines.iter().position(|line| line.text.starts_with('>')).unwrap_or(0);
    for (index, line) in lines.iter_mut().enumerate().filter(|(_, line)| !line.is_dropped() && !is_error(line.text)) {
        let is_source = line.text.starts_with([' ', '>']);
        line.fate = match line.text {
            text if is_made_of(text, "^~") => Fate::Drop(Noise::Uncounted),
            _ if is_source && (!is_new || index + SOURCE_LINES < failing) => Fate::Drop(Noise::Source),
            _ if is_source && index == failing => Fate::Detail,
            text if is_source || text.contains(" = ") => Fate::Context,
            _ => Fate::Keep,
        };
    }
}
