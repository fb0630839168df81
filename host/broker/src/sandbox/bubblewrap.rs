//! Confines a process with bubblewrap.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Confinement;

pub struct Bubblewrap(PathBuf);

impl Bubblewrap {
    /// The usual places come first, and a copy in the workspace, which a tool could have written,
    /// never counts.
    pub fn find(workspace: &Path) -> Option<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = ["/usr/bin", "/bin"].map(PathBuf::from).into_iter().chain(std::env::split_paths(&path));
        let is_program =
            |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
        let mut programs =
            folders.filter(|folder| folder.is_absolute()).filter_map(|folder| folder.join("bwrap").canonicalize().ok());
        programs.find(|program| is_program(program) && !program.starts_with(workspace)).map(Self)
    }

    /// The command line that runs `argv` confined.
    pub fn wrap(&self, confinement: &Confinement, workdir: &Path, argv: &[String]) -> Vec<OsString> {
        let mut line = CommandLine(vec![self.0.clone().into()]);
        // Root would otherwise keep the capabilities that undo these mounts.
        line.words(["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]);
        line.system(confinement);
        line.workspace(confinement);
        line.hide(confinement);
        line.words(["--proc", "/proc", "--chdir"]).words([workdir]).words(["--"]).words(argv);
        line.0
    }
}

struct CommandLine(Vec<OsString>);

impl CommandLine {
    fn words(&mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.0.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    fn bind(&mut self, how: &str, path: &Path) {
        self.words([how]).words([path, path]);
    }

    /// A socket works through a read-only mount, so the folders where services put theirs are replaced.
    fn system(&mut self, confinement: &Confinement) {
        self.words(["--ro-bind", "/", "/", "--dev", "/dev"]);
        if Path::new("/run").is_dir() {
            self.words(["--tmpfs", "/run"]);
        }
        // NixOS keeps its programs here.
        if Path::new("/run/current-system").exists() {
            self.bind("--ro-bind", Path::new("/run/current-system"));
        }
        self.words(["--bind"]).words([&confinement.temporary]).words(["/tmp"]);
        // As a mount point, the way to the workspace cannot be swapped for a link between commands.
        if let Some(top) = top_in_tmp(&confinement.workspace).filter(|top| *top != confinement.workspace) {
            self.bind("--ro-bind", top);
        }
    }

    fn workspace(&mut self, Confinement { workspace, readable, writable, read_only, hidden, .. }: &Confinement) {
        let is_writable = |path: &Path| writable.iter().any(|top| path.starts_with(top));
        let is_covered = readable.contains(workspace) || writable.contains(workspace);
        if !is_covered {
            self.words(["--tmpfs"]).words([workspace]);
        }
        readable.iter().filter(|path| !is_writable(path)).for_each(|path| self.bind("--ro-bind", path));
        writable.iter().for_each(|path| self.bind("--bind", path));
        if !is_covered {
            self.words(["--remount-ro"]).words([workspace]);
        }

        // A guarded file could otherwise be moved away with its folder, and made anew.
        let above = read_only.iter().chain(hidden).flat_map(|path| path.ancestors().skip(1));
        let mut pinned: Vec<&Path> = above.filter(|folder| is_writable(folder) && folder != workspace).collect();
        pinned.sort_unstable();
        pinned.dedup();
        pinned.into_iter().for_each(|folder| self.bind("--bind", folder));
        read_only.iter().filter(|path| is_writable(path)).for_each(|path| self.bind("--ro-bind", path));
    }

    fn hide(&mut self, Confinement { workspace, readable, writable, hidden, .. }: &Confinement) {
        let is_visible = |path: &Path| {
            if path.starts_with(workspace) {
                readable.iter().chain(writable).any(|top| path.starts_with(top))
            } else {
                !path.starts_with("/run") && top_in_tmp(path).is_none_or(|top| workspace.starts_with(top))
            }
        };
        let is_outermost = |path: &Path| !hidden.iter().any(|other| other != path && path.starts_with(other));
        for path in hidden.iter().filter(|path| is_visible(path) && is_outermost(path)) {
            if path.is_dir() {
                self.words(["--tmpfs"]).words([path]);
            } else if path.exists() {
                self.words(["--ro-bind", "/dev/null"]).words([path]);
            }
        }
    }
}

/// `/tmp/a` for `/tmp/a/b`.
fn top_in_tmp(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.parent() == Some(Path::new("/tmp")))
}
