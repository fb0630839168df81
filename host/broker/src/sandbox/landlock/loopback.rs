//! A private loopback without a namespace: the addresses at which a cell's own processes listen.

use std::collections::{HashMap, HashSet};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::sync::Mutex;
use std::{fs, io};

use rustix::event::epoll;

use crate::lock;
use crate::sandbox::door::{Door, Expected};

#[derive(Clone, PartialEq)]
pub enum Address {
    /// With whether a wildcard of IPv6 takes IPv4 too.
    Tcp(SocketAddr, bool),
    /// A socket file's device and inode.
    File(u64, u64),
    Abstract(Vec<u8>),
}

impl Address {
    fn serves(&self, wanted: &Self) -> bool {
        let (Self::Tcp(own, is_dual), Self::Tcp(wanted, _)) = (self, wanted) else { return self == wanted };
        let (own_ip, wanted_ip) = (own.ip().to_canonical(), wanted.ip().to_canonical());
        let is_wildcard = own_ip.is_unspecified() && (*is_dual || own_ip.is_ipv4() == wanted_ip.is_ipv4());
        own.port() == wanted.port() && (own_ip == wanted_ip || is_wildcard)
    }
}

pub struct Loopback {
    /// Never waited on. It holds a socket without keeping it open, and so tells which still are.
    open: OwnedFd,
    listeners: Mutex<HashMap<u64, Address>>,
    /// The real port of the door at each port that commands use.
    doors: HashMap<u16, u16>,
    pub expected: Expected,
}

impl Loopback {
    pub fn new(host_ports: &[u16]) -> io::Result<(Self, Vec<Door>)> {
        let expected = Expected::default();
        let door =
            |host_port| Door::new(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, host_port, Some(expected.clone()));
        let doors: Vec<Door> =
            [None].into_iter().chain(host_ports.iter().copied().map(Some)).map(door).collect::<io::Result<_>>()?;
        let ports = doors.iter().map(|door| (door.host_port.unwrap_or(door.port), door.port)).collect();
        let open = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        Ok((Self { open, listeners: Mutex::default(), doors: ports, expected }, doors))
    }

    pub fn door(&self, port: u16) -> Option<u16> {
        self.doors.get(&port).copied()
    }

    pub fn add(&self, listener: BorrowedFd<'_>, address: Address) -> rustix::io::Result<()> {
        let (mut listeners, id) = (lock(&self.listeners), fastrand::u64(..));
        epoll::add(&self.open, listener, epoll::EventData::new_u64(id), epoll::EventFlags::empty())?;
        listeners.insert(id, address);
        Ok(())
    }

    /// One that has closed does not count, as a service of the machine may have its address by now.
    pub fn is_listening_at(&self, address: &Address) -> bool {
        let mut listeners = lock(&self.listeners);
        let table = fs::read_to_string(format!("/proc/self/fdinfo/{}", self.open.as_raw_fd())).unwrap_or_default();
        let id = |line: &str| u64::from_str_radix(line.split_once("data:")?.1.split_whitespace().next()?, 16).ok();
        let open: HashSet<u64> = table.lines().filter_map(id).collect();
        listeners.retain(|id, _| open.contains(id));
        listeners.values().any(|own| own.serves(address))
    }
}
