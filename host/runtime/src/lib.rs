//! Loads, caches, links, limits and calls components. No other crate names a wasmtime type.

mod bindings;
mod cache;
mod imports;
mod instance;
mod limits;
mod provider;
mod ticker;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use reeve_gate::Actor;
use reeve_package::{Manifest, Plugin};
use tokio::sync::OnceCell;
use wasmtime::Engine;
use wasmtime::component::{HasSelf, InstancePre, Linker};

use crate::cache::CodeCache;
pub use crate::instance::Fault;
use crate::instance::State;
pub use crate::provider::{Cure, Encoding, ModelEvent, Piece, Position, ProviderError, Translator};
use crate::ticker::Ticker;
pub use crate::tools::PluginTools;

/// What all components of one engine share.
pub struct Runtime {
    linker: Linker<State>,
    cache: CodeCache,
    ticker: Ticker,
}

impl Runtime {
    pub fn new(cache_folder: PathBuf) -> Result<Arc<Self>, Fault> {
        let mut config = wasmtime::Config::new();
        config.epoch_interruption(true).max_wasm_stack(limits::STACK_BYTES);
        // Nothing shows a guest's backtrace, and these make each component slower to load.
        config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);
        let engine = Engine::new(&config)?;
        let mut linker = Linker::new(&engine);
        bindings::Plugin::add_to_linker::<State, HasSelf<State>>(&mut linker, |state| state)?;
        let ticker = Ticker::start(engine.weak()).map_err(Fault::new)?;
        Ok(Arc::new(Self { cache: CodeCache::new(cache_folder, &engine), linker, ticker }))
    }
}

/// A plugin that is compiled, or loaded from the cache, when it is first called.
pub struct Component {
    runtime: Arc<Runtime>,
    plugin: Arc<Plugin>,
    linked: OnceCell<Result<InstancePre<State>, Fault>>,
}

impl Component {
    pub fn new(runtime: Arc<Runtime>, plugin: Plugin) -> Arc<Self> {
        Arc::new(Self { runtime, plugin: Arc::new(plugin), linked: OnceCell::new() })
    }

    pub fn manifest(&self) -> &Manifest {
        &self.plugin.manifest
    }

    pub fn plugin(&self) -> &Plugin {
        &self.plugin
    }

    /// Who it is, for the audit trail.
    pub fn actor(&self) -> Actor {
        Actor { name: self.manifest().name.clone(), digest: self.plugin.digest.clone() }
    }

    async fn linked(&self) -> Result<&InstancePre<State>, Fault> {
        let link = || async {
            let (runtime, plugin) = (self.runtime.clone(), self.plugin.clone());
            let work = move || runtime.linker.instantiate_pre(&runtime.cache.load(runtime.linker.engine(), &plugin)?);
            let linked = tokio::task::spawn_blocking(work).await.map_err(Fault::new)?;
            linked.map_err(|error| Fault::new(format!("it could not be loaded: {error:#}")))
        };
        self.linked.get_or_init(link).await.as_ref().map_err(Clone::clone)
    }
}
