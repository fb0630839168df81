//! Text that is laid out only when it is shown, so that it suits any width.

mod table;
pub mod wrap;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use reeve_types::text::for_terminal;
use unicode_segmentation::UnicodeSegmentation;

pub use self::table::Table;
use crate::look::{DIM, PLAIN};

pub type Spans = Vec<Span<'static>>;
/// One row of the screen. It has no control character.
pub type Row = Line<'static>;

/// A line of any length, or a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// What its first row begins with, and what the others do.
    margins: [Spans; 2],
    body: Body,
}

#[derive(Clone, Debug, PartialEq)]
enum Body {
    Text(Spans, Wrap),
    Table(Table),
    Rule,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wrap {
    Words,
    Letters,
    /// What does not fit on one row is left out.
    Clip,
    /// By the terminal where that can be, so that it copies as it was written.
    Verbatim,
}

/// Without escape sequences.
pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    let text = text.as_ref();
    Span::styled(if text.contains('\x1b') { for_terminal(text) } else { text.into() }, style)
}

/// An item for each line.
pub fn lines(text: &str, style: Style, wrap: Wrap) -> Vec<Item> {
    text.lines().map(|line| Item::new([span(line, style)], wrap)).collect()
}

pub fn rows<'a>(items: impl IntoIterator<Item = &'a Item>, width: usize) -> Vec<Row> {
    items.into_iter().flat_map(|item| item.rows(width)).collect()
}

/// At most `height` rows from the end, for which no more is laid out than must be.
pub fn last_rows(items: &[Item], width: usize, height: usize) -> Vec<Row> {
    items
        .iter()
        .rev()
        .flat_map(|item| item.rows(width).into_iter().rev())
        .take(height)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect()
}

/// One row, cut to the width.
pub fn clipped(spans: impl Into<Spans>, width: usize) -> Row {
    Item::new(spans, Wrap::Clip).rows(width).pop().unwrap_or_default()
}

impl Item {
    pub fn new(spans: impl Into<Spans>, wrap: Wrap) -> Self {
        Self::of(Body::Text(spans.into(), wrap))
    }

    pub fn words(text: impl AsRef<str>, style: Style) -> Self {
        Self::new([span(text, style)], Wrap::Words)
    }

    pub fn blank() -> Self {
        Self::new([], Wrap::Words)
    }

    pub fn rule() -> Self {
        Self::of(Body::Rule)
    }

    pub fn table(table: Table) -> Self {
        Self::of(Body::Table(table))
    }

    fn of(body: Body) -> Self {
        Self { margins: Default::default(), body }
    }

    /// Puts a mark before its first row, and indents the others as far.
    pub fn marked(self, mark: &str, style: Style) -> Self {
        self.within(span(mark, style), span(" ".repeat(wrap::width(mark)), PLAIN))
    }

    /// Puts a bar before each row.
    pub fn barred(self, bar: &str, style: Style) -> Self {
        self.within(span(bar, style), span(bar, style))
    }

    pub fn within(mut self, first: Span<'static>, rest: Span<'static>) -> Self {
        self.margins[0].insert(0, first);
        self.margins[1].insert(0, rest);
        self
    }

    /// Its text, if the terminal may wrap that.
    pub fn verbatim(&self) -> Option<Row> {
        let Body::Text(spans, Wrap::Verbatim) = &self.body else { return None };
        let cleaned = |span: &Span<'_>| Span::styled(for_terminal(&span.content).replace('\n', " "), span.style);
        Some(self.margins[0].iter().chain(spans).map(cleaned).collect())
    }

    /// Takes off this many bytes of its text, and gives them as an item. The rest goes on from there.
    pub fn split_off_start(&mut self, mut bytes: usize) -> Self {
        let mut start = self.clone();
        if let (Body::Text(head, _), Body::Text(rest, _), 1..) = (&mut start.body, &mut self.body, bytes) {
            for (head, rest) in head.iter_mut().zip(rest) {
                rest.content = {
                    let kept = head.content.floor_char_boundary(bytes);
                    head.content.to_mut().split_off(kept).into()
                };
                bytes -= head.content.len();
            }
            self.margins[0] = self.margins[1].clone();
        }
        start
    }

    /// How many bytes of its text make up whole rows that more text cannot change. That may be
    /// none beyond a sign which could yet turn out to be Markdown.
    pub fn steady_bytes(&self, width: usize, is_markdown: bool) -> usize {
        let Body::Text(spans, how) = &self.body else { return 0 };
        let (mut pieces, mut ends, mut length, mut doubt) = (Vec::new(), Vec::new(), 0, usize::MAX);
        for span in spans {
            for (offset, grapheme) in span.content.grapheme_indices(true) {
                let (before, after) = (&span.content[..offset], &span.content[offset + grapheme.len()..]);
                let may_open = match grapheme {
                    "_" if before.ends_with(char::is_alphanumeric) => false,
                    "*" | "_" | "~" | "<" => !after.starts_with(' '),
                    _ => matches!(grapheme, "`" | "[" | "|"),
                };
                if may_open && is_markdown && span.style != crate::look::ACCENT {
                    doubt = doubt.min(length);
                }
                length += grapheme.len();
                pieces.push(wrap::Piece::new(grapheme, span.style));
                ends.push(length);
            }
        }
        let rows = wrap::break_rows(&pieces, self.room(width).0, *how == Wrap::Words);
        rows.iter().rev().skip(2).map(|row| ends[row.end - 1]).find(|end| *end <= doubt).unwrap_or(0)
    }

    /// For its text, and whether that leaves it its margins.
    fn room(&self, width: usize) -> (usize, bool) {
        let margin: usize = self.margins[0].iter().map(|span| wrap::width(&span.content)).sum();
        // The text counts for more than its margin.
        let has_margins = margin * 3 <= width * 2 && margin + 2 <= width;
        (if has_margins { width - margin } else { width }.max(1), has_margins)
    }

    pub fn rows(&self, width: usize) -> Vec<Row> {
        let (room, has_margins) = self.room(width);
        let mut rows = match &self.body {
            Body::Text(spans, how) => wrap::wrap(spans, room, *how),
            Body::Table(table) => table.rows(room),
            Body::Rule => vec![span("─".repeat(room.min(40)), DIM).into()],
        };
        for (index, row) in rows.iter_mut().enumerate().filter(|_| has_margins) {
            row.spans.splice(..0, self.margins[index.min(1)].iter().cloned());
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_is_too_wide_and_no_letter_is_lost() {
        let (parts, mut random) =
            (["a", "word", " ", "한글", "👩‍👩‍👧", "\u{202f}", "e\u{301}", "\t", "。", "\x07"], fastrand::Rng::with_seed(1));
        for _ in 0..300 {
            let text: String = (0..random.usize(..40)).map(|_| parts[random.usize(..parts.len())]).collect();
            let (width, how) = (random.usize(2..30), [Wrap::Words, Wrap::Letters][random.usize(..2)]);
            let rows = Item::new([span(&text, PLAIN)], how).marked("  ", PLAIN).rows(width);
            assert!(rows.iter().all(|row| wrap::width(&row.to_string()) <= width), "{text:?} at {width}: {rows:?}");
            let shown: String = rows.iter().map(Row::to_string).collect();
            assert_eq!(shown.replace(' ', ""), text.replace([' ', '\t', '\x07'], ""));
        }
    }
}
