//! A plugin's own data.

use reeve_policy::Feature;
use reeve_store::{PluginState, Quota, StoreError};

use crate::{Error, ErrorKind, Pass, Result};

/// These protect the user's disk, and the database that sessions share.
const MAX_KEY_BYTES: usize = 512;
const MAX_VALUE_BYTES: usize = 1 << 20;
const QUOTA: Quota = Quota { keys: 10_000, bytes: 16 << 20 };

impl Pass {
    pub async fn state_get(&mut self, key: &str) -> Result<Option<Vec<u8>>> {
        self.state("read").await?.get(key).map_err(unusable)
    }

    pub async fn state_keys(&mut self, prefix: &str) -> Result<Vec<String>> {
        self.state("read").await?.keys(prefix).map_err(unusable)
    }

    pub async fn state_remove(&mut self, key: &str) -> Result<()> {
        self.state("changed").await?.remove(key).map_err(unusable)
    }

    pub async fn state_set(&mut self, key: &str, value: &[u8]) -> Result<()> {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) || value.len() > MAX_VALUE_BYTES {
            let mebibytes = MAX_VALUE_BYTES >> 20;
            return Err(Error::invalid(format!(
                "A key has 1 to {MAX_KEY_BYTES} bytes, and a value {mebibytes} MiB at most."
            )));
        }
        if !self.state("changed").await?.set(key, value, QUOTA).map_err(unusable)? {
            let (keys, mebibytes) = (QUOTA.keys, QUOTA.bytes >> 20);
            return Err(Error::invalid(format!("A plugin may keep {keys} keys and {mebibytes} MiB in a workspace.")));
        }
        Ok(())
    }

    /// The host names the owner, so no key reaches another plugin's data.
    async fn state(&mut self, outcome: &str) -> Result<PluginState> {
        self.use_feature(Feature::State, outcome).await?;
        Ok(self.gate.state.state(&self.caller.state_owner, &self.gate.ledger.1))
    }
}

fn unusable(error: StoreError) -> Error {
    Error::new(ErrorKind::Io, format!("The plugin's data cannot be used: {error}."))
}
