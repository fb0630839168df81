//! Server-sent events, as model APIs stream them.

/// One event.
#[derive(Debug, Default, PartialEq)]
pub struct Event {
    /// Its `event:` field, or empty.
    pub name: String,
    /// Its `data:` lines, joined by newlines.
    pub data: String,
}

/// Finds events in bytes that may be cut anywhere. Lines end in LF, CRLF or CR.
#[derive(Default)]
pub struct Parser {
    line: Vec<u8>,
    after_carriage_return: bool,
    event: Event,
}

impl Parser {
    /// Takes the next bytes and gives the events that they complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            match piece {
                b"\n" if self.after_carriage_return => {}
                [text @ .., b'\r' | b'\n'] => {
                    self.line.extend_from_slice(text);
                    events.extend(self.end_line());
                }
                text => self.line.extend_from_slice(text),
            }
            self.after_carriage_return = piece.ends_with(b"\r");
        }
        events
    }

    /// Gives the last event if the stream ended without a blank line. It may be cut short.
    pub fn finish(&mut self) -> Option<Event> {
        self.end_line().or_else(|| self.end_line())
    }

    fn end_line(&mut self) -> Option<Event> {
        let bytes = std::mem::take(&mut self.line);
        if bytes.is_empty() {
            let mut event = std::mem::take(&mut self.event);
            return event.data.pop().map(|_| event);
        }
        let line = String::from_utf8_lossy(&bytes);
        let (field, value) = line.split_once(':').unwrap_or((&line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field.trim_start_matches('\u{feff}') {
            "event" => self.event.name = value.to_owned(),
            "data" => self.event.data.extend([value, "\n"]),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_do_not_depend_on_line_endings_or_cuts() {
        let stream = "\u{feff}data: é\n\n: ping\n\nevent: error\ndata:a\ndata: b\nid: 1\n\ndata: last";
        let event = |name: &str, data: &str| Event { name: name.into(), data: data.into() };
        for ending in ["\n", "\r\n", "\r"] {
            let bytes = stream.replace('\n', ending).into_bytes();
            for size in 1..=bytes.len() {
                let mut parser = Parser::default();
                let mut events: Vec<_> = bytes.chunks(size).flat_map(|cut| parser.feed(cut)).collect();
                events.extend(parser.finish());
                assert_eq!(events, [event("", "é"), event("error", "a\nb"), event("", "last")]);
            }
        }
    }
}
