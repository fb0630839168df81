//! The terminal: its modes, its keys, and the two ways to draw on it.

mod full;
mod inline;
mod input;
mod modes;

use std::io::{self, Write};

use ratatui::text::Span;
use reeve_engine::admin::Theme;

use self::full::Full;
use self::inline::Inline;
use self::input::Keyboard;
use self::modes::Modes;
use crate::composer::Layout;
use crate::look::Palette;
use crate::message::Post;
use crate::text::{Row, wrap};
use crate::transcript::Transcript;

/// Rows that are drawn afresh as things change.
#[derive(Default, PartialEq)]
pub struct Pane {
    pub rows: Vec<Row>,
    /// The column and the row.
    pub cursor: Option<(usize, usize)>,
}

impl Pane {
    /// Adds at most `height` rows of an editor, those around its cursor, each after the bar.
    pub fn add_field(&mut self, bar: Span<'static>, Layout { rows, cursor: (column, row), .. }: Layout, height: usize) {
        let first = (row + 1).saturating_sub(height.max(1));
        self.cursor = Some((wrap::width(&bar.content) + column, self.rows.len() + row - first));
        for mut row in rows.into_iter().skip(first).take(height.max(1)) {
            row.spans.insert(0, bar.clone());
            self.rows.push(row);
        }
    }

    pub fn append(&mut self, other: Self) {
        self.cursor = other.cursor.map(|(column, row)| (column, self.rows.len() + row)).or(self.cursor);
        self.rows.extend(other.rows);
    }

    /// Drops rows from the top, though never the cursor's, and then from the bottom.
    fn fit(&mut self, width: usize, height: usize) {
        let excess = self.rows.len().saturating_sub(height).min(self.cursor.map_or(usize::MAX, |cursor| cursor.1));
        self.rows.drain(..excess);
        self.rows.truncate(height);
        self.cursor = self.cursor.map(|(column, row)| (column.min(width - 1), row - excess));
        for row in self.rows.iter_mut().filter(|row| row.width() > width) {
            *row = crate::text::clipped(std::mem::take(&mut row.spans), width);
        }
    }
}

#[derive(Default)]
pub struct View {
    /// Work under way, which follows on from the transcript.
    pub live: Vec<Row>,
    pub pane: Pane,
}

enum Surface {
    Inline(Inline),
    Full(Box<Full>),
}

pub struct Screen {
    surface: Surface,
    keyboard: Keyboard,
    modes: Modes,
    theme: Theme,
    is_light: Option<bool>,
    pub width: usize,
    pub height: usize,
}

impl Screen {
    pub fn open(theme: Theme, post: Post) -> io::Result<Self> {
        let modes = Modes::enter(post.clone())?;
        let surface = Surface::Inline(Inline::default());
        let mut screen =
            Self { surface, keyboard: Keyboard::start(post), modes, theme, is_light: None, width: 0, height: 0 };
        screen.measure();
        if Palette::of(Theme::Dark, None) != Palette::NoColour && theme == Theme::Auto {
            // The answer, if there is one, comes among the keys. Nothing waits for it.
            write("\x1b]11;?\x1b\\")?;
        }
        Ok(screen)
    }

    pub fn fill(&mut self) -> io::Result<()> {
        self.erase()?;
        self.modes.fill_screen()?;
        self.surface = Surface::Full(Box::new(Full::new()?));
        Ok(())
    }

    pub fn set_theme(&mut self, theme: Theme) {
        self.theme = theme;
    }

    pub fn set_background(&mut self, is_light: bool) {
        self.is_light = Some(is_light);
    }

    pub fn measure(&mut self) {
        let (width, height) =
            crossterm::terminal::size().ok().filter(|size| size.0 > 0 && size.1 > 0).unwrap_or((80, 24));
        (self.width, self.height) = (width.into(), height.into());
    }

    /// Says whether there is more to print, which is left for the next time so that keys get their turn.
    pub fn draw(&mut self, transcript: &mut Transcript, view: View) -> io::Result<bool> {
        let (palette, size) = (Palette::of(self.theme, self.is_light), (self.width, self.height));
        match &mut self.surface {
            Surface::Inline(inline) => inline.draw(transcript, view, palette, size),
            Surface::Full(full) => full.draw(transcript, view, palette, size).map(|()| false),
        }
    }

    pub fn scroll(&mut self, transcript: &Transcript, rows: isize) {
        if let Surface::Full(full) = &mut self.surface {
            full.scroll(transcript, rows, self.width);
        }
    }

    /// How far a page key scrolls.
    pub fn page(&self) -> isize {
        (self.height * 2 / 3).max(1) as isize
    }

    /// Goes back to the end of the transcript.
    pub fn follow(&mut self) {
        if let Surface::Full(full) = &mut self.surface {
            full.follow();
        }
    }

    pub fn clear(&mut self) -> io::Result<()> {
        match &mut self.surface {
            Surface::Inline(inline) => inline.clear(),
            Surface::Full(full) => full.repaint(),
        }
    }

    /// Hands the terminal to another program for a while.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        self.erase()?;
        let paused = self.keyboard.pause();
        let result = self.modes.without(work)?;
        drop(paused);
        self.measure();
        if let Surface::Full(full) = &mut self.surface {
            full.repaint()?;
        }
        Ok(result)
    }

    /// Leaves only the transcript, with the cursor below it.
    fn erase(&mut self) -> io::Result<()> {
        self.measure();
        match &mut self.surface {
            Surface::Inline(inline) => inline.erase(self.width),
            Surface::Full(_) => Ok(()),
        }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // After a panic, its message is what stands there.
        if !std::thread::panicking() {
            let _ = self.erase();
        }
    }
}

/// In one piece, which standard output would cut at each line.
pub fn write(text: &str) -> io::Result<()> {
    let mut out = std::fs::File::from(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?);
    out.write_all(text.as_bytes())
}
