//! Which letters a one-byte font draws, where it has no table that says so.

use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use pdf_encoding::{ForwardMap, MACROMAN, STANDARD, SYMBOL, WINANSI, ZDINGBAT, glyphname_to_unicode};

use super::stream;

/// For each of the 256 codes. An unknown one is empty.
pub fn letters(font: &Dict) -> Vec<String> {
    let encoding = font.get::<Dict>("Encoding");
    let name = font.get::<Name>("Encoding").or_else(|| encoding.as_ref()?.get("BaseEncoding"));
    let base: &ForwardMap = match (name.as_deref(), font.get::<Name>("BaseFont").as_deref()) {
        (Some(b"WinAnsiEncoding"), _) => &WINANSI,
        (Some(b"MacRomanEncoding"), _) => &MACROMAN,
        (_, Some(b"Symbol")) => &SYMBOL,
        (_, Some(b"ZapfDingbats")) => &ZDINGBAT,
        _ => &STANDARD,
    };
    let mut letters: Vec<String> = (0..=255).map(|code| base.get(code).map(String::from).unwrap_or_default()).collect();
    let mut rename = |code: usize, name: &str| {
        if let (Some(slot), Some(named)) = (letters.get_mut(code), by_name(name)) {
            *slot = named;
        }
    };
    if let Some(program) = name.is_none().then(|| type1_program(font)).flatten() {
        built_in(&String::from_utf8_lossy(&program)).for_each(|(code, name)| rename(code, name));
    }
    let mut code = 0;
    let differences = encoding.and_then(|encoding| encoding.get::<Array>("Differences"));
    for item in differences.iter().flat_map(Array::iter::<Object>).take(1024) {
        match item {
            Object::Number(number) => code = number.as_i64() as usize,
            Object::Name(name) => {
                rename(code, name.as_str());
                code = code.saturating_add(1);
            }
            _ => {}
        }
    }
    letters
}

/// The part of it that is plain text.
fn type1_program(font: &Dict) -> Option<Vec<u8>> {
    let file = font.get::<Dict>("FontDescriptor")?.get::<Stream>("FontFile")?;
    let mut program = stream::bytes(&file)?;
    program.truncate(file.dict().get::<usize>("Length1")?.min(64 << 10));
    Some(program)
}

/// TeX's fonts carry their own encoding, as lines of `dup 12 /fi put`.
fn built_in(program: &str) -> impl Iterator<Item = (usize, &str)> {
    program.split("dup ").skip(1).take(512).filter_map(|entry| {
        let (code, rest) = entry.split_once('/')?;
        Some((code.trim().parse().ok()?, rest.split_whitespace().next()?))
    })
}

/// Such as `eacute`, `uni00E9`, `a.sc` or `f_i`.
fn by_name(name: &str) -> Option<String> {
    let part = |part: &str| {
        let numbered = || {
            let digits = part.strip_prefix("uni").or(part.strip_prefix('u')).filter(|digits| digits.len() >= 4)?;
            char::from_u32(u32::from_str_radix(digits, 16).ok()?).map(String::from)
        };
        glyphname_to_unicode(part).map(String::from).or_else(numbered)
    };
    name.split('.').next()?.split('_').take(8).map(part).collect()
}
