//! The files through which git runs code, which commands may not change although they may commit.

use std::fs;
use std::path::{Path, PathBuf};

use reeve_broker::files::{LastLink, resolve};

/// In each of a repository's git folders. `commondir` would send git to another's hooks and config.
const CONTROLS: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];
/// Submodules nest, and a link must not make that endless.
const MAX_DEPTH: usize = 6;

/// The files outside `.git` that are as potent as those in it: what its hooks link to, and what
/// its configuration or the user's names.
pub fn controls_elsewhere(folder: &Path) -> Vec<PathBuf> {
    let pointer = text_of(&folder.join(".git"));
    let git = match pointer.strip_prefix("gitdir:").map(|own| folder.join(own.trim())) {
        Some(own) => own.join(text_of(&own.join("commondir")).trim()),
        None if folder.join(".git").is_dir() => folder.join(".git"),
        None => return Vec::new(),
    };
    let users = std::env::home_dir()
        .into_iter()
        .flat_map(|home| [".gitconfig", ".config/git/config"].map(|name| home.join(name)));
    let mut named: Vec<PathBuf> =
        users.chain([git.join("config")]).flat_map(|config| named_in(&config, folder)).collect();
    named.extend(CONTROLS.map(|name| git.join(name)).into_iter().filter(|path| path.is_symlink()));
    let hooks = named
        .iter()
        .chain([&git.join("hooks")])
        .flat_map(fs::read_dir)
        .flatten()
        .flatten()
        .map(|hook| hook.path())
        .collect::<Vec<_>>();
    named.extend(hooks.into_iter().filter(|hook| hook.is_symlink()));
    let targets = named.iter().filter_map(|path| resolve(folder, path, LastLink::Follow).ok());
    targets.filter(|target| !folder.starts_with(target)).collect()
}

/// Empty unless it is a regular file, since reading a pipe would never end.
fn text_of(file: &Path) -> String {
    file.is_file().then(|| fs::read_to_string(file).ok()).flatten().unwrap_or_default()
}

/// `core.hooksPath`, and included files.
fn named_in(config: &Path, folder: &Path) -> Vec<PathBuf> {
    let place = |(key, path): (String, PathBuf)| match key.as_str() {
        "hookspath" => Some(folder.join(path)),
        "include" => Some(config.with_file_name("").join(path)),
        _ => None,
    };
    paths_in(config).into_iter().filter_map(place).collect()
}

/// What git reads because the user's own configuration says so.
pub fn files_named_in(config: &Path) -> Vec<PathBuf> {
    let place =
        |(key, path): (String, PathBuf)| if key == "include" { config.with_file_name("").join(path) } else { path };
    paths_in(config).into_iter().map(place).filter(|path| path.is_absolute()).collect()
}

/// Each with its key in lower case, or `include`.
fn paths_in(config: &Path) -> Vec<(String, PathBuf)> {
    let (mut named, mut is_including) = (Vec::new(), false);
    for line in text_of(config).lines().map(str::trim) {
        if line.starts_with('[') {
            is_including = line.to_ascii_lowercase().starts_with("[include");
        }
        let Some((key, value)) = line.split_once('=') else { continue };
        let value = crate::pass::from_home(value.trim().trim_matches('"'));
        match key.trim().to_ascii_lowercase().as_str() {
            key @ ("hookspath" | "excludesfile" | "attributesfile" | "template" | "templatedir") => {
                named.push((key.into(), value))
            }
            "path" if is_including => named.push(("include".into(), value)),
            _ => {}
        }
    }
    named
}

/// The text of `config`, such that it includes the same files from wherever it is put.
pub fn with_whole_includes(config: &Path, text: &str) -> String {
    let mut is_including = false;
    let mend = |line: &str| {
        if line.trim_start().starts_with('[') {
            is_including = line.trim_start().to_ascii_lowercase().starts_with("[include");
        }
        let path =
            line.split_once('=').filter(|_| is_including && !line.contains('[')).map(|(key, path)| (key, path.trim()));
        match path.filter(|(_, path)| !path.trim_start_matches('"').starts_with(['/', '~'])) {
            Some((key, path)) => format!("{key}= {:?}{path}\n", config.with_file_name("")),
            None => format!("{line}\n"),
        }
    };
    text.lines().map(mend).collect()
}

/// Whether two configurations differ only in what branches track. `git push -u` changes that, it
/// runs no code, and it leads only to a remote that was there already.
pub fn differ_only_in_tracking(before: &[u8], after: &[u8]) -> bool {
    let (Ok(before), Ok(after)) = (str::from_utf8(before), str::from_utf8(after)) else { return false };
    let is_plain = |name: &str| name.chars().all(|letter| letter.is_alphanumeric() || "/._-+@".contains(letter));
    let is_remote = |name: &str| name == "." || before.lines().any(|line| line == format!("[remote \"{name}\"]"));
    let is_branch =
        |line: &str| line.strip_prefix("[branch \"").and_then(|rest| rest.strip_suffix("\"]")).is_some_and(is_plain);
    let is_tracking = |line: &str| match line.trim_start_matches('\t').split_once(" = ") {
        Some(("remote", name)) => is_plain(name) && is_remote(name),
        Some(("merge" | "rebase" | "vscode-merge-base", value)) => is_plain(value),
        _ => false,
    };
    // Each other line with its heading, so that none can move to another.
    let rest = |text: &str| {
        let (mut heading, mut lines) = ("", Vec::new());
        for line in text.lines() {
            heading = if line.trim_start().starts_with('[') { line } else { heading };
            if !(is_branch(heading) && (line == heading || is_tracking(line))) {
                lines.push(format!("{heading}\n{line}"));
            }
        }
        lines
    };
    !after.contains("\\\n") && !after.contains('\r') && rest(before) == rest(after)
}

/// The `.git` file of each of a repository's linked worktrees.
pub fn worktrees(git: &Path) -> Vec<PathBuf> {
    let owns = fs::read_dir(git.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
    let pointer = |own: PathBuf| own.join(text_of(&own.join("gitdir")).trim()).canonicalize().ok();
    owns.filter_map(pointer).filter(|pointer| pointer.ends_with(".git") && pointer.is_file()).collect()
}

/// Those of a git folder, whether they exist or not, or the file that points to one. With no
/// repository there, a command is free to make one.
pub fn controls(git: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    if git.is_file() {
        found.push(git.into());
    } else {
        collect(git, 0, &mut found);
    }
    found
}

fn collect(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    // Not by `HEAD` alone, which a command could move away for a while.
    let is_git_folder = if depth == 0 {
        folder.is_dir()
    } else {
        ["HEAD", "config", "commondir"].iter().any(|name| folder.join(name).is_file())
    };
    if is_git_folder {
        found.extend(CONTROLS.map(|name| folder.join(name)));
    }
    let below =
        if is_git_folder { vec![folder.join("modules"), folder.join("worktrees")] } else { vec![folder.into()] };
    for entry in below.iter().filter(|_| depth < MAX_DEPTH).flat_map(fs::read_dir).flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            collect(&entry.path(), depth + 1, found);
        }
    }
}
