//! Where audit records go besides the database, and who they are about.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::time::Duration;

const SYSLOG_SOCKET: &str = "/dev/log";
/// The facility `authpriv`, at the level `info`.
const SYSLOG_PRIORITY: u8 = 10 * 8 + 6;
/// A logger that has stopped reading is a failure, and not something to wait out.
const SYSLOG_TIMEOUT: Duration = Duration::from_secs(2);

pub fn machine() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

pub fn is_root() -> bool {
    uzers::get_effective_uid() == 0
}

/// From the account database, since any user can set `USER`.
pub fn user() -> String {
    let uid = uzers::get_effective_uid();
    uzers::get_user_by_uid(uid).map_or_else(|| uid.to_string(), |user| user.name().to_string_lossy().into())
}

/// Opens the file anew, so that rotating it loses nothing, and writes once, so that lines of
/// several processes do not mix.
pub fn append_line(file: &Path, line: &str) -> io::Result<()> {
    let never_blocking = rustix::fs::OFlags::NONBLOCK.bits() as i32;
    let mut file = File::options().append(true).create(true).mode(0o600).custom_flags(never_blocking).open(file)?;
    file.write_all(format!("{line}\n").as_bytes())
}

pub fn send_to_syslog(line: &str) -> io::Result<()> {
    let sender = UnixDatagram::unbound()?;
    sender.set_write_timeout(Some(SYSLOG_TIMEOUT))?;
    sender
        .send_to(format!("<{SYSLOG_PRIORITY}>reeve[{}]: {line}", std::process::id()).as_bytes(), SYSLOG_SOCKET)
        .map(drop)
}
