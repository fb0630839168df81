//! Requests to a model. The origin and the key are added here, beyond any plugin's reach.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reeve_broker::http::{Client, HttpError, Response};
use reeve_config::Model;
use reeve_policy::{Decision, Verdict};
use reeve_types::Decider;
use url::Url;

use crate::audit::{Actor, Auditor, Item};

/// These route, frame or authenticate a request, and so are the host's alone.
const RESERVED_HEADERS: [&str; 11] = [
    "authorization",
    "connection",
    "content-length",
    "cookie",
    "expect",
    "forwarded",
    "host",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
const RESERVED_PREFIXES: [&str; 4] = ["proxy-", "x-forwarded-", "x-original-", "x-http-method"];
/// An error's start says enough.
const MAX_ERROR_BYTES: usize = 64 << 10;
/// Many times the stream of the longest reply. It ends a server that never stops.
const MAX_STREAM_BYTES: usize = 256 << 20;
/// Reading a finished stream to its end lets the connection be used again.
const DRAIN_TIME: Duration = Duration::from_secs(1);

/// What a provider's manifest says of where its requests go.
pub struct Route {
    pub paths: Vec<String>,
    pub key_header: String,
    pub key_prefix: String,
}

pub struct ModelRequest {
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<Bytes>,
}

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// The provider's component asked for something that it may not have.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unaudited(String),
    #[error("{message}")]
    Network { message: String, is_permanent: bool },
}

pub struct ModelGate {
    client: Client,
    model: Model,
    route: Route,
    actor: Actor,
    auditor: Arc<Auditor>,
}

impl ModelGate {
    pub fn new(model: Model, route: Route, actor: Actor, auditor: Arc<Auditor>) -> Result<Self, ModelError> {
        Ok(Self {
            client: Client::new().map_err(|error| network(&model.base_url, &error))?,
            model,
            route,
            actor,
            auditor,
        })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The base URL without anything in it that could be a secret.
    pub fn address(&self) -> String {
        address(&self.model.base_url)
    }

    /// Some servers quote the key in their errors.
    pub fn redact(&self, text: &str) -> String {
        self.model.key.as_ref().map_or_else(|| text.into(), |key| key.redact(text))
    }

    pub async fn send(
        &self,
        ModelRequest { path, mut headers, body }: ModelRequest,
    ) -> Result<ModelResponse<'_>, ModelError> {
        let target = format!("{} at {}", self.model.name, self.address());
        let item =
            |decision| Item { actor: Some(&self.actor), capability: "provider".into(), target: &target, decision };
        let (granted, overreaching) =
            (Decision::new(Verdict::Allow, Decider::Grant, ""), Decision::deny(Decider::Manifest, ""));
        if let Err(problem) = self.check(&path, &headers) {
            // The refusal stands whether or not it can be recorded.
            let _ = self.auditor.record(item(&overreaching), "denied");
            return Err(ModelError::Refused(problem));
        }
        headers.extend(
            self.model
                .key
                .iter()
                .map(|key| (self.route.key_header.clone(), self.route.key_prefix.clone() + key.expose())),
        );

        let mut url = self.model.base_url.clone();
        let base = url.path().trim_end_matches('/');
        // People paste the whole endpoint as often as its base.
        url.set_path(&format!("{}{path}", base.strip_suffix(&path).unwrap_or(base)));
        let record = self.auditor.begin(item(&granted)).map_err(ModelError::Unaudited)?;
        let sent = self.client.post(url, &headers, body).await;
        record.conclude(&sent.as_ref().map_or("failed".into(), |response| format!("status {}", response.status())));
        Ok(ModelResponse {
            gate: self,
            response: sent.map_err(|error| network(&self.model.base_url, &error))?,
            received: 0,
        })
    }

    fn check(&self, path: &String, headers: &[(String, String)]) -> Result<(), String> {
        if !self.route.paths.contains(path) {
            return Err(format!("it asked for the path {path:?}, which its manifest does not list"));
        }
        let is_reserved = |name: &str| {
            RESERVED_HEADERS.contains(&name) || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let key_header = self.route.key_header.to_ascii_lowercase();
        let mut names = headers.iter().map(|header| header.0.to_ascii_lowercase());
        let forbidden = names.find(|name| is_reserved(name) || *name == key_header);
        match forbidden.or((key_header != "authorization" && is_reserved(&key_header)).then_some(key_header)) {
            Some(name) => Err(format!("it asked to set the header {name:?}, which only Reeve may set")),
            None => Ok(()),
        }
    }
}

fn address(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path().trim_end_matches('/')
}

fn network(url: &Url, error: &HttpError) -> ModelError {
    let what = if error.is_connect { "cannot reach" } else { "lost the connection to" };
    ModelError::Network { message: format!("{what} {}: {error}", address(url)), is_permanent: error.is_permanent }
}

pub struct ModelResponse<'a> {
    gate: &'a ModelGate,
    response: Response,
    received: usize,
}

impl ModelResponse<'_> {
    pub fn status(&self) -> u16 {
        self.response.status()
    }

    /// The headers that a provider's component may see.
    pub fn headers(&self) -> Vec<(String, String)> {
        let visible = self.response.headers().filter(|(name, _)| *name != "set-cookie");
        visible.map(|(name, value)| (name.into(), self.gate.redact(value))).collect()
    }

    /// `Retry-After`, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let (_, value) = self.response.headers().find(|(name, _)| *name == "retry-after")?;
        match value.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
        }
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ModelError> {
        let chunk = self.response.chunk().await.map_err(|error| network(&self.gate.model.base_url, &error))?;
        self.received += chunk.as_ref().map_or(0, Bytes::len);
        if self.received > MAX_STREAM_BYTES {
            let message =
                format!("{} sent over {} MiB without ending its reply", self.gate.address(), MAX_STREAM_BYTES >> 20);
            return Err(ModelError::Network { message, is_permanent: true });
        }
        Ok(chunk)
    }

    /// As much of an error's body as arrives, without the key.
    pub async fn error_body(&mut self) -> Vec<u8> {
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = self.chunk().await
        {
            body.extend(chunk);
        }
        self.gate.redact(&String::from_utf8_lossy(&body)).into_bytes()
    }

    /// Lets go of a response whose reply is whole.
    pub fn release(self) {
        let mut response = self.response;
        tokio::spawn(tokio::time::timeout(
            DRAIN_TIME,
            async move { while let Ok(Some(_)) = response.chunk().await {} },
        ));
    }
}
