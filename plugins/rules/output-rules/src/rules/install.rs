//! Package installs: npm, pnpm, Yarn, pip, uv, apt and Go modules.

use crate::line::{Fate, Line, Noise, block_end, mark, text_at};
use crate::rule::Rule;
use crate::text::starts_with_any;

/// A line is progress only if its installer shows itself, since some of these prefixes are common words.
struct Installer {
    signatures: &'static [&'static str],
    progress: &'static [&'static str],
}

const INSTALLERS: [Installer; 7] = [
    Installer {
        signatures: &["npm http ", "npm warn deprecated ", "npm WARN deprecated "],
        progress: &["npm http fetch GET 200 ", "npm http fetch GET 304 ", "npm http cache ", "npm timing "],
    },
    Installer { signatures: &["Progress: resolved "], progress: &["Progress: resolved ", "++++++++"] },
    Installer {
        signatures: &["yarn add v", "yarn install v"],
        progress: &["[1/4] ", "[2/4] ", "[3/4] ", "[4/4] ", "[1/5] ", "[2/5] ", "[3/5] ", "[4/5] ", "[5/5] "],
    },
    Installer {
        signatures: &["Installing collected packages: ", "Requirement already satisfied: ", "  Downloading "],
        progress: &[
            "Collecting ",
            "Downloading ",
            "  Downloading ",
            "Using cached ",
            "  Using cached ",
            "Requirement already satisfied: ",
            "Installing collected packages: ",
            "   ━",
            "     ━",
        ],
    },
    Installer { signatures: &["Using Python ", "Using CPython "], progress: &["Downloading ", " Downloaded "] },
    Installer {
        signatures: &["Reading package lists...", "Preparing to unpack "],
        progress: &[
            "Get:",
            "Hit:",
            "Reading package lists...",
            "Building dependency tree...",
            "Reading state information...",
            "(Reading database ...",
            "Selecting previously unselected package ",
            "Preparing to unpack ",
            "Unpacking ",
            "Setting up ",
            "Processing triggers for ",
        ],
    },
    Installer {
        signatures: &["go: downloading "],
        progress: &["go: downloading ", "go: finding module for package ", "go: found "],
    },
];
const APT_LISTS: [&str; 3] =
    ["The following additional packages will be installed:", "Suggested packages:", "Recommended packages:"];

pub const RULE: Rule = Rule {
    // An installer's command proves nothing more than its output does, but `go test` also fetches modules.
    is_own: |command| command.is(&["go"]),
    is_signature: |text| {
        is_uv_package(text) || INSTALLERS.iter().any(|installer| starts_with_any(text, installer.signatures))
    },
    sift,
};

fn sift(lines: &mut [Line]) {
    for Installer { signatures, progress } in &INSTALLERS {
        if lines.iter().any(|line| starts_with_any(line.text, signatures)) {
            for line in lines.iter_mut().filter(|line| starts_with_any(line.text, progress)) {
                line.omit(Noise::Progress);
            }
        }
    }
    let (mut collecting, mut index) = (None, 0);
    while index < lines.len() {
        let text = lines[index].text;
        let mut end = index + 1;
        if text.starts_with("Collecting ") {
            collecting = Some(index);
        } else if text.starts_with("  error: ")
            && let Some(package) = collecting.take()
        {
            // Pip's report of a failed build does not always name the package.
            lines[package].fate = Fate::Keep;
        } else if starts_with_any(text, &["npm warn deprecated ", "npm WARN deprecated "]) {
            lines[index].omit(Noise::Warning);
        } else if is_uv_package(text) && !text_at(lines, index.wrapping_sub(1)).starts_with(" - ") {
            lines[index].omit(Noise::Package);
        } else if text == "info All dependencies" {
            end = block_end(lines, index, |text| !text.starts_with(['├', '└']));
            mark(&mut lines[index..end], Fate::Drop(Noise::Package));
            lines[index].omit(Noise::Uncounted);
        } else if APT_LISTS.contains(&text) {
            end = block_end(lines, index, |text| !text.starts_with("  "));
            mark(&mut lines[index..end], Fate::Drop(Noise::Progress));
        }
        index = end;
    }
}

/// ` + flask==3.1.3`.
fn is_uv_package(text: &str) -> bool {
    let package = text.strip_prefix(" + ").and_then(|package| package.split_once("=="));
    package.is_some_and(|(name, version)| !name.contains(' ') && version.starts_with(char::is_numeric))
}
