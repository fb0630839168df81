//! Commands that other commands run.

use super::{Part, Script, Word, file_name};

/// These run a command that is somewhere among their arguments.
const WRAPPERS: &[&str] = &[
    "builtin", "busybox", "command", "doas", "env", "exec", "find", "flock", "ionice", "nice", "nohup", "setsid",
    "stdbuf", "sudo", "time", "timeout", "watch", "xargs",
];
/// These take a script as an argument.
const SHELLS: &[&str] = &["bash", "dash", "eval", "ksh", "sh", "trap", "zsh"];
const INTERPRETERS: &[&str] = &["node", "perl", "php", "python", "python3", "ruby"];
/// Bounds the search. Beyond it, a script counts as not understood.
const MAX_INNER_COMMANDS: usize = 500;
/// A wrapper's own options are few, so its command begins within this many words.
const WRAPPER_WORDS: usize = 12;

pub fn runs_anything(program: &str) -> bool {
    [WRAPPERS, SHELLS, INTERPRETERS].iter().any(|names| names.contains(&program))
}

/// Every command that the script may start, as far as its text shows, and whether that is all.
pub fn commands(script: &Script) -> (Vec<Part>, bool) {
    let mut found: Vec<Part> = script.parts.iter().map(|part| suffix(part, 0)).collect();
    let (mut is_whole, mut next) = (!script.is_broken, 0);
    while let Some(part) = found.get(next).cloned() {
        if found.len() > script.parts.len() + MAX_INNER_COMMANDS {
            return (found, false);
        }
        next += 1;
        if WRAPPERS.contains(&part.program()) {
            found.extend(starts(&part).map(|start| suffix(&part, start)));
        } else if SHELLS.contains(&part.program()) {
            let arguments =
                || part.words[1..].iter().filter(|word| part.program() == "eval" || !word.text.starts_with('-'));
            let takes_script = matches!(part.program(), "eval" | "trap")
                || part
                    .words
                    .iter()
                    .any(|word| word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains('c'));
            // With no argument, a shell runs whatever is piped to it.
            is_whole &= arguments().next().is_some() && (!takes_script || arguments().all(|word| word.is_literal));
            if takes_script {
                let separator = if part.program() == "eval" { " " } else { "\n" };
                let inner =
                    Script::parse(&arguments().map(|word| word.text.as_str()).collect::<Vec<_>>().join(separator));
                is_whole &= !inner.is_broken;
                found.extend(
                    inner
                        .parts
                        .iter()
                        .map(|inner| Part { folder: part.folder.join(&inner.folder), ..suffix(inner, 0) }),
                );
            }
        }
    }
    (found, is_whole)
}

/// Where a wrapper's command may begin.
fn starts(part: &Part) -> impl Iterator<Item = usize> {
    let is_operand = |word: &Word| {
        !word.text.starts_with(['-', '{']) && !word.text.starts_with(char::is_numeric) && !is_assignment(word)
    };
    let mut is_settled = false;
    (1..part.words.len()).filter(move |&index| {
        let (before, word) = (&part.words[index - 1].text, &part.words[index]);
        if part.program() == "find" {
            return matches!(before.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir");
        }
        let is_start = !is_settled && index <= WRAPPER_WORDS && is_operand(word);
        // A word after an option may be that option's value, and `flock` names a file first.
        is_settled |= is_start && !before.starts_with('-') && file_name(before) != "flock";
        is_start
    })
}

/// The command from `start` on, without the assignments before its program.
fn suffix(part: &Part, start: usize) -> Part {
    Part {
        words: part.words[start..].iter().skip_while(|word| is_assignment(word)).cloned().collect(),
        folder: part.folder.clone(),
    }
}

fn is_assignment(word: &Word) -> bool {
    word.text
        .split_once('=')
        .is_some_and(|(name, _)| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}
