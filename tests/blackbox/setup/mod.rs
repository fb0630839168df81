//! Configuration, and the commands that look after it.

mod commands;
mod sources;
