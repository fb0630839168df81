//! One plugin at work with no model, under the real gate and limits.

mod hooks;
mod provider;
mod rules;

use std::sync::Arc;
use std::time::Instant;

use reeve_config::{Config, Permissions};
use reeve_gate::{Auditor, Canned, Chooser, Gate, Keyring, Services, Stopwatch};
use reeve_package::Plugin;
use reeve_policy::{Grant, Mode};
use reeve_runtime::Component;
use reeve_store::{PluginState, Quota, Store};
use reeve_types::{Answer, Approver, AuditRecord, BoxFuture, Denial, Question, Reporter, SessionId, ToolCall};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub use self::provider::Translated;
use super::Plugins;
use crate::plugins::{self, Prepared, unloadable};
use crate::skills::Guidance;
use crate::toolbox::{Toolbox, plugin_tools};
use crate::{Error, engine, sessions};

pub struct Rig {
    component: Arc<Component>,
    grant: Grant,
    toolbox: Toolbox,
    gate: Arc<Gate>,
    auditor: Arc<Auditor>,
    keyring: Keyring,
    store: Store,
    /// What its audit records go by.
    session: SessionId,
    state: PluginState,
    config: Config,
    asking: Stopwatch,
}

struct Timed(Arc<dyn Approver>, Stopwatch);

impl Approver for Timed {
    fn ask(&self, question: Question) -> BoxFuture<'_, Answer> {
        Box::pin(async move {
            let _asking = self.1.start();
            self.0.ask(question).await
        })
    }
}

#[derive(Serialize)]
pub struct Called {
    pub is_error: bool,
    pub title: String,
    pub text: String,
    pub images: usize,
    pub effects: Vec<AuditRecord>,
    pub denials: Vec<Denial>,
    pub log: Vec<String>,
    /// With its fresh instance, and without compiling or waiting for the user.
    pub ms: f64,
}

impl Rig {
    /// With the user's settings, grant and rules.
    pub fn open(
        config: Config,
        name: &str,
        permissions: &Permissions,
        approver: Option<Arc<dyn Approver>>,
    ) -> Result<Self, Error> {
        config.home().create();
        let (plugin, store) = (Plugins::new(&config).find(name)?, Store::open(config.home().root())?);
        if Plugins::new(&config).describe(plugin.clone())?.summary.status == super::Status::Disabled {
            return Err(unloadable(&name, &"it is disabled; `reeve plugin enable` turns it on"));
        }
        Self::new(config, plugin, permissions, store, approver, None)
    }

    /// For a test: it has all that it needs, keeps nothing, and its requests go to `canned`.
    pub fn for_test(config: Config, plugin: Plugin, canned: Canned) -> Result<Self, Error> {
        let mut permissions = Permissions::default();
        (permissions.mode, permissions.allow) = (Some(Mode::Auto), vec!["tool:*".into()]);
        Self::new(config, plugin, &permissions, Store::in_memory()?, None, Some(canned))
    }

