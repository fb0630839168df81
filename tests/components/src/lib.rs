//! The paths of the components that tests load with `--plugin`.

pub const PROBE: &str = concat!(env!("OUT_DIR"), "/probe.wasm");
pub const ROGUE_PROVIDER: &str = concat!(env!("OUT_DIR"), "/rogue-provider.wasm");
