//! All that has been shown and will not change.

use ratatui::style::Style;

use crate::look::{BAD, DIM, NOTABLE, PLAIN};
use crate::text::{Item, Wrap, lines};

/// What an entry is, and so which switch shows its other form.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Its other form is its source.
    Reply,
    Reasoning,
    Call,
    /// The user's words.
    Prompt,
    /// What a command gives.
    Answer,
    Notice,
}

pub struct Entry {
    pub kind: Kind,
    /// The usual one, and the other, which is empty if there is none.
    forms: [Vec<Item>; 2],
    form: usize,
    /// A blank line comes before it.
    pub is_spaced: bool,
}

impl Entry {
    pub fn items(&self) -> &[Item] {
        &self.forms[self.form]
    }

    fn show(&mut self, other_form: bool) {
        self.form = usize::from(other_form && (self.kind == Kind::Reply || !self.forms[1].is_empty()));
    }
}

#[derive(Default)]
pub struct Transcript {
    pub entries: Vec<Entry>,
    /// The kinds that are shown in their other form.
    unfolded: Vec<Kind>,
    /// The command that the next answer is to.
    cause: Option<String>,
    /// Whether the last reply may still grow.
    is_reply_open: bool,
    /// The entry and the item that a screen which prints has come to.
    printed: (usize, usize),
}

impl Transcript {
    pub fn add(&mut self, kind: Kind, forms: [Vec<Item>; 2]) {
        let mut entry = Entry { kind, forms, form: 0, is_spaced: true };
        entry.show(self.is_unfolded(kind));
        let is_brief_call = |entry: &Entry| entry.kind == Kind::Call && entry.items().len() == 1;
        entry.is_spaced = match self.entries.last() {
            Some(last) if kind == Kind::Reply && self.is_reply_open => last.kind != Kind::Reply,
            Some(last) => !(is_brief_call(last) && is_brief_call(&entry)),
            None => false,
        };
        self.entries.push(entry);
    }

    pub fn extend_reply(&mut self, forms: [Vec<Item>; 2]) {
        if forms.iter().all(Vec::is_empty) {
            return;
        }
        let form = usize::from(self.is_unfolded(Kind::Reply));
        match self.entries.last_mut().filter(|last| self.is_reply_open && last.kind == Kind::Reply && last.form == form)
        {
            Some(last) => last.forms.iter_mut().zip(forms).for_each(|(items, more)| items.extend(more)),
            None => self.add(Kind::Reply, forms),
        }
        self.is_reply_open = true;
    }

    pub fn end_reply(&mut self) {
        self.is_reply_open = false;
    }

    pub fn is_within_reply(&self) -> bool {
        self.is_reply_open && self.entries.last().is_some_and(|last| last.kind == Kind::Reply)
    }

    pub fn set_cause(&mut self, command: Option<String>) {
        self.cause = command;
    }

    pub fn answer(&mut self, mut items: Vec<Item>) {
        items.splice(..0, self.cause.take().map(|command| Item::words(command, DIM).marked("› ", DIM)));
        self.add(Kind::Answer, [items, Vec::new()]);
    }

    pub fn say(&mut self, text: &str) {
        self.answer(lines(text, PLAIN, Wrap::Words));
    }

    pub fn note(&mut self, text: &str) {
        self.notice("", text, DIM);
    }

    pub fn warn(&mut self, text: &str) {
        self.notice("! ", text, NOTABLE);
    }

    pub fn error(&mut self, text: &str) {
        self.notice("✗ ", text, BAD);
    }

    fn notice(&mut self, mark: &str, text: &str, style: Style) {
        let indent = " ".repeat(mark.chars().count());
        let mark = |(index, line): (usize, Item)| line.marked(if index == 0 { mark } else { &indent }, style);
        self.add(
            Kind::Notice,
            [lines(text, style, Wrap::Words).into_iter().enumerate().map(mark).collect(), Vec::new()],
        );
    }

    pub fn is_unfolded(&self, kind: Kind) -> bool {
        self.unfolded.contains(&kind)
    }

    /// For entries to come.
    pub fn set_unfolded(&mut self, kind: Kind, is_unfolded: bool) {
        self.unfolded.retain(|other| *other != kind);
        self.unfolded.extend(is_unfolded.then_some(kind));
    }

    /// Applies the switches to the entries so far, for a screen that can redraw them.
    pub fn refold(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.show(self.unfolded.contains(&entry.kind)));
    }

    /// For a screen that cannot: adds the last entry of this kind that was folded again, whole.
    pub fn repeat_unfolded(&mut self, kind: Kind) {
        let last = self.entries.iter().rfind(|entry| entry.kind == kind && !entry.forms[1].is_empty());
        if let Some(whole) = last.filter(|last| last.form == 0).map(|last| last.forms[1].clone()) {
            self.add(kind, [Vec::new(), whole]);
        }
    }

    pub fn clear(&mut self) {
        *self = Self { unfolded: std::mem::take(&mut self.unfolded), ..Self::default() };
    }

    /// The entry and the index of the next item, for a screen that prints.
    pub fn next_unprinted(&mut self) -> Option<(&Entry, usize)> {
        while self.printed.1 >= self.entries.get(self.printed.0)?.items().len() {
            // The last may still grow.
            self.entries.get(self.printed.0 + 1)?;
            // A reply cannot be shown again, and may be large.
            if let Some(reply) = self.entries.get_mut(self.printed.0).filter(|entry| entry.kind == Kind::Reply) {
                reply.forms = Default::default();
            }
            self.printed = (self.printed.0 + 1, 0);
        }
        self.printed.1 += 1;
        Some((&self.entries[self.printed.0], self.printed.1 - 1))
    }
}
