//! Makes and connects a command's sockets for it.
//!
//! A default container forbids borrowing another process's descriptor. So each socket is made here,
//! and a copy of it is kept until it listens or connects.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{OFlags, fstat};
use rustix::io::{Errno, Result};
use rustix::net::{self, AddressFamily, SocketAddrAny, SocketAddrUnix, SocketFlags, SocketType};

use super::SOCKET_KIND;
use super::call::Call;
use super::loopback::{Address, Loopback};
use super::modes::view_of;
use crate::lock;
use crate::sandbox::confinement::own_path;
use crate::sandbox::{Layout, View};

/// Bounds the descriptors that a command can make Reeve hold. The oldest is given up.
const MAX_UNUSED: usize = 512;
const MAX_ADDRESS_BYTES: usize = size_of::<libc::sockaddr_un>();

/// A socket that neither listens nor is connected.
struct Unused {
    socket: OwnedFd,
    /// What a descriptor for it links to in `/proc`.
    name: PathBuf,
    /// The command's descriptor for it, once it has an address.
    bound_by: Option<PathBuf>,
}

pub struct Sockets {
    loopback: Arc<Loopback>,
    unused: VecDeque<Unused>,
    /// The names of the latest that were given up.
    given_up: VecDeque<PathBuf>,
}

/// Where a connection is to go. A socket file is reached through a handle, which must stay open.
struct Route(SocketAddrAny, Option<OwnedFd>);

impl Sockets {
    pub fn new(loopback: Arc<Loopback>) -> Self {
        Self { loopback, unused: VecDeque::new(), given_up: VecDeque::new() }
    }

    pub fn create(&mut self, call: Call) {
        let (family, flags, protocol) = (call.integer(0), call.integer(1), call.integer(2));
        let made = match (family, flags & SOCKET_KIND, protocol) {
            // It lists the machine's addresses, and can change nothing without a capability.
            (libc::AF_NETLINK, _, libc::NETLINK_ROUTE) => return call.let_through(),
            (libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_SEQPACKET, _)
            | (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => make(family, flags),
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM, _) => Err(Errno::PROTONOSUPPORT),
            _ => Err(Errno::ACCESS),
        };
        match made {
            Ok(made) => {
                call.answer_with(made.socket.as_fd(), flags & libc::SOCK_CLOEXEC != 0);
                self.unused.push_front(made);
                if self.unused.len() > MAX_UNUSED
                    && let Some(oldest) = self.unused.pop_back()
                {
                    self.given_up.push_front(oldest.name);
                    self.given_up.truncate(8 * MAX_UNUSED);
                }
            }
            Err(errno) => call.answer(Err(errno)),
        }
    }

    /// Binding is harmless. But programs find a free port by binding one and closing it, and a copy
    /// would keep it taken.
    pub fn bind(&mut self, call: Call) {
        let is_held = |unused: &Unused, by: &PathBuf| by.read_link().is_ok_and(|name| name == unused.name);
        self.unused.retain(|unused| unused.bound_by.as_ref().is_none_or(|by| is_held(unused, by)));
        if let Some(index) = self.find(&call) {
            self.unused[index].bound_by = call.lasting_path(call.integer(0));
        }
        call.let_through();
    }

    pub fn listen(&mut self, call: Call, layout: &Layout) {
        let Some(Unused { socket, .. }) = self.find(&call).and_then(|index| self.unused.remove(index)) else {
            return call.let_through();
        };
        let result = net::listen(&socket, call.integer(1))
            .and_then(|()| self.loopback.add(socket.as_fd(), own_address(&socket, &call, layout)?));
        // The command may close its own at once.
        drop(socket);
        call.answer(result);
    }

    pub fn connect(&mut self, call: Call, layout: &Layout) {
        let Some(index) = self.find(&call) else {
            // Programs call again to learn whether a connection has been made.
            let was_given_up = name_of(&call).is_some_and(|name| self.given_up.contains(&name));
            return call.answer(Err(if was_given_up { Errno::NOBUFS } else { Errno::ISCONN }));
        };
        let route = match self.route(&self.unused[index].socket, &call, layout) {
            Ok(route) => route,
            Err(errno) => return call.answer(Err(errno)),
        };
        let Some(unused) = self.unused.remove(index) else { return };
        let connect = move |socket: &OwnedFd| {
            let Route(address, _handle) = &route;
            net::connect(socket, address)
        };
        if rustix::fs::fcntl_getfl(&unused.socket).is_ok_and(|flags| flags.contains(OFlags::NONBLOCK)) {
            let result = connect(&unused.socket);
            if result.is_err_and(|errno| errno != Errno::INPROGRESS) {
                self.unused.push_front(unused);
            }
            call.answer(result);
        } else {
            // It waits while the listener's queue is full, and other calls must not.
            let _ = std::thread::Builder::new().spawn(move || call.answer(connect(&unused.socket)));
        }
    }

    fn find(&self, call: &Call) -> Option<usize> {
        let name = name_of(call)?;
        self.unused.iter().position(|unused| unused.name == name)
    }

