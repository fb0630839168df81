//! Decides whether a key is meant for a card or for the draft. When in doubt, it is the draft's.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent};

use super::Card;
use crate::composer::letter;

/// Nobody has read a card sooner.
const READING_TIME: Duration = Duration::from_millis(300);
/// A pause in writing that is shorter than this is no end of it.
const QUIET_TIME: Duration = Duration::from_millis(1000);
/// A letter with another so soon after it begins a word.
const LETTER_GAP: Duration = Duration::from_millis(400);

/// Who has the keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    Draft,
    /// The card will, unless the user goes on writing.
    Soon,
    /// With any letter that has been pressed and has not acted yet.
    Card(Option<char>),
}

pub enum Route {
    /// With a letter that turns out to have begun a word.
    Draft(Option<char>),
    Taken,
}

#[derive(Default)]
pub struct Focus {
    shown: Option<Instant>,
    last_written: Option<Instant>,
    /// The user has given the card the keys although there is a draft.
    is_given: bool,
    /// A letter, and when it acts if that takes no Enter.
    held: Option<(char, Option<Instant>)>,
}

impl Focus {
    pub fn note_shown(&mut self) {
        self.shown.get_or_insert_with(Instant::now);
    }

    /// For the next card. Gives a letter that is still to go to the draft.
    pub fn reset(&mut self) -> Option<char> {
        (self.shown, self.is_given) = (None, false);
        self.held.take().map(|held| held.0)
    }

    /// Gives a letter that is to go to the draft first.
    pub fn note_written(&mut self, at: Instant) -> Option<char> {
        (self.last_written, self.is_given) = (Some(at), false);
        self.held.take().map(|held| held.0)
    }

    fn ready_at(&self) -> Option<Instant> {
        let quiet = self.last_written.filter(|_| !self.is_given).map(|at| at + QUIET_TIME);
        self.shown.map(|shown| shown + READING_TIME).map(|read| read.max(quiet.unwrap_or(read)))
    }

    pub fn hold(&self, card: &Card, has_draft: bool, now: Instant) -> Hold {
        match self.ready_at() {
            _ if card.is_engaged() => Hold::Card(None),
            _ if has_draft && !self.is_given => Hold::Draft,
            Some(ready) if now >= ready => Hold::Card(self.held.map(|held| held.0)),
            _ => Hold::Soon,
        }
    }

    /// When something changes with no key.
    pub fn deadline(&self) -> Option<Instant> {
        self.held.and_then(|held| held.1).or(self.ready_at().filter(|ready| *ready > Instant::now()))
    }

    /// Lets a letter act that no other has followed.
    pub fn tick(&mut self, card: &mut Card, now: Instant) {
        if let Some((letter, _)) = self.held.take_if(|held| held.1.is_some_and(|due| now >= due)) {
            card.key(KeyCode::Char(letter).into());
        }
    }

    pub fn route(&mut self, card: &mut Card, has_draft: bool, key: KeyEvent, at: Instant) -> Route {
        if key.code == KeyCode::BackTab && !card.is_engaged() {
            (self.is_given, self.held) = (!self.is_given, None);
            return Route::Taken;
        }
        if !matches!(self.hold(card, has_draft, at), Hold::Card(_)) {
            return Route::Draft(self.note_written(at));
        }
        let is_enter = key == KeyCode::Enter.into();
        match (&*card, self.held, letter(key)) {
            (Card::Interview(_), ..) => card.key(key),
            _ if card.is_engaged() => card.key(key),
            (_, Some((held, _)), _) if is_enter => {
                self.held = None;
                card.key(KeyCode::Char(held).into());
            }
            (Card::Approval(approval), None, Some(letter)) if let Some(acts_alone) = approval.takes(letter) => {
                self.held = Some((letter, acts_alone.then_some(at + LETTER_GAP)));
            }
            (_, Some(_), _) if key.code == KeyCode::Backspace => self.held = None,
            _ if matches!(key.code, KeyCode::Up | KeyCode::Down) || (is_enter && !has_draft) => {
                self.held = None;
                card.key(key);
            }
            _ => return Route::Draft(self.note_written(at)),
        }
        Route::Taken
    }
}
