//! The HTTP client.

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

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A local model can be silent for minutes while it reads a long prompt.
const IDLE_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct HttpError {
    cause: String,
    /// Trying again cannot help, as with a certificate that is not trusted.
    pub is_permanent: bool,
    pub is_connect: bool,
}

impl HttpError {
    fn permanent(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), is_permanent: true, is_connect: false }
    }
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        Self {
            is_permanent: error.is_builder() || cause.contains("certificate"),
            is_connect: error.is_connect(),
            cause,
        }
    }
}

#[derive(Clone)]
pub struct Client(reqwest::Client);

impl Client {
    pub fn new() -> Result<Self, HttpError> {
        let crypto = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let mut tls = rustls::ClientConfig::builder_with_provider(crypto.clone())
            .with_safe_default_protocol_versions()
            .map_err(HttpError::permanent)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(SystemRoots { crypto, verifier: OnceLock::new() }))
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("reeve/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(IDLE_TIMEOUT);
        Ok(Self(client.build()?))
    }

    /// Sends the pieces as one body without joining them. No redirect is followed.
    pub async fn post(&self, url: Url, headers: &[(String, String)], body: Vec<Bytes>) -> Result<Response, HttpError> {
        let mut map = HeaderMap::new();
        for (name, value) in headers {
            let invalid = || HttpError::permanent(format!("the header {name:?} is not valid"));
            let value = HeaderValue::try_from(value).map_err(|_| invalid())?;
            map.try_append(HeaderName::try_from(name).map_err(|_| invalid())?, value).map_err(|_| invalid())?;
        }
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
