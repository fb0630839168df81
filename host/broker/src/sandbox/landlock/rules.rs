//! The Landlock ruleset for a layout.
//!
//! A rule holds for all beneath it, and none can take anything away. So a folder with something
//! withheld in it gets no rule itself, and each of its other entries gets one.

use std::ops::Bound;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope,
};

use crate::sandbox::confinement::{Identity, identity, open_exactly};
use crate::sandbox::{Confinement, Layout, View};

const SHARED_MEMORY: &str = "/dev/shm";
/// Without a controlling terminal, `/dev/tty` gives the error that programs expect.
const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// The kernel's version of Landlock, if builds can work under it.
#[allow(unsafe_code)]
pub fn version() -> io::Result<ABI> {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag no memory is read.
    match unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_FOR_VERSION) } {
        ..=0 => Err(io::Error::other("the kernel has no Landlock, or it is turned off or filtered out")),
        1 => Err(io::Error::other("before Linux 5.19, Landlock lets no file move to another folder")),
        version => Ok(ABI::from(version as i32).min(ABI::V9)),
    }
}

/// Allocates nothing, which the library does not promise of its own function.
#[allow(unsafe_code)]
pub fn restrict_self(ruleset: BorrowedFd<'_>) -> io::Result<()> {
    // SAFETY: it takes no pointer.
    match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// With what bubblewrap would give a process of its own.
pub fn layout(confinement: &Confinement) -> Layout {
    let mut confinement = confinement.clone();
    confinement.readable.push("/proc".into());
    confinement.writable.push(confinement.temporary.clone());
    // Semaphores are files there.
    let shared = Path::new(SHARED_MEMORY).canonicalize().ok().filter(|_| confinement.may_share_memory);
    confinement.writable.extend(shared);
    Layout::of(&confinement)
}

/// A ruleset, which serves for as long as the files that it names are the same.
pub struct Prepared {
    pub ruleset: OwnedFd,
    pub layout: Layout,
    named: Vec<Identity>,
    /// The folders whose entries have rules of their own, with when each was last changed.
    divided: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Prepared {
    pub fn new(layout: Layout, version: ABI) -> io::Result<Self> {
        let named = identities(&layout);
        let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(version)).map_err(io::Error::other)?;
        if version >= ABI::V6 {
            ruleset = ruleset.scope(Scope::from_all(version)).map_err(io::Error::other)?;
        }
        let mut rules =
            Rules { ruleset: ruleset.create().map_err(io::Error::other)?, layout: &layout, divided: Vec::new() };
        let reading = AccessFs::from_read(version);
        let writing = AccessFs::from_all(version) & !(AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::ResolveUnix);
        for (path, view) in &layout.0 {
            match view {
                View::Writable => rules.grant(path, writing)?,
                View::ReadOnly => rules.grant(path, reading)?,
                View::Masked | View::Unseen => {}
            }
        }
        for device in DEVICES {
            rules.add(Path::new(device), writing & AccessFs::from_file(version))?;
        }
        let Rules { ruleset, divided, .. } = rules;
        Ok(Self { ruleset: Option::from(ruleset).ok_or(io::ErrorKind::Unsupported)?, layout, named, divided })
    }

    pub fn suits(&self, layout: &Layout) -> bool {
        self.layout == *layout
            && self.named == identities(layout)
            && self.divided.iter().all(|(folder, changed)| last_changed(folder) == *changed)
    }
}

fn identities(layout: &Layout) -> Vec<Identity> {
    layout.0.keys().map(|path| identity(path)).collect()
}

fn last_changed(folder: &Path) -> Option<SystemTime> {
    folder.symlink_metadata().ok()?.modified().ok()
}

struct Rules<'a> {
    ruleset: RulesetCreated,
    layout: &'a Layout,
    divided: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Rules<'_> {
    fn grant(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        let later = self.layout.0.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        let within = later.take_while(|(inner, _)| inner.starts_with(path));
        let Some(most) = within.map(|(_, view)| *view).filter(|view| *view < View::ReadOnly).max() else {
            return self.add(path, access);
        };
        self.divided.push((path.into(), last_changed(path)));
        if most == View::Masked {
            self.add(path, AccessFs::ReadDir.into())?;
        }
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let inner = entry.path();
            if self.layout.at(&inner) >= View::ReadOnly && entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                self.grant(&inner, access)?;
            }
        }
        Ok(())
    }

    /// What cannot be opened gets no rule, and so stays out of reach.
    fn add(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        let Ok(handle) = open_exactly(path) else { return Ok(()) };
        (&mut self.ruleset).add_rule(PathBeneath::new(handle, access)).map(drop).map_err(io::Error::other)
    }
}
