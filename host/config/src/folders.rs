//! Folders besides the workspace.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::Environment;

/// A variable that names a tool's home, that home's usual place, and the sources below it. The
/// rest of such a home may hold credentials.
const DEPENDENCY_SOURCES: [(&str, &str, &str); 9] = [
    ("CARGO_HOME", ".cargo", "registry/src"),
    ("CARGO_HOME", ".cargo", "git/checkouts"),
    ("RUSTUP_HOME", ".rustup", "toolchains"),
    ("GOMODCACHE", "", ""),
    ("GOPATH", "go", "pkg/mod"),
    ("VIRTUAL_ENV", "", "lib"),
    ("", ".m2", "repository"),
    ("GRADLE_USER_HOME", ".gradle", "caches/modules-2"),
    ("NUGET_PACKAGES", ".nuget/packages", ""),
];

/// A folder that tools may work in. It parses from `DIR`, `DIR:rw` or `DIR:ro`.
#[derive(Clone, Debug)]
pub struct AddedFolder {
    #[doc(hidden)]
    pub path: PathBuf,
    #[doc(hidden)]
    pub is_writable: bool,
}

impl AddedFolder {
    /// Writing there also takes a mode that allows it.
    pub fn new(path: impl Into<PathBuf>, is_writable: bool) -> Self {
        Self { path: path.into(), is_writable }
    }
}

impl FromStr for AddedFolder {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text.rsplit_once(':') {
            Some((path, access @ ("ro" | "rw"))) => Self::new(path, access == "rw"),
            _ => Self::new(text, true),
        })
    }
}

/// `REEVE_ADD_DIRS`: folders apart by colons or commas, each perhaps with `:ro` or `:rw`.
pub(crate) fn from_variable(list: &str) -> Vec<AddedFolder> {
    let mut folders: Vec<AddedFolder> = Vec::new();
    for word in list.split([':', ',']).filter(|word| !word.is_empty()) {
        match (word, folders.last_mut()) {
            ("ro" | "rw", Some(last)) => last.is_writable = word == "rw",
            _ => folders.push(AddedFolder::new(word, true)),
        }
    }
    folders
}

/// The caches of dependencies' source that exist on this machine, resolved. An empty one is left out: the
/// sandbox makes such folders, which must not change what the model is told in the next run.
pub(crate) fn dependency_sources(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let home = crate::user_home();
    DEPENDENCY_SOURCES.into_iter().filter_map(move |(variable, usual, below)| {
        let usual = || home.as_ref().filter(|_| !usual.is_empty()).map(|home| home.join(usual));
        let top = environment.get(variable).map(PathBuf::from).filter(|path| path.is_absolute()).or_else(usual)?;
        top.join(below).canonicalize().ok().filter(|folder| folder.read_dir().is_ok_and(|mut all| all.next().is_some()))
    })
}

/// A path as written in a file or a variable, where no shell has expanded `~`.
pub(crate) fn locate(base: &Path, path: &Path) -> PathBuf {
    let from_home = path.strip_prefix("~").ok().and_then(|rest| Some(crate::user_home()?.join(rest)));
    from_home.unwrap_or(base.join(path))
}

/// A word of a command, in which `~/` stands for the user's home as it would in a shell.
pub(crate) fn expand_home(word: String) -> String {
    if word.starts_with("~/") { locate(Path::new(""), word.as_ref()).to_string_lossy().into() } else { word }
}
