//! Breaking text into rows, by grapheme and display width.

use std::borrow::Cow;
use std::ops::Range;

use ratatui::buffer::CellWidth;
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_segmentation::UnicodeSegmentation;

use super::{Row, Wrap};

const TAB: &str = "    ";
/// No row begins with one of these.
const CLOSERS: &str = "，。、；：？！）】》」』";

/// What cannot be broken.
pub struct Piece<'a> {
    pub text: Cow<'a, str>,
    pub width: usize,
    pub style: Style,
}

impl<'a> Piece<'a> {
    /// A control character is nothing here, whatever has been done about it before.
    pub fn new(grapheme: &'a str, style: Style) -> Self {
        let acts =
            |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let text = match grapheme {
            "\t" => TAB,
            "\n" => " ",
            _ if grapheme.contains(acts) => "",
            _ => grapheme,
        };
        Self { text: text.into(), width: text.cell_width().into(), style }
    }

    fn is_space(&self) -> bool {
        self.text.starts_with(' ')
    }
}

pub fn width(text: &str) -> usize {
    text.graphemes(true).map(|grapheme| Piece::new(grapheme, Style::new()).width).sum()
}

/// The pieces of each row, of which there is at least one. By words, a space may hang over the edge.
pub fn break_rows(pieces: &[Piece<'_>], room: usize, by_words: bool) -> Vec<Range<usize>> {
    let (mut rows, mut start, mut used, mut chance) = (Vec::new(), 0, 0, 0);
    for (index, piece) in pieces.iter().enumerate() {
        let may_break = |before: &Piece<'_>| {
            (before.is_space() || before.width > 1 || piece.width > 1) && !CLOSERS.contains(&*piece.text)
        };
        if by_words && !piece.is_space() && pieces[..index].last().is_some_and(may_break) {
            chance = index;
        }
        let hangs = by_words && piece.text == " " && used <= room;
        while used + piece.width > room && index > start && !hangs {
            let end = if chance > start { chance } else { index };
            rows.push(start..end);
            (start, used) = (end, pieces[end..index].iter().map(|piece| piece.width).sum());
        }
        used += piece.width;
    }
    rows.push(start..pieces.len());
    rows
}

/// What is too wide for any row is cut.
pub fn join(pieces: &[Piece<'_>], room: usize) -> Row {
    let (mut spans, mut left) = (Vec::<Span<'static>>::new(), room);
    for piece in pieces.iter().filter(|piece| piece.width > 0) {
        let text = match piece.width <= left {
            true => Cow::Borrowed(&*piece.text),
            false if piece.is_space() || left == 0 => continue,
            false => {
                let mut used = 0;
                let fits = |grapheme: &&str| {
                    used += width(grapheme);
                    used < left
                };
                piece.text.graphemes(true).take_while(fits).chain(["…"]).collect::<String>().into()
            }
        };
        left = left.saturating_sub(piece.width);
        match spans.last_mut() {
            Some(last) if last.style == piece.style => last.content.to_mut().push_str(&text),
            _ => spans.push(Span::styled(text.into_owned(), piece.style)),
        }
    }
    spans.into()
}

pub(super) fn wrap(spans: &[Span<'_>], room: usize, how: Wrap) -> Vec<Row> {
    let pieces =
        spans.iter().flat_map(|span| span.content.graphemes(true).map(|grapheme| Piece::new(grapheme, span.style)));
    let mut pieces: Vec<Piece<'_>> =
        pieces.filter(|piece| piece.width > 0).take(if how == Wrap::Clip { room + 1 } else { usize::MAX }).collect();
    let rows = break_rows(&pieces, room, how == Wrap::Words);
    if how == Wrap::Clip && rows.len() > 1 {
        let kept = break_rows(&pieces, room - 1, false)[0].end;
        pieces[kept] = Piece::new("…", pieces[kept].style);
        return vec![join(&pieces[..=kept], room)];
    }
    rows.into_iter().map(|row| join(&pieces[row], room)).collect()
}
