//! One line of a log: `TIME LEVEL pid=N session=ID turn=N: what happened name=value …`.

use std::fmt::{Debug, Write};

use reeve_types::text;
use tracing::Level;
use tracing::field::{Field, Visit};

/// Keeps a record to one small write.
const MAX_VALUE_BYTES: usize = 1024;
/// What `tracing` calls an event's words, which are always Reeve's own.
const MESSAGE: &str = "message";

/// Each value as it is written.
#[derive(Clone, Default)]
pub struct Fields(Vec<(&'static str, String)>);

impl Fields {
    pub fn read(visit: &dyn Fn(&mut dyn Visit), mask_keys: &dyn Fn(&str) -> String) -> Self {
        let mut reader = Reader { fields: Self::default(), mask_keys };
        visit(&mut reader);
        reader.fields
    }

    /// One of `inner` takes the place of its namesake.
    pub fn with(mut self, inner: Self) -> Self {
        for (name, value) in inner.0 {
            match self.0.iter_mut().find(|outer| outer.0 == name) {
                Some(outer) => outer.1 = value,
                None => self.0.push((name, value)),
            }
        }
        self
    }

    fn write_to(&self, line: &mut String) {
        for (name, value) in &self.0 {
            if *name == MESSAGE { line.extend([" ", value]) } else { line.extend([" ", name, "=", value]) }
        }
    }
}

struct Reader<'a> {
    fields: Fields,
    mask_keys: &'a dyn Fn(&str) -> String,
}

impl Visit for Reader<'_> {
    /// Keys are masked first, since one that is cut or escaped would not be found.
    fn record_str(&mut self, field: &Field, value: &str) {
        let masked = (self.mask_keys)(value);
        self.fields.0.push((field.name(), format!("{:?}", text::head_and_tail(&masked, MAX_VALUE_BYTES))));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        let value = format!("{value:?}");
        let is_word = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        if field.name() == MESSAGE {
            self.fields.0.push((MESSAGE, value));
        } else if is_word {
            self.fields.0.push((field.name(), (self.mask_keys)(&value)));
        } else {
            self.record_str(field, &value);
        }
    }
}

pub fn line(level: Level, span: &Fields, event: &Fields) -> String {
    let mut line = String::with_capacity(256);
    let _ = write!(line, "{:.3} {level} pid={}", jiff::Timestamp::now(), std::process::id());
    span.write_to(&mut line);
    line.push(':');
    event.write_to(&mut line);
    line + "\n"
}

/// Whether the line may hold some of a conversation. So may one that lacks its start, and one that a full disk
/// has cut short, which runs into the next.
pub fn is_debug(line: &str) -> bool {
    let after_time = line.split_once(' ').map_or("", |(_, rest)| rest);
    let is_above_debug = ["INFO pid=", "WARN pid=", "ERROR pid="].iter().any(|start| after_time.starts_with(start));
    !is_above_debug || line.contains(" DEBUG pid=")
}
