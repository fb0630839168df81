//! A target for each parser that Reeve has of its own. `scripts/fuzz` runs them under libFuzzer, and `cargo test` over
//! their seeds and some mutations.

mod included;
mod seeds;
mod targets;

// The included modules look for each other at the root of their crate.
use self::included::{
    charset, clock, compression, document, fetch, front_matter, html, parse, patch, pdf, placeholder, text,
};
pub use self::targets::{TARGETS, Target};
