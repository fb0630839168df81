//! A network namespace that outlasts any one command.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use rustix::net::{AddressFamily, SocketFlags, SocketType};
use rustix::thread::move_into_link_name_space;

use crate::process::descriptors;
use crate::process::keeper::Keeper;
use crate::sandbox::Door;

const BACKLOG: i32 = 1024;

/// The namespaces last as long as these are open.
pub struct Network {
    /// What owns the other, unless that is Reeve's own.
    user: Option<File>,
    network: File,
}

impl Network {
    /// bubblewrap makes them, since some systems let no other program do so.
    pub fn new(program: &Path) -> io::Result<Self> {
        let mut maker = Command::new(program)
            .args(["--unshare-user-try", "--unshare-net", "--ro-bind", "/", "/", "--"])
            .args(["/bin/sh", "-c", "echo $$; read line"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let line = maker.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
        let opened = line.and_then(|line| line.parse().ok()).map(Self::of_process);
        let complaint = maker.wait_with_output()?.stderr;
        opened.unwrap_or_else(|| Err(io::Error::other(String::from_utf8_lossy(&complaint).trim())))
    }

    fn of_process(id: u32) -> io::Result<Self> {
        let (user, network) = (File::open(format!("/proc/{id}/ns/user"))?, File::open(format!("/proc/{id}/ns/net"))?);
        let is_own = user.metadata()?.ino() == Path::new("/proc/self/ns/user").metadata()?.ino();
        Ok(Self { user: (!is_own).then_some(user), network })
    }

    /// Only a process with one thread can. Allocates nothing.
    pub fn join(&self) -> io::Result<()> {
        for namespace in self.user.iter().chain([&self.network]) {
            move_into_link_name_space(namespace.as_fd(), None)?;
        }
        Ok(())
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
