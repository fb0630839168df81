//! Cards: what a call did, and what it asks.

mod approval;
mod call;
pub mod diff;
mod focus;
mod interview;
mod invocation;
mod output;
mod proposal;

use crossterm::event::KeyEvent;

pub use self::approval::Approval;
pub use self::call::Call;
pub use self::focus::{Focus, Hold, Route};
pub use self::interview::Interview;
pub use self::output::Output;
use crate::screen::Pane;
use crate::text::Item;

/// Something that waits for the user. Dropping it answers no.
pub enum Card {
    Approval(Box<Approval>),
    Interview(Box<Interview>),
}

impl Card {
    /// False once it is answered, or its call has ended.
    pub fn is_open(&self) -> bool {
        match self {
            Self::Approval(card) => card.is_open(),
            Self::Interview(card) => card.is_open(),
        }
    }

    /// The user has begun on it, so that every key is meant for it.
    pub fn is_engaged(&self) -> bool {
        match self {
            Self::Approval(card) => card.is_engaged(),
            Self::Interview(card) => card.is_engaged(),
        }
    }

    pub fn key(&mut self, key: KeyEvent) {
        match self {
            Self::Approval(card) => card.key(key),
            Self::Interview(card) => card.key(key),
        }
    }

    pub fn paste(&mut self, text: &str) {
        let text = crate::composer::clean(text);
        match self {
            Self::Approval(card) => card.paste(&text),
            Self::Interview(card) => card.paste(&text),
        }
    }

    /// Says whether it has anything to scroll.
    pub fn scroll(&mut self, rows: isize) -> bool {
        match self {
            Self::Approval(card) => card.scroll(rows),
            Self::Interview(_) => false,
        }
    }

    pub fn pane(&mut self, width: usize, height: usize, hold: Hold) -> Pane {
        match self {
            Self::Approval(card) => card.pane(width, height, hold),
            Self::Interview(card) => card.pane(width, height, hold),
        }
    }

    /// For line mode: all of it, with how to answer.
    pub fn as_lines(&self) -> Vec<Item> {
        match self {
            Self::Approval(card) => card.as_lines(),
            Self::Interview(card) => card.as_lines(),
        }
    }

    pub fn answer_line(&mut self, line: &str) {
        match self {
            Self::Approval(card) => card.answer_line(line),
            Self::Interview(card) => card.answer_line(line),
        }
    }
}
