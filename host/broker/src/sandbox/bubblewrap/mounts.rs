//! The file system that bubblewrap is to build.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::TEMPORARY;
use crate::sandbox::confinement::open_exactly;
use crate::sandbox::{Confinement, Layout, View};

#[derive(PartialEq)]
enum Mount {
    ReadOnly,
    Writable,
    /// An empty folder where there would be nothing.
    Folder,
    /// An empty folder over the real one.
    Cover,
    Mask,
    Link(PathBuf),
    /// With the folder that stands in.
    Temporary(PathBuf),
    Devices,
}

/// In path order, which puts each mount after those around it.
#[derive(PartialEq)]
pub struct Mounts(BTreeMap<PathBuf, Mount>);

impl Mounts {
    /// A socket works through a read-only mount, so those of `sockets` that would show are masked.
    pub fn plan(confinement: &Confinement, sockets: &[PathBuf]) -> Self {
        let (layout, mut mounts) = (Layout::of(confinement), BTreeMap::new());
        for (link, target) in confinement.links.iter().filter(|(link, _)| layout.at(link) == View::Unseen) {
            mounts.insert(link.clone(), Mount::Link(target.clone()));
        }
        let empty =
            confinement.empty.iter().filter(|folder| layout.at(folder) == View::Unseen && folder.parent().is_some());
        mounts.extend(empty.map(|folder| (folder.clone(), Mount::Folder)));
        for (path, view) in &layout.0 {
            let mount = match view {
                View::Writable => Mount::Writable,
                View::ReadOnly => Mount::ReadOnly,
                View::Unseen if layout.around(path) == View::Unseen => Mount::Folder,
                View::Unseen => Mount::Cover,
                View::Masked => Mount::Mask,
            };
            mounts.insert(path.clone(), mount);
        }
        let shown = sockets.iter().filter(|socket| layout.at(socket) >= View::ReadOnly);
        mounts
            .extend(shown.filter(|socket| super::sockets::exists(socket)).map(|socket| (socket.clone(), Mount::Mask)));

        let above: Vec<PathBuf> = mounts.keys().flat_map(|path| path.ancestors()).map(PathBuf::from).collect();
        for folder in above {
            // A mount could otherwise be moved away with a folder above it, and its name be used anew.
            if layout.at(&folder) == View::Writable {
                mounts.entry(folder).or_insert(Mount::Writable);
            } else if folder.parent() == Some(Path::new(TEMPORARY)) && layout.at(&folder) == View::Unseen {
                mounts.insert(folder, Mount::Cover);
            }
        }
        // Services keep their sockets here, and only a workspace of `/` would show it.
        if layout.at(Path::new("/run")) >= View::ReadOnly {
            mounts.insert("/run".into(), Mount::Cover);
        }
        mounts.extend([("/dev".into(), Mount::Devices), ("/proc".into(), Mount::Folder)]);
        if !layout.0.contains_key(Path::new(TEMPORARY)) {
            mounts.insert(TEMPORARY.into(), Mount::Temporary(confinement.temporary.clone()));
        }
        Self(mounts)
    }

    /// The files that are mounted, or mounted on.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|(path, mount)| match mount {
            Mount::ReadOnly | Mount::Writable | Mount::Cover | Mount::Mask => Some(&**path),
            Mount::Temporary(folder) => Some(folder),
            Mount::Folder | Mount::Link(_) | Mount::Devices => None,
        })
    }

    /// Those that build it beneath `root`, and the descriptors that they name, which bubblewrap must inherit.
    pub fn options(&self, root: &Path) -> io::Result<(Vec<OsString>, Vec<OwnedFd>)> {
        let (mut options, mut sources) = (Vec::<OsString>::new(), Vec::new());
        let mut add = |words: &[&OsStr], path: &Path| {
            let place: PathBuf = root.components().chain(path.components().skip(1)).collect();
            options.extend(words.iter().map(Into::into).chain([place.into()]));
        };
        let mut open = |path: &Path| {
            let source = open_exactly(path)?;
            let number = OsString::from(source.as_raw_fd().to_string());
            sources.push(source);
            io::Result::Ok(number)
        };
        let word = OsStr::new;
        for (path, mount) in &self.0 {
            match mount {
                Mount::ReadOnly => add(&[word("--ro-bind-fd"), &open(path)?], path),
                Mount::Writable => add(&[word("--bind-fd"), &open(path)?], path),
                Mount::Folder => add(&[word("--dir")], path),
                Mount::Cover => add(&[word("--tmpfs")], path),
                // Git would take the files of an empty folder for deleted, and commit that.
                Mount::Mask if path.is_dir() => add(&["--perms", "0000", "--tmpfs"].map(word), path),
                Mount::Mask => add(&["--ro-bind", "/dev/null"].map(word), path),
                Mount::Link(target) => add(&[word("--symlink"), target.as_os_str()], path),
                Mount::Temporary(folder) => {
                    self.clear_mount_points(folder);
                    add(&[word("--bind-fd"), &open(folder)?], path);
                }
                Mount::Devices => add(&[word("--dev")], path),
            }
        }
        // Only now that nothing more is to be mounted in them. A write there must fail, not vanish.
        let is_made =
            |(path, mount): &(&PathBuf, &Mount)| **mount == Mount::Cover || (**mount == Mount::Mask && path.is_dir());
        let root = Some(Path::new("/")).filter(|root| self.0.get(*root) != Some(&Mount::Writable));
        for folder in self.0.iter().filter(is_made).map(|(path, _)| &**path).chain(root) {
            add(&[word("--remount-ro")], folder);
        }
        Ok((options, sources))
    }

    /// bubblewrap would follow a link that an earlier command left where a mount is to go.
    fn clear_mount_points(&self, temporary: &Path) {
        let points = self.0.keys().filter(|path| path.parent() == Some(Path::new(TEMPORARY)));
        for point in
            points.filter_map(|path| Some(temporary.join(path.file_name()?))).filter(|point| point.is_symlink())
        {
            let _ = fs::remove_file(point);
        }
    }
}
