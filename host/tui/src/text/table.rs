//! Columns, aligned by display width.

use ratatui::layout::Alignment;
use ratatui::style::Style;

use super::{Item, Row, Spans, Wrap, span, wrap};
use crate::look::{DIM, PLAIN};

/// Rather than cut a column narrower, each cell gets a row of its own.
const NARROWEST: usize = 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// With these, the first row is a heading and there are lines between the columns.
    pub alignments: Vec<Alignment>,
    pub cells: Vec<Vec<Spans>>,
}

impl Item {
    /// A table with no heading and no lines, and a style for each column.
    pub fn columns<const N: usize>(styles: [Style; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let cells = |row: [String; N]| row.iter().zip(styles).map(|(cell, style)| vec![span(cell, style)]).collect();
        Self::table(Table { alignments: Vec::new(), cells: rows.into_iter().map(cells).collect() })
    }
}

fn width_of(spans: &[ratatui::text::Span<'_>]) -> usize {
    spans.iter().map(|span| wrap::width(&span.content)).sum()
}

impl Table {
    fn has_heading(&self) -> bool {
        !self.alignments.is_empty()
    }

    pub(super) fn rows(&self, room: usize) -> Vec<Row> {
        let (gap, columns) =
            (if self.has_heading() { " │ " } else { "  " }, self.cells.iter().map(Vec::len).max().unwrap_or(0));
        let widest =
            |column| self.cells.iter().filter_map(|row| row.get(column)).map(|cell: &Spans| width_of(cell)).max();
        let natural: Vec<usize> = (0..columns).map(|column| widest(column).unwrap_or(0).max(1)).collect();
        let total = |cap: usize| natural.iter().map(|width| cap.min(*width) + wrap::width(gap)).sum::<usize>();
        let Some(cap) = (NARROWEST..=room.min(natural.iter().copied().max().unwrap_or(0)).max(NARROWEST))
            .rfind(|cap| total(*cap) <= room + wrap::width(gap))
        else {
            return self.stacked(room);
        };
        let widths: Vec<usize> = natural.iter().map(|width| cap.min(*width)).collect();
        let mut rows = Vec::new();
        for (index, cells) in self.cells.iter().enumerate() {
            rows.extend(self.side_by_side(cells, &widths, gap));
            if index == 0 && self.has_heading() {
                let rules: Vec<String> = widths.iter().map(|width| "─".repeat(*width)).collect();
                rows.push(span(rules.join("─┼─"), DIM).into());
            }
        }
        rows
    }

    fn side_by_side(&self, cells: &[Spans], widths: &[usize], gap: &str) -> Vec<Row> {
        let wrapped: Vec<Vec<Row>> =
            cells.iter().zip(widths).map(|(cell, width)| wrap::wrap(cell, *width, Wrap::Words)).collect();
        let row = |line: usize| {
            let mut spans = Spans::new();
            for (column, width) in widths.iter().enumerate() {
                let part = wrapped.get(column).and_then(|cell| cell.get(line)).cloned().unwrap_or_default().spans;
                let spare = width.saturating_sub(width_of(&part));
                let before = match self.alignments.get(column) {
                    Some(Alignment::Right) => spare,
                    Some(Alignment::Center) => spare / 2,
                    _ => 0,
                };
                spans.push(span(" ".repeat(before), PLAIN));
                spans.extend(part);
                if column + 1 < widths.len() {
                    spans.push(span(" ".repeat(spare - before) + gap, DIM));
                }
            }
            Row::from(spans)
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
    }

    fn stacked(&self, room: usize) -> Vec<Row> {
        let heading = self.cells.first().filter(|_| self.has_heading() && self.cells.len() > 1);
        let mut rows = Vec::new();
        for cells in self.cells.iter().skip(heading.iter().len()) {
            for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| width_of(cell) > 0) {
                let mut spans = heading.and_then(|heading| heading.get(column)).cloned().unwrap_or_default();
                spans.extend((!spans.is_empty()).then(|| span(": ", DIM)));
                spans.extend(cell.iter().cloned());
                rows.extend(
                    Item::new(spans, Wrap::Words).marked(if column == 0 { "" } else { "  " }, PLAIN).rows(room),
                );
            }
        }
        rows
    }
}
