//! Serves the page on loopback, to whoever has its address. No request changes anything.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, Semaphore};

use super::document::{self, Kind};
use super::{Error, Feed};

/// Further ones wait their turn, so that other users of the machine cannot use up memory or descriptors.
const MAX_CONNECTIONS: usize = 32;
/// A browser sends the cookies of every other server on loopback.
const MAX_REQUEST_BYTES: usize = 64 << 10;
/// These two free the place of a client that stalls.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(120);
/// After a failure to accept, which would otherwise repeat at once.
const PAUSE: Duration = Duration::from_millis(100);
const HEADERS: [(&str, &str); 5] = [
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    // The document has the rest of the policy. This part counts only as a header.
    ("content-security-policy", "frame-ancestors 'none'"),
];

type Reply = Response<Full<Bytes>>;

pub struct Server {
    listener: TcpListener,
    port: u16,
    site: Arc<Site>,
}

struct Site {
    token: String,
    feed: Mutex<Feed>,
}

enum Resource {
    Page,
    Update { since: u64 },
}

impl Server {
    /// Port 0 is any free one.
    pub async fn bind(feed: Feed, port: u16) -> io::Result<Self> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| io::Error::other(error.to_string()))?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let site = Site { token: hex::encode(token), feed: feed.into() };
        Ok(Self { port: listener.local_addr()?.port(), listener, site: site.into() })
    }

    /// It holds the token, and so is a secret.
    pub fn url(&self) -> String {
        format!("http://{}:{}/{}/", Ipv4Addr::LOCALHOST, self.port, self.site.token)
    }

    /// Goes on until it is dropped.
    pub async fn run(self) {
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((client, _)) = self.listener.accept().await else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            let site = self.site.clone();
            tokio::spawn(async move {
                let _ = tokio::time::timeout(CONNECTION_TIMEOUT, converse(client, site)).await;
                drop(place);
            });
        }
    }
}

async fn converse(client: TcpStream, site: Arc<Site>) -> hyper::Result<()> {
    let service = hyper::service::service_fn(|request| {
        let (site, resource) = (site.clone(), site.admit(&request));
        async move {
            Ok::<_, Infallible>(match resource {
                Ok(resource) => {
                    let read = tokio::task::spawn_blocking(move || site.read(resource).unwrap_or_else(failure));
                    read.await.unwrap_or_else(failure)
                }
                Err((status, reason)) => text(status, reason.into()),
            })
        }
    });
    let mut server = hyper::server::conn::http1::Builder::new();
    server.keep_alive(false).half_close(true).max_buf_size(MAX_REQUEST_BYTES);
    server.timer(TokioTimer::new()).header_read_timeout(REQUEST_TIMEOUT);
    server.serve_connection(TokioIo::new(client), service).await
}

impl Site {
    fn admit(&self, request: &Request<Incoming>) -> Result<Resource, (StatusCode, &'static str)> {
        let unknown = (StatusCode::NOT_FOUND, "Open the whole address that `reeve inspect trace --web` printed.");
        if !request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).is_some_and(is_loopback) {
            return Err((StatusCode::FORBIDDEN, "The page is served only as 127.0.0.1 or localhost."));
        }
        let path = request.uri().path().strip_prefix('/');
        let (token, name) = path.and_then(|path| path.split_once('/')).ok_or(unknown)?;
        if !bool::from(token.as_bytes().ct_eq(self.token.as_bytes())) {
            return Err(unknown);
        }
        if request.method() != Method::GET {
            return Err((StatusCode::METHOD_NOT_ALLOWED, "The page is read-only."));
        }
        match name.strip_prefix("since/").map(str::parse) {
            Some(Ok(since)) => Ok(Resource::Update { since }),
            None if name.is_empty() => Ok(Resource::Page),
            _ => Err(unknown),
        }
    }

    fn read(&self, resource: Resource) -> Result<Reply, Error> {
        let mut feed = self.feed.blocking_lock();
        feed.refresh()?;
        Ok(match resource {
            Resource::Page => reply(StatusCode::OK, "text/html; charset=utf-8", document::render(&feed, Kind::Live)),
            Resource::Update { since } if since == feed.edition() => text(StatusCode::NO_CONTENT, String::new()),
            Resource::Update { since } => reply(StatusCode::OK, "application/json", feed.since(since)),
        })
    }
}

/// Any other name may be a web site's, pointed at this machine. The port is free, since a tunnel changes it.
fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| name.eq_ignore_ascii_case(own))
}

fn failure(error: impl ToString) -> Reply {
    text(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
}

fn text(status: StatusCode, body: String) -> Reply {
    reply(status, "text/plain; charset=utf-8", body)
}

fn reply(status: StatusCode, media_type: &'static str, body: String) -> Reply {
    let mut reply = Response::new(Full::from(body));
    *reply.status_mut() = status;
    let allow = (status == StatusCode::METHOD_NOT_ALLOWED).then_some(("allow", "GET"));
    for (name, value) in HEADERS.into_iter().chain([("content-type", media_type)]).chain(allow) {
        reply.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    reply
}
