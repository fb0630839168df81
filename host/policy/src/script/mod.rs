//! A command, as the simple commands that it is made of.
//!
//! Allowing and forbidding lean opposite ways. A prefix allows only what is certain to begin with
//! it, and forbids whatever may come to the same thing.

mod danger;
mod grammar;
mod parse;
mod wrappers;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use self::wrappers::Commands;
use crate::Capability;
use crate::request::Match;

/// Programs, or their first words, that have no need to write. The sandbox sees that they do not.
const LOOKING: &[&str] = &[
    "cat",
    "cut",
    "date",
    "diff",
    "du",
    "echo",
    "file",
    "find",
    "git blame",
    "git diff",
    "git grep",
    "git log",
    "git ls-files",
    "git rev-parse",
    "git show",
    "git status",
    "grep",
    "head",
    "ls",
    "nl",
    "printf",
    "pwd",
    "rg",
    "sed -n",
    "sort",
    "stat",
    "tail",
    "tr",
    "tree",
    "true",
    "uname",
    "uniq",
    "wc",
    "which",
];
/// Options with which those would need to write after all.
const WRITING_OPTIONS: &[&str] = &["-delete", "-exec", "-execdir", "-i", "-o", "--output"];
/// Programs whose second word says what they do, and for these also the third.
const WITH_SUBCOMMANDS: &[&str] = &[
    "bun", "bundle", "cargo", "deno", "docker", "dotnet", "gh", "git", "go", "gradle", "just", "make", "mvn", "npm",
    "pip", "pnpm", "poetry", "uv", "yarn",
];
const RUNNING_SUBCOMMANDS: &[&str] = &["run", "exec", "x", "dlx"];

/// What needs no sandbox, each with the only arguments that it may have.
const HARMLESS: &[(&str, Option<&[&str]>)] = &[
    ("date", Some(&[])),
    ("echo", None),
    ("ls", Some(&["-1", "-a", "-l", "-al", "-la"])),
    ("pwd", Some(&[])),
    ("true", None),
    ("uname", None),
    ("whoami", Some(&[])),
];

/// More than these are more than anybody reads before saving them.
const MAX_SUGGESTED_RULES: usize = 50;

type RuleKind = fn(Vec<String>) -> Capability;

#[derive(Clone, Debug, Default)]
pub struct Script {
    parts: Vec<Part>,
    /// It does something besides its parts, such as redirect into a file.
    is_opaque: bool,
    /// It could not be parsed, so its parts may not be all.
    is_broken: bool,
    /// A bound kept some of it from being read or followed.
    has_met_bound: bool,
    /// Each rule that forbids asks for these.
    commands: OnceLock<Commands>,
}

#[derive(Clone, Debug)]
struct Part {
    /// Assignments before the program are words too.
    words: Vec<Word>,
    /// Where earlier `cd`s would have led, from the folder that the script starts in.
    folder: Arc<Path>,
}

#[derive(Clone, Debug)]
struct Word {
    /// Of a word that is not literal, a guess: `$HOME` is `~`, `$PWD` is `.` and what the script has not set is empty.
    text: String,
    is_literal: bool,
}

impl Script {
    pub fn from_argv(argv: &[String]) -> Self {
        let words = argv.iter().map(|text| Word { text: text.clone(), is_literal: true }).collect();
        Self { parts: vec![Part { words, folder: Path::new("").into() }], ..Self::default() }
    }

    /// Whether each part begins with one of the prefixes, and there is nothing else to it.
    pub(crate) fn is_covered_by(&self, prefixes: &[&[String]]) -> bool {
        prefixes.iter().any(|prefix| prefix.is_empty())
            || (!self.is_opaque && self.uncovered(prefixes).next().is_none())
    }

    /// Whether some part may amount to a command that begins with `prefix`.
    pub(crate) fn touches(&self, prefix: &[String]) -> Match {
        let Some((program, arguments)) = prefix.split_first() else { return Match::Yes };
        // A prefix may begin with an assignment, which the commands below are without.
        if self.parts.iter().any(|part| part.begins_with(prefix.iter().map(String::as_str))) {
            return Match::Yes;
        }
        let Commands { found, is_whole, .. } = self.commands();
        let best = found.iter().map(|command| command.resembles(program, arguments)).max().unwrap_or(Match::No);
        if *is_whole { best } else { best.max(Match::Maybe) }
    }

    /// Whether a bound ended the search for what it does. Padding could hide anything there, so it counts as the worst.
    pub fn is_beyond_bounds(&self) -> bool {
        self.commands().has_met_bound
    }

    /// Whether it would do its job in a sandbox that lets it write nothing.
    pub fn only_looks(&self) -> bool {
        let looks = |part: &Part| {
            let is_known = LOOKING.iter().any(|known| part.begins_with(known.split(' ')));
            let is_searching = part.begins_with(["grep"]) || part.begins_with(["rg"]);
            is_known && (is_searching || part.words.iter().all(|word| !WRITING_OPTIONS.contains(&word.text.as_str())))
        };
        !self.is_opaque && self.parts.iter().all(|part| part.is_plain_cd() || looks(part))
    }

