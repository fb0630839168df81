//! A model server that plays a script, for tests, the demo and benchmarks.
//!
//! It speaks four protocols on a loopback port of its own, each at its usual path, and refuses
//! the requests that real servers refuse.

mod protocol;
mod reply;
mod request;

use std::io::{self, BufReader};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

pub use crate::protocol::Protocol;
pub use crate::reply::{Reply, Valve};
pub use crate::request::Request;

/// When a request began to arrive, and when its reply had been sent.
#[derive(Clone, Copy)]
pub struct Timing {
    pub first_byte: Instant,
    pub replied: Instant,
}

type Respond = Box<dyn FnMut(&Request) -> Reply + Send>;

struct Shared {
    respond: Mutex<Respond>,
    timings: Mutex<Vec<Timing>>,
    models: Mutex<Vec<String>>,
    is_stopped: AtomicBool,
}

pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Gives the replies in order, and keeps every request.
    pub fn playing(script: impl IntoIterator<Item = Reply>) -> Self {
        let mut script = script.into_iter().collect::<Vec<_>>().into_iter();
        Self::recording(move |_| script.next().unwrap_or_else(|| Reply::error(400, "the script has ended")))
    }

    /// Asks `respond` for each reply, and keeps every request.
    pub fn recording(mut respond: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let kept = requests.clone();
        let mut server = Self::responding(move |request| {
            kept.lock().unwrap().push(request.clone());
            match request.check() {
                Err((status, fault)) => Reply::error(status, &fault),
                Ok(()) => respond(request),
            }
        });
        server.requests = requests;
        server
    }

    /// Asks `respond` for each reply, and keeps no request.
    pub fn responding(respond: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("a bound listener");
        let shared = Arc::new(Shared {
            respond: Mutex::new(Box::new(respond)),
            timings: Mutex::default(),
            models: Mutex::default(),
            is_stopped: false.into(),
        });
        let accepting = shared.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !accepting.is_stopped.load(Ordering::Relaxed)) {
                let shared = accepting.clone();
                // An error is the client hanging up, which ends the connection either way.
                thread::spawn(move || serve(&stream, &shared));
            }
        });
        Self { address, shared, requests: Arc::default() }
    }

    /// What it says when it is asked which models it has.
    pub fn list(&self, models: &[&str]) {
        *self.shared.models.lock().unwrap() = models.iter().map(|model| model.to_string()).collect();
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn timings(&self) -> Vec<Timing> {
        self.shared.timings.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::Relaxed);
        // Wakes the thread that accepts, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(stream: &TcpStream, shared: &Shared) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    while let Some((request, first_byte)) = Request::read(&mut reader)? {
        let reply = match request.is_listing() {
            true => Reply::listing(&shared.models.lock().unwrap()),
            false => shared.respond.lock().unwrap()(&request).in_answer_to(&request),
        };
        // Taken before the write, during which the client may already be at work.
        shared.timings.lock().unwrap().push(Timing { first_byte, replied: Instant::now() });
        if !reply.send(stream)? {
            break;
        }
    }
    Ok(())
}
