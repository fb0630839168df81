//! Raw effects. Nothing here asks whether an effect is allowed, so only the gate may use it.

pub mod audit;
pub mod files;
pub mod http;
pub mod process;
pub mod proxy;
pub mod registry;
pub mod sandbox;
pub mod scratch;
pub mod token;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For a lock whose content is valid after any panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` to its end on a thread of its own, as the caller may be within a runtime already.
pub fn wait<T: Send>(work: impl Future<Output = Result<T, String>> + Send) -> Result<T, String> {
    let run = || {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
        let result = runtime.block_on(work);
        // A name that is still being looked up is not worth waiting for.
        runtime.shutdown_background();
        result
    };
    std::thread::scope(|scope| scope.spawn(run).join()).map_err(|_| "it failed inside Reeve")?
}
