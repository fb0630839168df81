//! Tests of the real binary and the real components, against a scripted model.

mod approvals;
mod audit;
mod call;
mod chat;
mod components;
mod confinement;
mod edit;
mod folders;
mod grants;
mod models;
mod output;
mod paths;
mod plugins;
mod policy;
mod prompt;
mod read;
mod sandbox;
mod search;
mod sessions;
mod setup;
mod shell;
mod terminal;
mod trust;
mod turn;
mod undo;
mod world;
