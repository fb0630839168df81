//! A screen as SVG. Each word is placed on the grid, so that any monospaced font will do.

use std::fmt::Write;

use avt::{Cell, Color, Pen};

const CELL: (f64, f64) = (8.4, 18.0);
const MARGIN: f64 = 14.0;
const BASIC: [u32; 8] = [0x3b4048, 0xe06c75, 0x98c379, 0xe5c07b, 0x61afef, 0xc678dd, 0x56b6c2, 0xdcdfe4];

fn rgb(colour: Color) -> u32 {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * u32::from(step) };
    match colour {
        Color::RGB(rgb) => u32::from_be_bytes([0, rgb.r, rgb.g, rgb.b]),
        Color::Indexed(index @ 0..16) => BASIC[usize::from(index % 8)],
        Color::Indexed(index @ 16..232) => {
            [36, 6, 1].iter().fold(0, |rgb, place| rgb << 8 | level((index - 16) / place % 6))
        }
        Color::Indexed(grey) => (8 + 10 * u32::from(grey - 232)) * 0x01_0101,
    }
}

fn attributes(pen: &Pen) -> String {
    let styles = [
        (pen.is_bold(), r#" font-weight="bold""#),
        (pen.is_italic(), r#" font-style="italic""#),
        (pen.is_faint(), r#" opacity=".6""#),
        (pen.is_underline() || pen.is_inverse(), r#" text-decoration="underline""#),
    ];
    let fill = pen.foreground().map(|colour| format!(r##" fill="#{:06x}""##, rgb(colour)));
    fill.into_iter().chain(styles.iter().filter(|style| style.0).map(|style| style.1.into())).collect()
}

pub fn draw(emulator: &avt::Terminal, is_light: bool) -> String {
    let blank_rows =
        emulator.screen().visible_rows().fold(0, |blank, row| if row.text().trim().is_empty() { blank + 1 } else { 0 });
    let (columns, rows) = (emulator.size().0, emulator.size().1 - blank_rows);
    let (width, height) = (columns as f64 * CELL.0 + 2.0 * MARGIN, rows as f64 * CELL.1 + 2.0 * MARGIN);
    let (paper, ink) = if is_light { ("#ffffff", "#24292f") } else { ("#16181d", "#dcdfe4") };
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="14" fill="{ink}">
<rect width="100%" height="100%" rx="8" fill="{paper}"/>
"#
    );
    for (number, row) in emulator.screen().visible_rows().take(rows).enumerate() {
        let (top, mut column) = (MARGIN + number as f64 * CELL.1, 0);
        let is_plain = |cell: &Cell| cell.char().is_ascii_graphic() && cell.width() == 1;
        for word in row.cells().chunk_by(|cell, next| cell.pen() == next.pen() && is_plain(cell) && is_plain(next)) {
            let (left, text) = (MARGIN + column as f64 * CELL.0, word.iter().map(Cell::char).collect::<String>());
            if word[0].width() > 0 && text != " " {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                let _ = write!(
                    svg,
                    r#"<text x="{left:.1}" y="{:.0}"{}>{text}</text>"#,
                    top + 14.0,
                    attributes(word[0].pen())
                );
            }
            column += word.len();
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}
