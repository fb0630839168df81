//! The table as SVG: a small bar chart for each line, each on a scale of its own that starts at zero.

use std::fmt::{self, Write};

use super::table::{Line, Table};
use crate::targets::number;

const COLUMNS: usize = 2;
const PANEL_WIDTH: usize = 420;
const LABEL_WIDTH: usize = 160;
const LONGEST_BAR: f64 = 190.0;
const LINE_HEIGHT: usize = 19;
/// Halfway between black and white in contrast, since the page behind may be either.
const INK: &str = "#737b86";
const ACCENT: &str = "#2a7ae2";

pub fn draw(table: &Table) -> Result<String, fmt::Error> {
    let lines: Vec<&Line> = table.lines.iter().filter(|line| line.ratio().is_some()).collect();
    let panel_height = LINE_HEIGHT * (table.agents.len() + 2);
    let (width, height) = (PANEL_WIDTH * COLUMNS, panel_height * lines.len().div_ceil(COLUMNS) + LINE_HEIGHT);
    let mut svg = String::new();
    write!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" "#)?;
    writeln!(svg, r#"role="img" font-family="Helvetica,Arial,sans-serif" font-size="13" fill="{INK}">"#)?;
    writeln!(svg, "<title>Time, memory and size of {}</title>", table.agents.join(", "))?;
    for (index, line) in lines.into_iter().enumerate() {
        let (x, y) = (index % COLUMNS * PANEL_WIDTH, index / COLUMNS * panel_height + LINE_HEIGHT);
        writeln!(svg, r#"<g transform="translate({x} {y})">"#)?;
        panel(&mut svg, &table.agents, line)?;
        writeln!(svg, "</g>")?;
    }
    writeln!(svg, r#"<text x="4" y="{}">Shorter is better. Each chart has its own scale.</text></svg>"#, height - 6)?;
    Ok(svg)
}

fn panel(svg: &mut String, agents: &[String], line: &Line) -> fmt::Result {
    writeln!(svg, r#"<text x="4" font-size="14" font-weight="bold">{}</text>"#, line.name)?;
    let largest = line.figures.iter().copied().fold(0.0, f64::max);
    for (index, (agent, figure)) in agents.iter().zip(&line.figures).enumerate() {
        let (y, length) = (LINE_HEIGHT * (index + 1) + 2, (LONGEST_BAR * figure / largest).max(1.0));
        let emphasis = if index == 0 { format!(r#" fill="{ACCENT}" font-weight="bold""#) } else { String::new() };
        write!(svg, r#"<g transform="translate({LABEL_WIDTH} {y})"{emphasis}>"#)?;
        write!(svg, r#"<text x="-8" text-anchor="end">{agent}</text><rect y="-11" width="{length:.1}" height="13"/>"#)?;
        writeln!(svg, r#"<text x="{:.1}">{}</text></g>"#, length + 6.0, number(*figure))?;
    }
    Ok(())
}
