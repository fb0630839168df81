//! The first start: choosing a provider and a model, and saving that.

use std::sync::mpsc::Receiver;

use crossterm::event::{KeyCode, KeyEvent};
use reeve_engine::admin::{self, ConfigFile, Offer, Readiness};
use reeve_engine::{Config, Error, SessionChoice};

use crate::composer::{Editor, clean, control};
use crate::look::{ACCENT, DIM, PLAIN, STRONG};
use crate::message::{Input, Message};
use crate::picker::{Choice, Picker};
use crate::screen::{Pane, Screen, View};
use crate::text::{Item, span};
use crate::transcript::Transcript;
use crate::words::t;
use crate::{Ending, Launch, unusable};

/// What a server that the user names is called in the configuration, and the variable of its key.
const OWN_PROVIDER: &str = "custom";
const OWN_KEY: &str = "CUSTOM_API_KEY";

/// Keys of the configuration, with their values.
type Settings = Vec<(String, String)>;

/// Why a step gave nothing.
enum Halt {
    Back,
    /// It is told, and the choice begins again.
    Problem(String),
    End(Ending),
}

impl<E: std::error::Error> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Problem(error.to_string())
    }
}

pub fn is_needed(launch: &Launch, config: &Config) -> bool {
    matches!(launch.session, SessionChoice::New)
        && launch.options.replay.is_none()
        && matches!(config.wanted(None), Ok(None))
}

/// Gives an ending if the user leaves instead.
pub fn run(launch: &mut Launch, screen: &mut Screen, messages: &Receiver<Message>) -> Result<Option<Ending>, Error> {
    let mut setup = Setup { launch, screen, messages, transcript: Transcript::default() };
    setup.transcript.answer(vec![Item::words(t!("setup.welcome"), STRONG), Item::words(t!("setup.looking"), DIM)]);
    setup.draw(Pane::default()).map_err(unusable)?;
    let offers = admin::offers(setup.launch.load()?)?;
    let ending = loop {
        match setup.choose(&offers) {
            Ok(()) => break None,
            Err(Halt::Back) => {}
            Err(Halt::Problem(problem)) => setup.transcript.error(&problem),
            Err(Halt::End(ending)) => break Some(ending),
        }
    };
    setup.transcript.answer(vec![Item::blank()]);
    let _ = setup.draw(Pane::default());
    Ok(ending)
}

struct Setup<'a> {
    launch: &'a mut Launch,
    screen: &'a mut Screen,
    messages: &'a Receiver<Message>,
    transcript: Transcript,
}

enum Stroke {
    Key(KeyEvent),
    Paste(String),
}

