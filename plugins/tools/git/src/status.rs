//! `git_status`.

use file_common::count;
use reeve_plugin::{Arguments, Output, Result};

use crate::changes::kind_of;
use crate::command::fields;
use crate::names::shown;
use crate::repository::Repository;
use crate::{WITHHELD, page, safety};

/// For each group, so that a flood of untracked files hides nothing else.
const GROUP_BYTES: usize = 8 << 10;
const GROUPS: [&str; 4] = ["Conflicts", "Staged", "Unstaged", "Untracked"];
/// The reference that git keeps during each. A rebase's can outlive it, but then HEAD is on a branch.
const OPERATIONS: [(&str, &str); 5] = [
    ("REBASE_HEAD", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("refs/bisect/bad", "bisection"),
];

#[derive(Arguments)]
pub struct Status {
    /// Only this file or folder, which may be in a submodule or another repository.
    #[argument(alias = "file_path")]
    path: Option<String>,
}

/// A file's record in `--porcelain=v2`.
struct Record<'a> {
    kind: u8,
    /// What happened to it in the index, and in the working tree.
    state: &'a [u8],
    name: &'a [u8],
    origin: Option<&'a [u8]>,
}

pub fn git_status(Status { path }: Status) -> Result<Output> {
    let repository = Repository::around(path)?;
    let format = ["status", "--porcelain=v2", "-z", "--branch", "--show-stash", "--untracked-files=normal"];
    let printed =
        repository.git.output(&[&format[..], &[safety::SUBMODULE_OPTION, "--", &repository.pathspec]].concat())?;
    let (headers, records) = parse(&printed, &repository.prefix);
    let header = |name: &str| headers.iter().find_map(|header| header.strip_prefix(name)?.strip_prefix(' '));
    let branch = header("branch.head").filter(|name| *name != "(detached)");

    let mut text = position(branch, header);
    text.extend(operation(&repository, branch.is_none())?.map(|name| format!("A {name} is in progress.\n")));
    text.extend(header("stash").map(|number| format!("Stashes: {number}\n")));

    let names: Vec<&[u8]> = records.iter().flat_map(|file| [file.name, file.origin.unwrap_or(file.name)]).collect();
    let (verdicts, mut groups) = (repository.may_read(&names)?, GROUPS.map(|_| String::new()));
    let mut changed = 0;
    for (record, verdicts) in records.iter().zip(verdicts.chunks(2)).filter(|(_, verdicts)| verdicts[0]) {
        let show = |name| shown(&repository.path_of(name));
        let origin = record.origin.filter(|_| !verdicts.contains(&false)).map(show);
        file_under(&mut groups, record, &show(record.name), origin);
        changed += 1;
    }
    for (heading, lines) in GROUPS.iter().zip(&groups).filter(|(_, lines)| !lines.is_empty()) {
        let page = page::of(lines, 1, GROUP_BYTES);
        text += &format!("{heading} ({}):\n{}", page.total, page.text);
        if page.last < page.total {
            text += &format!("  [{} more. Give a `path` to see them.]\n", page.total - page.last);
        }
    }
    text.extend((changed == 0).then(|| format!("No changes{}.\n", repository.scope)));
    text.extend(verdicts.contains(&false).then_some(WITHHELD));
    Ok(Output::new(format!("Checked {} ({})", branch.unwrap_or("HEAD"), count(changed, "change")), text))
}

fn parse<'a>(printed: &'a [u8], prefix: &[u8]) -> (Vec<String>, Vec<Record<'a>>) {
    let (mut fields, mut headers, mut records) = (fields(printed), Vec::new(), Vec::new());
    let below = |name: &'a [u8]| name.strip_prefix(prefix).map(|rest| if rest.is_empty() { b"./" } else { rest });
    while let Some(field) = fields.next() {
        let (kind, columns) = match field {
            [b'#', b' ', header @ ..] => {
                headers.push(String::from_utf8_lossy(header).into());
                continue;
            }
            [b'1', ..] => (b'1', 9),
            [b'2', ..] => (b'2', 10),
            [b'u', ..] => (b'u', 11),
            _ => (b'?', 2),
        };
        let origin = (kind == b'2').then(|| fields.next()).flatten().and_then(below);
        let name = field.splitn(columns, |&byte| byte == b' ').last().and_then(below);
        records.extend(name.map(|name| Record { kind, state: field.get(2..4).unwrap_or_default(), name, origin }));
    }
    (headers, records)
}

fn position<'a>(branch: Option<&str>, header: impl Fn(&str) -> Option<&'a str>) -> String {
    let commit = header("branch.oid").filter(|commit| *commit != "(initial)");
    let place = match (branch, commit.map(|commit| commit.get(..10).unwrap_or(commit))) {
        (Some(branch), Some(commit)) => format!("On branch {branch} at {commit}"),
        (Some(branch), None) => format!("On branch {branch}, with no commits yet"),
        (None, commit) => format!("HEAD is detached at {}", commit.unwrap_or("no commit")),
    };
    let distance = header("branch.ab").and_then(|counts| counts.strip_prefix('+')?.split_once(" -"));
    match (header("branch.upstream"), distance) {
        (None, _) => format!("{place}.\n"),
        (Some(upstream), None) => format!("{place}; its upstream {upstream} is gone.\n"),
        (Some(upstream), Some(("0", "0"))) => format!("{place}, up to date with {upstream}.\n"),
        (Some(upstream), Some((ahead, behind))) => {
            format!("{place}, {ahead} ahead of and {behind} behind {upstream}.\n")
        }
    }
}

/// Asks git, since a linked worktree keeps these outside the workspace.
fn operation(repository: &Repository, is_detached: bool) -> Result<Option<&'static str>> {
    let candidates = &OPERATIONS[usize::from(!is_detached)..];
    let references: String = candidates.iter().flat_map(|(reference, _)| [reference, "\n"]).collect();
    let kinds = repository.git.run(&["cat-file", "--batch-check=%(objecttype)"], Some(&references))?.bytes;
    let mut answers = kinds.split(|&byte| byte == b'\n').zip(candidates);
    Ok(answers.find(|(kind, _)| matches!(*kind, b"commit" | b"tag")).map(|(_, (_, name))| *name))
}

fn file_under(groups: &mut [String; 4], record: &Record, path: &str, origin: Option<String>) {
    let [conflicts, staged, unstaged, untracked] = groups;
    match record.kind {
        b'?' => *untracked += &format!("  {path}\n"),
        b'u' => *conflicts += &format!("  {}: {path}\n", conflict(record.state)),
        _ => {
            for (group, &letter) in [staged, unstaged].into_iter().zip(record.state) {
                match (letter, &origin) {
                    (b'.', _) => {}
                    (b'R' | b'C', Some(origin)) => *group += &format!("  {}: {origin} -> {path}\n", kind_of(letter)),
                    _ => *group += &format!("  {}: {path}\n", kind_of(letter)),
                }
            }
        }
    }
}

fn conflict(state: &[u8]) -> &'static str {
    match state {
        b"AA" => "both added",
        b"DD" => "both deleted",
        b"AU" => "added by us",
        b"UA" => "added by them",
        b"DU" => "deleted by us",
        b"UD" => "deleted by them",
        _ => "both modified",
    }
}
