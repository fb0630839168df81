//! Text with a cursor, and the usual readline keys. Steps go by grapheme.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;

use crate::look::PLAIN;
use crate::text::Row;
use crate::text::wrap::{Piece, break_rows, join};

const UNDO_STEPS: usize = 100;

#[derive(Default)]
pub struct Editor {
    text: String,
    cursor: usize,
    killed: String,
    /// The text and the cursor before each change.
    earlier: Vec<(String, usize)>,
}

pub struct Layout {
    pub rows: Vec<Row>,
    /// The column and the row.
    pub cursor: (usize, usize),
    /// For each row, each place where the cursor can be: its column, and its offset in the text.
    stops: Vec<Vec<(usize, usize)>>,
}

/// The letter that a key types, if any. AltGr comes as Ctrl and Alt.
pub fn letter(key: KeyEvent) -> Option<char> {
    let held = key.modifiers - KeyModifiers::SHIFT;
    key.code.as_char().filter(|_| held.is_empty() || held == KeyModifiers::CONTROL | KeyModifiers::ALT)
}

/// The letter that is pressed with Ctrl, if any.
pub fn control(key: KeyEvent) -> Option<char> {
    key.code.as_char().filter(|_| key.modifiers == KeyModifiers::CONTROL)
}

impl Editor {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), text);
    }

    pub fn insert(&mut self, text: &str) {
        self.replace(self.cursor..self.cursor, text);
    }

    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        let is_within_word = range.is_empty() && text.chars().count() == 1 && text != " " && !self.earlier.is_empty();
        if !is_within_word {
            self.earlier.drain(..self.earlier.len().saturating_sub(UNDO_STEPS));
            self.earlier.push((self.text.clone(), self.cursor));
        }
        self.cursor = range.start + text.len();
        self.text.replace_range(range, text);
    }

    pub fn key(&mut self, key: KeyEvent) {
        let (cursor, is_by_word) = (self.cursor, key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT));
        let alt = key.code.as_char().filter(|_| key.modifiers == KeyModifiers::ALT);
        match (key.code, control(key), alt) {
            _ if let Some(letter) = letter(key) => self.insert(letter.encode_utf8(&mut [0; 4])),
            (KeyCode::Left, ..) if is_by_word => self.cursor = self.word_before(is_in_word),
            (KeyCode::Right, ..) if is_by_word => self.cursor = self.word_after(),
            (KeyCode::Backspace, ..) if is_by_word => self.kill(self.word_before(is_in_word)..cursor),
            (KeyCode::Delete, ..) if is_by_word => self.kill(cursor..self.word_after()),
            (KeyCode::Left, ..) | (_, Some('b'), _) => self.cursor = self.before(),
            (KeyCode::Right, ..) | (_, Some('f'), _) => self.cursor = self.after(),
            (KeyCode::Home, ..) | (_, Some('a'), _) => self.cursor = self.line().start,
            (KeyCode::End, ..) | (_, Some('e'), _) => self.cursor = self.line().end,
            (KeyCode::Backspace, ..) | (_, Some('h'), _) => self.replace(self.before()..cursor, ""),
            (KeyCode::Delete, ..) | (_, Some('d'), _) => self.replace(cursor..self.after(), ""),
            (_, _, Some('b')) => self.cursor = self.word_before(is_in_word),
            (_, _, Some('f')) => self.cursor = self.word_after(),
            (_, _, Some('d')) => self.kill(cursor..self.word_after()),
            (_, Some('w'), _) => self.kill(self.word_before(|grapheme| !grapheme.trim().is_empty())..cursor),
            (_, Some('k'), _) => self.kill(cursor..self.line().end.max(self.after())),
            (_, Some('u'), _) => self.kill(self.line().start.min(self.before())..cursor),
            (_, Some('y'), _) => self.insert(&self.killed.clone()),
            // Older terminals send one byte for all of these.
            (_, Some('_' | '-' | '/' | '7'), _) if let Some(earlier) = self.earlier.pop() => {
                (self.text, self.cursor) = earlier
            }
            _ => {}
        }
    }

    /// Says whether there was a row to go to.
    pub fn go_to_row(&mut self, layout: &Layout, step: isize) -> bool {
        let (column, row) = layout.cursor;
        let stops = row.checked_add_signed(step).and_then(|row| layout.stops.get(row));
        let stop = stops.and_then(|stops| stops.iter().min_by_key(|stop| stop.0.abs_diff(column)));
        stop.map(|stop| self.cursor = stop.1).is_some()
    }

    /// `stand_in` gives what is shown in place of a grapheme.
    pub fn layout(&self, room: usize, stand_in: impl Fn(&str) -> Option<(String, Style)>) -> Layout {
        // The last column is the cursor's.
        let (room, mut start) = (room.saturating_sub(1).max(1), 0);
        let mut layout = Layout { rows: Vec::new(), cursor: (0, 0), stops: Vec::new() };
        for line in self.text.split('\n') {
            let piece = |grapheme| match stand_in(grapheme) {
                Some((text, style)) => Piece { width: crate::text::wrap::width(&text), text: text.into(), style },
                None => Piece::new(grapheme, PLAIN),
            };
            let (offsets, pieces): (Vec<usize>, Vec<Piece<'_>>) =
                line.grapheme_indices(true).map(|(offset, grapheme)| (start + offset, piece(grapheme))).unzip();
            for row in break_rows(&pieces, room, true) {
                let (mut stops, mut column) = (Vec::new(), 0);
                for index in row.clone() {
                    stops.push((column.min(room), offsets[index]));
                    column += pieces[index].width;
                }
                stops.extend((row.end == pieces.len()).then_some((column.min(room), start + line.len())));
                if let Some(stop) = stops.iter().rfind(|stop| stop.1 <= self.cursor) {
                    layout.cursor = (stop.0, layout.rows.len());
                }
                layout.rows.push(join(&pieces[row], room));
                layout.stops.push(stops);
            }
            start += line.len() + 1;
        }
        layout
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.killed = self.text[range.clone()].into();
            self.replace(range, "");
        }
    }

    fn before(&self) -> usize {
        self.cursor - self.text[..self.cursor].graphemes(true).next_back().map_or(0, str::len)
    }

    fn after(&self) -> usize {
        self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    fn line(&self) -> Range<usize> {
        let (before, after) = self.text.split_at(self.cursor);
        before.rfind('\n').map_or(0, |end| end + 1)..self.cursor + after.find('\n').unwrap_or(after.len())
    }

    fn word_before(&self, is_in_word: fn(&str) -> bool) -> usize {
        let back = self.text[..self.cursor].grapheme_indices(true).rev().skip_while(|part| !is_in_word(part.1));
        back.take_while(|part| is_in_word(part.1)).last().map_or(0, |part| part.0)
    }

    fn word_after(&self) -> usize {
        let mut on = self.text[self.cursor..].grapheme_indices(true).skip_while(|part| !is_in_word(part.1));
        on.find(|part| !is_in_word(part.1)).map_or(self.text.len(), |part| self.cursor + part.0)
    }
}

