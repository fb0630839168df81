//! A plugin's own data.

use reeve_policy::Feature;
use reeve_store::{PluginState, Quota, StoreError};

use crate::{Error, ErrorKind, Pass, Result};

/// These protect the user's disk, and the database that sessions share.
const MAX_KEY_BYTES: usize = 512;
const MAX_VALUE_BYTES: usize = 1 << 20;
const QUOTA: Quota = Quota { keys: 10_000, bytes: 16 << 20 };
/// What a plugin can do without, and an ephemeral run therefore keeps off the disk.
const CACHE_PREFIX: &str = "cache/";

struct Stores {
    lasting: PluginState,
    cache: PluginState,
}

impl Stores {
    fn of(&self, key: &str) -> &PluginState {
        if key.starts_with(CACHE_PREFIX) { &self.cache } else { &self.lasting }
    }
}

impl Pass {
    pub async fn state_get(&mut self, key: &str) -> Result<Option<Vec<u8>>> {
        self.state("read").await?.of(key).get(key).map_err(unusable)
    }

    pub async fn state_keys(&mut self, prefix: &str) -> Result<Vec<String>> {
        let Stores { lasting, cache } = self.state("read").await?;
        let (mut keys, cached) = (lasting.keys(prefix).map_err(unusable)?, cache.keys(prefix).map_err(unusable)?);
        keys.retain(|key| !key.starts_with(CACHE_PREFIX));
        keys.extend(cached.into_iter().filter(|key| key.starts_with(CACHE_PREFIX)));
        keys.sort_unstable();
        Ok(keys)
    }

    pub async fn state_remove(&mut self, key: &str) -> Result<()> {
        self.state("changed").await?.of(key).remove(key).map_err(unusable)
    }

    pub async fn state_set(&mut self, key: &str, value: &[u8]) -> Result<()> {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) || value.len() > MAX_VALUE_BYTES {
            let mebibytes = MAX_VALUE_BYTES >> 20;
            return Err(Error::invalid(format!(
                "A key has 1 to {MAX_KEY_BYTES} bytes, and a value {mebibytes} MiB at most."
            )));
        }
        if !self.state("changed").await?.of(key).set(key, value, QUOTA).map_err(unusable)? {
            let (keys, mebibytes) = (QUOTA.keys, QUOTA.bytes >> 20);
            return Err(Error::invalid(format!("A plugin may keep {keys} keys and {mebibytes} MiB in a workspace.")));
        }
        Ok(())
    }

    /// The host names the owner, so no key reaches another plugin's data.
    async fn state(&mut self, outcome: &str) -> Result<Stores> {
        self.use_feature(Feature::State, outcome).await?;
        let (owner, workspace) = (&self.caller.state_owner, &self.gate.ledger.1);
        Ok(Stores { lasting: self.gate.state.state(owner, workspace), cache: self.gate.cache.state(owner, workspace) })
    }
}

fn unusable(error: StoreError) -> Error {
    Error::new(ErrorKind::Io, format!("The plugin's data cannot be used: {error}."))
}