impl Setup<'_> {
    fn choose(&mut self, offers: &[Offer]) -> Result<(), Halt> {
        let choice = |offer: &Offer| {
            let detail = match &offer.readiness {
                Readiness::HasKey(source) => t!("setup.has_key", variable = source),
                Readiness::IsRunning(address) => t!("setup.running", address = address, n = offer.models.len()),
                Readiness::NeedsKey(variable) => t!("setup.needs_key", variable = variable),
            };
            Choice::new(&offer.provider, detail)
        };
        let (lacking, ready): (Vec<_>, Vec<_>) =
            offers.iter().partition(|offer| matches!(offer.readiness, Readiness::NeedsKey(_)));
        let own = Choice::new(t!("setup.own"), t!("setup.own_detail")).worth("");
        let choices = ready.into_iter().map(choice).chain([own]).chain(lacking.into_iter().map(choice));
        let provider = self.pick(t!("setup.provider"), choices.collect()).map_err(|halt| match halt {
            Halt::Back => Halt::End(Ending::Quit),
            other => other,
        })?;

        let file = ConfigFile::locate(self.launch.overrides.config_file.as_deref())?;
        let offer = offers.iter().find(|offer| offer.provider == provider);
        if let Some(Readiness::NeedsKey(variable)) = offer.map(|offer| &offer.readiness) {
            let key = self.ask(&t!("setup.key", provider = provider), true)?;
            self.save_key(&file, variable, &key)?;
        }
        let (models, mut settings) = match offer {
            Some(offer) => (offer.models.clone(), Vec::new()),
            None => self.own_server(&file)?,
        };
        let model = match &models[..] {
            [] => format!("{OWN_PROVIDER}/{}", self.ask(&t!("setup.model_name"), false)?),
            [only] => only.clone(),
            _ => self.pick(t!("setup.model"), models.iter().map(|model| Choice::new(model, "")).collect())?,
        };
        settings.push(("model".into(), model));
        self.save(&file, settings);
        offer.and_then(|offer| offer.advice).into_iter().for_each(|advice| self.transcript.warn(advice));
        Ok(())
    }

    /// Gives its models, and the settings that reach it. Nothing but a key is saved before it has answered.
    fn own_server(&mut self, file: &ConfigFile) -> Result<(Vec<String>, Settings), Halt> {
        let mut settings = vec![(format!("providers.{OWN_PROVIDER}.base_url"), self.ask(&t!("setup.address"), false)?)];
        let key = self.ask(&t!("setup.own_key"), true)?;
        if !key.is_empty() {
            self.save_key(file, OWN_KEY, &key)?;
            settings.push((format!("providers.{OWN_PROVIDER}.api_key"), format!("${{{OWN_KEY}}}")));
        }
        let mut overrides = self.launch.overrides.clone();
        overrides.settings.extend(settings.iter().map(|(key, value)| format!("{key}={value}")));
        self.transcript.note(&t!("setup.asking"));
        self.draw(Pane::default())?;
        Ok((admin::served_models(Config::load(&self.launch.workspace, &overrides)?, OWN_PROVIDER)?, settings))
    }

    fn save_key(&mut self, file: &ConfigFile, variable: &str, key: &str) -> Result<(), Halt> {
        let saved_in = file.save_key(variable, key)?;
        self.transcript.note(&t!("setup.key_saved", variable = variable, file = saved_in.display()));
        Ok(())
    }

    /// A file that cannot be written need not keep the user from the chat.
    fn save(&mut self, file: &ConfigFile, settings: Settings) {
        match settings.iter().try_for_each(|(key, value)| file.set(key, value)) {
            Ok(()) => self.transcript.note(&t!("setup.saved", file = file.path().display())),
            Err(error) => {
                self.transcript.warn(&t!("setup.unsaved", error = error));
                self.launch.overrides.settings.extend(settings.iter().map(|(key, value)| format!("{key}={value}")));
            }
        }
    }

    fn pick(&mut self, title: String, choices: Vec<Choice>) -> Result<String, Halt> {
        let mut picker = Picker::new(title, choices);
        loop {
            match self.stroke(|width, height| picker.pane(width, height))? {
                Stroke::Key(key) if let Some(value) = picker.key(key) => return Ok(value),
                Stroke::Key(_) => {}
                Stroke::Paste(text) => picker.paste(&text),
            }
        }
    }

    fn ask(&mut self, question: &str, is_secret: bool) -> Result<String, Halt> {
        let mut editor = Editor::default();
        loop {
            let pane = |width: usize, _| {
                let mut pane = Pane { rows: Item::words(question, STRONG).rows(width), cursor: None };
                let layout = editor.layout(width.saturating_sub(2), |_| is_secret.then(|| ("•".into(), PLAIN)));
                pane.add_field(span("▌ ", ACCENT), layout, 3);
                pane
            };
            match self.stroke(pane)? {
                Stroke::Key(key) if key.code == KeyCode::Enter && (is_secret || !editor.text().trim().is_empty()) => {
                    return Ok(editor.text().trim().into());
                }
                Stroke::Key(key) => editor.key(key),
                Stroke::Paste(text) => editor.insert(clean(&text).trim()),
            }
        }
    }

    fn stroke(&mut self, pane: impl Fn(usize, usize) -> Pane) -> Result<Stroke, Halt> {
        loop {
            self.screen.measure();
            self.draw(pane(self.screen.width, self.screen.height.saturating_sub(1)))
                .map_err(|_| Halt::End(Ending::HungUp))?;
            match self.messages.recv()? {
                Message::Input(Input::Key(key, _)) if key.code == KeyCode::Esc => return Err(Halt::Back),
                Message::Input(Input::Key(key, _)) if control(key) == Some('c') => return Err(Halt::End(Ending::Quit)),
                Message::Input(Input::Key(key, _)) => return Ok(Stroke::Key(key)),
                Message::Input(Input::Paste(text)) => return Ok(Stroke::Paste(text)),
                Message::Input(Input::Background { is_light }) => self.screen.set_background(is_light),
                Message::End(ending) => return Err(Halt::End(ending)),
                _ => {}
            }
        }
    }

    fn draw(&mut self, pane: Pane) -> std::io::Result<bool> {
        self.screen.draw(&mut self.transcript, View { live: vec![Default::default()], pane })
    }
}
