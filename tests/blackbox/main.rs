//! Tests of the real binary and the real components, against a scripted model.

mod approvals;
mod audit;
mod call;
mod components;
mod config;
mod confinement;
mod conformance;
mod edit;
mod folders;
mod grants;
mod output;
mod paths;
mod policy;
mod prompt;
mod provider;
mod read;
mod sandbox;
mod search;
mod sessions;
mod shell;
mod terminal;
mod trust;
mod turn;
mod undo;
mod world;
