//! The hosts that commands connect to. Only a connection's far end can be known, not what it carries.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use url::{Host, Url};

use super::net::NetScope;
use crate::Capability;

const LOCALHOST: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

#[derive(Clone, Debug)]
pub struct Endpoint {
    host: Host,
    port: u16,
    /// Each `net:` capability that comes to the same connection, the one to show first.
    spellings: Vec<Capability>,
}

impl Endpoint {
    pub fn of(origin: &Url) -> Option<Self> {
        let (host, port) = (parse_host(origin.host_str()?)?, origin.port_or_known_default()?);
        let names = [host.to_string()]
            .into_iter()
            .chain(LOCALHOST.map(String::from).into_iter().filter(|_| is_localhost(&host)));
        let spell = |name: String| [origin.scheme(), "http", "https"].map(|scheme| format!("{scheme}://{name}:{port}"));
        let spellings = names.flat_map(spell).map(|text| Some(Capability::Net(NetScope::parse(&text).ok()?)));
        Some(Self { spellings: spellings.collect::<Option<_>>()?, host, port })
    }

    pub fn capability(&self) -> &Capability {
        &self.spellings[0]
    }

    pub(crate) fn spellings(&self) -> &[Capability] {
        &self.spellings
    }

    /// Whether its spelling shows where it leads.
    pub(crate) fn is_address(&self) -> bool {
        !matches!(self.host, Host::Domain(_)) || is_localhost(&self.host)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            443 => self.host.fmt(formatter),
            port => write!(formatter, "{}:{port}", self.host),
        }
    }
}

/// `HOST`, `*.DOMAIN` or `*`, with or without a port.
#[derive(Clone, Debug)]
pub struct HostPattern {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug)]
enum Hosts {
    AnyPublic,
    /// With the leading dot.
    Below(String),
    One(Host),
}

impl HostPattern {
    pub fn of_host_port(port: u16) -> Self {
        Self { hosts: Hosts::One(Host::Domain("localhost".into())), port: Some(port) }
    }

    pub(crate) fn matches(&self, endpoint: &Endpoint) -> bool {
        self.port.is_none_or(|port| port == endpoint.port)
            && match (&self.hosts, &endpoint.host) {
                (Hosts::AnyPublic, _) => Capability::ANY_PUBLIC.includes(endpoint.capability()),
                (Hosts::Below(suffix), Host::Domain(name)) => name.ends_with(suffix),
                (Hosts::Below(_), _) => false,
                (Hosts::One(host), other) => host == other || (is_localhost(host) && is_localhost(other)),
            }
    }

    pub(crate) fn is_exact(&self) -> bool {
        matches!(self.hosts, Hosts::One(_))
    }

    pub(crate) fn is_any(&self) -> bool {
        matches!(self.hosts, Hosts::AnyPublic)
    }

    /// If it names this machine: the port, or `None` for all of them.
    pub fn local_port(&self) -> Option<Option<u16>> {
        matches!(&self.hosts, Hosts::One(host) if is_localhost(host)).then_some(self.port)
    }
}

impl FromStr for HostPattern {
    type Err = String;

    /// People paste a registry's URL, so an origin is taken as well.
    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || format!("`{text}` is not a host; write it as example.com, *.example.com or example.com:8443");
        let bare = ["https://", "http://"].iter().find_map(|scheme| text.trim().strip_prefix(scheme));
        let bare = bare.unwrap_or(text.trim()).trim_end_matches('/');
        if bare.contains('/') {
            return Err(format!("`{text}` has a path, and a command's requests can be limited only by their host"));
        }
        let (name, port) = match bare.rsplit_once(':').filter(|_| !bare.ends_with(']')) {
            Some((name, port)) => (name, Some(port.parse().ok().filter(|port| *port > 0).ok_or_else(invalid)?)),
            None => (bare, None),
        };
        let hosts = match name.strip_prefix("*.").map(parse_host) {
            None if name == "*" => Hosts::AnyPublic,
            None => Hosts::One(parse_host(name).ok_or_else(invalid)?),
            Some(Some(Host::Domain(domain))) => Hosts::Below(format!(".{domain}")),
            Some(_) => return Err(invalid()),
        };
        Ok(Self { hosts, port })
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts {
            Hosts::AnyPublic => formatter.write_str("*"),
            Hosts::Below(suffix) => write!(formatter, "*{suffix}"),
            Hosts::One(host) => host.fmt(formatter),
        }?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

/// In the one spelling that each host has.
fn parse_host(text: &str) -> Option<Host> {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match Host::parse(text.trim_end_matches('.')).ok()? {
        Host::Domain(name) => name.split('.').all(is_label).then_some(Host::Domain(name)),
        Host::Ipv6(address) => Some(address.to_ipv4_mapped().map_or(Host::Ipv6(address), Host::Ipv4)),
        address => Some(address),
    }
}

fn is_localhost(host: &Host) -> bool {
    match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => *address == Ipv4Addr::LOCALHOST,
        Host::Ipv6(address) => *address == Ipv6Addr::LOCALHOST,
    }
}
