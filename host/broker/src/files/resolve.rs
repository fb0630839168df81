//! Finds the place that a path leads to, whether or not anything is there.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// The kernel's own limit, which ends a cycle of links.
const MAX_LINKS: u32 = 40;

/// What to do if the path itself names a link.
#[derive(Clone, Copy, PartialEq)]
pub enum LastLink {
    Follow,
    Keep,
}

/// An absolute path with no `.`, `..` or links. `base` must be such a path itself.
pub fn resolve(base: &Path, path: &Path, last: LastLink) -> io::Result<PathBuf> {
    follow(base, path, last, |_, _| ())
}

/// Where an absolute path leads, and the links on the way, each with its target.
pub fn trace(path: &Path) -> io::Result<(PathBuf, Vec<(PathBuf, PathBuf)>)> {
    let mut links = Vec::new();
    let resolved =
        follow(Path::new("/"), path, LastLink::Follow, |link, target| links.push((link.into(), target.into())))?;
    Ok((resolved, links))
}

fn follow(base: &Path, path: &Path, last: LastLink, mut on_link: impl FnMut(&Path, &Path)) -> io::Result<PathBuf> {
    let (mut resolved, mut pending, mut links) = (base.to_owned(), Vec::new(), 0);
    queue(path, &mut resolved, &mut pending);
    while let Some(name) = pending.pop() {
        if name == ".." {
            resolved.pop();
            continue;
        }
        resolved.push(name);
        if pending.is_empty() && last == LastLink::Keep {
            break;
        }
        // Any other failure is left for the open, so that it says nothing of forbidden places.
        if let Ok(target) = fs::read_link(&resolved) {
            links += 1;
            if links > MAX_LINKS {
                return Err(rustix::io::Errno::LOOP.into());
            }
            on_link(&resolved, &target);
            resolved.pop();
            queue(&target, &mut resolved, &mut pending);
        }
    }
    Ok(resolved)
}

fn queue(path: &Path, resolved: &mut PathBuf, pending: &mut Vec<OsString>) {
    if path.has_root() {
        *resolved = "/".into();
    }
    let names = path.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    pending.extend(names.rev().map(|part| part.as_os_str().to_owned()));
}
