//! The files through which git runs code, which commands may not change although they may commit.

use std::fs;
use std::path::{Path, PathBuf};

use reeve_broker::files::{LastLink, resolve};
use reeve_policy::Authority;

/// In each of a repository's git folders. `commondir` would send git to another's hooks and config.
const CONTROLS: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];
/// Submodules nest, and a link must not make that endless.
const MAX_DEPTH: usize = 6;

/// Guards the files that a repository's configuration makes as potent as itself.
pub fn protect_git(authority: &mut Authority) {
    let named: Vec<PathBuf> = authority.work_folders().flat_map(named_in_config).collect();
    authority.guarded.extend(named);
}

/// `core.hooksPath`, and included files.
fn named_in_config(folder: &Path) -> Vec<PathBuf> {
    let git = folder.join(".git");
    let text =
        git.join("config").is_file().then(|| fs::read_to_string(git.join("config")).ok()).flatten().unwrap_or_default();
    let (mut named, mut is_including) = (Vec::new(), false);
    for line in text.lines().map(str::trim) {
        if line.starts_with('[') {
            is_including = line.to_ascii_lowercase().starts_with("[include");
        }
        let Some((key, value)) = line.split_once('=') else { continue };
        let base = match key.trim().to_ascii_lowercase().as_str() {
            "hookspath" => folder,
            "path" if is_including => &git,
            _ => continue,
        };
        let path = resolve(base, &crate::pass::from_home(value.trim().trim_matches('"')), LastLink::Follow);
        named.extend(path.ok().filter(|path| !folder.starts_with(path)));
    }
    named
}

/// Those of the repository at `folder`, whether they exist or not. With no repository there, a
/// command is free to make one.
pub fn controls(folder: &Path) -> Vec<PathBuf> {
    let (git, mut found) = (folder.join(".git"), Vec::new());
    if git.is_file() {
        found.push(git);
    } else {
        collect(&git, 0, &mut found);
    }
    found
}

fn collect(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    let is_git_folder = folder.join("HEAD").is_file();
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
