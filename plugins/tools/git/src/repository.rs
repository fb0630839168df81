//! The repository around a path, and the part of it that was asked about.

use reeve_plugin::Result;
use reeve_plugin::files::{self, ErrorKind, Kind};

use crate::command::Git;
use crate::safety;

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
/// As many as the host judges at once.
const PATHS_AT_ONCE: usize = 10_000;
/// So that names read as they are written, and a file that was only touched is not a change.
const PRESENTATION: [&str; 4] = ["-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=true"];

pub struct Repository {
    pub git: Git,
    /// Turns a name in git's folder into a path for the other tools: empty, or ending in `/`.
    pub lead: String,
    /// The way from the top of the repository to git's folder.
    pub prefix: Vec<u8>,
    pub pathspec: String,
    /// `HEAD`, or the empty tree before the first commit.
    pub head: &'static str,
    /// Follows "No changes", so that a mistyped path does not pass for an unchanged one.
    pub scope: String,
}

impl Repository {
    /// Git runs in the nearest folder of `path`, so a submodule or a nested repository answers for itself.
    pub fn around(path: Option<String>) -> Result<Self> {
        let path = path.filter(|path| !path.is_empty()).unwrap_or_else(|| ".".into());
        let (folder, rest, exists) = nearest_folder(&path)?;
        let mut git = Git { folder, options: Vec::new() };
        git.options = safety::options(&git.output(&["config", "--list", "--name-only", "-z"])?)?;
        git.options.extend(PRESENTATION.map(String::from));

        let question = ["rev-parse", "--is-inside-work-tree", "--show-object-format", "--show-prefix"];
        let answer = git.run(&[&question[..], &["--verify", "--quiet", "HEAD"]].concat(), None)?;
        let place = if git.folder == "." { "The workspace" } else { &git.folder };
        let facts = match (answer.code, answer.bytes.strip_prefix(b"true\n")) {
            (Some(0 | 1), Some(facts)) => facts,
            (Some(0 | 1), None) => return Err(format!("{place} is not in a repository's working tree.").into()),
            _ if answer.complaint.contains("not a git repository") => {
                return Err(format!(
                    "{place} is not in a git repository, or the repository begins above the folders that can be \
                     read. If there is one in a folder below, give that as `path`."
                )
                .into());
            }
            _ if answer.complaint.contains(safety::NO_FETCH) => {
                return Err("This is a partial clone, and only git 2.45 or later can be kept from running its \
                    remote's programs. Use shell_exec, or ask the user to upgrade git."
                    .into());
            }
            _ => return Err(answer.failure()),
        };
        // The prefix may itself hold line breaks.
        let lines: Vec<&[u8]> = facts.split(|&byte| byte == b'\n').collect();
        let (head, prefix) = match (answer.code, &lines[..]) {
            (Some(0), [_, prefix @ .., _, _]) => ("HEAD", prefix),
            (_, [b"sha256", prefix @ .., _]) => (EMPTY_TREE_SHA256, prefix),
            (_, [_, prefix @ .., _]) => (EMPTY_TREE_SHA1, prefix),
            _ => return Err(answer.failure()),
        };
        Ok(Self {
            lead: if git.folder == "." { String::new() } else { format!("{}/", git.folder) },
            prefix: prefix.join(&b'\n'),
            // Nothing that begins so is taken for an option or for pathspec magic.
            pathspec: format!("./{rest}"),
            scope: match exists {
                _ if path == "." => String::new(),
                false if !path.contains('*') => format!(" in {path}, which does not exist"),
                _ => format!(" in {path}"),
            },
            head,
            git,
        })
    }

    pub fn path_of(&self, name: &[u8]) -> String {
        format!("{}{}", self.lead, String::from_utf8_lossy(name))
    }

    /// Git reads its own copies of files, which no rule on paths covers, so each name is judged here.
    pub fn may_read(&self, names: &[&[u8]]) -> Result<Vec<bool>> {
        let mut verdicts = Vec::new();
        for some in names.chunks(PATHS_AT_ONCE) {
            let paths: Vec<String> = some.iter().map(|name| literal(&self.path_of(name))).collect();
            verdicts.extend(files::may_read(&paths)?);
        }
        Ok(verdicts)
    }
}

/// Keeps the host from taking a folder named `~` for the home.
pub fn literal(path: &str) -> String {
    if path.starts_with('~') { format!("./{path}") } else { path.into() }
}

/// The deepest existing folder of `path`, the rest of it, and whether all of it exists.
fn nearest_folder(path: &str) -> Result<(String, String, bool)> {
    let (mut folder, mut rest, mut exists) = (path.to_owned(), Vec::new(), true);
    loop {
        match files::stat(&folder) {
            Ok(entry) if entry.kind == Kind::Directory => return Ok((entry.path, rest.join("/"), exists)),
            Ok(_) => {}
            Err(error) if error.kind == ErrorKind::NotFound && folder != "." => exists = false,
            Err(error) => return Err(error.into()),
        }
        let whole = folder.trim_end_matches('/');
        let (parent, name) = whole.rsplit_once('/').unwrap_or((".", whole));
        if name == ".." {
            return Err(format!("{path} does not exist. Give it without `..`.").into());
        }
        rest.insert(0, name.to_owned());
        folder = if parent.is_empty() { "/" } else { parent }.into();
    }
}
