//! Reads a model's arguments, forgiving the slips that leave the meaning plain.

use serde_json::{Map, Value};

use crate::schema::Schema;

/// A type that a tool can take from the model. Derive it for a struct, or for an enum of plain names.
///
/// Unknown keys are ignored, `null` is the same as absent, as is `false` for an optional value of
/// another type, and numbers and booleans may come as strings. A list may come as JSON text, and a
/// list of one string as that string.
pub trait Arguments: Sized {
    #[doc(hidden)]
    const SCHEMA: &'static Schema;

    /// Converts a JSON value, or says what is wrong with it.
    fn from_json(value: Value) -> Result<Self, String>;
}

fn mismatch(expected: &str, value: &Value) -> String {
    match value {
        Value::Null => format!("is required, as {expected}"),
        Value::Array(_) => format!("must be {expected}, not a list"),
        Value::Object(_) => format!("must be {expected}, not an object"),
        Value::String(text) if text.len() > 40 => format!("must be {expected}, not a string"),
        short => format!("must be {expected}, not {short}"),
    }
}

impl Arguments for () {
    const SCHEMA: &'static Schema = &Schema::Object(&[]);

    fn from_json(_: Value) -> Result<Self, String> {
        Ok(())
    }
}

/// Any object, which may come as JSON text.
impl Arguments for Map<String, Value> {
    const SCHEMA: &'static Schema = &Schema::Plain("object");

    fn from_json(value: Value) -> Result<Self, String> {
        value.as_str().and_then(|text| serde_json::from_str(text).ok()).map_or_else(|| object(value), Ok)
    }
}

impl Arguments for String {
    const SCHEMA: &'static Schema = &Schema::Plain("string");

    fn from_json(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => Ok(text),
            other => Err(mismatch("a string", &other)),
        }
    }
}

impl Arguments for bool {
    const SCHEMA: &'static Schema = &Schema::Plain("boolean");

    fn from_json(value: Value) -> Result<Self, String> {
        let spelled = || value.as_str()?.trim().to_ascii_lowercase().parse().ok();
        value.as_bool().or_else(spelled).ok_or_else(|| mismatch("true or false", &value))
    }
}

impl Arguments for f64 {
    const SCHEMA: &'static Schema = &Schema::Plain("number");

    fn from_json(value: Value) -> Result<Self, String> {
        number(&value).and_then(|number| number.as_f64()).ok_or_else(|| mismatch("a number", &value))
    }
}

fn number(value: &Value) -> Option<serde_json::Number> {
    match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn whole_number(value: &Value) -> Option<i128> {
    let number = number(value)?;
    let rounded = || number.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i128);
    number.as_i128().or_else(rounded)
}

macro_rules! integers {
    ($($integer:ty: $expected:literal),+) => {$(
        impl Arguments for $integer {
            const SCHEMA: &'static Schema = &Schema::Plain("integer");

            fn from_json(value: Value) -> Result<Self, String> {
                whole_number(&value)
                    .and_then(|number| number.try_into().ok())
                    .ok_or_else(|| mismatch($expected, &value))
            }
        }
    )+};
}

integers!(
    u8: "a whole number from 0 to 255",
    u16: "a whole number from 0 to 65535",
    usize: "a whole number from 0 to 4294967295",
    u32: "a whole number from 0 to 4294967295",
    u64: "a whole number from 0 up",
    i32: "a whole number of 32 bits",
    i64: "a whole number"
);

impl<T: Arguments> Arguments for Option<T> {
    const SCHEMA: &'static Schema = &Schema::Optional(T::SCHEMA);

    fn from_json(value: Value) -> Result<Self, String> {
        match value {
            Value::Null => Ok(None),
            Value::Bool(false) => Ok(T::from_json(value).ok()),
            present => T::from_json(present).map(Some),
        }
    }
}

impl<T: Arguments> Arguments for Vec<T> {
    const SCHEMA: &'static Schema = &Schema::Array(T::SCHEMA);

    fn from_json(value: Value) -> Result<Self, String> {
        let items = match value {
            Value::Array(items) => items,
            Value::String(ref text) => match serde_json::from_str(text) {
                Ok(Value::Array(items)) => items,
                _ => return T::from_json(value.clone()).map(|item| vec![item]).map_err(|_| mismatch("a list", &value)),
            },
            _ => return Err(mismatch("a list", &value)),
        };
        let convert = |(index, item)| T::from_json(item).map_err(|problem| format!("item {index} {problem}"));
        items.into_iter().enumerate().map(convert).collect()
    }
}

/// Which of `names` the value is, in any case.
pub fn choice(value: &Value, names: &[&str]) -> Result<usize, String> {
    let is_it = |name: &&str| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(name));
    names.iter().position(is_it).ok_or_else(|| mismatch(&format!("one of {}", names.join(", ")), value))
}

/// The fields of a value that must be an object.
pub fn object(value: Value) -> Result<Map<String, Value>, String> {
    match value {
        Value::Object(fields) => Ok(fields),
        other => Err(mismatch("an object", &other)),
    }
}

/// Takes the first of `keys` that is present; the first is the field's own name.
pub fn field<T: Arguments>(fields: &mut Map<String, Value>, keys: &[&str]) -> Result<T, String> {
    let value = keys.iter().filter_map(|key| fields.remove(*key)).find(|value| !value.is_null());
    T::from_json(value.unwrap_or_default()).map_err(|problem| format!("`{}` {problem}", keys[0]))
}
