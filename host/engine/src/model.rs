//! One request to the model, tried until it works.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use reeve_config::Model;
use reeve_gate::{Auditor, ModelError, ModelGate, ModelRequest, ModelResponse, Route};
use reeve_package::ProviderManifest;
use reeve_runtime::{Component, Fault, ModelEvent, Position, ProviderError, Translator};
use reeve_types::{Event, Failure, FailureKind, Stop, text};

use crate::conversation::Conversation;
use crate::reply::Draft;
use crate::{Emit, Error};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
/// A server that asks for longer is out for the day, and the user should hear of it now.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
const MESSAGE_CHARACTERS: usize = 600;

pub struct ModelClient {
    component: Arc<Component>,
    gate: ModelGate,
    kept: Kept,
}

/// The start of the request body, which is encoded once.
#[derive(Default)]
struct Kept {
    segment: u64,
    bytes: Vec<Bytes>,
    messages: usize,
    checkpoint: Option<String>,
}

/// Why one attempt gave no reply.
enum Setback {
    Plugin(String),
    Unaudited(String),
    Network { message: String, is_permanent: bool },
    Server { status: Option<u16>, error: ProviderError },
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Plugin(fault.to_string())
    }
}

impl From<ModelError> for Setback {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Refused(reason) => Self::Plugin(reason),
            ModelError::Unaudited(reason) => Self::Unaudited(reason),
            ModelError::Network { message, is_permanent } => Self::Network { message, is_permanent },
        }
    }
}

impl Setback {
    /// How long to wait before trying again, if that could help.
    fn delay(&self, retries: u32) -> Option<Duration> {
        let asked = match self {
            Self::Network { is_permanent: false, .. } => None,
            Self::Server { error, .. } if error.is_transient => error.retry_after,
            _ => return None,
        };
        let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retries)).min(MAX_BACKOFF);
        // Jitter keeps runs that failed together from returning together.
        Some(asked.unwrap_or(backoff.mul_f64(1.0 - fastrand::f64() / 4.0))).filter(|delay| *delay <= MAX_RETRY_AFTER)
    }
}

impl ModelClient {
    pub fn new(
        component: Arc<Component>,
        manifest: &ProviderManifest,
        model: Model,
        auditor: Arc<Auditor>,
    ) -> Result<Self, Error> {
        let ProviderManifest { paths, key } = manifest.clone();
        let route = Route { paths, key_header: key.header, key_prefix: key.prefix };
        let gate = ModelGate::new(model, route, component.actor(), auditor)
            .map_err(|error| Error::Setup(error.to_string()))?;
        Ok(Self { component, gate, kept: Kept::default() })
    }

    pub fn name(&self) -> &str {
        &self.gate.model().name
    }

    /// Streams the next reply into `draft`, which keeps what came if the future is dropped.
    pub async fn reply(
        &mut self,
        conversation: &Conversation,
        draft: &mut Draft,
        emit: Emit<'_>,
    ) -> Result<Stop, Failure> {
        let (max_retries, mut retries) = (self.gate.model().max_retries, 0);
        loop {
            let setback = match self.attempt(conversation, draft, emit).await {
                Ok(stop) => return Ok(stop),
                Err(setback) => setback,
            };
            draft.discard();
            let (kind, reason) = self.describe(&setback);
            let Some(delay) = setback.delay(retries).filter(|_| retries < max_retries) else {
                return Err(Failure::new(kind, format!("{reason}{}", self.advice(&setback))));
            };
            retries += 1;
            emit(Event::Retry { attempt: retries, max_retries, delay_ms: delay.as_millis() as u64, reason });
            tokio::time::sleep(delay).await;
        }
    }

    async fn attempt(
        &mut self,
        conversation: &Conversation,
        draft: &mut Draft,
        emit: Emit<'_>,
    ) -> Result<Stop, Setback> {
        let model = self.gate.model();
        let mut translator = Translator::new(&self.component, &model.id, model.max_output_tokens).await?;
        let request = self.kept.extend(&mut translator, conversation, &model.name).await?;
        let mut response = self.gate.send(request).await?;
        let status = response.status();
        if (200..300).contains(&status) {
            return read_stream(response, &mut translator, draft, emit).await;
        }
        let body = response.error_body().await;
        let mut error = translator.classify(status, &response.headers(), &body).await?;
        error.retry_after = error.retry_after.max(response.retry_after());
        Err(Setback::Server { status: Some(status), error })
    }

