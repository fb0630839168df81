//! Raw effects. Nothing here asks whether an effect is allowed, so only the gate may use it.

pub mod audit;
pub mod files;
pub mod http;
pub mod process;
pub mod sandbox;
