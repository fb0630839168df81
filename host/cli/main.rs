//! The `reeve` command.

mod acp;
mod approval;
mod chat;
mod completion;
mod config;
mod data;
mod dist;
mod doctor;
mod elsewhere;
mod exit;
mod flags;
mod grant;
mod hooks;
mod init;
mod inspect;
mod interrupt;
mod mcp;
mod memory;
mod models;
mod output;
mod plugin;
mod policy;
mod progress;
mod ps;
mod review;
mod run;
mod session;
mod skills;
mod spinner;
#[cfg(target_env = "gnu")]
mod static_glibc;
mod terminal;
mod threads;
mod trust;
mod version;
mod work;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use reeve_engine::logging::{self, Debugging};

use crate::exit::Exit;

/// A coding agent whose tools and model providers are sandboxed WebAssembly components.
///
/// With no command, it opens the chat.
#[derive(Parser)]
#[command(name = "reeve", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    chat: chat::Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Open the chat, as `reeve` alone does
    Chat(Box<chat::Arguments>),
    /// Do one task and exit
    Run(Box<run::Arguments>),
    /// Review the changes in the repository, and change nothing
    Review(Box<review::Arguments>),
    /// Serve an editor over the Agent Client Protocol
    Acp(Box<acp::Arguments>),
    /// Write a configuration file, with a model that works here
    Init(init::Arguments),
    /// Show and change settings
    Config(Box<config::Arguments>),
    /// List providers and models
    Models(models::Arguments),
    /// Find, show, fork, compact and undo stored sessions
    #[command(subcommand)]
    Session(session::Command),
    /// List the sessions that are running
    Ps(ps::Arguments),
    /// List, check, install or remove skills
    #[command(subcommand)]
    Skills(Box<skills::Command>),
    /// See and change what is remembered between sessions
    Memory(Box<memory::Arguments>),
    /// Write, install and look after plugins
    #[command(subcommand)]
    Plugin(Box<plugin::Command>),
    /// Look after MCP servers, or be one
    #[command(subcommand)]
    Mcp(Box<mcp::Command>),
    /// List, trust, enable or disable hooks
    Hooks(Box<hooks::Arguments>),
    /// Give a plugin capabilities in this workspace
    Grant(grant::Change),
    /// Take capabilities from a plugin, or turn it off
    Revoke(grant::Change),
    /// List what each plugin may do in this workspace
    Grants(grant::List),
    /// Use this workspace's own configuration and pinned plugins, as they are now
    Trust(trust::Arguments),
    /// Show, try out and validate policy and rules
    Policy(Box<policy::Arguments>),
    /// See what has happened, which rules apply, and what the model is sent
    #[command(subcommand)]
    Inspect(inspect::Command),
    /// Measure, trim, back up and restore what Reeve stores
    #[command(subcommand)]
    Data(data::Command),
    /// Check the settings, keys and sandbox, and say how to mend what is wrong
    Doctor(doctor::Arguments),
    /// Print a script that completes Reeve's commands in a shell
    Completion(completion::Arguments),
    /// Print the version
    Version(version::Arguments),
    #[command(subcommand, hide = true)]
    Dist(dist::Command),
}

impl Cli {
    fn debugging(&self) -> Debugging {
        match self.command {
            _ if std::env::var_os("REEVE_DEBUG").is_none_or(|value| value != "1") => Debugging::Off,
            None | Some(Command::Chat(_)) if std::io::stderr().is_terminal() => Debugging::InFile,
            _ => Debugging::AlsoOnStderr,
        }
    }
}

fn main() -> ExitCode {
    #[cfg(target_env = "gnu")]
    static_glibc::avoid_name_service_modules();
    let cli = Cli::parse();
    logging::install(cli.debugging());
    let outcome =
        match cli.command.unwrap_or_else(|| Command::Chat(chat::Arguments { prompt: None, flags: cli.chat }.into())) {
            Command::Chat(arguments) => chat::run(*arguments),
            Command::Run(arguments) => run::run(*arguments),
            Command::Review(arguments) => review::run(*arguments),
            Command::Acp(arguments) => acp::run(*arguments),
            Command::Mcp(command) => mcp::run(*command),
            Command::Hooks(arguments) => hooks::run(*arguments),
            Command::Init(arguments) => init::run(arguments),
            Command::Config(arguments) => config::run(*arguments),
            Command::Models(arguments) => models::run(&arguments),
            Command::Completion(arguments) => completion::run(&arguments, Cli::command()),
            Command::Session(command) => session::run(command),
            Command::Ps(arguments) => ps::run(&arguments),
            Command::Skills(command) => skills::run(&command),
            Command::Memory(arguments) => memory::run(*arguments),
            Command::Plugin(command) => plugin::run(*command),
            Command::Grant(change) => grant::grant(&change),
            Command::Revoke(change) => grant::revoke(&change),
            Command::Grants(list) => grant::list(&list),
            Command::Trust(arguments) => trust::run(arguments),
            Command::Policy(arguments) => policy::run(*arguments),
            Command::Inspect(command) => inspect::run(command),
            Command::Data(command) => data::run(command),
            Command::Doctor(arguments) => doctor::run(&arguments),
            Command::Version(arguments) => version::run(&arguments),
            Command::Dist(command) => dist::run(command, Cli::command()),
        };
    let exit: Exit = outcome.unwrap_or_else(|fatal| {
        tracing::error!(exit = fatal.exit as u8, text = fatal.message, "command failed");
        output::error(&fatal.message);
        fatal.exit
    });
    exit.into()
}
