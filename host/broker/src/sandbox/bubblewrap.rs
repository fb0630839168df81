//! Confines a process with bubblewrap.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Confinement;

pub struct Bubblewrap(PathBuf);

impl Bubblewrap {
    /// The usual places come first, and a copy that a tool could have written never counts.
    pub fn find(is_within_reach: impl Fn(&Path) -> bool) -> Option<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = ["/usr/bin", "/bin"].map(PathBuf::from).into_iter().chain(std::env::split_paths(&path));
        let is_program =
            |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
        let mut programs =
            folders.filter(|folder| folder.is_absolute()).filter_map(|folder| folder.join("bwrap").canonicalize().ok());
        programs.find(|program| is_program(program) && !is_within_reach(program)).map(Self)
    }

    /// The command line that runs `argv` confined.
    pub fn wrap(&self, confinement: &Confinement, workdir: &Path, argv: &[String]) -> Vec<OsString> {
        let mut line = CommandLine(vec![self.0.clone().into()]);
        // Root would otherwise keep the capabilities that undo these mounts.
        line.words(["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]);
        line.words(["--ro-bind", "/", "/", "--dev", "/dev"]);
        // A socket works through a read-only mount, so the folders where services put theirs are replaced.
        if Path::new("/run").is_dir() {
            line.words(["--tmpfs", "/run"]);
        }
        // NixOS keeps its programs here.
        if Path::new("/run/current-system").exists() {
            line.words(["--ro-bind", "/run/current-system", "/run/current-system"]);
        }
        line.words(["--bind"]).words([&confinement.temporary]).words(["/tmp"]);

        let Mounts(mounts) = Mounts::plan(confinement);
        for (path, mount) in &mounts {
            match mount {
                Mount::ReadOnly => line.words(["--ro-bind"]).words([path, path]),
                Mount::Writable => line.words(["--bind"]).words([path, path]),
                // Git would take the files of an empty folder for deleted, and commit that.
                Mount::Hidden if path.is_dir() && confinement.hidden.iter().any(|hidden| hidden == path) => {
                    line.words(["--perms", "0000", "--tmpfs"]).words([path])
                }
                Mount::Hidden if path.is_dir() => line.words(["--tmpfs"]).words([path]),
                Mount::Hidden => line.words(["--ro-bind", "/dev/null"]).words([path]),
            };
        }
        // Only now that nothing more is to be mounted in them. A write there must fail, not vanish.
        let is_workplace = |path: &Path| confinement.folders.iter().any(|folder| path.starts_with(folder));
        for (path, _) in
            mounts.iter().filter(|(path, mount)| **mount == Mount::Hidden && is_workplace(path) && path.is_dir())
        {
            line.words(["--remount-ro"]).words([path]);
        }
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
}

#[derive(Clone, Copy, PartialEq)]
enum Mount {
    ReadOnly,
    Writable,
    Hidden,
}

/// In path order, which puts each mount after those around it.
struct Mounts<'a>(BTreeMap<&'a Path, Mount>);

impl<'a> Mounts<'a> {
    fn plan(Confinement { folders, readable, writable, read_only, hidden, .. }: &'a Confinement) -> Self {
        let mut mounts = Self(BTreeMap::new());
        // As a mount point, the way to a folder cannot be swapped for a link between commands.
        mounts.0.extend(folders.iter().filter_map(|folder| top_in_tmp(folder)).map(|top| (top, Mount::ReadOnly)));
        // One within the workspace goes by the workspace's own scopes.
        let is_outermost = |(index, folder): &(usize, &PathBuf)| *index == 0 || !folder.starts_with(&folders[0]);
        mounts.0.extend(folders.iter().enumerate().filter(is_outermost).map(|(_, folder)| (&**folder, Mount::Hidden)));
        mounts.0.extend(readable.iter().map(|top| (&**top, Mount::ReadOnly)));
        mounts.0.extend(writable.iter().map(|top| (&**top, Mount::Writable)));

        for path in read_only {
            if mounts.at(path) == Mount::Writable {
                mounts.0.insert(path, Mount::ReadOnly);
            }
        }
        for path in hidden.iter().filter(|path| path.exists()) {
            mounts.0.retain(|other, _| *other == path || !other.starts_with(path));
            if mounts.at(path) != Mount::Hidden {
                mounts.0.insert(path, Mount::Hidden);
            }
        }
        // A mount could otherwise be moved away with a folder above it, and its name be used anew.
        let above: Vec<&Path> = mounts.0.keys().flat_map(|path| path.ancestors().skip(1)).collect();
        for folder in above {
            if mounts.at(folder) == Mount::Writable {
                mounts.0.insert(folder, Mount::Writable);
            }
        }
        mounts
    }

    /// How `path` appears, as things stand.
    fn at(&self, path: &Path) -> Mount {
        let is_replaced = || ["/tmp", "/run", "/dev", "/proc"].iter().any(|top| path.starts_with(top));
        let nearest = path.ancestors().find_map(|above| self.0.get(above).copied());
        nearest.unwrap_or_else(|| if is_replaced() { Mount::Hidden } else { Mount::ReadOnly })
    }
}

/// `/tmp/a` for `/tmp/a/b`.
fn top_in_tmp(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.parent() == Some(Path::new("/tmp")))
}
