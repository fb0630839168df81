//! Requests that are under way. All are read as their bytes arrive, so a slow one holds up no other.

use super::Response;
use crate::bindings::tool::wasi::http::types::{ErrorCode, FutureIncomingResponse, IncomingBody};
use crate::bindings::tool::wasi::io::poll::{Pollable, poll};
use crate::bindings::tool::wasi::io::streams::{InputStream, StreamError};
use crate::{Error, Result};

const READ_BYTES: u64 = 1 << 20;

pub enum Exchange {
    Awaiting { future: FutureIncomingResponse, limit: usize },
    Reading(Reading),
    Over(Result<Response>),
}

pub struct Reading {
    /// WASI wants it dropped before its body, which this order sees to.
    stream: InputStream,
    _body: IncomingBody,
    response: Response,
    limit: usize,
}

pub fn finish(mut exchanges: Vec<Exchange>) -> Vec<Result<Response>> {
    loop {
        let signals: Vec<Pollable> = exchanges.iter().filter_map(Exchange::signal).collect();
        if signals.is_empty() {
            break;
        }
        poll(&signals.iter().collect::<Vec<_>>());
        drop(signals);
        let advance = |exchange: Exchange| exchange.advance().unwrap_or_else(|error| Exchange::Over(Err(error)));
        exchanges = exchanges.into_iter().map(advance).collect();
    }
    let outcome = |exchange| if let Exchange::Over(outcome) = exchange { outcome } else { Err(unsent()) };
    exchanges.into_iter().map(outcome).collect()
}

impl Exchange {
    fn signal(&self) -> Option<Pollable> {
        match self {
            Self::Awaiting { future, .. } => Some(future.subscribe()),
            Self::Reading(reading) => Some(reading.stream.subscribe()),
            Self::Over(_) => None,
        }
    }

    /// Takes what has come, without waiting.
    fn advance(self) -> Result<Self> {
        match self {
            Self::Awaiting { future, limit } => {
                let Some(once) = future.get() else { return Ok(Self::Awaiting { future, limit }) };
                let head = once.map_err(|()| unsent())?.map_err(failure)?;
                let text = |(name, value): (String, Vec<u8>)| {
                    (name.to_ascii_lowercase(), String::from_utf8_lossy(&value).into())
                };
                let headers = head.headers().entries().into_iter().map(text).collect();
                let response = Response { status: head.status(), headers, body: Vec::new(), is_cut: false };
                let body = head.consume().map_err(|()| unsent())?;
                let stream = body.stream().map_err(|()| unsent())?;
                Ok(Self::Reading(Reading { stream, _body: body, response, limit }))
            }
            Self::Reading(reading) => reading.advance(),
            over => Ok(over),
        }
    }
}

impl Reading {
    fn advance(mut self) -> Result<Exchange> {
        let bytes = match self.stream.read(READ_BYTES) {
            Ok(bytes) => bytes,
            Err(StreamError::Closed) => return Ok(Exchange::Over(Ok(self.response))),
            Err(StreamError::LastOperationFailed(_)) => return Err(Error::new("The response broke off.")),
        };
        let body = &mut self.response.body;
        let room = self.limit - body.len();
        let kept = &bytes[..bytes.len().min(room)];
        // Plain doubling could take twice the limit.
        if body.capacity() - body.len() < kept.len() {
            body.reserve_exact(body.len().max(kept.len()).min(room));
        }
        body.extend_from_slice(kept);
        self.response.is_cut = kept.len() < bytes.len();
        Ok(if self.response.is_cut { Exchange::Over(Ok(self.response)) } else { Exchange::Reading(self) })
    }
}

pub fn unsent() -> Error {
    Error::new("The request could not be sent.")
}

/// The host adds the reason for a refusal to the tool's result.
pub fn failure(code: ErrorCode) -> Error {
    match code {
        ErrorCode::HttpRequestDenied => Error::denied_if(true, "The request was refused."),
        ErrorCode::InternalError(Some(message)) => Error::new(message),
        _ => Error::new("The request is malformed."),
    }
}
