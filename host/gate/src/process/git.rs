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
