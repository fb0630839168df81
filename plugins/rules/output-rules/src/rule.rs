//! When a rule applies.

use crate::line::Line;
use crate::log;
use crate::shell::{self, Command};

/// Programs whose output is text that was asked for, whatever it looks like.
const VIEWERS: &str = "ack ag awk bat bzcat cat cut curl diff egrep fgrep gh glab grep head journalctl jq less more \
    nl rg sed sort strings tac tail tr uniq wget xzcat zcat zgrep";
/// Programs that print little, and none of it a build's.
const QUIET: &str = ". : [ [[ } cd chmod cp date done echo esac exit export false fi for git kill ln mkdir mv popd \
    printf pushd pwd rm set sleep source tee test touch true ulimit unset wait which";
/// What turns a run into a listing, also when a wrapper passes it on.
const LISTING_OPTIONS: &str = "--co --collect-only --collectonly --dry-run --explain --fixtures --help --json --list \
    --listFiles --listFilesOnly --listTests --markers --setup-plan --showConfig --version -json -list";

pub struct Rule {
    /// Whether the command is this rule's tool.
    pub is_own: fn(&Command) -> bool,
    /// Whether the line is one that only this tool prints.
    pub is_signature: fn(&str) -> bool,
    pub sift: fn(&mut [Line]),
}

impl Rule {
    pub fn apply(&self, scripts: &[&str], text: &str) -> Option<String> {
        let commands: Vec<Command> = scripts.iter().flat_map(|script| shell::commands(script)).collect();
        // Merged output does not tell whose a line is, so one such command protects all of it.
        if commands.iter().any(shows_text) {
            return None;
        }
        let is_own = commands.iter().any(self.is_own);
        if !is_own && !commands.iter().any(may_wrap) {
            return None;
        }
        let plain = log::plain(text);
        if !is_own && !plain.lines().any(self.is_signature) {
            return None;
        }
        log::shorten(&plain, &self.sift)
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

fn shows_text(command: &Command) -> bool {
    // What goes into a pipe is judged by the command that reads it.
    !command.is_piped && (is_viewer(command) || is_listing(command) || is_filter(command))
}

fn is_viewer(command: &Command) -> bool {
    let writes_file = command.words.iter().any(|word| word.starts_with('>') && !word.starts_with(">&"));
    match command.program() {
        "sed" if command.words.iter().any(|word| word.starts_with("-i") || word == "--in-place") => false,
        "git" => command.has(&["blame", "cat-file", "diff", "grep", "log", "show"]) && !writes_file,
        "docker" | "kubectl" | "podman" => command.has(&["logs"]),
        program => is_among(program, VIEWERS) && !writes_file,
    }
}

/// The reader of a pipe, unless it takes only answers or names from it.
fn is_filter(command: &Command) -> bool {
    let takes_names = command.written.first().is_some_and(|word| word == "xargs");
    command.reads_pipe && !takes_names && !command.has(&["install"])
}

fn is_listing(command: &Command) -> bool {
    let subcommand = command.subcommand();
    let has_word = |test: fn(&str) -> bool| command.words.iter().any(|word| test(word));
    command.words.iter().any(|word| is_among(word.split('=').next().unwrap_or(word), LISTING_OPTIONS))
        || match command.program() {
            "cargo" => is_among(subcommand, "expand help info metadata search tree") || command.has(&["list"]),
            "go" => is_among(subcommand, "doc env help list") || command.has(&["graph", "why"]),
            "npm" | "pnpm" | "yarn" => is_among(subcommand, "explain info list ls outdated view why"),
            "pip" | "uv" | "apt" | "vitest" => command.has(&["freeze", "list", "search", "show", "tree"]),
            "make" => command.has(&["-n", "V=1", "VERBOSE=1"]),
            "mvn" | "mvnw" => has_word(|word| word.starts_with("help:") || word.starts_with("dependency:")),
            "gradle" | "gradlew" => has_word(|word| {
                is_among(word.rsplit(':').next().unwrap_or(word), "dependencies dependencyInsight projects tasks")
            }),
            _ => false,
        }
}

/// A test runner is no wrapper: another tool's log inside its output is part of a failure.
fn may_wrap(command: &Command) -> bool {
    match command.program() {
        "cargo" | "go" => !is_among(command.subcommand(), "nextest t test"),
        "cat" | "jest" | "pytest" | "sed" | "vitest" => false,
        program => !is_among(program, QUIET),
    }
}
