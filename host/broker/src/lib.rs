//! Raw effects. Nothing here asks whether an effect is allowed, so only the gate may use it.

pub mod audit;
pub mod files;
pub mod http;
pub mod process;
pub mod proxy;
pub mod sandbox;
pub mod token;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For a lock whose content is valid after any panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