    fn new(
        config: Config,
        plugin: Plugin,
        permissions: &Permissions,
        store: Store,
        approver: Option<Arc<dyn Approver>>,
        canned: Option<Canned>,
    ) -> Result<Self, Error> {
        let authority = engine::authority(&config, permissions)?;
        plugins::check_admitted(&config, &plugin.id()).map_err(Error::Forbidden)?;
        let prepared = Prepared::new(&config, plugin);
        let mut checked = prepared.check();
        if let (Some(unset), Some(_)) = (prepared.configured.unset.first(), &canned) {
            checked = Err(format!("its setting `{unset}` is not set; give it under [settings], in the file of cases"));
        }
        checked.map_err(|problem| unloadable(&prepared.plugin.manifest.name, &problem))?;
        let grant = match canned {
            Some(_) => Grant::of(prepared.plugin.manifest.needs().cloned()),
            None => plugins::grant_in_force(&config, config.ledgers(), &authority, &prepared.plugin),
        };
        let session = sessions::new_id();
        let (asking, auditor) = (Stopwatch::default(), Auditor::new(&config, Ok(store.clone()), Some(&session)));
        let log = Store::scratch_log(session.clone())?;
        let services = Services {
            log: Arc::new(log),
            auditor: auditor.clone(),
            enclosure: Chooser::new(&config, &authority).start().map_err(Error::Setup)?,
            state: store.clone(),
            cache: store.clone(),
            approver: approver.map(|approver| Arc::new(Timed(approver, asking.clone())) as _),
            attendance: Default::default(),
            canned,
            lineage: None,
        };
        let gate = engine::gate(&config, authority, services)?;
        prepared.configured.warnings.iter().for_each(|warning| auditor.warn(warning.clone()));
        let state = store.state(&prepared.plugin.state_owner(), &config.workspace().key);
        let component = prepared.into_component(&engine::runtime(&config)?);
        Guidance::take_up(&config, vec![component.plugin().clone().into()], &gate);
        let toolbox =
            Toolbox::new(plugin_tools(&[(component.clone(), grant.clone())], &gate), &gate, &Default::default(), None);
        Ok(Self {
            component,
            grant,
            toolbox,
            gate,
            auditor,
            keyring: Keyring::new(config.keys()),
            store,
            session,
            state,
            config,
            asking,
        })
    }

    pub fn state(&self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.state.get(key)?)
    }

    pub fn set_state(&self, key: &str, value: &[u8]) -> Result<(), Error> {
        Ok(self.state.set(key, value, Quota { keys: u32::MAX, bytes: u32::MAX }).map(drop)?)
    }

    pub fn check_tool(&self, tool: &str) -> Result<(), Error> {
        let manifest = self.component.manifest();
        if !manifest.has_tool(tool) && manifest.needers().any(|(name, _)| name == tool) {
            let kind = if manifest.hooks.iter().any(|hook| hook.name == tool) { "hook" } else { "rule" };
            return Err(Error::Setup(format!("`{tool}` is a {kind} and not a tool; try it with `reeve plugin test`")));
        }
        let names: Vec<&str> = manifest.tools.iter().map(|tool| tool.name.as_str()).collect();
        let missing = || Error::Setup(format!("{} has no tool `{tool}`; it has [{}]", manifest.name, names.join(", ")));
        manifest.has_tool(tool).then_some(()).ok_or_else(missing)
    }

    /// Compiles it, or loads it from the cache.
    pub async fn prepare(&self) -> Result<(), Error> {
        self.component
            .prepare()
            .await
            .map_err(|fault| Error::Setup(format!("{} will not work: {fault}", self.component.manifest().name)))?;
        self.gate.enclosure().get().await;
        Ok(())
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: &str,
        reporter: Reporter,
        cancel: CancellationToken,
    ) -> Result<Called, Error> {
        let earlier = self.store.latest_audit()?;
        let asked_before = self.asking.elapsed();
        let (call, started) =
            (ToolCall { id: "call".into(), name: tool.into(), arguments: arguments.into() }, Instant::now());
        let (_, mut output) = self.toolbox.call(call, reporter, cancel).await;
        let ms = started.elapsed().saturating_sub(self.asking.elapsed() - asked_before).as_secs_f64() * 1000.0;
        [&mut output.text, &mut output.title]
            .into_iter()
            .chain(&mut output.log)
            .for_each(|text| _ = self.keyring.scrub(text));
        Ok(Called {
            is_error: output.is_error,
            title: output.title,
            text: output.text,
            images: output.images.len(),
            effects: self
                .store
                .audit_since(earlier)?
                .into_iter()
                .filter(|record| record.session == self.session.as_str())
                .collect(),
            denials: output.observed.denials,
            log: output
                .log
                .into_iter()
                .chain(self.gate.take_warnings().into_iter().map(|warning| format!("reeve: {warning}")))
                .collect(),
            ms,
        })
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.gate.stop_tasks(None);
    }
}
