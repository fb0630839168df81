//! One provider's server. The origin and the key are added here, beyond any plugin's reach.

use std::sync::Arc;

use bytes::Bytes;
use reeve_broker::http::{Client, HttpError, Response, Timeouts};
use reeve_broker::token;
use reeve_config::{Access, Credential, Secret};
use reeve_policy::{Decision, Verdict};
use reeve_types::Decider;
use url::Url;

use super::route::{self, Route};
use super::{ModelError, ModelRequest, Wire};
use crate::audit::Item;

pub struct Connection {
    pub access: Access,
    wire: Arc<Wire>,
    /// Made when it is first needed, which for a fallback is seldom.
    client: Option<Client>,
    /// One, once the server has answered.
    roots: Vec<String>,
    token: Option<Secret>,
}

impl Connection {
    pub fn new(access: Access, route: &mut Route, wire: Arc<Wire>) -> Self {
        route.version_path = access.version_path.clone().or(route.version_path.take());
        if let Some(header) = &access.key_header {
            route.key_prefix = if header == "authorization" { "Bearer " } else { "" }.into();
            route.key_header.clone_from(header);
        }
        Self { roots: route.roots(&access.base_url), access, wire, client: None, token: None }
    }

    /// The base URL without anything in it that could be a secret.
    pub fn address(&self) -> String {
        self.access.base_url.origin().ascii_serialization() + self.access.base_url.path().trim_end_matches('/')
    }

    /// A token that has served before and is now refused has expired, so it is fetched again.
    pub async fn send(&mut self, route: &Route, model: &str, request: &ModelRequest) -> Result<Response, ModelError> {
        let is_token_old = self.token.is_some();
        let response = self.send_once(route, model, request).await?;
        if !(is_token_old && matches!(response.status(), 401 | 403)) {
            return Ok(response);
        }
        self.token = None;
        self.send_once(route, model, request).await
    }

    async fn send_once(&mut self, route: &Route, model: &str, request: &ModelRequest) -> Result<Response, ModelError> {
        let mut headers = request.headers.clone();
        let key = self.key().await?.map(|key| (route.key_header.clone(), route.key_prefix.clone() + key.expose()));
        let own = self
            .access
            .headers
            .iter()
            .map(|(name, value)| (name.clone(), value.expose().replace("{{session_id}}", &self.wire.session)));
        for (name, value) in key.into_iter().chain(own) {
            headers.retain(|header| !header.0.eq_ignore_ascii_case(&name));
            headers.push((name, value));
        }
        let mut unfound = None;
        for root in self.roots.clone() {
            let url = route::url(&self.access.base_url, &root, &request.path, model);
            let response = self.transmit(url, &headers, request.body.clone()).await?;
            // A site's front door, which is not where the API is either.
            let is_page = response.status() == 403
                || response.headers().any(|(name, value)| name == "content-type" && value.contains("html"));
            if !(matches!(response.status(), 404 | 405) || (unfound.is_some() && is_page)) {
                // A gateway that is down, or that wants a key, says nothing of the path.
                if (200..300).contains(&response.status()) {
                    self.roots = vec![root];
                }
                return Ok(response);
            }
            // The likelier address may have answered that it has no such model.
            unfound.get_or_insert(response);
        }
        unfound.ok_or(ModelError::Refused("it has no address".into()))
    }

    async fn transmit(
        &mut self,
        url: Url,
        headers: &[(String, String)],
        body: Option<Vec<Bytes>>,
    ) -> Result<Response, ModelError> {
        let timeouts = Timeouts { connect: self.access.connect_timeout, idle: self.access.idle_timeout };
        let client =
            self.client.clone().map_or_else(|| Client::new(timeouts), Ok).map_err(|error| self.explain(&error))?;
        let sent = self.client.insert(client).send(url, headers, body).await;
        sent.map_err(|error| self.explain(&error))
    }

    pub async fn key(&mut self) -> Result<Option<Secret>, ModelError> {
        let argv = match &self.access.credential {
            Credential::None => return Ok(None),
            Credential::Key(key) => return Ok(Some(key.clone())),
            Credential::Command(_) if self.token.is_some() => return Ok(self.token.clone()),
            Credential::Command(argv) => argv,
        };
        // Its arguments may be secret.
        let (target, decision) =
            (argv.first().map_or("", String::as_str), &Decision::new(Verdict::Allow, Decider::User, ""));
        let item = Item { actor: None, capability: "token_command".into(), target, decision };
        let record = self.wire.auditor.begin(item).map_err(ModelError::Unaudited)?;
        // Not in the workspace, whose files could otherwise choose what it runs.
        let fetched = token::fetch(argv, &self.wire.home).await;
        let token = fetched.and_then(|token| Secret::new(token).ok_or("printed something that is not a key".into()));
        record.conclude(if token.is_ok() { "done" } else { "failed" });
        let token =
            token.map_err(|problem| ModelError::NoToken(format!("{} ({target}) {problem}", self.access.key_source)))?;
        self.wire.keyring.add(token.clone());
        Ok(Some(self.token.insert(token).clone()))
    }

    pub fn explain(&self, error: &HttpError) -> ModelError {
        let Access { provider, connect_timeout, idle_timeout, base_url, .. } = &self.access;
        let proxy = self.client.as_ref().and_then(|client| client.proxy_for(base_url));
        let place = self.address() + &proxy.map(|proxy| format!(" through the proxy {proxy}")).unwrap_or_default();
        let message = match (error.is_timeout, error.is_connect) {
            (true, true) => {
                format!("cannot reach {place} within {connect_timeout:?} (providers.{provider}.connect_timeout)")
            }
            (true, false) => format!("{place} was silent for {idle_timeout:?} (providers.{provider}.idle_timeout)"),
            (false, true) => format!("cannot reach {place}: {error}"),
            (false, false) => format!("lost the connection to {place}: {error}"),
        };
        ModelError::Network { message: self.wire.keyring.redact(&message), is_permanent: error.is_permanent }
    }
}
