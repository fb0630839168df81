//! The authority, the gate and the runtime that a configuration gives, with or without a session.

use std::sync::Arc;

use reeve_config::{Config, Permissions};
use reeve_gate::{Auditor, Gate, Services};
use reeve_knowledge::memory::Bank;
use reeve_policy::{Authority, Mode};
use reeve_runtime::Runtime;
use reeve_store::Store;

use crate::Error;

pub(crate) fn runtime(config: &Config) -> Result<Arc<Runtime>, Error> {
    Runtime::new(config.home().cache().into())
        .map_err(|fault| Error::Setup(format!("WebAssembly cannot run here: {fault}")))
}

pub(crate) fn gate(config: &Config, authority: Authority, services: Services) -> Result<Arc<Gate>, Error> {
    let unusable = |error| Error::Setup(format!("{} cannot be opened: {error}", config.workspace().path.display()));
    let bank = Bank::new(config, &services);
    Gate::new(config, authority, services).map(|gate| gate.with_memories(Arc::new(bank)).into()).map_err(unusable)
}

/// An administrator wants to know what was tried, although no session came of it.
pub(super) fn audit_if_forbidden(config: &Config, error: &Error) {
    if let Error::Forbidden(refusal) = error {
        let store = Store::open(config.home().root()).map_err(|error| error.to_string());
        Auditor::new(config, store, None).refused_start(refusal);
    }
}

/// All that bounds tools, whatever their plugin, if every policy permits it.
pub(crate) fn authority(config: &Config, permissions: &Permissions) -> Result<Authority, Error> {
    let mut authority = config.authority(permissions)?;
    check_permitted(&authority, permissions).map_err(Error::Forbidden)?;
    reeve_gate::survey(&mut authority);
    Ok(authority)
}

/// Fails with the refusal of the first policy that does not permit the mode or a folder.
pub(crate) fn check_permitted(authority: &Authority, permissions: &Permissions) -> Result<(), String> {
    // What `allow` lifts out of read-only is what it would lift out of asking.
    let is_lifted = permissions.mode.is_none() && !permissions.allow.is_empty();
    authority.policies.iter().try_for_each(|policy| {
        if is_lifted {
            policy.check_mode(Mode::Auto).or_else(|_| policy.check_mode(Mode::Ask))?;
        } else {
            policy.check_mode(authority.mode)?;
        }
        authority.work_folders().try_for_each(|folder| policy.check_folder(folder))
    })
}
