//! From TOML's values to the rules' types. Serde would do this in a fifth of the component's size.

use toml::Spanned;
use toml::de::DeValue;

use super::language::Hole;
use super::{Body, Language, Nesting, Pattern, Region, Rule};

/// What is wrong, and at which offset of the file.
pub type Fault = (usize, String);
type Value<'a> = Spanned<DeValue<'a>>;

pub trait Read: Sized {
    fn read(key: &str, value: &Value) -> Result<Self, Fault>;
}

fn expected(key: &str, value: &Value, what: &str) -> Fault {
    (value.span().start, format!("`{key}` must be {what}"))
}

impl Read for String {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        value.get_ref().as_str().map(Self::from).ok_or_else(|| expected(key, value, "text in quotes"))
    }
}

impl Read for Pattern {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        String::read(key, value).map(Self::from)
    }
}

impl Read for bool {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        value.get_ref().as_bool().ok_or_else(|| expected(key, value, "true or false"))
    }
}

impl Read for u8 {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        match String::read(key, value)?.as_bytes() {
            [byte] => Ok(*byte),
            _ => Err(expected(key, value, r"one ASCII character, such as '\'")),
        }
    }
}

impl Read for Nesting {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        match value.get_ref().as_str() {
            Some("braces") => Ok(Self::Braces),
            Some("indentation") => Ok(Self::Indentation),
            _ => Err(expected(key, value, r#""braces" or "indentation""#)),
        }
    }
}

impl Read for Body {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        match value.get_ref().as_str() {
            Some("heredoc") => Ok(Self::Heredoc),
            Some("indented") => Ok(Self::Indented),
            _ => Err(expected(key, value, r#""heredoc" or "indented""#)),
        }
    }
}

impl<T: Read> Read for Option<T> {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        T::read(key, value).map(Some)
    }
}

/// One item may stand for a list of it.
impl<T: Read> Read for Vec<T> {
    fn read(key: &str, value: &Value) -> Result<Self, Fault> {
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items);
        items.iter().map(|item| T::read(key, item)).collect()
    }
}

/// Reads each key of a table into the field of its name. `check` sees to those that are required.
macro_rules! table {
    ($type:ty, $example:literal, $($field:ident)+) => {
        impl Read for $type {
            fn read(key: &str, value: &Value) -> Result<Self, Fault> {
                let mut own = Self::default();
                for (key, value) in value.get_ref().as_table().ok_or_else(|| expected(key, value, $example))? {
                    match &**key.get_ref() {
                        $(name @ stringify!($field) => own.$field = Read::read(name, value)?,)+
                        other => {
                            let known = [$(stringify!($field)),+].join(", ");
                            return Err((key.span().start, format!("there is no key `{other}` here. Use one of {known}")));
                        }
                    }
                }
                Ok(own)
            }
        }
    };
}

table!(
    Language,
    r#"one table, such as [zig] with files = ["*.zig"]"#,
    like files word comments strings starts_in nesting indentation brackets continues directive branches
    comma_separated modifiers definitions
);
table!(Region, r#"tables such as { start = "/*", end = "*/" }"#, start then after end escape body multiline nests literal code);
table!(Hole, r#"tables such as { start = "${", end = "}" }"#, start then end);
table!(
    Rule,
    r#"tables such as { kind = "function", pattern = 'fn {{name}}' }"#,
    kind pattern unless more closing within is_use is_heading
);
