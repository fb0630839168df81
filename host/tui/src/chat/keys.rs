//! What each key does.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Chat, Errand, Manner, mentions};
use crate::cards::{Card, Hold, Route};
use crate::commands::Meaning;
use crate::composer::{Draft, control};
use crate::picker::{Choice, Picker};
use crate::transcript::Kind;
use crate::words::t;
use crate::{Ending, commands};

const SECOND_CTRL_C: Duration = Duration::from_secs(2);

impl Chat {
    pub fn is_picking(&self) -> bool {
        self.picker.is_some()
    }

    pub fn key(&mut self, key: KeyEvent, at: Instant) {
        let quits_until = self.quits_until.take();
        match control(key) {
            Some('c') if quits_until.is_some_and(|until| at < until) => self.ending = Some(Ending::Quit),
            Some('c') => self.interrupt(at),
            Some('z') => self.errands.push(Errand::Suspend),
            Some('l') => self.errands.push(Errand::Clear),
            Some('t') => self.toggle(Kind::Reasoning),
            Some('o') => self.toggle(Kind::Call),
            _ if self.is_picking() => {
                self.focus.note_written(at);
                self.picker_key(key);
            }
            _ if self.card_key(key, at) => {}
            _ if self.complete(key) => {}
            _ => self.composer_key(key),
        }
        self.send_queued();
    }

    pub fn paste(&mut self, text: &str) {
        if let Some((picker, _)) = &mut self.picker {
            return picker.paste(text);
        }
        let (has_draft, now) = (!self.composer.is_empty(), Instant::now());
        self.card();
        if let Some(card) = self.cards.front_mut()
            && (card.is_engaged()
                || (matches!(card, Card::Interview(_)) && self.focus.hold(card, has_draft, now) == Hold::Card(None)))
        {
            return card.paste(text);
        }
        self.composer.editor.insert(&String::from_iter(self.focus.note_written(now)));
        // A terminal pastes the path of a file that is dropped on it.
        let dropped = shlex::split(text).filter(|words| words.len() == 1).and_then(|mut words| words.pop());
        match dropped
            .filter(|path| path.starts_with('/') && mentions::is_image(path) && std::path::Path::new(path).is_file())
        {
            Some(path) if !self.composer.typed().starts_with(['/', '!']) => {
                let outcome = commands::run(self, "image", &path);
                self.report(outcome);
            }
            _ => self.composer.paste(text),
        }
    }

    pub fn scroll_card(&mut self, rows: isize) -> bool {
        self.card().is_some_and(|card| card.scroll(rows))
    }

    /// Does what only waited for time to pass.
    pub fn tick(&mut self) {
        let now = Instant::now();
        self.quits_until.take_if(|until| now >= *until);
        if let Some(card) = self.cards.front_mut() {
            self.focus.tick(card, now);
        }
    }

    /// Takes away the nearest thing that is under way.
    fn interrupt(&mut self, at: Instant) {
        self.quits_until = Some(at + SECOND_CTRL_C);
        if self.picker.take().is_none() && !self.composer.is_empty() {
            let draft = self.composer.take();
            self.remember(&draft);
        } else {
            self.stop();
        }
    }

    pub fn toggle(&mut self, kind: Kind) {
        let is_unfolded = !self.transcript.is_unfolded(kind);
        self.transcript.set_unfolded(kind, is_unfolded);
        match (self.manner, kind, is_unfolded) {
            (Manner::Full, ..) => {
                self.transcript.refold();
                self.errands.push(Errand::Follow);
            }
            (_, Kind::Reply, _) => {}
            (_, _, true) => self.transcript.repeat_unfolded(kind),
            (_, _, false) => {}
        }
    }

    fn picker_key(&mut self, key: KeyEvent) {
        let picked = self.picker.as_mut().and_then(|(picker, _)| picker.key(key));
        if let Some((_, on_pick)) = self.picker.take_if(|_| picked.is_some() || key.code == KeyCode::Esc)
            && let Some(value) = picked
        {
            let outcome = on_pick(self, &value);
            self.report(outcome);
        }
    }

    /// Says whether a card has taken it.
    fn card_key(&mut self, key: KeyEvent, at: Instant) -> bool {
        self.card();
        let route = match self.cards.front_mut() {
            Some(card) => self.focus.route(card, !self.composer.is_empty(), key, at),
            None => Route::Draft(self.focus.note_written(at)),
        };
        let Route::Draft(letter) = route else { return true };
        letter
            .filter(|_| key.code != KeyCode::Esc)
            .into_iter()
            .for_each(|letter| self.composer.editor.insert(&letter.to_string()));
        false
    }

    fn composer_key(&mut self, key: KeyEvent) {
        let cursor = self.composer.editor.cursor();
        match (key.code, control(key)) {
            (KeyCode::Enter, _)
                if self.composer.editor.text()[..cursor].ends_with('\\') && !self.composer.typed().starts_with('!') =>
            {
                self.composer.editor.replace(cursor - 1..cursor, "\n");
            }
            (KeyCode::Enter, _) if key.modifiers.is_empty() => {
                let draft = self.take_draft();
                self.submit(draft);
            }
            (KeyCode::Enter, _) | (_, Some('j')) => self.composer.editor.insert("\n"),
            (KeyCode::Tab, _) if self.work.is_some() && !self.composer.editor.text().trim().is_empty() => {
                let draft = self.take_draft();
                self.queue.push_back(draft);
            }
            (KeyCode::Up, _) if key.modifiers == KeyModifiers::ALT => {
                let last = self.queue.pop_back_if(|last| last.is_message() || self.composer.is_empty());
                last.iter().for_each(|draft| self.composer.restore(draft));
            }
            (KeyCode::Esc, _) if self.work.is_some() => self.stop(),
            (KeyCode::Esc, _) => self.errands.push(Errand::Follow),
            (_, Some('d')) if self.composer.is_empty() && self.work.is_none() => self.ending = Some(Ending::Quit),
            (_, Some('g')) => self.errands.push(Errand::Edit),
            (_, Some('r')) => self.search_history(),
            (_, Some('v')) => {
                let outcome = commands::run(self, "image", "");
                self.report(outcome);
            }
            _ => self.composer.key(key),
        }
    }

    fn take_draft(&mut self) -> Draft {
        let draft = self.composer.take();
        self.remember(&draft);
        draft
    }

    /// As in a shell, a space at the start keeps it out of the history. A setting may be a secret.
    fn remember(&mut self, draft: &Draft) {
        let is_setting = matches!(commands::meaning(&draft.typed()), Meaning::Command { name, rest } if name.eq_ignore_ascii_case("config") && !rest.is_empty());
        if !draft.text.starts_with(' ')
            && !is_setting
            && let Err(error) = self.composer.history.add(&self.controls.without_keys(&draft.as_text()))
        {
            self.transcript.warn(&t!("history.unsaved", error = error));
        }
    }

    fn search_history(&mut self) {
        let mut seen = std::collections::HashSet::new();
        let texts = self.composer.history.all().iter().rev().filter(|text| seen.insert(*text));
        let choices = texts.map(|text| Choice::new(&text[..text.floor_char_boundary(1000)], "").worth(text)).collect();
        self.pick(Picker::new(t!("history.title"), choices), |chat, text| {
            chat.composer.editor.set(text);
            Ok(())
        });
    }
}