    /// Refusals are the errors that a namespace would give.
    fn route(&self, socket: &OwnedFd, call: &Call, layout: &Layout) -> Result<Route> {
        let bytes = call.bytes(1, usize::try_from(call.integer(2)).unwrap_or(0).min(MAX_ADDRESS_BYTES))?;
        let (family, rest) = bytes.split_first_chunk().ok_or(Errno::INVAL)?;
        let port = || rest.first_chunk().map(|port| u16::from_be_bytes(*port)).ok_or(Errno::INVAL);
        let ip = match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_UNIX, [0, name @ ..]) if self.loopback.is_listening_at(&Address::Abstract(name.into())) => {
                return Ok(Route(SocketAddrUnix::new_abstract_name(name)?.into(), None));
            }
            (libc::AF_UNIX, [0, ..]) => return Err(Errno::CONNREFUSED),
            (libc::AF_UNIX, name) => return self.route_to_file(name, call, layout),
            (libc::AF_INET, [_, _, rest @ ..]) => rest.first_chunk::<4>().copied().map(IpAddr::from),
            (libc::AF_INET6, [_, _, _, _, _, _, rest @ ..]) => rest.first_chunk::<16>().copied().map(IpAddr::from),
            _ => return Err(Errno::AFNOSUPPORT),
        };
        self.route_to_port(socket, ip.ok_or(Errno::INVAL)?, port()?)
    }

    fn route_to_file(&self, name: &[u8], call: &Call, layout: &Layout) -> Result<Route> {
        let path = OsStr::from_bytes(name.split(|byte| *byte == 0).next().unwrap_or_default());
        let handle = call.open(libc::AT_FDCWD, Path::new(path), OFlags::empty())?;
        if self.loopback.is_listening_at(&file_address(&handle)?) {
            return Ok(Route(SocketAddrUnix::new(own_path(&handle))?.into(), Some(handle)));
        }
        Err(if view_of(&handle, layout) == View::Unseen { Errno::NOENT } else { Errno::CONNREFUSED })
    }

    fn route_to_port(&self, socket: &OwnedFd, ip: IpAddr, port: u16) -> Result<Route> {
        let in_family = |local: IpAddr| match local {
            IpAddr::V4(local) if ip.is_ipv6() => local.to_ipv6_mapped().into(),
            _ => local,
        };
        let local = on_loopback(ip).ok_or(Errno::NETUNREACH)?;
        let is_localhost = local == Ipv4Addr::LOCALHOST || local == Ipv6Addr::LOCALHOST;
        let address = if self.loopback.is_listening_at(&Address::Tcp((local, port).into(), false)) {
            SocketAddr::new(in_family(local), port)
        } else {
            let door = self.loopback.door(port).filter(|_| is_localhost).ok_or(Errno::CONNREFUSED)?;
            let localhost = in_family(Ipv4Addr::LOCALHOST.into());
            // It fails if the socket has a port already.
            let _ = net::bind(socket, &SocketAddr::new(localhost, 0));
            lock(&self.loopback.expected).insert(SocketAddr::try_from(net::getsockname(socket)?)?.port());
            SocketAddr::new(localhost, door)
        };
        Ok(Route(address.into(), None))
    }
}

/// Where a connection to `ip` arrives, if that is on this machine's loopback.
fn on_loopback(ip: IpAddr) -> Option<IpAddr> {
    match ip.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Some(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Some(Ipv6Addr::LOCALHOST.into()),
        local => local.is_loopback().then_some(local),
    }
}

fn make(family: i32, flags: i32) -> Result<Unused> {
    let kind = SocketType::from_raw((flags & SOCKET_KIND) as u32);
    let flags = SocketFlags::from_bits_retain((flags & libc::SOCK_NONBLOCK) as u32) | SocketFlags::CLOEXEC;
    let socket = net::socket_with(AddressFamily::from_raw(family as u16), kind, flags, None)?;
    if family != libc::AF_UNIX {
        // Whatever it binds, no other machine can reach it. Undoing this takes a capability.
        socket2::SockRef::from(&socket).bind_device(Some(b"lo")).map_err(|_| Errno::NETDOWN)?;
    }
    Ok(Unused { name: format!("socket:[{}]", fstat(&socket)?.st_ino).into(), socket, bound_by: None })
}

fn own_address(socket: &OwnedFd, call: &Call, layout: &Layout) -> Result<Address> {
    let address = net::getsockname(socket)?;
    if let Ok(tcp) = SocketAddr::try_from(address.clone()) {
        return Ok(Address::Tcp(tcp, tcp.is_ipv6() && !net::sockopt::ipv6_v6only(socket)?));
    }
    let address = SocketAddrUnix::try_from(address)?;
    let Some(path) = address.path_bytes() else {
        return Ok(Address::Abstract(address.abstract_name().unwrap_or_default().into()));
    };
    // The name may lead to another's socket by now.
    let handle = call.open(libc::AT_FDCWD, Path::new(OsStr::from_bytes(path)), OFlags::NOFOLLOW)?;
    if view_of(&handle, layout) == View::Writable { file_address(&handle) } else { Err(Errno::ACCESS) }
}

fn file_address(handle: &OwnedFd) -> Result<Address> {
    fstat(handle).map(|file| Address::File(file.st_dev, file.st_ino))
}

/// Of the socket in the call's first argument.
fn name_of(call: &Call) -> Option<PathBuf> {
    call.in_proc(&format!("fd/{}", call.integer(0))).read_link().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_addresses_have_a_route() {
        for (address, expected) in [
            ("127.0.0.2", Some("127.0.0.2")),
            ("0.0.0.0", Some("127.0.0.1")),
            ("::", Some("::1")),
            ("::ffff:127.0.0.1", Some("127.0.0.1")),
            ("192.0.2.1", None),
            ("::ffff:10.0.0.1", None),
            ("fe80::1", None),
        ] {
            assert_eq!(on_loopback(address.parse().unwrap()), expected.map(|ip| ip.parse().unwrap()), "{address}");
        }
    }
}
