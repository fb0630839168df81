//! A model's response, with no key in it.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use reeve_broker::http::Response;

use super::ModelError;
use super::connection::Connection;
use super::keyring::{Keyring, Sieve};
use super::pulse::Pulse;
use super::tape::{Played, Take};

/// An error's start says enough.
const MAX_ERROR_BYTES: usize = 64 << 10;
/// Many times the stream of the longest reply. It ends a server that never stops.
pub(super) const MAX_STREAM_BYTES: usize = 256 << 20;
/// A decoder that fails after this much has met a reply without end, and is not to blame.
const FLOOD_BYTES: usize = 16 << 20;
/// A model may think for long behind keep-alives, so they may go on for so many times the longest silence.
const KEEP_ALIVE_FACTOR: u32 = 3;
/// As much as a component is handed at once.
const PLAYED_CHUNK_BYTES: usize = 64 << 10;
/// Reading a finished stream to its end lets the connection be used again.
const DRAIN_TIME: Duration = Duration::from_secs(1);

pub struct ModelResponse<'a> {
    status: u16,
    headers: Vec<(String, String)>,
    body: Body<'a>,
    sieve: Sieve,
    received: usize,
    pulse: Pulse,
    take: Option<Take>,
}

enum Body<'a> {
    Live(Box<Response>, &'a Connection),
    /// What is left of it, and how it broke off if it did.
    Played(Bytes, Option<ModelError>),
}

impl<'a> ModelResponse<'a> {
    pub(super) fn live(response: Response, connection: &'a Connection, keyring: &Keyring) -> Self {
        let visible = response.headers().filter(|(name, _)| *name != "set-cookie");
        let headers = visible.map(|(name, value)| (keyring.redact(name), keyring.redact(value))).collect();
        Self::new(response.status(), headers, Body::Live(response.into(), connection), keyring)
    }

    pub(super) fn played(Played { status, headers, body, error }: Played, keyring: &Keyring) -> Self {
        Self::new(status, headers, Body::Played(body, error), keyring)
    }

    fn new(status: u16, headers: Vec<(String, String)>, body: Body<'a>, keyring: &Keyring) -> Self {
        let sieve = keyring.sieve(status >= 300);
        Self { status, headers, body, sieve, received: 0, pulse: Pulse::start(), take: None }
    }

    pub(super) fn recorded_in(self, mut take: Option<Take>) -> Self {
        take.iter_mut().for_each(|take| take.answer(self.status, &self.headers));
        Self { take, ..self }
    }

    pub fn status(&self) -> u16 {
        self.status
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn had_key(&self) -> bool {
        self.sieve.has_found
    }

    /// Those that a provider's component may see.
    pub fn headers(&self) -> &[(String, String)] {
        &self.headers
    }

    /// `Retry-After`, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let (_, value) = self.headers.iter().find(|(name, _)| name == "retry-after")?;
        match value.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
        }
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ModelError> {
        let chunk = match self.raw_chunk().await {
            Ok(Some(chunk)) => Ok(Some(self.sieve.feed(chunk))),
            Ok(None) => Ok(Some(self.sieve.finish()).filter(|rest| !rest.is_empty())),
            Err(error) => Err(error),
        };
        match (&mut self.take, &chunk) {
            (Some(take), Ok(Some(bytes))) => take.append(bytes),
            (Some(take), Err(error)) => take.fail(error),
            _ => {}
        }
        chunk
    }

    async fn raw_chunk(&mut self) -> Result<Option<Bytes>, ModelError> {
        if let Some(flood) = self.flood().filter(|_| self.received > MAX_STREAM_BYTES) {
            return Err(flood);
        }
        match &mut self.body {
            Body::Live(response, connection) => {
                let chunk = response.chunk().await.map_err(|error| connection.explain(&error))?;
                self.received += chunk.as_ref().map_or(0, Bytes::len);
                chunk.iter().for_each(|chunk| self.pulse.note(chunk));
                let access = &connection.access;
                let patience = access.idle_timeout.saturating_mul(KEEP_ALIVE_FACTOR);
                if chunk.is_none() || self.pulse.without_news() <= patience {
                    return Ok(chunk);
                }
                let setting = format!("{KEEP_ALIVE_FACTOR} times providers.{}.idle_timeout", access.provider);
                let message = format!("{} sent only keep-alives for {patience:?} ({setting})", connection.address());
                Err(ModelError::Network { message, is_permanent: false })
            }
            Body::Played(rest, error) if rest.is_empty() => error.take().map_or(Ok(None), Err),
            Body::Played(rest, _) => Ok(Some(rest.split_to(rest.len().min(PLAYED_CHUNK_BYTES)))),
        }
    }

    /// The error for a server that has sent far more than a reply needs, if this one has.
    pub fn flood(&self) -> Option<ModelError> {
        let Body::Live(_, connection) = &self.body else { return None };
        (self.received > FLOOD_BYTES).then(|| ModelError::Network {
            message: format!("{} sent {} MiB without ending its reply", connection.address(), self.received >> 20),
            is_permanent: true,
        })
    }

    /// As much of the body as arrives, until there are at least `limit` bytes.
    pub async fn body(&mut self, limit: usize) -> Vec<u8> {
        let mut body = Vec::new();
        while body.len() < limit
            && let Ok(Some(chunk)) = self.chunk().await
        {
            body.extend(chunk);
        }
        body
    }

    pub async fn error_body(&mut self) -> Vec<u8> {
        self.body(MAX_ERROR_BYTES).await
    }

    /// Lets go of a response whose reply is whole.
    pub fn release(self) {
        if let Body::Live(mut response, _) = self.body {
            tokio::spawn(tokio::time::timeout(
                DRAIN_TIME,
                async move { while let Ok(Some(_)) = response.chunk().await {} },
            ));
        }
    }
}
