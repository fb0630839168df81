//! A message before it is sent. A chip is one character of its text, and so is edited as a whole.

use reeve_engine::Attachment;

use crate::commands::{Meaning, meaning};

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

/// Each goes with the space that was put after it.
fn without_attachments(text: &str, chips: &[Chip]) -> String {
    let letters = chips.iter().enumerate().filter(|(_, chip)| !chip.is_paste()).map(|(index, _)| chip_letter(index));
    letters.fold(text.into(), |text: String, letter| text.replace(&format!("{letter} "), "").replace(letter, ""))
}

/// What decides whether a draft is a command. After a paste it can be one, such as `/detach`, but never a shell's.
pub fn typed(text: &str, chips: &[Chip]) -> String {
    let text = without_attachments(text, chips);
    let typed = text.replace(is_chip, "");
    match typed.trim_start() {
        _ if !text.starts_with(is_chip) => typed,
        command if command.starts_with('/') => command.into(),
        "" => String::new(),
        _ => format!(" {typed}"),
    }
}

impl Draft {
    pub fn of(text: &str) -> Self {
        Self { text: text.into(), chips: Vec::new() }
    }

    pub fn shown(&self) -> String {
        let spell =
            |letter| chip_of(&self.chips, letter).map_or_else(|| letter.into(), |chip| format!("[{}]", chip.label));
        self.text.chars().map(spell).collect()
    }

    pub fn typed(&self) -> String {
        typed(&self.text, &self.chips)
    }

    pub fn is_message(&self) -> bool {
        meaning(&self.typed()) == Meaning::Message
    }

    /// As the model is sent it. A lone space at the start only made it a message.
    pub fn prompt(&self) -> String {
        let text = without_attachments(&self.text, &self.chips);
        let text = text.strip_prefix(' ').filter(|rest| !rest.starts_with(' ')).unwrap_or(&text).trim_end_matches(' ');
        let expand = |letter| match chip_of(&self.chips, letter) {
            Some(Chip { content: Content::Paste(text), .. }) => text.clone(),
            _ => letter.into(),
        };
        let prompt: String = text.chars().map(expand).collect();
        if prompt.trim().is_empty() { String::new() } else { prompt.trim_matches('\n').into() }
    }

    /// With its pastes written out, and still a message if it was one.
    pub fn as_text(&self) -> String {
        let prompt = self.prompt();
        match (self.is_message(), meaning(&prompt) == Meaning::Message) {
            (true, false) => format!(" {prompt}"),
            (true, true) => prompt,
            (false, _) => self.typed(),
        }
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