fn is_in_word(grapheme: &str) -> bool {
    grapheme.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::wrap::width;

    #[test]
    fn steps_go_by_grapheme_and_columns_by_display_width_at_every_width() {
        let graphemes = ["한", "글", " ", "👩‍👩‍👧", "\u{202f}", "e\u{301}", "x"];
        for room in 1..=80 {
            let mut editor = Editor::default();
            editor.set(&graphemes.concat());
            for kept in (0..graphemes.len()).rev() {
                editor.key(KeyCode::Left.into());
                let (layout, before) = (editor.layout(room, |_| None), graphemes[..kept].concat());
                assert_eq!(editor.cursor(), before.len());
                assert!(layout.rows.iter().all(|row| width(&row.to_string()) <= room));
                assert!(room < 12 || layout.cursor == (width(&before), 0), "{before} at {room}");
                editor.key(if kept % 2 == 0 { KeyCode::Delete } else { KeyCode::Right }.into());
                editor.key(if kept % 2 == 0 { KeyCode::End } else { KeyCode::Backspace }.into());
                assert_eq!(editor.text(), before);
            }
        }
    }

    #[test]
    fn readline_keys_move_kill_yank_and_undo() {
        let (ctrl, alt) = (KeyModifiers::CONTROL, KeyModifiers::ALT);
        let mut editor = Editor::default();
        editor.set("first\nrun src/main.rs now");
        for (modifiers, letter, expected) in [
            (ctrl, 'w', "first\nrun src/main.rs |"),
            (alt, 'b', "first\nrun src/main.|rs "),
            (ctrl, 'k', "first\nrun src/main.|"),
            (ctrl, 'a', "first\n|run src/main."),
            (ctrl, 'y', "first\nrs |run src/main."),
            (alt, 'd', "first\nrs | src/main."),
            (alt, 'f', "first\nrs  src|/main."),
            (ctrl, 'u', "first\n|/main."),
            (ctrl, '_', "first\nrs  src|/main."),
            (ctrl, 'e', "first\nrs  src/main.|"),
        ] {
            editor.key(KeyEvent::new(KeyCode::Char(letter), modifiers));
            assert_eq!(format!("{}|{}", &editor.text[..editor.cursor], &editor.text[editor.cursor..]), expected);
        }
    }
}
