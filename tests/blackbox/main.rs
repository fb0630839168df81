//! Tests of the real binary and the real components, against a scripted model.

mod components;
mod config;
mod confinement;
mod conformance;
mod edit;
mod output;
mod prompt;
mod provider;
mod read;
mod search;
mod sessions;
mod shell;
mod turn;
mod world;
