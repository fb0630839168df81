//! The chat. It is a front end only: prompts and answers go to the engine, and events come back.

mod cards;
mod chat;
mod clipboard;
mod commands;
mod composer;
mod external;
mod interactive;
mod line_mode;
mod look;
mod markdown;
mod message;
mod picker;
mod screen;
mod setup;
mod text;
mod transcript;
mod typesetter;
mod words;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc;

use reeve_engine::{Config, Error, Options, Overrides, SessionChoice, Turn};
use tokio::signal::unix::{SignalKind, signal};

use crate::message::{Message, Post};

/// What the command line says.
pub struct Launch {
    pub workspace: PathBuf,
    pub overrides: Overrides,
    /// With no mode, the configured one holds.
    pub options: Options,
    pub session: SessionChoice,
    /// Every turn has its limits. Its prompt, if there is one, is sent at once with its attachments,
    /// and its mode is that of the first session.
    pub first: Turn,
    pub alt_screen: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Quit,
    /// In line mode, the last turn or command failed.
    Failed,
    Interrupted,
    Terminated,
    HungUp,
    PipeClosed,
}

impl Launch {
    fn load(&self) -> Result<Config, Error> {
        Ok(Config::load(&self.workspace, &self.overrides)?)
    }
}

/// Runs until the user leaves. It must be called within a runtime that has threads of its own.
pub fn run(launch: Launch) -> Result<Ending, Error> {
    let config = launch.load()?;
    words::set_language(config.language());
    let (sender, messages) = mpsc::channel();
    let post = Post(sender);
    let signals = [
        (SignalKind::interrupt(), Ending::Interrupted),
        (SignalKind::terminate(), Ending::Terminated),
        (SignalKind::hangup(), Ending::HungUp),
    ];
    for (kind, ending) in signals {
        let (mut signals, post) = (signal(kind).map_err(unusable)?, post.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                post.send(Message::End(ending));
            }
        });
    }
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    if io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb {
        interactive::run(launch, config, post, &messages)
    } else {
        line_mode::run(launch, config, post, &messages)
    }
}

fn unusable(error: io::Error) -> Error {
    Error::Setup(words::t!("screen.unusable", error = error))
}
