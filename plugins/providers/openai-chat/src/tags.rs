//! Reasoning that a server leaves in `<think>` tags at the start of the answer.

use std::mem::take;

use provider_common::Events;
use reeve_plugin::provider::Event;

const OPENING: &str = "<think>";
const CLOSING: &str = "</think>";

#[derive(Default)]
pub struct Tags {
    place: Place,
    /// What may yet prove to be a tag.
    held: String,
    /// How much of that is known to be white space, of which some models send no end.
    blank: usize,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Within,
    /// In the blank lines between the reasoning and the answer.
    After,
    Answer,
}

impl Tags {
    pub fn add(&mut self, fragment: &str, out: &mut Events) {
        self.held += fragment;
        if self.place == Place::Start {
            self.blank = self.held.len() - self.held[self.blank..].trim_start().len();
            match &self.held[self.blank..] {
                start if start.starts_with(OPENING) => {
                    (self.held, self.place) = (start[OPENING.len()..].into(), Place::Within)
                }
                start if OPENING.starts_with(start) => return,
                _ => self.place = Place::Answer,
            }
        }
        if self.place == Place::Within {
            let partial = || self.held.rfind('<').filter(|&at| CLOSING.starts_with(&self.held[at..]));
            let rest = self.held.split_off(self.held.find(CLOSING).or_else(partial).unwrap_or(self.held.len()));
            self.finish(out);
            let Some(answer) = rest.strip_prefix(CLOSING) else { return self.held = rest };
            (self.held, self.place) = (answer.into(), Place::After);
        }
        if self.place == Place::After {
            self.held = self.held.trim_start().into();
            if self.held.is_empty() {
                return;
            }
            self.place = Place::Answer;
        }
        self.finish(out);
    }

    /// Reports what is held.
    pub fn finish(&mut self, out: &mut Events) {
        self.blank = 0;
        out.fragment(
            if self.place == Place::Within { Event::Reasoning } else { Event::Text },
            &take(&mut self.held).into(),
        );
    }
}
