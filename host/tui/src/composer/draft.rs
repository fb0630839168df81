//! A message before it is sent. A chip is one character of its text, and so is edited as a whole.

use reeve_engine::Attachment;

/// Chips are the characters of a plane that is for private use.
const FIRST_CHIP: u32 = 0x10_0000;

#[derive(Clone)]
pub struct Chip {
    pub label: String,
    pub content: Content,
}

impl Chip {
    pub fn is_paste(&self) -> bool {
        matches!(self.content, Content::Paste(_))
    }
}

#[derive(Clone)]
pub enum Content {
    /// It is sent in the chip's place.
    Paste(String),
    Attachment(Attachment),
}

#[derive(Clone, Default)]
pub struct Draft {
    pub text: String,
    /// By their character, including any that have been deleted.
    pub chips: Vec<Chip>,
}

pub fn is_chip(letter: char) -> bool {
    u32::from(letter) >= FIRST_CHIP
}

pub fn chip_letter(index: usize) -> char {
    char::from_u32(FIRST_CHIP + index as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
}

pub fn chip_of(chips: &[Chip], letter: char) -> Option<&Chip> {
    chips.get(u32::from(letter).checked_sub(FIRST_CHIP)? as usize)
}

impl Draft {
    pub fn of(text: &str) -> Self {
        Self { text: text.into(), chips: Vec::new() }
    }

    fn spelled(&self, spell: impl Fn(&Chip) -> String) -> String {
        self.text.chars().map(|letter| chip_of(&self.chips, letter).map_or_else(|| letter.into(), &spell)).collect()
    }

    pub fn shown(&self) -> String {
        self.spelled(|chip| format!("[{}]", chip.label))
    }

    /// Without its chips.
    pub fn typed(&self) -> String {
        let text = self.spelled(|_| String::new());
        if self.text.starts_with(is_chip) { text.trim_start().into() } else { text }
    }

    /// As the model is sent it.
    pub fn prompt(&self) -> String {
        let text =
            self.spelled(|chip| if let Content::Paste(text) = &chip.content { text.clone() } else { String::new() });
        text.trim_matches([' ', '\n']).into()
    }

    /// Those that are in the text, in order.
    pub fn chips(&self) -> impl Iterator<Item = &Chip> {
        self.text.chars().filter_map(|letter| chip_of(&self.chips, letter))
    }

    pub fn attachments(&self) -> Vec<Attachment> {
        let attachment = |chip: &Chip| {
            if let Content::Attachment(attachment) = &chip.content { Some(attachment.clone()) } else { None }
        };
        self.chips().filter_map(attachment).collect()
    }
}
