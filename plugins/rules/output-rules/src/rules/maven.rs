//! Maven, with Surefire.

use std::collections::HashSet;

use crate::line::{Fate, Line, Noise};
use crate::rule::Rule;
use crate::stack;
use crate::text::{is_made_of, starts_with_any};

const TRANSFERS: [&str; 3] = ["Downloading from ", "Downloaded from ", "Progress ("];
const STEPS: [&str; 13] = [
    "--- ",
    "----",
    "Scanning for projects",
    "skip non existing ",
    "Changes detected ",
    "Recompiling the module ",
    "Nothing to compile",
    "Compiling ",
    "Copying ",
    "Using '",
    "Using auto detected ",
    "T E S T S",
    "Finished at: ",
];
const ADVICE: [&str; 6] = [
    "-> [Help ",
    "[Help ",
    "To see the full stack trace ",
    "Re-run Maven using ",
    "For more information about the errors ",
    "Please refer to dump files ",
];

pub const RULE: Rule = Rule {
    is_own: |command| command.is(&["mvn", "mvnw", "mvnd"]),
    is_signature: |text| starts_with_any(text, &["[INFO] Scanning for projects", "[INFO] BUILD "]),
    sift,
};

fn sift(lines: &mut [Line]) {
    stack::jvm(lines);
    let mut seen = HashSet::new();
    // The suite that started last, which stays if it never ends.
    let mut running: Option<usize> = None;
    for index in 0..lines.len() {
        let text = lines[index].text;
        let (level, rest) = text.strip_prefix('[').and_then(|text| text.split_once(']')).unwrap_or(("", text));
        let rest = rest.trim();
        if rest.starts_with("Tests run: ")
            && let Some(start) = running.take()
            && rest.ends_with(lines[start].text.trim_start_matches("[INFO] Running "))
        {
            lines[start].omit(Noise::Uncounted);
        }
        let line = &mut lines[index];
        match level {
            "" | "INFO" if starts_with_any(rest, &TRANSFERS) => line.omit(Noise::Progress),
            "INFO" | "WARNING" | "ERROR" if rest.is_empty() || is_made_of(rest, "-") => line.omit(Noise::Uncounted),
            "INFO" if starts_with_any(rest, &STEPS) || rest.contains(". SUCCESS [") => line.omit(Noise::Progress),
            "INFO" if rest.starts_with("Running ") => running = Some(index),
            "INFO" if rest.starts_with("Tests run: ") && rest.contains("- in ") => line.omit(Noise::PassingSuite),
            "ERROR" if starts_with_any(rest, &ADVICE) => line.omit(Noise::Uncounted),
            "WARNING" if !seen.insert(rest) => line.omit(Noise::Repeat),
            "WARNING" => line.fate = Fate::Context,
            _ => {}
        }
    }
}
