//! One model: its provider's component, and the way to its server.

use std::sync::Arc;

use reeve_gate::{ModelError, ModelGate, ModelRequest, ModelResponse, Wire};
use reeve_runtime::{Component, ModelEvent, Translator};
use reeve_store::Log;
use reeve_types::{Digest, Profile, Stop, text};
use serde_json::Value;

use super::body::Kept;
use super::setback::Setback;
use crate::Emit;
use crate::conversation::Conversation;
use crate::reply::Draft;

/// Several times the longest list, which is OpenRouter's.
const MAX_LISTING_BYTES: usize = 16 << 20;
const NAME_CHARACTERS: usize = 200;
/// OpenAI takes up to 64.
const CACHE_KEY_BYTES: usize = 32;

pub struct Link {
    pub profile: Profile,
    pub gate: ModelGate,
    pub wire: Arc<Wire>,
    pub(super) component: Arc<Component>,
    /// Not the session's id itself, which the user may have chosen and the server need not know.
    cache_key: String,
    pub(super) kept: Kept,
}

impl Link {
    pub fn new(profile: Profile, gate: ModelGate, wire: Arc<Wire>, component: Arc<Component>) -> Self {
        let cache_key = Digest::of(&wire.session).as_str()[..CACHE_KEY_BYTES].into();
        Self { profile, gate, wire, component, cache_key, kept: Kept::default() }
    }

    pub(super) async fn attempt(
        &mut self,
        conversation: &Conversation,
        log: &Log,
        draft: &mut Draft,
        emit: Emit<'_>,
    ) -> Result<Stop, Setback> {
        let mut translator = Translator::new(&self.component, &self.profile, &self.cache_key).await?;
        let request = self.kept.extend(&mut translator, conversation, log, &self.profile).await?;
        draft.request_bytes = self.kept.text_bytes;
        let mut response = self.gate.send(&self.profile, request).await?;
        if response.is_success() {
            return read_stream(response, &mut translator, &self.profile, draft, emit).await;
        }
        Err(classify(&mut response, &mut translator).await)
    }

    /// The names of the models that its server has, if that keeps a list.
    pub async fn list(&mut self) -> Result<Option<Vec<String>>, String> {
        match self.ask_for_list().await {
            Ok(names) => Ok(Some(names)),
            Err(Setback::Server { status: Some(404 | 405), .. }) => Ok(None),
            Err(setback) => Err(setback.describe(self).message + &setback.advice(self)),
        }
    }

    async fn ask_for_list(&mut self) -> Result<Vec<String>, Setback> {
        let listing = self.component.manifest().provider.as_ref().and_then(|provider| provider.listing.as_ref());
        let listing = listing.ok_or(ModelError::Refused("it has no way to list models".into()))?;
        let request = ModelRequest {
            path: listing.path.clone(),
            headers: listing.headers.clone().into_iter().collect(),
            body: None,
        };
        let address = self.gate.address();
        let mut response = self.gate.send(&self.profile, request).await?;
        if !response.is_success() {
            let mut translator = Translator::new(&self.component, &self.profile, &self.cache_key).await?;
            return Err(classify(&mut response, &mut translator).await);
        }
        let json: Value = serde_json::from_slice(&response.body(MAX_LISTING_BYTES).await).unwrap_or_default();
        let unlike =
            || ModelError::Network { message: format!("{address} gave no list of models"), is_permanent: true };
        let name = |item: &Value| {
            let name = item.pointer(&listing.name)?.as_str()?;
            Some(text::one_line(name.strip_prefix(&listing.name_prefix).unwrap_or(name), NAME_CHARACTERS))
        };
        Ok(json.pointer(&listing.items).ok_or_else(unlike)?.as_array().into_iter().flatten().filter_map(name).collect())
    }
}

async fn classify(response: &mut ModelResponse<'_>, translator: &mut Translator<'_>) -> Setback {
    let (status, body) = (response.status(), response.error_body().await);
    match translator.classify(status, response.headers(), &body).await {
        Ok(mut error) => {
            error.retry_after = error.retry_after.max(response.retry_after());
            Setback::Server { status: Some(status), error }
        }
        Err(fault) => fault.into(),
    }
}

async fn read_stream(
    mut response: ModelResponse<'_>,
    translator: &mut Translator<'_>,
    model: &Profile,
    draft: &mut Draft,
    emit: Emit<'_>,
) -> Result<Stop, Setback> {
    loop {
        let chunk = response.chunk().await?;
        if chunk.as_ref().is_some_and(|chunk| chunk.is_empty()) {
            continue;
        }
        let decoded = translator.decode(chunk.as_deref()).await;
        for event in decoded.map_err(|fault| response.flood().map_or_else(|| fault.into(), Setback::Gate))? {
            match event {
                ModelEvent::Part(part) => draft.push(part, emit),
                ModelEvent::Usage { usage, cache_written } => {
                    draft.usage = Some(usage);
                    draft.cost = model.price.as_ref().map(|price| price.cost(usage, cache_written));
                }
                ModelEvent::Failed(error) => return Err(Setback::Server { status: None, error }),
                ModelEvent::Stop(stop) => {
                    draft.had_key = response.had_key();
                    response.release();
                    return Ok(stop);
                }
            }
        }
        if chunk.is_none() {
            let message = "the stream ended before the reply did".into();
            return Err(ModelError::Network { message, is_permanent: false }.into());
        }
    }
}
