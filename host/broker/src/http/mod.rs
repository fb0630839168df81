//! The one HTTP client set-up: the system's certificates, the user's proxies, and no redirects.

mod resolve;
mod tls;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use reqwest::{ClientBuilder, Method};
use url::Url;

pub use self::resolve::is_private;
use crate::proxy::{Admits, Upstream};

pub(crate) const USER_AGENT: &str = concat!("reeve/", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub connect: Duration,
    /// The longest silence, before a response or within one.
    pub idle: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct HttpError {
    cause: String,
    /// Trying again cannot help, as with a certificate that is not trusted.
    pub is_permanent: bool,
    pub is_connect: bool,
    pub is_timeout: bool,
    /// The name has no address that is admitted, so nothing was sent.
    pub is_private: bool,
}

impl HttpError {
    pub fn permanent(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), is_permanent: true, is_connect: false, is_timeout: false, is_private: false }
    }
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let is_private = causes.clone().any(|cause| cause.is::<resolve::Private>());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let is_about_trust = cause.contains("certificate");
        let advice = match is_about_trust
            && ["UnknownIssuer", "BadSignature", "No CA"].iter().any(|sign| cause.contains(sign))
        {
            true => {
                "; add the authority that signed its certificate to the system's, or name its file in SSL_CERT_FILE"
            }
            false => "",
        };
        Self {
            is_permanent: error.is_builder() || is_about_trust,
            is_connect: error.is_connect(),
            is_timeout: error.is_timeout(),
            is_private,
            cause: cause + advice,
        }
    }
}

#[derive(Clone)]
pub struct Client(reqwest::Client, Option<Arc<Upstream>>);

impl Client {
    pub fn new(timeouts: Timeouts) -> Result<Self, HttpError> {
        let upstream = Arc::new(Upstream::from_environment());
        let proxies = upstream.clone();
        let client = builder(timeouts)?.proxy(reqwest::Proxy::custom(move |url| proxies.url_for(url)));
        Ok(Self(client.build()?, Some(upstream)))
    }

    /// One that uses no proxy, and of a name's addresses only those that are admitted.
    pub fn direct(timeouts: Timeouts, admits: Admits) -> Result<Self, HttpError> {
        Ok(Self(builder(timeouts)?.no_proxy().dns_resolver(resolve::Checked(admits)).build()?, None))
    }

    /// The address of the proxy that a request would go through, without any password.
    pub fn proxy_for(&self, url: &Url) -> Option<String> {
        Some(self.1.as_ref()?.find(url)?.uri().to_string().trim_end_matches('/').into())
    }

    /// Sends the pieces as the body of a POST without joining them. With none it is a GET.
    pub async fn send(
        &self,
        url: Url,
        headers: &[(String, String)],
        body: Option<Vec<Bytes>>,
    ) -> Result<Response, HttpError> {
        let mut map = header_map(headers)?;
        let Some(body) = body else { return Ok(Response(self.0.get(url).headers(map).send().await?)) };
        map.insert(CONTENT_LENGTH, body.iter().map(Bytes::len).sum::<usize>().into());
        let pieces = futures_util::stream::iter(body.into_iter().map(Ok::<_, Infallible>));
        Ok(Response(self.0.post(url).headers(map).body(reqwest::Body::wrap_stream(pieces)).send().await?))
    }

    pub async fn request(
        &self,
        method: &str,
        url: Url,
        headers: &[(String, String)],
        body: Bytes,
    ) -> Result<Response, HttpError> {
        let (method, mut map) = (method.parse().map_err(HttpError::permanent)?, header_map(headers)?);
        // Some servers refuse these without a length, even of nothing.
        if [Method::POST, Method::PUT, Method::PATCH].contains(&method) {
            map.insert(CONTENT_LENGTH, body.len().into());
        }
        Ok(Response(self.0.request(method, url).headers(map).body(body).send().await?))
    }
}

/// Whether the user's variables send a request for it through a proxy.
pub fn is_proxied(url: &Url) -> bool {
    Upstream::from_environment().url_for(url).is_some()
}

fn builder(timeouts: Timeouts) -> Result<ClientBuilder, HttpError> {
    Ok(reqwest::Client::builder()
        .tls_backend_preconfigured(tls::config().map_err(HttpError::permanent)?)
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(timeouts.connect)
        .read_timeout(timeouts.idle))
}

fn header_map(headers: &[(String, String)]) -> Result<HeaderMap, HttpError> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let invalid = || HttpError::permanent(format!("the header {name:?} is not valid"));
        let value = HeaderValue::try_from(value).map_err(|_| invalid())?;
        map.try_append(HeaderName::try_from(name).map_err(|_| invalid())?, value).map_err(|_| invalid())?;
    }
    Ok(map)
}

pub struct Response(reqwest::Response);

impl Response {
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    /// Names are in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.headers().iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, HttpError> {
        Ok(self.0.chunk().await?)
    }
}
