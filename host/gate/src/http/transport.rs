//! Where an allowed request goes: to the network, or in a plugin's tests to canned replies.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use reeve_broker::http::{self, Client, HttpError, Timeouts};
use reeve_policy::Reach;

use super::{HttpRequest, REQUEST_TIME};
use crate::lock;

const TIMEOUTS: Timeouts = Timeouts { connect: Duration::from_secs(15), idle: REQUEST_TIME };

/// Answers a request that has its secrets, or says why there is no answer.
pub type Canned = Arc<dyn Fn(&HttpRequest) -> Result<CannedReply, String> + Send + Sync>;

pub struct CannedReply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

pub(crate) struct Transport {
    canned: Option<Canned>,
    /// A connection that one reach allowed must not be used under another. `None` goes by the user's proxy.
    clients: Mutex<HashMap<Option<Reach>, Client>>,
}

pub(super) struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

pub(super) enum Body {
    Live(http::Response),
    Canned(Option<Bytes>),
}

impl Transport {
    pub fn new(canned: Option<Canned>) -> Self {
        Self { canned, clients: Mutex::default() }
    }

    pub(super) async fn send(&self, request: HttpRequest, reach: Reach) -> Result<Reply, HttpError> {
        if request.is_dry_run() {
            return self.rehearse(&request, reach).await;
        }
        if let Some(canned) = &self.canned {
            let CannedReply { status, headers, body } = canned(&request).map_err(HttpError::permanent)?;
            return Ok(Reply { status, headers, body: Body::Canned(Some(body)) });
        }
        // A proxy looks the name up itself.
        let client = self.client(Some(reach).filter(|_| !http::is_proxied(&request.url)))?;
        let response = client.request(&request.method, request.url, &request.headers, request.body).await?;
        let headers = response.headers().map(|(name, value)| (name.into(), value.into())).collect();
        Ok(Reply { status: response.status(), headers, body: Body::Live(response) })
    }

    /// Goes as far as the last check, which is of where the name leads.
    async fn rehearse(&self, request: &HttpRequest, reach: Reach) -> Result<Reply, HttpError> {
        let is_checked = self.canned.is_none() && reach != Reach::Anywhere && !http::is_proxied(&request.url);
        if let Some(name) = request.url.domain().filter(|_| is_checked)
            && http::is_private(name, reach.admits()).await
        {
            let mut refusal = HttpError::permanent("the name leads to a private address");
            refusal.is_private = true;
            return Err(refusal);
        }
        Ok(Reply { status: 204, headers: Vec::new(), body: Body::Canned(None) })
    }

    fn client(&self, reach: Option<Reach>) -> Result<Client, HttpError> {
        Ok(match (lock(&self.clients).entry(reach), reach) {
            (Entry::Occupied(made), _) => made.get().clone(),
            (Entry::Vacant(place), Some(reach)) => place.insert(Client::direct(TIMEOUTS, reach.admits())?).clone(),
            (Entry::Vacant(place), None) => place.insert(Client::new(TIMEOUTS)?).clone(),
        })
    }
}

impl Body {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, HttpError> {
        match self {
            Self::Live(response) => response.chunk().await,
            Self::Canned(body) => Ok(body.take()),
        }
    }
}
