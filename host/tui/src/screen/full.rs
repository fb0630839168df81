//! The whole screen, with a transcript that scrolls. Only what is in sight is laid out.

use std::io::{self, BufWriter, Stdout, Write};

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::{Pane, View};
use crate::look::{ACCENT, Palette};
use crate::text::{Row, clipped, span};
use crate::transcript::Transcript;
use crate::words::t;

/// Holds a whole frame.
const BUFFER_BYTES: usize = 256 << 10;

/// An entry, and one of its items.
type Place = (usize, usize);

pub struct Full {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    /// Unless it follows the end: the last item in sight, and how many of its rows are below the edge.
    anchor: Option<(Place, usize)>,
    /// How many rows the transcript had the last time.
    room: usize,
    /// With the width.
    drawn: Option<(Pane, usize)>,
}

fn rows_at(transcript: &Transcript, (entry, item): Place, width: usize) -> Vec<Row> {
    let entry = &transcript.entries[entry];
    (entry.is_spaced && item == 0).then(Row::default).into_iter().chain(entry.items()[item].rows(width)).collect()
}

/// From this place, or the nearest before it that there is, to the start.
fn back_from(transcript: &Transcript, (last, item): Place) -> impl Iterator<Item = Place> {
    let entries = transcript.entries.iter().enumerate().take(last.saturating_add(1)).rev();
    entries.flat_map(move |(index, entry)| {
        let count = entry.items().len().min(if index == last { item.saturating_add(1) } else { usize::MAX });
        (0..count).rev().map(move |item| (index, item))
    })
}

fn on_from(transcript: &Transcript, (first, item): Place) -> impl Iterator<Item = Place> {
    let entries = transcript.entries.iter().enumerate().skip(first);
    entries.flat_map(move |(index, entry)| {
        (if index == first { item } else { 0 }..entry.items().len()).map(move |item| (index, item))
    })
}

impl Full {
    pub fn new() -> io::Result<Self> {
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(BUFFER_BYTES, io::stdout())))?;
        let mut full = Self { terminal, anchor: None, room: 0, drawn: None };
        full.repaint().map(|()| full)
    }

    pub fn follow(&mut self) {
        self.anchor = None;
    }

    pub fn repaint(&mut self) -> io::Result<()> {
        self.drawn = None;
        // Its own `clear` would ask the terminal where the cursor is.
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }

    /// Each row from the lower edge up, with the anchor that would put it there.
    fn upwards<'a>(
        &self,
        transcript: &'a Transcript,
        width: usize,
    ) -> impl Iterator<Item = (Row, (Place, usize))> + 'a {
        let (start, hidden) = self.anchor.unwrap_or(((usize::MAX, 0), 0));
        back_from(transcript, start).flat_map(move |place| {
            let rows = rows_at(transcript, place, width).into_iter().rev().enumerate();
            rows.skip(if place == start { hidden } else { 0 }).map(move |(below, row)| (row, (place, below)))
        })
    }

    pub fn scroll(&mut self, transcript: &Transcript, rows: isize, width: usize) {
        if rows < 0 {
            let above: Vec<_> = self.upwards(transcript, width).take(self.room + rows.unsigned_abs()).collect();
            let steps = above.len().saturating_sub(self.room.max(1));
            self.anchor = above.get(steps).filter(|_| steps > 0).map(|row| row.1).or(self.anchor);
        } else if let Some((start, hidden)) = self.anchor {
            let downwards = on_from(transcript, start).flat_map(|place| {
                let count = if place == start { hidden } else { rows_at(transcript, place, width).len() };
                (0..count).rev().map(move |below| (place, below))
            });
            let mut rest = downwards.skip(rows.unsigned_abs().saturating_sub(1));
            self.anchor = rest.next().filter(|_| rest.next().is_some());
        }
    }

    pub fn draw(
        &mut self,
        transcript: &Transcript,
        view: View,
        palette: Palette,
        (width, height): (usize, usize),
    ) -> io::Result<()> {
        let View { mut live, pane: mut bottom } = view;
        bottom.fit(width, height);
        if self.anchor.is_some() {
            live = vec![clipped([span(t!("screen.scrolled"), ACCENT)], width)];
        }
        let above = height - bottom.rows.len();
        live.drain(..live.len().saturating_sub(above));
        self.room = above - live.len();
        let mut pane =
            Pane { rows: self.upwards(transcript, width).take(self.room).map(|row| row.0).collect(), cursor: None };
        pane.rows.reverse();
        pane.rows.extend(live);
        pane.rows.resize(above, Row::default());
        pane.append(bottom);
        pane.rows.iter_mut().flat_map(|row| &mut row.spans).for_each(|span| span.style = palette.paint(span.style));

        let frame = (pane, width);
        if self.drawn.as_ref() == Some(&frame) {
            return Ok(());
        }
        let (Pane { rows, cursor }, _) = self.drawn.insert(frame);
        self.terminal.backend_mut().write_all(b"\x1b[?2026h")?;
        self.terminal.draw(|frame| {
            let area = frame.area();
            rows.iter().zip(area.rows()).for_each(|(row, place)| frame.render_widget(row, place));
            cursor.iter().for_each(|(column, row)| frame.set_cursor_position((*column as u16, *row as u16)));
        })?;
        super::write("\x1b[?2026l")
    }
}
