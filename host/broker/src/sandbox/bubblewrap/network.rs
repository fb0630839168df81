//! A network namespace that outlasts any one command.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use rustix::net::{AddressFamily, SocketFlags, SocketType};

use super::namespace::Namespace;
use crate::process::descriptors;
use crate::process::keeper::Keeper;
use crate::sandbox::Door;

const BACKLOG: i32 = 1024;

pub struct Network(Namespace);

impl Network {
    pub fn new(program: &Path) -> io::Result<Self> {
        Namespace::make(Command::new(program).args(["--unshare-net", "--ro-bind", "/", "/"]), "net").map(Self)
    }

    pub fn join(&self) -> io::Result<()> {
        self.0.join()
    }

    /// A child makes the listeners within the namespace, and hands them out.
    #[allow(unsafe_code)]
    pub fn doors(self: &Arc<Self>, host_ports: &[u16]) -> io::Result<Vec<Door>> {
        let (network, ports) = (self.clone(), host_ports.to_vec());
        let enter = move |line: BorrowedFd<'_>| {
            network.join()?;
            for &port in &ports {
                listen((Ipv4Addr::LOCALHOST, port).into(), line)?;
                // The machine may have no IPv6.
                let _ = listen((Ipv6Addr::LOCALHOST, port).into(), line);
            }
            listen((Ipv4Addr::LOCALHOST, 0).into(), line)
        };
        let mut command = Command::new("/bin/sh");
        command.args(["-c", ":"]).env_clear().stdin(Stdio::null());
        // SAFETY: `enter` only makes system calls.
        let keeper = unsafe { Keeper::spawn(command, enter) }?;
        let listeners: Vec<TcpListener> =
            std::iter::from_fn(|| descriptors::receive(&keeper.line)).map(Into::into).collect();
        let door = |listener: TcpListener| {
            let port = listener.local_addr()?.port();
            Door::new(listener, host_ports.contains(&port).then_some(port), None)
        };
        listeners.into_iter().map(door).collect()
    }
}

fn listen(address: SocketAddr, line: BorrowedFd<'_>) -> io::Result<()> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = rustix::net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    rustix::net::bind(&socket, &address)?;
    rustix::net::listen(&socket, BACKLOG)?;
    descriptors::send(line, socket.as_fd())
}
