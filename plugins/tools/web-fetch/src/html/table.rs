//! Tables of data. Those that only lay a page out are read as blocks.

use super::markdown::Converter;
use super::tree::Element;

/// Bounds the empty cells that a span can call for.
const MAX_SPAN: usize = 30;

pub fn is_data(table: &Element) -> bool {
    let rows = rows(table);
    let has_header = rows.iter().flat_map(|row| cells(row)).any(|cell| cell.tag == "th");
    let is_layout = |inner: &Element| {
        inner.tag == "table" || (!has_header && matches!(&*inner.tag, "pre" | "h1" | "h2" | "h3" | "blockquote"))
    };
    let caption = table.elements().filter(|child| child.tag == "caption");
    let placed: usize = rows.iter().flat_map(|row| cells(row)).chain(caption).map(|part| part.text_bytes).sum();
    table.attribute("role") != "presentation"
        && placed == table.text_bytes
        && rows.iter().any(|row| cells(row).count() > 1)
        && table.find(&is_layout).is_none()
}

pub fn write(converter: &mut Converter, table: &Element) {
    for caption in table.elements().filter(|child| child.tag == "caption") {
        converter.children(caption);
        converter.writer.end_lines(2);
    }
    let mut rows = rows(table);
    rows.retain(|row| cells(row).next().is_some() && !converter.is_dropped(row));
    let width = rows.iter().map(|row| cells(row).map(|cell| span(cell, "colspan")).sum()).max().unwrap_or(0);
    // For each column, the first row that no cell from above reaches into.
    let mut free_from = Vec::new();
    for (index, row) in rows.into_iter().enumerate() {
        converter.writer.anchor(row.attribute("id"));
        converter.writer.literal("|");
        let mut column = 0;
        for cell in cells(row) {
            if converter.has_stopped() {
                return;
            }
            let covered = free_from.iter().skip(column).take_while(|free| **free > index).count();
            pad(converter, covered);
            write_cell(converter, cell);
            let (start, columns) = (column + covered, span(cell, "colspan"));
            pad(converter, columns - 1);
            column = start + columns;
            free_from.resize(free_from.len().max(column), 0);
            free_from[start..column].fill(index + span(cell, "rowspan"));
        }
        if index == 0 {
            pad(converter, usize::saturating_sub(width, column));
            converter.writer.end_lines(1);
            converter.writer.literal("|");
            (0..width).for_each(|_| converter.writer.literal("---|"));
        }
        converter.writer.end_lines(1);
    }
}

fn write_cell(converter: &mut Converter, cell: &Element) {
    converter.writer.space();
    converter.writer.is_in_cell = true;
    converter.flat(cell);
    converter.writer.is_in_cell = false;
    pad(converter, 1);
}

fn pad(converter: &mut Converter, cells: usize) {
    for _ in 0..cells {
        converter.writer.space();
        converter.writer.literal("|");
    }
}

fn rows(parent: &Element) -> Vec<&Element> {
    let mut all = Vec::new();
    for child in parent.elements() {
        match &*child.tag {
            "tr" => all.push(child),
            "thead" | "tbody" | "tfoot" => all.extend(rows(child)),
            _ => {}
        }
    }
    all
}

fn cells(row: &Element) -> impl Iterator<Item = &Element> {
    row.elements().filter(|cell| matches!(&*cell.tag, "td" | "th"))
}

fn span(cell: &Element, attribute: &str) -> usize {
    cell.attribute(attribute).trim().parse().unwrap_or(1).clamp(1, MAX_SPAN)
}
