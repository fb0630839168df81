//! Changes a file's mode for a process, if it may write that file.

use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result};

use super::SYS_FCHMODAT2;
use super::call::Call;
use crate::sandbox::confinement::own_path;
use crate::sandbox::{Layout, View};

pub const CALLS: &[libc::c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
];

pub fn change(call: Call, layout: &Layout) {
    let result = arguments(&call).and_then(|(file, mode)| {
        if view_of(&file, layout) != View::Writable {
            return Err(Errno::PERM);
        }
        // Reeve may have powers that the process has shed.
        rustix::fs::chmod(own_path(&file), Mode::from_raw_mode(mode as u32) & !Mode::SUID)
    });
    call.answer(result);
}

/// By where the open file really is.
pub fn view_of(file: &OwnedFd, layout: &Layout) -> View {
    own_path(file).read_link().map_or(View::Unseen, |place| layout.at(&place))
}

fn arguments(call: &Call) -> Result<(OwnedFd, i32)> {
    let follow = OFlags::empty();
    let (base, path, flags, mode) = match call.number() {
        libc::SYS_fchmod => return Ok((call.open(call.integer(0), Path::new(""), follow)?, call.integer(1))),
        libc::SYS_fchmodat => (call.integer(0), call.path(1)?, 0, call.integer(2)),
        SYS_FCHMODAT2 => (call.integer(0), call.path(1)?, call.integer(3), call.integer(2)),
        _ => (libc::AT_FDCWD, call.path(0)?, 0, call.integer(1)),
    };
    let is_empty = path.as_os_str().is_empty();
    if is_empty && flags & libc::AT_EMPTY_PATH == 0 {
        return Err(Errno::NOENT);
    }
    let last = if flags & libc::AT_SYMLINK_NOFOLLOW == 0 || is_empty { follow } else { OFlags::NOFOLLOW };
    Ok((call.open(base, &path, last)?, mode))
}