    fn describe(&self, setback: &Setback) -> (FailureKind, String) {
        let (kind, message) = match setback {
            Setback::Plugin(reason) => (
                FailureKind::Plugin,
                format!("the provider plugin {} failed: {reason}", self.component.manifest().name),
            ),
            Setback::Unaudited(reason) => (FailureKind::Storage, reason.clone()),
            Setback::Network { message, .. } => (FailureKind::Network, message.clone()),
            Setback::Server { status, error } => {
                let what = status.map_or("reported an error".into(), |status| format!("answered {status}"));
                let separator = if error.message.is_empty() { "" } else { ": " };
                (error.kind, format!("{} {what}{separator}{}", self.gate.address(), error.message))
            }
        };
        (kind, text::one_line(&self.gate.redact(&message).replace('\n', " "), MESSAGE_CHARACTERS))
    }

    fn advice(&self, setback: &Setback) -> String {
        let Model { provider, id, key, context_window, .. } = self.gate.model();
        let (status, error) = match setback {
            Setback::Plugin(_) | Setback::Unaudited(_) | Setback::Network { is_permanent: true, .. } => {
                return String::new();
            }
            Setback::Network { .. } => {
                return format!("\nCheck the network, and that a server is running at providers.{provider}.base_url.");
            }
            Setback::Server { status, error } => (status, error),
        };
        match (error.kind, status, error.retry_after) {
            (FailureKind::Authentication, ..) if key.is_none() => format!("\nSet providers.{provider}.api_key."),
            (FailureKind::Authentication, ..) => format!("\nCheck providers.{provider}.api_key."),
            (FailureKind::ContextOverflow, ..) => {
                let size = context_window.map(|tokens| format!(" than {tokens} tokens")).unwrap_or_default();
                format!("\nStart a new session, or choose a model with a larger context{size}.")
            }
            (_, Some(300..400), _) => {
                format!("\nRedirects are not followed; set providers.{provider}.base_url to the new address.")
            }
            (_, Some(404 | 405), _) => {
                format!("\nCheck providers.{provider}.base_url, and that the server has a model `{id}`.")
            }
            (.., Some(wait)) if error.is_transient => format!("\nIt asks for a wait of {} seconds.", wait.as_secs()),
            _ => String::new(),
        }
    }
}

impl Kept {
    /// Encodes only the messages that are new, and gives the whole request.
    async fn extend(
        &mut self,
        translator: &mut Translator<'_>,
        conversation: &Conversation,
        reader: &str,
    ) -> Result<ModelRequest, Fault> {
        let (number, segment) = conversation.segment();
        if self.segment != number || self.checkpoint.is_none() {
            *self = Self { segment: number, ..Self::default() };
        }
        let position = self.checkpoint.as_deref().map_or(Position::Start(segment), Position::Resume);
        let encoding = translator.encode(position, &conversation.messages()[self.messages..], reader).await?;
        self.bytes.extend(encoding.kept);
        self.messages += encoding.kept_messages;
        self.checkpoint = encoding.checkpoint;
        let body = self.bytes.iter().cloned().chain(encoding.rest).collect();
        Ok(ModelRequest { path: encoding.path, headers: encoding.headers, body })
    }
}

async fn read_stream(
    mut response: ModelResponse<'_>,
    translator: &mut Translator<'_>,
    draft: &mut Draft,
    emit: Emit<'_>,
) -> Result<Stop, Setback> {
    loop {
        let chunk = response.chunk().await?;
        for event in translator.decode(chunk.as_deref()).await? {
            match event {
                ModelEvent::Part(part) => draft.push(part, emit),
                ModelEvent::Usage(usage) => draft.usage = Some(usage),
                ModelEvent::Failed(error) => return Err(Setback::Server { status: None, error }),
                ModelEvent::Stop(stop) => {
                    response.release();
                    return Ok(stop);
                }
            }
        }
        if chunk.is_none() {
            return Err(Setback::Network {
                message: "the stream ended before the reply did".into(),
                is_permanent: false,
            });
        }
    }
}
