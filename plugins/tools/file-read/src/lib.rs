//! `file_read`: a window of numbered lines, or an image.

mod lines;

use std::fmt::Write;

use file_common::{count, encoding, names};
use reeve_plugin::{Arguments, Error, Output, Result, files};

use crate::lines::{CHUNK_BYTES, Lines};

const MAX_LINES: u64 = 2000;
const MAX_BYTES: usize = 50 << 10;
/// Leaves room within `MAX_BYTES` for the notes that follow the lines.
const TEXT_BYTES: usize = MAX_BYTES - 512;
/// Keeps one minified line from crowding out the others.
const LINE_BYTES: usize = 2000;
/// A byte that is not UTF-8 can take three once decoded.
const CONTINUED_LINE_BYTES: usize = 16_000;
const MAX_IMAGE_BYTES: u32 = 20 << 20;

#[derive(Arguments)]
struct Read {
    /// Relative to the workspace, or absolute.
    #[argument(alias = "path")]
    file_path: String,
    /// First line to read, from 1.
    offset: Option<u64>,
    /// Number of lines.
    limit: Option<u64>,
    /// Only to continue a cut line: the byte of it to start at.
    column: Option<u64>,
}

fn file_read(arguments: Read) -> Result<Output> {
    let (path, chunk) = names::with_look_alike(&arguments.file_path, |path| files::read(path, 0, CHUNK_BYTES))?;
    let size = chunk.size;
    if is_image(&chunk.bytes) {
        let image = files::read_all(&path, MAX_IMAGE_BYTES)?.bytes;
        return Ok(Output::new(format!("Read {path} (image)"), format!("{path} is an image.")).with_image(image));
    }
    let Some(mut lines) = Lines::new(&path, chunk)? else {
        let notice = format!("{path} is a binary file of {}, which cannot be shown as text.", count(size, "byte"));
        return Ok(Output::new(format!("Read {path} (binary)"), notice));
    };
    let first = arguments.offset.unwrap_or(1).max(1);
    let skipped = lines.skip(first - 1)?;
    let window = Window::read(&mut lines, first, &arguments)?;
    if window.shown == 0 && skipped > 0 {
        let length = count(skipped, "line");
        return Err(Error::new(format!("{path} has only {length}. Use an offset from 1 to {skipped}.")));
    }

    let Window { mut text, shown, has_more, is_legacy } = window;
    let next = first.saturating_add(shown);
    if shown == 0 {
        text += "[The file is empty.]\n";
    } else if has_more {
        let _ = writeln!(text, "[Lines {first}-{} of a file of {size} bytes. Continue with offset={next}.]", next - 1);
    }
    if is_legacy {
        text += "[The file is not UTF-8, and is shown as Windows-1252.]\n";
    }
    if path != arguments.file_path {
        let _ = writeln!(text, "[The file's exact name is {path}]");
    }
    let extent = if has_more || skipped > 0 { format!("lines {first}-{}", next - 1) } else { count(shown, "line") };
    Ok(Output::new(format!("Read {path} ({extent})"), text))
}

/// Text can begin with the letters of a header, but has no NUL.
fn is_image(start: &[u8]) -> bool {
    let is_webp = start.starts_with(b"RIFF") && start.get(8..12) == Some(b"WEBP");
    let headers: [&[u8]; 4] = [b"\x89PNG\r\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"];
    (is_webp || headers.iter().any(|header| start.starts_with(header))) && start.contains(&0)
}

#[derive(Default)]
struct Window {
    text: String,
    shown: u64,
    has_more: bool,
    is_legacy: bool,
}

impl Window {
    fn read(lines: &mut Lines, first: u64, arguments: &Read) -> Result<Self> {
        let limit = arguments.limit.filter(|&limit| limit > 0).map_or(MAX_LINES, |limit| limit.min(MAX_LINES));
        let mut window = Self::default();
        let mut bytes = Vec::new();
        loop {
            let (start, room) = match arguments.column {
                Some(column) if column > 1 && window.shown == 0 => (column - 1, CONTINUED_LINE_BYTES),
                _ => (0, LINE_BYTES),
            };
            let Some(length) = lines.next(start, room, &mut bytes)? else { return Ok(window) };
            let before = window.text.len();
            if window.shown < limit {
                window.push(first + window.shown, &bytes, start, length);
            }
            if window.shown == limit || window.text.len() > TEXT_BYTES {
                window.text.truncate(before);
                window.has_more = true;
                return Ok(window);
            }
            window.shown += 1;
        }
    }

    /// Adds `bytes`, which begin at `start` in a line of `length` bytes.
    fn push(&mut self, number: u64, mut bytes: &[u8], mut start: u64, length: u64) {
        // A cut may fall inside a character, at either end.
        if start > 0 {
            let partial = bytes.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
            (bytes, start) = (&bytes[partial..], start + partial as u64);
        }
        if start.saturating_add(bytes.len() as u64) < length
            && let Err(error) = std::str::from_utf8(bytes)
            && error.error_len().is_none()
        {
            bytes = &bytes[..error.valid_up_to()];
        }
        let _ = write!(self.text, "{number}\t");
        match std::str::from_utf8(bytes) {
            // Some model servers reject a NUL even when it is escaped.
            Ok(text) => self.text += &text.replace('\0', "\u{fffd}"),
            Err(_) => {
                self.text += &encoding::windows_1252(bytes).replace('\0', "\u{fffd}");
                self.is_legacy = true;
            }
        }
        let end = start.saturating_add(bytes.len() as u64);
        if start > 0 && start >= length {
            let _ = write!(self.text, "[the line has only {}]", count(length, "byte"));
        } else if end < length {
            let (left, column) = (length - end, end + 1);
            let _ =
                write!(self.text, " [line cut, {left} more bytes: read them with offset={number}, column={column}]");
        }
        self.text.push('\n');
    }
}

reeve_plugin::export_tools!(file_read);
