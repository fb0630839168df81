//! The proxy's way onward: to the host itself, or through the user's own proxy.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http_body_util::Empty;
use hyper::body::{Body, Incoming};
use hyper::{Request, Response, header};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use url::Url;

use super::{Admits, Upstream};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long an address has before the next is tried beside it, as where IPv6 leads nowhere.
const HEAD_START: Duration = Duration::from_millis(250);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

#[derive(Debug, thiserror::Error)]
#[error("{0} leads to a private address")]
struct Private(String);

pub fn is_refusal(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Private>())
}

pub struct Dialer(Upstream);

impl Dialer {
    pub fn from_environment() -> Self {
        Self(Upstream::from_environment())
    }

    /// To the user's proxy for the origin, which is given too, or else to the origin itself.
    pub(super) async fn connect(&self, origin: &Url, admits: Admits) -> io::Result<(TcpStream, Option<Intercept>)> {
        let upstream = self.0.find(origin);
        let stream = match upstream.as_ref().map(Intercept::uri) {
            None => connect(&with_port(origin), admits).await?,
            Some(proxy) if proxy.scheme_str() == Some("http") => {
                let address = format!("{}:{}", proxy.host().unwrap_or_default(), proxy.port_u16().unwrap_or(80));
                let connected = connect(&address, |_| true).await;
                connected.map_err(|error| io::Error::other(format!("the user's proxy does not answer: {error}")))?
            }
            Some(_) => return Err(io::Error::other("the user's proxy is not an http:// one")),
        };
        Ok((stream, upstream))
    }

    pub(super) async fn tunnel(&self, origin: &Url, admits: Admits) -> io::Result<Box<dyn Stream>> {
        let (stream, upstream) = self.connect(origin, admits).await?;
        let Some(upstream) = upstream else { return Ok(Box::new(stream)) };
        let mut request = Request::connect(with_port(origin)).header(header::HOST, with_port(origin));
        if let Some(credentials) = upstream.basic_auth() {
            request = request.header(header::PROXY_AUTHORIZATION, credentials);
        }
        let response = send(stream, request.body(Empty::<Bytes>::new()).map_err(io::Error::other)?).await?;
        if !response.status().is_success() {
            return Err(io::Error::other(format!("the user's proxy answered {}", response.status())));
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(io::Error::other)?)))
    }
}

fn with_port(origin: &Url) -> String {
    format!("{}:{}", origin.host_str().unwrap_or_default(), origin.port_or_known_default().unwrap_or_default())
}

pub async fn localhost(port: u16) -> io::Result<TcpStream> {
    let addresses: [SocketAddr; 2] = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    TcpStream::connect(&addresses[..]).await.and_then(without_delay)
}

/// The name is resolved once, so the address that is checked is the one that is used.
async fn connect(host: &str, admits: Admits) -> io::Result<TcpStream> {
    let attempt = |(address, turn): (SocketAddr, u32)| {
        async move {
            if turn > 0 {
                tokio::time::sleep(HEAD_START * turn).await;
            }
            TcpStream::connect(address).await
        }
        .boxed()
    };
    let first_to_answer = async {
        let attempts: Vec<_> =
            lookup_host(host).await?.filter(|address| admits(address.ip())).zip(0..).map(attempt).collect();
        if attempts.is_empty() {
            return Err(io::Error::other(Private(host.into())));
        }
        without_delay(futures_util::future::select_ok(attempts).await?.0)
    };
    tokio::time::timeout(CONNECT_TIMEOUT, first_to_answer).await?
}

fn without_delay(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nodelay(true).map(|()| stream)
}

pub async fn send<B>(server: TcpStream, request: Request<B>) -> io::Result<Response<Incoming>>
where
    B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
{
    let mut client = hyper::client::conn::http1::Builder::new();
    let handshake = client.preserve_header_case(true).handshake(TokioIo::new(server));
    let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    sender.send_request(request).await.map_err(io::Error::other)
}
