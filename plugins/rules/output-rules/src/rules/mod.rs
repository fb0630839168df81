//! One module for each tool's output. Each drops what it knows to be noise and leaves the rest.

pub mod cargo;
pub mod cc;
pub mod go_test;
mod goroutines;
pub mod gradle;
pub mod install;
pub mod jest;
pub mod lines;
pub mod maven;
pub mod pytest;
mod python_traceback;
mod rust_panic;
pub mod tsc;
mod vitest;
