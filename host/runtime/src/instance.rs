//! The state of one instance, which serves one call and is then thrown away.

use std::time::Instant;

use reeve_gate::{Gate, Pass};
use reeve_types::text;
use wasmtime::component::ResourceTable;
use wasmtime::{Store, Trap, UpdateDeadline};

use crate::Component;
use crate::limits::{self, Clock, Memory};

/// How much of a plugin's own words a fault repeats.
const QUOTED_CHARACTERS: usize = 500;

/// Why a component gave no answer, as a clause such as "it overflowed its stack".
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(String);

impl Fault {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self(text::one_line(&cause.to_string().replace('\n', " "), QUOTED_CHARACTERS))
    }
}

impl From<wasmtime::Error> for Fault {
    fn from(error: wasmtime::Error) -> Self {
        Self::new(error.root_cause())
    }
}

pub struct State {
    pub plugin: String,
    /// `None` for a provider, which has no authority.
    pub pass: Option<Pass>,
    pub processes: ResourceTable,
    pub clock: Clock,
    pub logged_bytes: usize,
    pub last_error: Option<String>,
    entered: Instant,
    memory: Memory,
}

impl State {
    /// Begins the host's part of a call, which is off the guest's clock.
    pub fn enter(&mut self) -> wasmtime::Result<&mut Pass> {
        self.clock.check()?;
        self.entered = Instant::now();
        self.pass.as_mut().ok_or_else(no_authority)
    }

    /// Ends it. Waiting for the user counts against no limit.
    pub fn leave(&mut self) -> wasmtime::Result<&Gate> {
        let pass = self.pass.as_mut().ok_or_else(no_authority)?;
        let waited = pass.take_time_waited();
        self.clock.waiting += waited;
        self.clock.in_host += self.entered.elapsed().saturating_sub(waited);
        Ok(pass.gate())
    }

    pub fn explain(&self, error: wasmtime::Error) -> Fault {
        match (error.downcast_ref::<Trap>(), &self.last_error) {
            (Some(Trap::StackOverflow), _) => Fault::new("it overflowed its stack"),
            (Some(Trap::UnreachableCodeReached), Some(message)) => Fault::new(format!("it crashed: {message}")),
            (Some(trap), _) => Fault::new(format!("it crashed: {trap}")),
            (None, _) => error.into(),
        }
    }
}

fn no_authority() -> wasmtime::Error {
    wasmtime::format_err!("it reached for an import with authority, which a provider may not")
}

impl Component {
    pub(crate) fn store(&self, pass: Option<Pass>) -> Store<State> {
        let mut processes = ResourceTable::new();
        processes.set_max_capacity(limits::PROCESSES);
        let state = State {
            plugin: self.manifest().name.clone(),
            pass,
            processes,
            clock: Clock::start(),
            logged_bytes: 0,
            last_error: None,
            entered: Instant::now(),
            memory: Memory::default(),
        };
        let mut store = Store::new(self.runtime.linker.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(limits::TRANSFER_BYTES);
        store.set_max_component_handles(limits::HANDLES);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            store.data().clock.check()?;
            // Yielding lets a cancelled call be dropped, and other calls share the thread.
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store
    }
}
