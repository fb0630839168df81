//! Commands and flags, against `--help`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use super::{Page, assert_none};
use crate::world::World;

/// Flags of other programs that the manual speaks of by themselves.
const FOREIGN_FLAGS: [&str; 6] =
    ["--collect-only", "--enable-auto-tool-choice", "--git", "--jinja", "--root", "--tool-call-parser"];

static REEVE: LazyLock<Help> = LazyLock::new(|| Help::of(&World::new(), &[]));

struct Help {
    flags: BTreeSet<String>,
    /// The spellings of each.
    options: Vec<Vec<String>>,
    commands: BTreeMap<String, Help>,
}

impl Help {
    fn of(world: &World, path: &[&str]) -> Self {
        let text = world.reeve(&[path, &["--help"]].concat()).expect(0).stdout;
        let options = text.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let spellings = |line: &str| line.split_whitespace().map_while(flag_in).map(String::from).collect();
        let options: Vec<Vec<String>> = options.map(spellings).collect();
        let listed = text.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        Self {
            flags: options.concat().into_iter().collect(),
            options,
            commands: names
                .filter(|name| *name != "help")
                .map(|name| (name.into(), Self::of(world, &[path, &[name]].concat())))
                .collect(),
        }
    }

    /// This command and those under it, each with the words that lead to it.
    fn all(&self, path: String) -> Vec<(String, &Self)> {
        let under = self.commands.iter().flat_map(|(name, help)| help.all(format!("{path} {name}")));
        let mut all = Vec::from_iter(under);
        all.push((path, self));
        all
    }

    /// The first word after `reeve` that it would not take.
    fn fault<'a>(&self, words: &'a str) -> Option<&'a str> {
        let (mut help, mut has_arguments) = (self, false);
        let unquoted = words.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace);
        for word in unquoted.take_while(|word| !["--", "|", "&&", "||", ">"].contains(word)) {
            let is_name = word.chars().all(|character| character.is_ascii_lowercase() || character == '-');
            match (flag_in(word), help.commands.get(word)) {
                (Some(flag), _) if !help.flags.contains(flag) => return Some(flag),
                (Some(_), _) => has_arguments = true,
                (None, Some(under)) => help = under,
                (None, None) if is_name && !has_arguments && !help.commands.is_empty() => return Some(word),
                (None, None) => has_arguments = true,
            }
        }
        None
    }
}

fn flag_in(word: &str) -> Option<&str> {
    let mut parts =
        word.trim_start_matches('[').split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    parts.next().filter(|flag| flag.starts_with('-') && flag.contains(char::is_alphabetic))
}

#[test]
fn every_command_line_in_the_manual_is_one_that_reeve_takes() {
    assert_eq!(
        ["session undone", "run --allow-writes", "run -f - 'A --b'"].map(|line| REEVE.fault(line)),
        [Some("undone"), Some("--allow-writes"), None]
    );
    let known: BTreeSet<&String> = REEVE.all(String::new()).into_iter().flat_map(|(_, help)| &help.flags).collect();
    let mut faults = Vec::new();
    for page in Page::all() {
        for code in page.code() {
            let uses = format!(" {}", code.replace("$(", " "));
            let mut wrong = Vec::from_iter(uses.split(" reeve ").skip(1).filter_map(|words| REEVE.fault(words)));
            // That page's own flags are those of the harness.
            let is_alone = code.starts_with("--") && page.name() != "evaluation.md";
            let alone = code.split_whitespace().filter_map(flag_in).filter(|_| is_alone);
            wrong.extend(alone.filter(|flag| !known.contains(&flag.to_string()) && !FOREIGN_FLAGS.contains(flag)));
            faults.extend(wrong.into_iter().map(|word| format!("{}: `{word}` in `{code}`", page.name())));
        }
    }
    assert_none(faults);
}

#[test]
fn every_command_and_flag_is_in_the_manual() {
    let pages: Vec<Vec<String>> = Page::all().iter().map(Page::code).collect();
    let has_word = |page: &[String], wanted: &str| {
        page.iter()
            .flat_map(|code| code.split([' ', '\n', '[', ']', '|', '\\', '/', '=', ',']))
            .any(|word| word == wanted)
    };
    let mut faults = BTreeSet::new();
    for (path, help) in REEVE.all("reeve".into()) {
        if !pages.iter().any(|page| path.split(' ').all(|word| has_word(page, word))) {
            faults.insert(format!("no page has `{path}`"));
        }
        let is_known = |flag: &String| ["-h", "-V"].contains(&&**flag) || pages.iter().any(|page| has_word(page, flag));
        let unknown =
            help.options.iter().filter(|spellings| !spellings.iter().any(is_known)).flat_map(|all| all.last());
        faults.extend(unknown.map(|flag| format!("no page has `{flag}`, of `{path}`")));
    }
    assert_none(faults);
}
