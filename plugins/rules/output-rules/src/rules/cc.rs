//! GCC and Clang, and the progress of make, CMake and Ninja around them.

use crate::line::{Fate, Line, Noise, block_end, mark, omit_as_one, text_at};
use crate::rule::Rule;
use crate::text::{contains_any, gutter, is_made_of, located, starts_with_any};
use crate::warnings::Warnings;

const COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];
const EXTENSIONS: [&str; 12] = ["c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "m", "mm", "tcc"];
const SYSTEM_HEADERS: [&str; 4] = ["/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/"];
const INCLUSIONS: [&str; 2] = ["In file included from ", "                 from "];
/// Enough for the declaration that a call does not match, but not for every overload of `<<`.
const SYSTEM_NOTES: usize = 1;

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&COMPILERS) && !command.has(&["-E", "-M", "-MM"]),
    is_signature: |text| {
        let is_source = |(path, _): (&str, _)| path.rsplit('.').next().is_some_and(|it| EXTENSIONS.contains(&it));
        is_step(text) || (severity(text).is_some() && located(text).is_some_and(is_source))
    },
    sift,
};

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Error,
    Warning,
    Note,
}

fn sift(lines: &mut [Line]) {
    let failed = |line: &Line| severity(line.text) == Some(Severity::Error) || line.text.contains(": *** ");
    let mut warnings = Warnings::new(lines.iter().any(failed));
    let (mut step, mut keeps_notes, mut system_notes, mut is_whole) = (None, true, 0, true);
    let mut index = 0;
    while index < lines.len() {
        let start = index;
        while is_lead_in(text_at(lines, index)) {
            index += 1;
        }
        let text = text_at(lines, index);
        let Some(severity) = severity(text) else {
            if is_step(text) {
                lines[index].omit(Noise::Progress);
                step = Some(index);
            }
            index += 1;
            continue;
        };
        let end = excerpt_end(lines, index);
        let (lead_in, diagnostic) = lines[start..end].split_at_mut(index - start);
        let is_system = is_system(text);
        system_notes = if severity == Severity::Note { system_notes + usize::from(is_system) } else { 0 };
        is_whole = match severity {
            Severity::Warning => warnings.sift(diagnostic, 1),
            // GCC indents a note that explains the one before it.
            Severity::Note if !keeps_notes || (!is_whole && text.contains(" note:   ")) => {
                mark(diagnostic, Fate::Drop(Noise::Uncounted));
                false
            }
            Severity::Note if is_system && system_notes > SYSTEM_NOTES => {
                omit_as_one(diagnostic, Noise::Note);
                false
            }
            Severity::Note | Severity::Error => {
                mark(diagnostic, if is_system { Fate::Drop(Noise::Source) } else { Fate::Context });
                // For an error in a template, this note is the place in the project.
                let locates = severity == Severity::Error || (!is_system && text.ends_with("requested here"));
                diagnostic[0].fate = if locates { Fate::Keep } else { Fate::Context };
                true
            }
        };
        for line in lead_in {
            line.fate = match line.text {
                text if !is_whole || self::is_system(text) => Fate::Drop(Noise::Uncounted),
                text if text.ends_with("required from here") => Fate::Keep,
                text if is_system && starts_with_any(text, &INCLUSIONS) => Fate::Drop(Noise::Uncounted),
                _ => Fate::Context,
            };
        }
        if severity != Severity::Note {
            keeps_notes = is_whole;
        }
        // The flags of the step that failed may be the cause.
        if let Some(step) = step.take_if(|_| severity == Severity::Error) {
            lines[step].fate = Fate::Context;
        }
        index = end;
    }
}

fn severity(text: &str) -> Option<Severity> {
    let (_, rest) = located(text).filter(|(path, _)| !path.starts_with(' '))?;
    match rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == ':').split_once(':')?.0 {
        " error" | " fatal error" => Some(Severity::Error),
        " warning" => Some(Severity::Warning),
        " note" => Some(Severity::Note),
        _ => None,
    }
}

fn is_system(text: &str) -> bool {
    contains_any(text.split(':').next().unwrap_or(text), &SYSTEM_HEADERS)
}

/// What comes before a diagnostic to say how the compiler got there.
fn is_lead_in(text: &str) -> bool {
    starts_with_any(text, &INCLUSIONS)
        || text.starts_with("    inlined from ")
        || text.split_once(": ").is_some_and(|(_, rest)| {
            starts_with_any(rest, &["  required ", "  recursively required "])
                || (starts_with_any(rest, &["In ", "At "]) && rest.ends_with(':'))
        })
}

/// GCC numbers the source that it quotes. Older Clang does not, and only the carets below give it away.
fn excerpt_end(lines: &[Line], diagnostic: usize) -> usize {
    let carets = text_at(lines, diagnostic + 2);
    if carets.contains('^') && is_made_of(carets, "^~") {
        diagnostic + 3
    } else {
        block_end(lines, diagnostic, |text| gutter(text).is_none() && !text.starts_with("  +++ |"))
    }
}

/// An echoed command that compiles one file, or `[ 9%] Building C object …`.
fn is_step(text: &str) -> bool {
    let (first, rest) = text.split_once(' ').unwrap_or_default();
    let program = first.rsplit('/').next().unwrap_or(first);
    (COMPILERS.contains(&program) && contains_any(rest, &[" -c ", "-c -"]))
        || (text.starts_with('[') && contains_any(text, &["] Building C object ", "] Building CXX object "]))
}
