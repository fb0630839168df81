//! Why one attempt gave no reply, and what can be done.

use std::time::Duration;

use reeve_config::{Access, Credential};
use reeve_gate::ModelError;
use reeve_runtime::{Cure, Fault, ProviderError};
use reeve_types::{Failure, FailureKind, Profile, text};

use super::Link;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
/// A server that asks for longer is out for the day, and the user should hear of it now.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
const MESSAGE_CHARACTERS: usize = 600;

pub enum Setback {
    Gate(ModelError),
    Storage(String),
    Server { status: Option<u16>, error: ProviderError },
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Gate(ModelError::Refused(fault.to_string()))
    }
}

impl From<ModelError> for Setback {
    fn from(error: ModelError) -> Self {
        Self::Gate(error)
    }
}

impl Setback {
    pub fn cure(&self) -> Option<Cure> {
        match self {
            Self::Gate(ModelError::Network { is_permanent: false, .. }) => Some(Cure::Waiting),
            Self::Server { error, .. } => error.cure,
            _ => None,
        }
    }

    /// How long to wait before trying again, if that could help.
    pub fn delay(&self, retries: u32) -> Option<Duration> {
        let asked = if let Self::Server { error, .. } = self { error.retry_after } else { None };
        let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retries)).min(MAX_BACKOFF);
        // Jitter keeps runs that failed together from returning together.
        let delay = asked.unwrap_or(backoff.mul_f64(1.0 - fastrand::f64() / 4.0));
        (self.cure() == Some(Cure::Waiting) && delay <= MAX_RETRY_AFTER).then_some(delay)
    }

    pub fn describe(&self, link: &Link) -> Failure {
        let (kind, message) = match self {
            Self::Gate(ModelError::Refused(reason)) => {
                (FailureKind::Plugin, format!("the provider plugin {} failed: {reason}", link.profile.plugin))
            }
            Self::Gate(ModelError::Unaudited(reason)) | Self::Storage(reason) => (FailureKind::Storage, reason.clone()),
            Self::Gate(ModelError::NoToken(reason)) => (FailureKind::Authentication, reason.clone()),
            Self::Gate(ModelError::Network { message, .. }) => (FailureKind::Network, message.clone()),
            Self::Server { status, error } => {
                let what = status.map_or("reported an error".into(), |status| format!("answered {status}"));
                let separator = if error.message.is_empty() { "" } else { ": " };
                (error.kind, format!("{} {what}{separator}{}", link.gate.address(), error.message))
            }
        };
        Failure::new(kind, text::one_line(&link.wire.keyring.redact(&message).replace('\n', " "), MESSAGE_CHARACTERS))
    }

    /// Empty, or a line of its own.
    pub fn advice(&self, link: &Link) -> String {
        let Some(Access { provider, credential, key_source, .. }) = link.gate.access() else { return String::new() };
        let Profile { name, id, plugin, context_window, .. } = &link.profile;
        let (status, error) = match self {
            Self::Gate(ModelError::Network { is_permanent: false, .. }) => {
                return format!("\nCheck the network, and that a server is running at providers.{provider}.base_url.");
            }
            Self::Gate(_) | Self::Storage(_) => return String::new(),
            Self::Server { status, error } => (status, error),
        };
        match (error.kind, status, error.retry_after) {
            (FailureKind::Authentication, ..) if matches!(credential, Credential::None) => {
                format!("\nSet {key_source}.")
            }
            (FailureKind::Authentication, ..) => format!("\nCheck {key_source}."),
            (FailureKind::ContextOverflow, ..) => {
                let size = context_window.map(|tokens| format!(" than {tokens} tokens")).unwrap_or_default();
                format!("\nStart a new session, or choose a model with a larger context{size}.")
            }
            _ if error.cure == Some(Cure::DroppingImages) => {
                format!("\n{name} takes no images; choose a model that does.")
            }
            (_, Some(300..400), _) => {
                format!("\nRedirects are not followed; set providers.{provider}.base_url to the new address.")
            }
            (_, Some(404 | 405), _) => format!(
                "\nCheck providers.{provider}.base_url, that its type is {plugin}, and that the server has a model `{id}`; \
                 `reeve models {provider}` lists them."
            ),
            (.., Some(wait)) if error.cure.is_some() && wait.as_secs() > 0 => {
                format!("\nIt asks for a wait of {} seconds.", wait.as_secs())
            }
            _ => String::new(),
        }
    }
}
