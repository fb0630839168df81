//! A port on a sandbox's loopback at which Reeve itself listens. There is no other way out.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

use crate::lock;

/// Accepting fails while descriptors are short, and would then spin.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// The ports that a sandbox's own connections are coming from.
pub(super) type Expected = Arc<Mutex<HashSet<u16>>>;

pub struct Door {
    listener: TcpListener,
    /// The port that it really has.
    pub port: u16,
    /// The machine's port that it stands for. `None` is the proxy.
    pub host_port: Option<u16>,
    /// Set if it is on the machine's loopback, where anybody can knock.
    expected: Option<Expected>,
}

impl Door {
    pub(super) fn new(
        listener: std::net::TcpListener,
        host_port: Option<u16>,
        expected: Option<Expected>,
    ) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        Ok(Self {
            port: listener.local_addr()?.port(),
            listener: TcpListener::from_std(listener)?,
            host_port,
            expected,
        })
    }

    pub async fn accept(&self) -> TcpStream {
        loop {
            match self.listener.accept().await {
                Ok((stream, peer)) if self.expected.as_ref().is_none_or(|ports| lock(ports).remove(&peer.port())) => {
                    let _ = stream.set_nodelay(true);
                    return stream;
                }
                Ok(_) => {}
                Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
            }
        }
    }
}
