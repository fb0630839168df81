//! Loads, caches, links, limits and calls components. No other crate names a wasmtime type.

mod bindings;
mod cache;
mod clock;
mod hooks;
mod imports;
mod instance;
mod limits;
mod log;
mod precompiled;
mod provider;
mod rules;
mod ticker;
mod tools;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use reeve_gate::{Actor, Credential};
use reeve_package::{Manifest, Plugin};
use wasmtime::Engine;
use wasmtime::component::{HasSelf, InstancePre, Linker};

use crate::cache::CodeCache;
pub use crate::cache::forget_code;
pub use crate::hooks::HookRun;
pub use crate::instance::Fault;
use crate::instance::State;
pub use crate::precompiled::precompile;
pub use crate::provider::{Cure, Encoding, ModelEvent, Piece, Position, ProviderError, Translator};
pub use crate::rules::{ObservedCall, ObservedTurn};
use crate::ticker::Ticker;
pub use crate::tools::PluginTools;

/// What all components of one engine share.
pub struct Runtime {
    linker: Linker<State>,
    /// Linking WASI takes a millisecond of start-up, and few components import it.
    with_wasi: OnceLock<Linker<State>>,
    cache: CodeCache,
    ticker: Ticker,
}

impl Runtime {
    pub fn new(cache_folder: PathBuf) -> Result<Arc<Self>, Fault> {
        let engine = Engine::new(&engine_config())?;
        let mut linker = Linker::new(&engine);
        bindings::Plugin::add_to_linker::<State, HasSelf<State>>(&mut linker, |state| state)?;
        let ticker = Ticker::start(engine.weak()).map_err(Fault::new)?;
        Ok(Arc::new(Self { cache: CodeCache::new(cache_folder, &engine), linker, with_wasi: OnceLock::new(), ticker }))
    }

    fn link(&self, plugin: &Plugin) -> wasmtime::Result<InstancePre<State>> {
        let engine = self.linker.engine();
        let component = self.cache.load(engine, plugin)?;
        let linker = match self.with_wasi.get() {
            _ if !component.component_type().imports(engine).any(|(name, _)| name.starts_with("wasi:")) => &self.linker,
            Some(linker) => linker,
            None => {
                let linker = imports::add_wasi(self.linker.clone())?;
                self.with_wasi.get_or_init(|| linker)
            }
        };
        linker.instantiate_pre(&component)
    }
}

fn engine_config() -> wasmtime::Config {
    let mut config = wasmtime::Config::new();
    config.epoch_interruption(true).max_wasm_stack(limits::STACK_BYTES);
    // Nothing shows a guest's backtrace, and these make each component slower to load.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);
    config
}

/// A plugin that is compiled, or loaded from the cache, when it is first called.
pub struct Component {
    runtime: Arc<Runtime>,
    plugin: Arc<Plugin>,
    /// As JSON.
    settings: Arc<str>,
    credentials: Arc<[Credential]>,
    linked: Arc<OnceLock<Result<InstancePre<State>, Fault>>>,
}

impl Component {
    pub fn new(runtime: Arc<Runtime>, plugin: Plugin, settings: String, credentials: Vec<Credential>) -> Arc<Self> {
        let (plugin, settings, credentials) = (plugin.into(), settings.into(), credentials.into());
        Arc::new(Self { runtime, plugin, settings, credentials, linked: Arc::default() })
    }

    /// Compiles and links it now, and runs none of it.
    pub async fn prepare(&self) -> Result<(), Fault> {
        self.linked().await.map(drop)
    }

    /// Begins that on another thread. Any fault is met by the first call.
    pub fn prepare_soon(&self) {
        if let (None, Ok(threads)) = (self.linked.get(), tokio::runtime::Handle::try_current()) {
            threads.spawn_blocking(self.linking());
        }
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
        if self.linked.get().is_none() {
            tokio::task::spawn_blocking(self.linking()).await.map_err(Fault::new)?;
        }
        self.linked.wait().as_ref().map_err(Clone::clone)
    }

    /// Work for another thread, which ends once this is linked, by that thread or an earlier one.
    fn linking(&self) -> impl FnOnce() + Send + 'static {
        let (runtime, plugin, linked) = (self.runtime.clone(), self.plugin.clone(), self.linked.clone());
        let span = tracing::Span::current();
        let link = move || span.in_scope(|| runtime.link(&plugin));
        move || {
            linked.get_or_init(|| link().map_err(|error| Fault::new(format!("it could not be loaded: {error:#}"))));
        }
    }
}
