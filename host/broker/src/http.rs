//! The one HTTP client set-up: the system's certificates, the user's proxies, and no redirects.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};
use rustls_platform_verifier::Verifier;
use url::Url;

use crate::proxy::Upstream;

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
}

impl HttpError {
    fn permanent(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), is_permanent: true, is_connect: false, is_timeout: false }
    }
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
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
            cause: cause + advice,
        }
    }
}

#[derive(Clone)]
pub struct Client(reqwest::Client, Arc<Upstream>);

impl Client {
    pub fn new(timeouts: Timeouts) -> Result<Self, HttpError> {
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let mut tls = rustls::ClientConfig::builder_with_provider(crypto.clone())
            .with_safe_default_protocol_versions()
            .map_err(HttpError::permanent)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(SystemRoots { crypto, verifier: OnceLock::new() }))
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        let upstream = Arc::new(Upstream::from_environment());
        let proxies = upstream.clone();
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("reeve/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .proxy(reqwest::Proxy::custom(move |url| proxies.url_for(url)))
            .connect_timeout(timeouts.connect)
            .read_timeout(timeouts.idle);
        Ok(Self(client.build()?, upstream))
    }

    /// The address of the proxy that a request would go through, without any password.
    pub fn proxy_for(&self, url: &Url) -> Option<String> {
        Some(self.1.find(url)?.uri().to_string().trim_end_matches('/').into())
    }

    /// Sends the pieces as the body of a POST without joining them. With none it is a GET.
    pub async fn send(
        &self,
        url: Url,
        headers: &[(String, String)],
        body: Option<Vec<Bytes>>,
    ) -> Result<Response, HttpError> {
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            let invalid = || HttpError::permanent(format!("the header {name:?} is not valid"));
            let value = HeaderValue::try_from(value).map_err(|_| invalid())?;
            map.try_append(HeaderName::try_from(name).map_err(|_| invalid())?, value).map_err(|_| invalid())?;
        }
        let Some(body) = body else { return Ok(Response(self.0.get(url).headers(map).send().await?)) };
        map.insert(CONTENT_LENGTH, body.iter().map(Bytes::len).sum::<usize>().into());
        let pieces = futures_util::stream::iter(body.into_iter().map(Ok::<_, Infallible>));
        Ok(Response(self.0.post(url).headers(map).body(reqwest::Body::wrap_stream(pieces)).send().await?))
    }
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

/// The platform's verifier, made at the first handshake. Reading the system's roots takes longer
/// than all the rest of start-up, and a local server needs none of them.
#[derive(Debug)]
struct SystemRoots {
    crypto: Arc<CryptoProvider>,
    verifier: OnceLock<Result<Verifier, rustls::Error>>,
}

impl SystemRoots {
    fn verifier(&self) -> Result<&Verifier, rustls::Error> {
        self.verifier.get_or_init(|| Verifier::new(self.crypto.clone())).as_ref().map_err(Clone::clone)
    }
}

impl ServerCertVerifier for SystemRoots {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.verifier()?.verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.verifier()?.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.verifier()?.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.crypto.signature_verification_algorithms.supported_schemes()
    }
}
