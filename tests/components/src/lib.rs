//! The paths of the components that tests load with `--plugin`.

pub const MEDDLER: &str = concat!(env!("OUT_DIR"), "/meddler.wasm");
pub const PROBE: &str = concat!(env!("OUT_DIR"), "/probe.wasm");
pub const ROGUE_PROVIDER: &str = concat!(env!("OUT_DIR"), "/rogue-provider.wasm");
pub const STRAY: &str = concat!(env!("OUT_DIR"), "/stray.wasm");
pub const WARDEN: &str = concat!(env!("OUT_DIR"), "/warden.wasm");
pub const WASI_PROBE: &str = concat!(env!("OUT_DIR"), "/wasi-probe.wasm");
pub const WITNESS: &str = concat!(env!("OUT_DIR"), "/witness.wasm");

/// Marks tests of [`WASI_PROBE`] as ignored where it could not be built.
#[cfg(has_wasip2)]
#[macro_export]
macro_rules! with_wasip2 {
    ($($test:item)*) => { $($test)* };
}

#[cfg(not(has_wasip2))]
#[macro_export]
macro_rules! with_wasip2 {
    ($($test:item)*) => { $(#[ignore = "run `rustup target add wasm32-wasip2`"] $test)* };
}
