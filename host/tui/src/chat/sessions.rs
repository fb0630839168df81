//! Opening sessions, and carrying the user's choices from one to the next.

use std::path::PathBuf;
use std::sync::Arc;

use reeve_engine::{AddedFolder, Config, Engine, Error, Mode, Options, Session, SessionChoice};

use super::{Chat, Manner, Outcome, Tasks};
use crate::look::{ACCENT, DIM, STRONG};
use crate::message::Post;
use crate::text::{Item, Wrap, span};
use crate::transcript::Kind;
use crate::words::t;
use crate::{Launch, words};

/// What the user has changed in the chat. It holds until they leave.
#[derive(Default)]
pub struct Choices {
    pub mode: Option<Mode>,
    /// In order: each folder, and whether it may be written. `None` is one that was removed.
    pub folders: Vec<(PathBuf, Option<bool>)>,
}

pub struct Model {
    pub name: String,
    pub effort: Option<&'static str>,
    pub window: Option<u64>,
}

impl Model {
    pub fn of(session: &Session) -> Self {
        let profile = session.profile();
        Self {
            name: profile.name.clone(),
            effort: profile.reasoning_effort.map(|effort| effort.as_str()),
            window: profile.context_window,
        }
    }
}

pub fn attend(options: &mut Options, post: &Post, manner: Manner) {
    options.reports_activity = true;
    if manner != (Manner::Lines { is_attended: false }) {
        options.approver = Some(Arc::new(post.clone()));
        options.inquirer = Some(Arc::new(post.clone()));
        options.offers_folders = true;
    }
}

/// With an engine of its own, so that it has the configuration and saved answers as they are now.
pub fn open(launch: &Launch, config: Config, choice: SessionChoice, mode: Option<Mode>) -> Result<Session, Error> {
    let mut options = launch.options.clone();
    options.permissions.mode.get_or_insert(config.approval());
    let session = Engine::open(config, options)?.session(choice)?;
    mode.into_iter().try_for_each(|mode| session.controls().set_mode(mode))?;
    Ok(session)
}

impl Chat {
    pub fn idle_session(&mut self) -> Result<&mut Session, String> {
        self.session.as_mut().ok_or_else(|| t!("command.busy"))
    }

    /// The present session stays if the other cannot be opened.
    pub fn switch_session(&mut self, choice: SessionChoice) -> Outcome {
        self.replace_session(choice, self.how_to_resume())
    }

    /// The same, with no word of how to come back.
    pub fn leave_session(&mut self, choice: SessionChoice) -> Outcome {
        self.replace_session(choice, None)
    }

    fn replace_session(&mut self, choice: SessionChoice, farewell: Option<String>) -> Outcome {
        self.idle_session()?;
        // A recording is of one session.
        if let Some(folder) = &mut self.launch.options.record {
            folder.push("next");
        }
        let opened = self.launch.load().and_then(|config| open(&self.launch, config, choice, self.choices.mode));
        let session = opened.map_err(|error| error.to_string())?;
        let stopped = self.stop_tasks(None);
        stopped.iter().for_each(|line| self.transcript.note(line));
        self.tasks = Tasks::watch(&session.controls(), self.post.clone());
        farewell.iter().for_each(|hint| self.transcript.note(hint));
        (self.controls, self.model) = (session.controls(), Model::of(&session));
        self.session.replace(session).into_iter().for_each(|left| self.close_session(left));
        for (path, is_writable) in self.choices.folders.clone() {
            match is_writable
                .map(|is_writable| self.controls.add_folder(&AddedFolder::new(&path, is_writable), "/add-dir"))
            {
                Some(Err(error)) => self.transcript.warn(&error.to_string()),
                Some(Ok(_)) => {}
                None => drop(self.controls.remove_folder(&path.to_string_lossy())),
            }
        }
        self.greet();
        Ok(())
    }

    /// `effort` holds for later models too, as the flag's does.
    pub fn switch_model(&mut self, name: &str, effort: Option<&str>) -> Outcome {
        let mut overrides = self.launch.overrides.clone();
        (overrides.model, overrides.reasoning_effort) =
            (Some(name.into()), effort.map(String::from).or(overrides.reasoning_effort));
        let config = Config::load(&self.launch.workspace, &overrides).map_err(|error| error.to_string())?;
        let session = self.idle_session()?;
        session.set_model(config).map_err(|error| error.to_string())?;
        (self.model, self.launch.overrides) = (Model::of(session), overrides);
        Ok(())
    }

    pub(super) fn greet(&mut self) {
        if self.manner != (Manner::Lines { is_attended: false }) {
            let name = [span("Reeve ", STRONG.patch(ACCENT)), span(env!("CARGO_PKG_VERSION"), DIM)];
            let place = span(format!("  {}", words::with_tilde(self.controls.workspace())), DIM);
            let mut banner = vec![Item::new([&name[..], &[place]].concat(), Wrap::Words)];
            banner.extend(self.has_screen().then(|| Item::words(t!("session.tips"), DIM)));
            self.transcript.add(Kind::Notice, [banner, Vec::new()]);
        }
        let controls = self.controls.clone();
        controls.config().warnings().iter().for_each(|warning| self.transcript.warn(warning));
        let recap = if self.manner == (Manner::Lines { is_attended: false }) { Ok(()) } else { self.recap() };
        self.report(recap);
        self.plan.clear();
        if controls.totals().turns > 0 {
            self.jobs += 1;
            // After the last exchange.
            self.in_order.then(|chat| {
                chat.jobs -= 1;
                chat.take_up_agenda();
            });
        }
        self.sandbox = None;
        self.spawn(controls.sandbox(), |chat, name| {
            chat.sandbox = Some(name);
            Ok(())
        });
    }
}
