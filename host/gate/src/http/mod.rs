//! A plugin's HTTP requests. Each, and each redirect, is judged, approved and recorded by itself.

mod credentials;
mod request;
mod response;
mod transport;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use reeve_policy::{Capability, Decision, Reach, Verdict};
use reeve_types::{Decider, Effect, text};
use tokio::time::Instant;

pub use self::credentials::Credential;
pub use self::request::HttpRequest;
pub use self::response::HttpResponse;
pub(crate) use self::transport::Transport;
pub use self::transport::{Canned, CannedReply};
use crate::model::Keyring;
use crate::pass::{Journalled, SharedAftermath};
use crate::subject::Subject;
use crate::{Error, ErrorKind, Pass, Result, lock};

/// Protects the audit trail, Reeve's descriptors and the server. Refusals and redirects count.
const MAX_REQUESTS: u32 = 100;
const MAX_REDIRECTS: usize = 10;
/// From the end of any question to the last byte of the response.
const REQUEST_TIME: Duration = Duration::from_secs(60);
/// How much of a failure's cause, which may be a server's words, is passed on.
const CAUSE_CHARACTERS: usize = 300;

/// Sends one call's requests, which may be under way together while the plugin goes on.
pub struct Sender {
    /// Locked while a request is decided.
    pass: tokio::sync::Mutex<Pass>,
    aftermath: SharedAftermath,
    credentials: Arc<[Credential]>,
    keyring: Keyring,
    requests: AtomicU32,
}

impl Pass {
    /// `credentials` are the whole plugin's. A tool is lent those that it needs.
    pub fn sender(&self, credentials: Arc<[Credential]>) -> Sender {
        let mut pass = Pass::new(self.gate.clone(), self.caller.clone(), self.cancel.clone());
        pass.waiting = self.waiting.clone();
        Sender {
            pass: pass.into(),
            aftermath: self.aftermath.clone(),
            keyring: Keyring::new(credentials.iter().flat_map(Credential::spellings).collect()),
            credentials,
            requests: AtomicU32::new(0),
        }
    }
}

impl Sender {
    /// `patience` is the plugin's own limit on the wait for a response to begin.
    pub async fn send(&self, request: Result<HttpRequest>, patience: Option<Duration>) -> Result<HttpResponse> {
        let sent = async {
            let mut request = request?;
            for _ in 0..=MAX_REDIRECTS {
                let response = self.send_one(&request, patience).await?;
                let Some(location) = response.redirection() else { return Ok(response) };
                request = request.redirected(response.status, location)?;
                self.credentials.iter().for_each(|credential| credential.withdraw(&mut request));
            }
            Err(Error::invalid(format!("{} was redirected more than {MAX_REDIRECTS} times.", request.line())))
        };
        sent.await.inspect_err(|error| lock(&self.aftermath).note_failure(error))
    }

    async fn send_one(&self, request: &HttpRequest, patience: Option<Duration>) -> Result<HttpResponse> {
        if self.requests.fetch_add(1, Ordering::Relaxed) >= MAX_REQUESTS {
            return Err(Error::invalid(format!("One call may make at most {MAX_REQUESTS} requests.")));
        }
        let mut pass = self.pass.lock().await;
        let cleared = self.clear(&mut pass, request).await;
        lock(&self.aftermath).denials.append(&mut pass.observed.denials);
        let (gate, (outgoing, reach, journalled)) = (pass.gate.clone(), cleared?);
        drop(pass);

        let (deadline, wait) = (Instant::now() + REQUEST_TIME, patience.unwrap_or(REQUEST_TIME).min(REQUEST_TIME));
        let (outcome, cause) = match tokio::time::timeout(wait, gate.transport.send(outgoing, reach)).await {
            Ok(Ok(reply)) => {
                let outcome = if request.is_dry_run() { "not sent".into() } else { format!("status {}", reply.status) };
                journalled.conclude(outcome);
                return Ok(HttpResponse::new(request, reply, &self.keyring, deadline, self.aftermath.clone()));
            }
            Ok(Err(error)) if error.is_private => ("denied", None),
            Ok(Err(error)) => ("failed", Some(self.keyring.redact(&error.to_string()))),
            Err(_) => ("timed out", Some(format!("there was no answer within {wait:?}"))),
        };
        journalled.conclude(outcome.into());
        match cause {
            Some(cause) => Err(failure(&request.line(), &cause)),
            None => Err(self.refuse_private(request).await),
        }
    }

    /// Gives the request as it is to be sent, with its secrets.
    async fn clear(&self, pass: &mut Pass, request: &HttpRequest) -> Result<(HttpRequest, Reach, Journalled)> {
        let (authority, holder) = (pass.gate.authority(), pass.caller.holder.clone());
        let subject = request.subject();
        let decision = pass.screen(&subject)?;
        let mut judged = vec![(subject, decision)];
        let mut lent = Vec::new();
        for credential in self.credentials.iter() {
            let subject = Subject::Other(Capability::secret(&credential.name, &request.url));
            let decision = subject.decide(&authority, &holder);
            if decision.verdict != Verdict::Deny {
                judged.push((subject, decision));
                lent.push(credential);
            }
        }

        let mut cleared: Vec<(&Subject, Decision)> =
            judged.iter().map(|(subject, decision)| (subject, decision.clone())).collect();
        let pending: Vec<_> =
            cleared.iter().filter(|(_, decision)| decision.verdict == Verdict::Ask).cloned().collect();
        if !pending.is_empty() {
            let secrets = lent.iter().map(|credential| credential.name.clone()).collect();
            let consent = pass.approve(&pending, request.proposal(secrets)).await?;
            let asked = cleared.iter_mut().filter(|(_, decision)| decision.verdict == Verdict::Ask);
            asked.for_each(|(_, decision)| *decision = consent.clone());
        }
        let effect = Effect::Request { method: request.method.clone(), url: request.url.to_string() };
        let journalled = pass.journal(&cleared, effect, Vec::new())?;

        let mut outgoing = request.clone();
        lent.iter().for_each(|credential| credential.attach(&mut outgoing));
        if !self.credentials.is_empty() {
            // A secret that comes back packed, or in slices, could not be found.
            outgoing.headers.retain(|(name, _)| name != "accept-encoding" && name != "range");
        }
        let reach = authority.reach(&holder, &Capability::request(&request.method, &request.url), &request.url);
        Ok((outgoing, reach, journalled))
    }

    async fn refuse_private(&self, request: &HttpRequest) -> Error {
        let decision = Decision::deny(Decider::Protection, "that name leads to a private address")
            .with_remedy("name the host in sandbox.network");
        let mut pass = self.pass.lock().await;
        let refusal = pass.refuse(&request.subject(), &decision);
        lock(&self.aftermath).denials.append(&mut pass.observed.denials);
        refusal
    }
}

fn failure(request: &str, cause: &str) -> Error {
    Error::new(ErrorKind::Io, format!("{request} failed: {}.", text::one_line(cause, CAUSE_CHARACTERS)))
}
