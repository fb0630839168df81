//! All that is written to the terminal passes through here, and loses its control sequences.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use reeve_types::text::{for_terminal, spelled_out};
use serde::Serialize;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();

/// Whether stderr can show colours and a spinner.
pub fn is_interactive() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Text on stdout, ending in one newline.
pub fn text(text: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", for_terminal(text).trim_end_matches('\n'))
}

/// Untrusted text with all that is hidden spelled out, line breaks too.
pub fn one_line(text: &str) -> String {
    spelled_out(text).replace('\n', "\\n")
}

/// Rows in columns. One long cell does not widen its column for the rest.
pub fn table<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> String {
    const WIDEST: usize = 48;
    let rows: Vec<[String; N]> = rows.collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).filter(|width| *width <= WIDEST).max().unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line =
        |row: &[String; N]| row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>();
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

/// One line of JSON on stdout.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    io::stdout().lock().write_all(json_line(value)?.as_bytes())
}

pub fn json_line(value: &impl Serialize) -> io::Result<String> {
    let mut line = String::new();
    // JSON lets DEL and the C1 controls through, and some readers split lines at U+2028.
    for character in serde_json::to_string(value)?.chars() {
        if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
            let _ = write!(line, "\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line.push('\n');
    Ok(line)
}

/// A line on stderr that begins with a coloured label. Progress is not worth failing for.
pub fn note(style: Style, label: &str, message: &str) {
    let has_colour = is_interactive() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let style = if has_colour { style } else { Style::new() };
    let _ = io::stderr().write_all(format!("{style}{label}{style:#}{}\n", for_terminal(message)).as_bytes());
}

pub fn warning(message: &str) {
    note(NOTABLE, "warning: ", message);
}

/// For work whose other events are of no interest.
pub fn warn_of(event: reeve_engine::Event) {
    if let reeve_engine::Event::Warning { message, .. } = event {
        warning(&message);
    }
}

pub fn error(message: &str) {
    note(BAD, "error: ", message);
}