    /// Whether it can neither read a file nor change anything, even with no sandbox.
    pub fn is_harmless(&self) -> bool {
        let is_harmless = |part: &Part| {
            let is_only = |allowed: &[&str]| part.words[1..].iter().all(|word| allowed.contains(&word.text.as_str()));
            part.words.iter().all(|word| word.is_literal)
                && HARMLESS.iter().any(|(program, allowed)| part.begins_with([*program]) && allowed.is_none_or(is_only))
        };
        !self.is_opaque && self.parts.iter().all(is_harmless)
    }

    /// The narrowest useful rules that would cover what `prefixes` do not, if any could.
    pub(crate) fn rules_beyond(&self, prefixes: &[&[String]], kind: RuleKind) -> Option<Vec<Capability>> {
        let mut rules = Vec::new();
        for part in self.uncovered(prefixes) {
            let rule = part.rule(kind)?;
            if !rules.contains(&rule) {
                rules.push(rule);
            }
            if rules.len() > MAX_SUGGESTED_RULES {
                return None;
            }
        }
        (!self.is_opaque).then_some(rules)
    }

    fn commands(&self) -> &Commands {
        self.commands.get_or_init(|| wrappers::commands(self))
    }

    fn uncovered<'a>(&'a self, prefixes: &'a [&[String]]) -> impl Iterator<Item = &'a Part> {
        let is_covered =
            |part: &Part| prefixes.iter().any(|prefix| part.begins_with(prefix.iter().map(String::as_str)));
        self.parts.iter().filter(move |part| !part.is_plain_cd() && !is_covered(part))
    }
}

impl Part {
    fn begins_with<'a>(&self, prefix: impl IntoIterator<Item = &'a str>) -> bool {
        let mut words = self.words.iter();
        prefix.into_iter().all(|expected| words.next().is_some_and(|word| word.is_literal && word.text == expected))
    }

    fn is_plain_cd(&self) -> bool {
        self.begins_with(["cd"]) && self.words.len() == 2 && self.words[1].is_literal
    }

    fn program(&self) -> &str {
        self.words.first().map_or("", |word| file_name(&word.text))
    }

    /// The program by its file name, and the arguments in order with any options between them.
    fn resembles(&self, program: &str, arguments: &[String]) -> Match {
        let Some((first, rest)) = self.words.split_first() else { return Match::No };
        if !first.is_literal {
            return Match::Maybe;
        }
        if self.program() != file_name(program) {
            return Match::No;
        }
        // `-rf` is also `-fr` and `-r -f`.
        let letters = |word: &str| {
            word.strip_prefix('-')
                .filter(|letters| letters.chars().all(|letter| letter.is_ascii_alphabetic()))
                .map(String::from)
        };
        let given: String = rest.iter().filter_map(|word| letters(&word.text)).collect();
        let is_given = |argument: &&String| {
            letters(argument).is_some_and(|wanted| wanted.chars().all(|letter| given.contains(letter)))
        };
        let arguments: Vec<&String> = arguments.iter().filter(|argument| !is_given(argument)).collect();
        let (mut wanted, mut best, mut follows_option) = (&arguments[..], Match::No, false);
        for word in rest {
            let Some((next, later)) = wanted.split_first() else { break };
            if word.is_literal
                && (word.text == **next || word.text.strip_prefix(*next).is_some_and(|value| value.starts_with('=')))
            {
                wanted = later;
            } else if !word.is_literal && !follows_option {
                best = Match::Maybe;
            } else if !word.text.starts_with('-') && !follows_option && !next.starts_with('-') {
                return best;
            }
            follows_option = word.text.starts_with('-') && !word.text.starts_with("--no-") && !word.text.contains('=');
        }
        if wanted.is_empty() { Match::Yes } else { best }
    }

    fn rule(&self, kind: RuleKind) -> Option<Capability> {
        let is_name =
            |index: usize| self.words.get(index).is_some_and(|word| word.text.starts_with(char::is_alphabetic));
        let length = match &self.words[..] {
            [program, second, ..] if WITH_SUBCOMMANDS.contains(&program.text.as_str()) && is_name(1) => {
                match RUNNING_SUBCOMMANDS.contains(&second.text.as_str()) {
                    false => 2,
                    true if is_name(2) => 3,
                    true => self.words.len(),
                }
            }
            [_] if wrappers::runs_anything(self.program()) || WITH_SUBCOMMANDS.contains(&self.program()) => {
                return None;
            }
            all => all.len(),
        };
        let words = self.words[..length].iter().map(|word| word.is_literal.then(|| word.text.clone()));
        let rule = kind(words.collect::<Option<Vec<_>>>().filter(|words| !words.is_empty())?);
        // Only a rule that means the same once it is saved.
        rule.to_string().parse().ok().filter(|saved| *saved == rule)
    }
}

fn file_name(program: &str) -> &str {
    Path::new(program).file_name().and_then(|name| name.to_str()).unwrap_or(program)
}

#[cfg(test)]
mod tests;
