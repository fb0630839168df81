//! Finished output is printed once, into the terminal's own scrollback. Only the rows below it are redrawn.
//!
//! Every move is relative and nothing is asked of the terminal, as a resize would make its answer untrue.

use std::fmt::Write;
use std::io;

use crossterm::style::{Attribute, SetAttribute, SetForegroundColor};
use ratatui::backend::IntoCrossterm;
use ratatui::style::Modifier;

use super::{Pane, View, write};
use crate::look::Palette;
use crate::text::Row;
use crate::transcript::Transcript;

/// About how much is printed before keys get their turn.
const FRAME_BYTES: usize = 8 << 10;
/// Erases from this row down. It starts in the second column, because tmux would save to its
/// history a screen that is erased from its corner.
const ERASE_BELOW: &str = "\r\x1b[2K\x1b[C\x1b[J\r";
const ATTRIBUTES: [(Modifier, Attribute); 6] = [
    (Modifier::BOLD, Attribute::Bold),
    (Modifier::DIM, Attribute::Dim),
    (Modifier::ITALIC, Attribute::Italic),
    (Modifier::UNDERLINED, Attribute::Underlined),
    (Modifier::REVERSED, Attribute::Reverse),
    (Modifier::CROSSED_OUT, Attribute::CrossedOut),
];

#[derive(Default)]
pub struct Inline {
    /// Each row as it was written, and its width.
    drawn: Vec<(String, usize)>,
    /// With none, the cursor is hidden at the first row, where no resize can part it from the rest.
    cursor: Option<(usize, usize)>,
    size: (usize, usize),
}

impl Inline {
    pub fn draw(
        &mut self,
        transcript: &mut Transcript,
        view: View,
        palette: Palette,
        size: (usize, usize),
    ) -> io::Result<bool> {
        let mut printed = String::new();
        while printed.len() < FRAME_BYTES
            && let Some((entry, index)) = transcript.next_unprinted()
        {
            let item = &entry.items()[index];
            printed += if entry.is_spaced && index == 0 { "\r\n" } else { "" };
            for row in item.verbatim().map_or_else(|| item.rows(size.0), |row| vec![row]) {
                printed += &(spell(&row, palette) + "\r\n");
            }
        }
        let is_behind = printed.len() >= FRAME_BYTES;
        let mut pane = Pane { rows: if is_behind { Vec::new() } else { view.live }, cursor: None };
        pane.append(view.pane);
        pane.fit(size.0, size.1);
        let rows: Vec<(String, usize)> = pane.rows.iter().map(|row| (spell(row, palette), row.width())).collect();
        if printed.is_empty() && size == self.size && rows == self.drawn && pane.cursor == self.cursor {
            return Ok(false);
        }

        let mut frame = format!("\x1b[?2026h\x1b[?25l{}", self.to_top(size.0));
        if !printed.is_empty() || size != self.size || rows.len() < self.drawn.len() {
            frame += ERASE_BELOW;
            self.drawn.clear();
        }
        // A row that the terminal finds wider than we do must not wrap, or the count of rows is lost.
        frame += &(printed + "\x1b[?7l");
        for (index, row) in rows.iter().enumerate() {
            frame += if index > 0 { "\r\n" } else { "" };
            if self.drawn.get(index) != Some(row) {
                let _ = write!(frame, "\x1b[2K{}", row.0);
            }
        }
        let (column, row) = pane.cursor.unwrap_or_default();
        frame += &format!("\x1b[?7h\r{}{}", step(rows.len().saturating_sub(row + 1), 'A'), step(column, 'C'));
        frame += if pane.cursor.is_some() { "\x1b[?25h\x1b[?2026l" } else { "\x1b[?2026l" };
        *self = Self { drawn: rows, cursor: pane.cursor, size };
        write(&frame).map(|()| is_behind)
    }

    pub fn erase(&mut self, width: usize) -> io::Result<()> {
        let moves = self.to_top(width) + ERASE_BELOW;
        if std::mem::take(self).drawn.is_empty() { Ok(()) } else { write(&moves) }
    }

    /// The scrollback is the user's, and stays.
    pub fn clear(&mut self) -> io::Result<()> {
        self.erase(self.size.0)?;
        write("\x1b[2J\x1b[H")
    }

    /// A terminal that has become narrower has wrapped the rows above the cursor, unless it is one that never does.
    fn to_top(&self, width: usize) -> String {
        let (column, row) = self.cursor.unwrap_or_default();
        let reflows = || std::env::var_os("XTERM_VERSION").is_none_or(|_| std::env::var_os("TMUX").is_some());
        let above =
            self.drawn.iter().take(row).map(|(_, used)| used.div_ceil(width).max(1)).sum::<usize>() + column / width;
        "\r".to_owned() + &step(if width < self.size.0 && reflows() { above } else { row }, 'A')
    }
}

fn step(count: usize, direction: char) -> String {
    if count == 0 { String::new() } else { format!("\x1b[{count}{direction}") }
}

fn spell(row: &Row, palette: Palette) -> String {
    let mut text = String::new();
    for span in row.spans.iter().filter(|span| !span.content.is_empty()) {
        let (style, start) = (palette.paint(span.style), text.len());
        text.extend(style.fg.map(|colour| SetForegroundColor(colour.into_crossterm()).to_string()));
        let attributes = ATTRIBUTES.iter().filter(|(modifier, _)| style.add_modifier.contains(*modifier));
        text.extend(attributes.map(|(_, attribute)| SetAttribute(*attribute).to_string()));
        let reset = if text.len() > start { "\x1b[0m" } else { "" };
        text.extend([&*span.content, reset]);
    }
    text
}
