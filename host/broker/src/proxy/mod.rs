//! The HTTP proxy through which commands reach other hosts. It does not look into TLS.

mod dial;
mod upstream;

use std::convert::Infallible;
use std::io;
use std::net::IpAddr;

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;
use tokio::net::TcpStream;
use url::Url;

pub use self::dial::Dialer;
pub(crate) use self::upstream::Upstream;

type Reply = Response<Either<Incoming, Full<Bytes>>>;

/// Which of a name's addresses may be connected to.
pub type Admits = fn(IpAddr) -> bool;

pub trait Doorman: Clone + Send + Sync + 'static {
    /// Fails with what the command is to be told.
    fn admit(&self, origin: &Url) -> impl Future<Output = Result<Admits, String>> + Send;

    /// The name was admitted, and none of its addresses was.
    fn note_private(&self, origin: &Url);
}

/// Each request on the connection is judged by itself.
pub async fn serve(client: TcpStream, dialer: &Dialer, doorman: impl Doorman) {
    let service =
        hyper::service::service_fn(|request| async { Ok::<_, Infallible>(answer(request, dialer, &doorman).await) });
    let mut server = hyper::server::conn::http1::Builder::new();
    let server = server.preserve_header_case(true).half_close(true).auto_date_header(false);
    let _ = server.serve_connection(TokioIo::new(client), service).with_upgrades().await;
}

/// Joins a connection to a port of this machine.
pub async fn forward(mut client: TcpStream, port: u16) {
    if let Ok(mut server) = dial::localhost(port).await {
        let _ = copy_bidirectional(&mut client, &mut server).await;
    }
}

async fn answer(request: Request<Incoming>, dialer: &Dialer, doorman: &impl Doorman) -> Reply {
    let Some(origin) = origin(&request) else {
        return text(StatusCode::BAD_REQUEST, "This proxy takes CONNECT, and requests for http:// URLs.");
    };
    let admits = match doorman.admit(&origin).await {
        Ok(admits) => admits,
        Err(refusal) => return text(StatusCode::FORBIDDEN, &refusal),
    };
    let relayed = if request.method() == Method::CONNECT {
        tunnel(request, &origin, admits, dialer).await
    } else {
        relay(request, &origin, admits, dialer).await
    };
    relayed.unwrap_or_else(|error| {
        if dial::is_refusal(&error) {
            doorman.note_private(&origin);
            return text(StatusCode::FORBIDDEN, &error.to_string());
        }
        text(StatusCode::BAD_GATEWAY, &format!("{} cannot be reached: {error}", origin.authority()))
    })
}

/// The one reading of the host that is both judged and connected to.
fn origin(request: &Request<Incoming>) -> Option<Url> {
    let uri = request.uri();
    let (scheme, port) = match (request.method(), uri.scheme_str()) {
        (&Method::CONNECT, None) => (if uri.port_u16()? == 80 { "http" } else { "https" }, uri.port_u16()?),
        (_, Some("http")) => ("http", uri.port_u16().unwrap_or(80)),
        _ => return None,
    };
    let host =
        uri.host().filter(|host| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._[]:".contains(&byte)))?;
    Url::parse(&format!("{scheme}://{host}:{port}")).ok()
}

async fn tunnel(request: Request<Incoming>, origin: &Url, admits: Admits, dialer: &Dialer) -> io::Result<Reply> {
    let mut server = dialer.tunnel(origin, admits).await?;
    tokio::spawn(async move {
        if let Ok(client) = hyper::upgrade::on(request).await {
            let _ = copy_bidirectional(&mut TokioIo::new(client), &mut server).await;
        }
    });
    Ok(Response::new(Either::Right(Full::default())))
}

async fn relay(mut request: Request<Incoming>, origin: &Url, admits: Admits, dialer: &Dialer) -> io::Result<Reply> {
    let (server, upstream) = dialer.connect(origin, admits).await?;
    let base = upstream.as_ref().map(|_| origin.origin().ascii_serialization()).unwrap_or_default();
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    *request.uri_mut() = Uri::try_from(base + path).map_err(io::Error::other)?;
    let headers = request.headers_mut();
    for name in ["proxy-authorization", "proxy-connection", "connection", "upgrade"] {
        headers.remove(name);
    }
    // A server with many names goes by this, so it must be the one that was judged.
    headers.insert(header::HOST, HeaderValue::from_str(origin.authority()).map_err(io::Error::other)?);
    let credentials = upstream.as_ref().and_then(|upstream| upstream.basic_auth().cloned());
    headers.extend(credentials.map(|value| (header::PROXY_AUTHORIZATION, value)));
    let response = dial::send(server, request).await?;
    Ok(response.map(Either::Left))
}

fn text(status: StatusCode, message: &str) -> Reply {
    let mut response = Response::new(Either::Right(Full::from(format!("Reeve's sandbox: {message}\n"))));
    *response.status_mut() = status;
    response
}
