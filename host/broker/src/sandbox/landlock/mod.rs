//! Confines a process with Landlock and seccomp, which need no namespaces.
//!
//! Landlock bounds files. It judges a connection by its port alone and a change of mode not at all,
//! so the filter hands those calls to a thread of Reeve's. That thread makes each call itself, on
//! its own copy of the arguments, since the process could change them after any check.

mod call;
mod loopback;
mod modes;
mod rules;
mod sockets;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex};

use landlock::ABI;
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use self::call::Calls;
use self::loopback::Loopback;
use self::rules::Prepared;
use self::sockets::Sockets;
use super::seccomp::{Filter, Rule};
use super::standby::Standby;
use super::{Confinement, Door, Layout};
use crate::lock;
use crate::process::{Child, Launch, descriptors, terminal};

/// Newer than the `libc` crate's tables for some architectures, and the same on all.
const SYS_FCHMODAT2: libc::c_long = 452;
const SYS_SETXATTRAT: libc::c_long = 463;
const SYS_REMOVEXATTRAT: libc::c_long = 466;
/// The bits of a socket's type that are not flags.
const SOCKET_KIND: i32 = 0xf;

pub fn gaps() -> Vec<&'static str> {
    let always = [
        "It cannot withhold a file in a folder that a command may write, nor the names in a withheld folder. \
         Where your rule needs that it asks, and where a policy does it refuses the command.",
        "It cannot guard git's hooks and configuration, or .reeve, in a writable workspace. \
         What a command changes there is put back when it ends.",
        "Commands can tell which files exist, change their times and group, and see other processes' command lines.",
        "Commands share /dev/shm and System V IPC with the machine, and the machine can reach the ports that they open.",
        "Commands have $TMPDIR but no /tmp and no UDP, and cannot open pseudo-terminals of their own.",
    ];
    let signals = "Before Linux 6.12, commands can signal your other processes.";
    always.into_iter().chain(rules::version().is_ok_and(|version| version < ABI::V6).then_some(signals)).collect()
}

pub struct Cell {
    version: ABI,
    loopback: Arc<Loopback>,
    ready: Mutex<Option<(Arc<Prepared>, Option<Standby>)>>,
}

impl Cell {
    pub fn new(host_ports: &[u16]) -> io::Result<(Self, Vec<Door>)> {
        let version = rules::version()?;
        let (loopback, doors) = Loopback::new(host_ports)?;
        Ok((Self { version, loopback: Arc::new(loopback), ready: Mutex::default() }, doors))
    }

    pub fn spawn(&self, confinement: &Confinement, launch: Launch<'_>) -> io::Result<Child> {
        let (layout, mut ready) = (rules::layout(confinement), lock(&self.ready));
        let (prepared, next) = match ready.take().filter(|(prepared, _)| prepared.suits(&layout)) {
            Some(suitable) => ready.insert(suitable),
            None => ready.insert((Arc::new(Prepared::new(layout, self.version)?), None)),
        };
        Standby::serve(next, launch, |launch| self.start(prepared.clone(), launch))
    }

    #[allow(unsafe_code)]
    fn start(&self, prepared: Arc<Prepared>, launch: Launch<'_>) -> io::Result<Child> {
        let (binding, filter, pipes) = (prepared.clone(), filter(self.version), launch.pipes);
        let enter = move |line: BorrowedFd<'_>| {
            terminal::take_control(pipes)?;
            thread::set_no_new_privs(true)?;
            shed_capabilities()?;
            rules::restrict_self(binding.ruleset.as_fd())?;
            descriptors::send(line, filter.install_supervised()?.as_fd())
        };
        // SAFETY: `enter` only makes system calls.
        let child = unsafe { Child::spawn(launch.command(launch.argv)?, launch.pipes, enter) }?;
        let listener = descriptors::receive(&child.keeper.line).ok_or(io::ErrorKind::BrokenPipe)?;
        let sockets = Sockets::new(self.loopback.clone());
        std::thread::Builder::new()
            .name("supervisor".into())
            .spawn(move || supervise(listener, sockets, &prepared.layout))?;
        Ok(child)
    }
}

/// Root keeps one, since in a container the workspace often belongs to another user.
fn shed_capabilities() -> io::Result<()> {
    let kept = thread::capabilities(None)?.permitted & CapabilitySet::DAC_OVERRIDE;
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    Ok(thread::set_capabilities(None, sets)?)
}

fn filter(version: ABI) -> Filter {
    let calls = [libc::SYS_socket, libc::SYS_bind, libc::SYS_listen, libc::SYS_connect];
    let mut rules: Vec<Rule> = calls.iter().chain(modes::CALLS).copied().map(Rule::supervise).collect();
    // Each of these would connect without `connect`.
    for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
        rules.push(Rule::fail(call, libc::EOPNOTSUPP).when(flags, libc::MSG_FASTOPEN, libc::MSG_FASTOPEN));
    }
    // An access list is a mode by another name. Programs know file systems that have no attributes.
    let setting = [libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SYS_SETXATTRAT];
    let removing = [libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr, SYS_REMOVEXATTRAT];
    rules.extend(setting.into_iter().chain(removing).map(|call| Rule::fail(call, libc::EOPNOTSUPP)));
    if version < ABI::V9 {
        // One of a pair for datagrams can send to any socket's path.
        let kinds = [libc::SOCK_DGRAM, libc::SOCK_RAW];
        rules.extend(kinds.map(|kind| Rule::fail(libc::SYS_socketpair, libc::EACCES).when(1, SOCKET_KIND, kind)));
    }
    if version < ABI::V3 {
        // These are the ways to empty a file without opening it for writing.
        rules.extend([Rule::fail(libc::SYS_truncate, libc::EACCES), Rule::fail(libc::SYS_openat2, libc::ENOSYS)]);
        let opening = cfg_select! {
            target_arch = "x86_64" => [(libc::SYS_openat, 2), (libc::SYS_open, 1)],
            _ => [(libc::SYS_openat, 2)],
        };
        for ((call, flags), mode) in opening.into_iter().flat_map(|open| [(open, libc::O_RDONLY), (open, 3)]) {
            rules.push(Rule::fail(call, libc::EACCES).when(flags, libc::O_TRUNC | 3, libc::O_TRUNC | mode));
        }
    }
    Filter::new(&rules)
}

/// Returns when the last of the command's processes has ended.
fn supervise(listener: OwnedFd, mut sockets: Sockets, layout: &Layout) {
    for call in Calls::new(listener) {
        match call.number() {
            libc::SYS_socket => sockets.create(call),
            libc::SYS_bind => sockets.bind(call),
            libc::SYS_listen => sockets.listen(call, layout),
            libc::SYS_connect => sockets.connect(call, layout),
            _ => modes::change(call, layout),
        }
    }
}
