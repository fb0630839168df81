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
/// Bounds the search.
const MAX_INNER_COMMANDS: usize = 500;
/// Each of them may repeat nearly all of the script.
const MAX_INNER_BYTES: usize = 256 << 10;
/// A wrapper's own options are few, so its command begins within this many words.
const WRAPPER_WORDS: usize = 12;

/// Every command that a script may start, as far as its text shows.
#[derive(Clone, Debug)]
pub(super) struct Commands {
    pub(super) found: Vec<Part>,
    /// There are no others.
    pub(super) is_whole: bool,
    /// In the script, in one within it, or in the search for those.
    pub(super) has_met_bound: bool,
}

pub fn runs_anything(program: &str) -> bool {
    [WRAPPERS, SHELLS, INTERPRETERS].iter().any(|names| names.contains(&program))
}

pub(super) fn commands(script: &Script) -> Commands {
    let given_up = |found| Commands { found, is_whole: false, has_met_bound: true };
    let mut found: Vec<Part> = script.parts.iter().map(|part| suffix(part, 0)).collect();
    let (mut is_whole, mut next, mut inner_bytes) = (!script.is_broken, 0, 0);
    let mut has_met_bound = script.has_met_bound;
    while let Some(part) = found.get(next).cloned() {
        if found.len() > script.parts.len() + MAX_INNER_COMMANDS || inner_bytes > MAX_INNER_BYTES {
            return given_up(found);
        }
        next += 1;
        let mut scripts = Vec::new();
        if WRAPPERS.contains(&part.program()) {
            for start in starts(&part) {
                let mut inner = suffix(&part, start);
                // As in `watch 'git push'` or `env -S 'git push'`.
                scripts.extend(inner.words.first().map(|word| word.text.clone()).filter(|text| text.contains(' ')));
                inner
                    .words
                    .extend((part.program() == "xargs").then(|| Word { text: String::new(), is_literal: false }));
                inner_bytes += inner.words.iter().map(|word| word.text.len() + 1).sum::<usize>();
                found.push(inner);
                if inner_bytes > MAX_INNER_BYTES {
                    return given_up(found);
                }
            }
        } else if SHELLS.contains(&part.program()) {
            let script = inner_script(&part);
            is_whole &= script.is_some();
            scripts.extend(script);
        }
        inner_bytes += scripts.iter().map(String::len).sum::<usize>();
        for inner in scripts.iter().map(|script| Script::parse(script)) {
            is_whole &= !inner.is_broken;
            has_met_bound |= inner.has_met_bound;
            let folder = |inner: &Part| match inner.folder.as_os_str().is_empty() {
                true => part.folder.clone(),
                false => part.folder.join(&inner.folder).into(),
            };
            found.extend(inner.parts.iter().map(|inner| Part { folder: folder(inner), ..suffix(inner, 0) }));
        }
        is_whole &=
            !SHELLS.contains(&part.program()) || !takes_script(&part) || part.words.iter().all(|word| word.is_literal);
    }
    Commands { found, is_whole, has_met_bound }
}

fn has_option(part: &Part, letter: char) -> bool {
    part.words
        .iter()
        .any(|word| word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains(letter))
}

fn takes_script(shell: &Part) -> bool {
    matches!(shell.program(), "eval" | "trap") || has_option(shell, 'c')
}

/// What a shell is given to run: empty if that is a file, and `None` if it is its input.
fn inner_script(shell: &Part) -> Option<String> {
    let pairs = shell.words.windows(2).map(|pair| (pair[0].text.as_str(), pair[1].text.as_str()));
    if shell.program() == "eval" {
        return Some(pairs.map(|pair| pair.1).collect::<Vec<_>>().join(" "));
    }
    let is_operand = |(before, word): &(&str, &str)| {
        !(word.starts_with(['-', '+']) || before.starts_with(['-', '+']) && before.ends_with(['o', 'O']))
    };
    let (_, first) = pairs.into_iter().find(is_operand)?;
    if takes_script(shell) {
        Some(first.into())
    } else {
        (!has_option(shell, 's') && !first.starts_with("/dev/") && !first.is_empty()).then(String::new)
    }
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
