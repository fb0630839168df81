//! Which of a home's files belong in a backup.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use reeve_store::{DATABASE_FILE, LOCKS_FOLDER, RESTORE_MARK, STAGING_FOLDER};
use serde::{Deserialize, Serialize};

use super::{BACKUPS_FOLDER, SCRATCH_PREFIX, failed};
use crate::Error;

pub const CONFIG_FILE: &str = "config.toml";
pub const PLUGIN_LIST: &str = "plugins/installed.toml";
const FILES: [&str; 3] = [CONFIG_FILE, "grants.toml", "history.jsonl"];
/// The user's own rules, and the files that plugins take settings from.
const FILE_ENDINGS: [&str; 2] = [".md", "-rules.toml"];
const FOLDERS: [&str; 4] = ["hooks", "memory", "plugins", "skills"];
/// Also ends a circle of links.
const MAX_DEPTH: usize = 32;
pub const MAX_FILES: usize = 100_000;

/// Something that a backup does not have.
#[derive(Clone, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

enum Verdict {
    Kept,
    /// Nobody would ask where it is.
    Passing,
    LeftOut(&'static str),
}

/// By its name alone, which is relative to the home. The database is no part of this.
fn judge(name: &str) -> Verdict {
    let parts: Vec<&str> = name.split('/').collect();
    let has = |test: fn(&str) -> bool| parts.iter().any(|part| test(part));
    match parts[..] {
        _ if parts.len() > MAX_DEPTH => Verdict::LeftOut("it lies too deep"),
        _ if has(|part| matches!(part, "" | "." | "..") || part.contains('\0')) => Verdict::Passing,
        _ if has(|part| part.starts_with(".env") || part.starts_with("config.toml.bak")) => {
            Verdict::LeftOut("it may hold keys")
        }
        _ if has(|part| part == ".git") => Verdict::LeftOut("a repository's settings may hold a token"),
        _ if has(|part| [".tmp", ".manifests-", SCRATCH_PREFIX].iter().any(|start| part.starts_with(start))) => {
            Verdict::Passing
        }
        [file] if FILES.contains(&file) || FILE_ENDINGS.iter().any(|ending| file.ends_with(ending)) => Verdict::Kept,
        [folder, ..] if FOLDERS.contains(&folder) => Verdict::Kept,
        [LOCKS_FOLDER | STAGING_FOLDER | RESTORE_MARK | "mcp-reload"] => Verdict::Passing,
        [file] if file == DATABASE_FILE || file.starts_with("reeve.db-") => Verdict::Passing,
        ["cache"] => Verdict::LeftOut("it is made again when needed"),
        ["logs"] => Verdict::LeftOut("logs are not backed up"),
        [BACKUPS_FOLDER] => Verdict::LeftOut("it holds earlier backups"),
        ["mcp"] => Verdict::LeftOut("MCP servers may keep tokens there"),
        _ => Verdict::LeftOut("it is not one of Reeve's files"),
    }
}

/// Whether a backup may have a file of this name. No such name leads out of the home.
pub fn is_kept(name: &str) -> bool {
    matches!(judge(name), Verdict::Kept) && !FOLDERS.contains(&name)
}

#[derive(Default)]
pub struct Survey {
    /// Relative to the home.
    pub files: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl Survey {
    pub fn of(home: &Path) -> Result<Self, Error> {
        let mut survey = Self::default();
        survey.add_folder(home, "", &mut Vec::new()).map(|()| survey)
    }

    /// `above` has the resolved path of each folder on the way here.
    fn add_folder(&mut self, folder: &Path, prefix: &str, above: &mut Vec<PathBuf>) -> Result<(), Error> {
        let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        let mut names: Vec<_> = match entries {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            names => names.map_err(failed("read", folder))?,
        };
        names.sort();
        above.push(folder.canonicalize().map_err(failed("read", folder))?);
        for file_name in names {
            let (path, name) = (folder.join(&file_name), format!("{prefix}{}", file_name.to_string_lossy()));
            let reason = match judge(&name) {
                Verdict::Passing => continue,
                Verdict::LeftOut(reason) => reason,
                Verdict::Kept if file_name.to_str().is_none() => "its name is not UTF-8",
                Verdict::Kept if path.is_symlink() && !is_followed(&path, above) => "it is a link that leads elsewhere",
                Verdict::Kept if path.is_dir() => {
                    self.add_folder(&path, &format!("{name}/"), above)?;
                    continue;
                }
                Verdict::Kept if !path.is_file() || !is_kept(&name) => "it is not a regular file",
                Verdict::Kept if self.files.len() == MAX_FILES => {
                    let problem = format!("a backup holds {MAX_FILES} files at most; move some out of");
                    return Err(Error::Setup(format!("{problem} {}", folder.display())));
                }
                Verdict::Kept => {
                    self.files.push(name);
                    continue;
                }
            };
            self.left_out.push(LeftOut { path: name, reason: reason.into() });
        }
        above.pop();
        Ok(())
    }
}

/// Settings, skills and notes are often links into a repository of dotfiles. A link within a skill could lead to any key.
fn is_followed(link: &Path, above: &[PathBuf]) -> bool {
    let Ok(target) = link.canonicalize() else { return false };
    let is_markdown = |path: &Path| path.extension().is_some_and(|extension| extension == "md");
    let within_home = target.strip_prefix(&above[0]).ok().map(Path::to_string_lossy);
    above.iter().all(|folder| !folder.starts_with(&target))
        && !target.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".env"))
        && within_home.is_none_or(|name| name != CONFIG_FILE && matches!(judge(&name), Verdict::Kept))
        && above.get(2).is_none_or(|skill| target.starts_with(skill) || (is_markdown(link) && is_markdown(&target)))
}
