//! Requests to a model.

mod connection;
mod keyring;
mod pulse;
mod response;
mod route;
mod tape;

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use reeve_config::{Access, Config};
use reeve_policy::{Decision, Verdict};
use reeve_types::{Decider, Profile};
use serde::{Deserialize, Serialize};

use self::connection::Connection;
pub use self::keyring::Keyring;
pub(crate) use self::keyring::Sieve;
pub use self::response::ModelResponse;
pub use self::route::Route;
pub use self::tape::{Player, Recorder};
use crate::audit::{Actor, Auditor, Item};

pub struct ModelRequest {
    pub path: String,
    pub headers: Vec<(String, String)>,
    /// With none it is a GET.
    pub body: Option<Vec<Bytes>>,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelError {
    /// The provider's component asked for something that it may not have.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unaudited(String),
    /// The command that gives the key did not.
    #[error("{0}")]
    NoToken(String),
    #[error("{message}")]
    Network { message: String, is_permanent: bool },
}

/// What all of a session's models share.
pub struct Wire {
    pub keyring: Keyring,
    pub auditor: Arc<Auditor>,
    pub session: String,
    recorder: Option<Arc<Recorder>>,
    home: PathBuf,
}

impl Wire {
    pub fn new(config: &Config, auditor: Arc<Auditor>, session: &str, recorder: Option<Arc<Recorder>>) -> Arc<Self> {
        let home = Some(config.home().root()).filter(|home| home.is_dir()).unwrap_or("/".as_ref()).into();
        Arc::new(Self { keyring: Keyring::new(config.keys()), auditor, session: session.into(), recorder, home })
    }
}

enum Source {
    Server(Box<Connection>),
    Recording(Arc<Player>),
}

pub struct ModelGate {
    source: Source,
    route: Route,
    actor: Actor,
    wire: Arc<Wire>,
}

impl ModelGate {
    pub fn new(access: Access, mut route: Route, actor: Actor, wire: Arc<Wire>) -> Self {
        Self { source: Source::Server(Connection::new(access, &mut route, wire.clone()).into()), route, actor, wire }
    }

    pub fn replaying(player: Arc<Player>, route: Route, actor: Actor, wire: Arc<Wire>) -> Self {
        Self { source: Source::Recording(player), route, actor, wire }
    }

    /// `None` for a recording.
    pub fn access(&self) -> Option<&Access> {
        self.connection().map(|connection| &connection.access)
    }

    pub fn address(&self) -> String {
        self.connection().map_or("the recording".into(), |connection| self.wire.keyring.redact(&connection.address()))
    }

    /// Runs any command that gives the key.
    pub async fn fetch_key(&mut self) -> Result<(), ModelError> {
        let Source::Server(connection) = &mut self.source else { return Ok(()) };
        connection.key().await.map(drop)
    }

    pub async fn send(&mut self, model: &Profile, request: ModelRequest) -> Result<ModelResponse<'_>, ModelError> {
        let target = format!("{} at {}", model.name, self.address());
        let item =
            |decision| Item { actor: Some(&self.actor), capability: "provider".into(), target: &target, decision };
        let (granted, overreaching) =
            (Decision::new(Verdict::Allow, Decider::Grant, ""), Decision::deny(Decider::Manifest, ""));
        if let Err(problem) = self.route.check(&request.path, &request.headers) {
            // The refusal stands whether or not it can be recorded.
            let _ = self.wire.auditor.record(item(&overreaching), "denied");
            return Err(ModelError::Refused(problem));
        }
        let record = self.wire.auditor.begin(item(&granted)).map_err(ModelError::Unaudited)?;
        let recorder = self.wire.recorder.as_ref().filter(|_| request.body.is_some());
        let mut take = recorder.map(|recorder| recorder.begin(&self.wire, model, &request));
        let response = match &mut self.source {
            Source::Server(connection) => {
                let sent = connection.send(&self.route, &model.id, &request).await;
                sent.map(|response| ModelResponse::live(response, connection, &self.wire.keyring))
            }
            Source::Recording(player) => {
                player.next(model).map(|played| ModelResponse::played(played, &self.wire.keyring))
            }
        };
        record.conclude(&response.as_ref().map_or("failed".into(), |response| format!("status {}", response.status())));
        match response {
            Ok(response) => Ok(response.recorded_in(take)),
            Err(error) => {
                take.iter_mut().for_each(|take| take.fail(&error));
                Err(error)
            }
        }
    }

    fn connection(&self) -> Option<&Connection> {
        match &self.source {
            Source::Server(connection) => Some(connection),
            Source::Recording(_) => None,
        }
    }
}
