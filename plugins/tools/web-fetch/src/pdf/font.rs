//! What a font's codes mean, and how far each moves the pen.

use std::collections::BTreeMap;

use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GB18030, SHIFT_JIS, UTF_16BE};
use hayro_cmap::{BfString, CMap};
use hayro_syntax::object::{Array, Dict, Name, Object, Stream};

use super::{encoding, stream};

/// In ems, for the standard fonts, which come without widths.
const AVERAGE_WIDTH: f32 = 0.5;
const MAX_WIDTHS: usize = 1 << 16;
/// A table of all 65,536 codes is smaller.
const MAX_TABLE_BYTES: usize = 2 << 20;
/// A part of a predefined CMap's name, and the charset that its codes are in.
#[rustfmt::skip]
static CHARSETS: [(&str, &Encoding); 7] = [
    ("UCS2", UTF_16BE), ("UTF16", UTF_16BE), ("RKSJ", SHIFT_JIS), ("GB", GB18030), ("B5", BIG5), ("KSC", EUC_KR),
    ("EUC", EUC_JP),
];

pub struct Font {
    codes: Codes,
    to_unicode: Option<CMap>,
    /// By the first code of a range: its last code, and their width in ems.
    widths: BTreeMap<u32, (u32, f32)>,
    default_width: f32,
    pub is_vertical: bool,
}

enum Codes {
    OneByte(Vec<String>),
    TwoBytes,
    Charset(&'static Encoding),
}

pub struct Glyph<'a> {
    /// Empty if they are unknown.
    pub letters: &'a str,
    pub width: f32,
    /// Word spacing applies to it.
    pub is_space: bool,
}

impl Font {
    pub fn new(font: &Dict) -> Self {
        let table = font.get::<Stream>("ToUnicode").and_then(|table| stream::bytes(&table));
        let to_unicode =
            table.filter(|table| table.len() <= MAX_TABLE_BYTES).and_then(|table| CMap::parse(&table, |_| None));
        let Some(descendant) = font.get::<Array>("DescendantFonts").and_then(|all| all.iter::<Dict>().next()) else {
            return Self::simple(font, to_unicode);
        };
        let name = font.get::<Name>("Encoding");
        let name = name.as_ref().map_or("", Name::as_str);
        let charset = CHARSETS.iter().find(|(part, _)| name.contains(part));
        Self {
            codes: charset.map_or(Codes::TwoBytes, |(_, charset)| Codes::Charset(charset)),
            to_unicode,
            widths: descendant.get::<Array>("W").map(|widths| ranged_widths(&widths)).unwrap_or_default(),
            default_width: descendant.get::<f32>("DW").unwrap_or(1000.0) / 1000.0,
            is_vertical: name.ends_with("-V"),
        }
    }

    fn simple(font: &Dict, to_unicode: Option<CMap>) -> Self {
        let scale = font.get::<Array>("FontMatrix").and_then(|matrix| matrix.iter::<f32>().next()).unwrap_or(0.001);
        let listed = font.get::<Array>("Widths").into_iter().flat_map(|widths| widths.iter::<f32>());
        let codes = font.get::<u32>("FirstChar").unwrap_or(0)..256;
        let is_fixed = font.get::<Name>("BaseFont").is_some_and(|name| name.starts_with(b"Courier"));
        Self {
            codes: Codes::OneByte(encoding::letters(font)),
            to_unicode,
            widths: codes.zip(listed).map(|(code, width)| (code, (code, width * scale))).collect(),
            default_width: if is_fixed { 0.6 } else { AVERAGE_WIDTH },
            is_vertical: false,
        }
    }

    pub fn decode(&self, bytes: &[u8], show: &mut dyn FnMut(Glyph)) {
        let mut buffer = [0; 4];
        let (length, fallback) = match &self.codes {
            Codes::OneByte(letters) => (1, &letters[..]),
            Codes::TwoBytes => (2, &[][..]),
            Codes::Charset(charset) => {
                for letter in charset.decode_without_bom_handling(bytes).0.chars() {
                    let width = if letter.is_ascii() { AVERAGE_WIDTH } else { self.default_width };
                    show(Glyph { letters: letter.encode_utf8(&mut buffer), width, is_space: false });
                }
                return;
            }
        };
        for code in bytes.chunks(length).map(|code| code.iter().fold(0, |sum, byte| sum << 8 | u32::from(*byte))) {
            let mapped = self.to_unicode.as_ref().and_then(|table| table.lookup_bf_string(code));
            let letters = match &mapped {
                Some(BfString::Char(letter)) => &*letter.encode_utf8(&mut buffer),
                Some(BfString::String(letters)) => letters,
                None => fallback.get(code as usize).map_or("", String::as_str),
            };
            let listed = self.widths.range(..=code).next_back().filter(|(_, (last, _))| code <= *last);
            let width = listed.map_or(self.default_width, |(_, (_, width))| *width);
            show(Glyph { letters, width, is_space: length == 1 && code == 32 });
        }
    }
}

/// Reads `first [width …]` and `first last width`.
fn ranged_widths(list: &Array) -> BTreeMap<u32, (u32, f32)> {
    let (mut widths, mut items) = (BTreeMap::new(), list.iter::<Object>());
    while let Some(Object::Number(first)) = items.next().filter(|_| widths.len() < MAX_WIDTHS) {
        let first = first.as_i64() as u32;
        match items.next() {
            Some(Object::Array(each)) => {
                let codes = (first..MAX_WIDTHS as u32).zip(each.iter::<f32>());
                widths.extend(codes.map(|(code, width)| (code, (code, width / 1000.0))));
            }
            Some(Object::Number(last)) if let Some(Object::Number(width)) = items.next() => {
                widths.insert(first, (last.as_i64() as u32, width.as_f32() / 1000.0));
            }
            _ => break,
        }
    }
    widths
}
