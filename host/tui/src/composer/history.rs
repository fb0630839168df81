//! Earlier prompts. The file is read when one is first wanted.

use std::io;

use reeve_engine::admin::PromptHistory;

pub struct History {
    file: PromptHistory,
    is_kept: bool,
    /// The oldest first.
    texts: Option<Vec<String>>,
    /// Which of them is shown, and the draft that gave way.
    browsing: Option<(usize, String)>,
}

impl History {
    /// Unless `is_kept`, what is added stays in memory.
    pub fn new(file: PromptHistory, is_kept: bool) -> Self {
        Self { file, is_kept, texts: None, browsing: None }
    }

    pub fn all(&mut self) -> &mut Vec<String> {
        self.texts.get_or_insert_with(|| {
            let mut texts: Vec<String> = self.file.read().iter().map(|text| super::clean(text)).collect();
            texts.dedup();
            texts
        })
    }

    pub fn add(&mut self, text: &str) -> io::Result<()> {
        if text.is_empty() || self.all().last().is_some_and(|last| last == text) {
            return Ok(());
        }
        self.all().push(text.into());
        // A failure is told once.
        let saved = if self.is_kept { self.file.add(text) } else { Ok(()) };
        saved.inspect_err(|_| self.is_kept = false)
    }

    pub fn rewind(&mut self) {
        self.browsing = None;
    }

    /// Whether `text` is an earlier prompt that was just recalled.
    pub fn is_showing(&self, text: &str) -> bool {
        self.browsing.as_ref().zip(self.texts.as_ref()).is_some_and(|((index, _), texts)| texts[*index] == text)
    }

    /// What to show in place of `current`, a step back or on.
    pub fn step(&mut self, step: isize, current: &str) -> Option<String> {
        let count = self.all().len();
        let index = self.browsing.as_ref().map_or(count, |browsing| browsing.0).checked_add_signed(step)?;
        if index >= count {
            return self.browsing.take().map(|(_, draft)| draft);
        }
        self.browsing.get_or_insert_with(|| (index, current.into())).0 = index;
        Some(self.all()[index].clone())
    }
}
