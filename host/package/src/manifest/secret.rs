//! `[secrets]`: where in a request the host puts each.

use reeve_types::{Placing, text};
use serde::{Deserialize, Serialize};

use super::check_name;

/// They route or frame a request, or commonly come back in the response.
const UNFIT_HEADERS: [&str; 7] =
    ["connection", "content-length", "host", "origin", "range", "transfer-encoding", "upgrade"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SecretManifest {
    pub description: String,
    header: Option<String>,
    prefix: String,
    basic: Option<String>,
    query: Option<String>,
}

impl SecretManifest {
    pub fn placing(&self) -> Result<Placing, String> {
        match (self.header.as_ref().map(|name| name.to_ascii_lowercase()), self.basic.clone(), self.query.clone()) {
            (Some(name), None, None) if check_name(&name).is_err() || UNFIT_HEADERS.contains(&name.as_str()) => {
                Err(format!("cannot go in the header `{}`", text::one_line(&name, 100)))
            }
            (Some(name), None, None) => Ok(Placing::Header { name, prefix: self.prefix.clone() }),
            (None, Some(user), None) => Ok(Placing::Basic { user }),
            (None, None, Some(name)) => Ok(Placing::Query { name }),
            _ => Err("must have exactly one of `header`, `basic` and `query`".into()),
        }
    }
}
