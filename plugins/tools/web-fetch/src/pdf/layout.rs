//! Finds the spaces and line ends, which a PDF has only as distances. Text stays in the order in which it is drawn.

use super::matrix::Matrix;

/// These are in ems. Kerning stays below the first, and a superscript below the second.
const WORD_GAP: f32 = 0.14;
const LINE_GAP: f32 = 0.6;
const PARAGRAPH_GAP: f32 = 1.7;
/// An accent steps back by less.
const STEP_BACK: f32 = 1.0;
const LIGATURES: [&str; 7] = ["ff", "fi", "fl", "ffi", "ffl", "st", "st"];

#[derive(Default)]
pub struct Layout {
    pub text: String,
    /// Where the last glyph ended, and its size.
    last: Option<(f32, f32, f32)>,
}

impl Layout {
    /// `place` takes ems at the glyph's origin to the page. `advance` is in ems too.
    pub fn glyph(&mut self, letters: &str, place: Matrix, advance: f32, is_vertical: bool) {
        let [a, b, c, d, x, y] = place.0;
        let (run_x, run_y) = if is_vertical { (-c, -d) } else { (a, b) };
        let length = |x: f32, y: f32| (x * x + y * y).sqrt().max(f32::MIN_POSITIVE);
        let (size, unit) = (length(c, d), length(run_x, run_y));
        if let Some((last_x, last_y, last_size)) = self.last {
            let (dx, dy, em) = (x - last_x, y - last_y, size.max(last_size));
            let along = (dx * run_x + dy * run_y) / unit / em;
            let across = ((dy * run_x - dx * run_y) / unit / em).abs();
            if across > LINE_GAP {
                self.text.truncate(self.text.trim_end().len());
                self.text += if across > PARAGRAPH_GAP { "\n\n" } else { "\n" };
            } else if !(-STEP_BACK..=WORD_GAP).contains(&along) {
                self.space();
            }
        }
        for letter in letters.chars() {
            match letter {
                '\u{fb00}'..='\u{fb06}' => self.text += LIGATURES[letter as usize - 0xfb00],
                '\u{ad}' => self.text.push('-'),
                _ if letter.is_whitespace() => self.space(),
                _ if letter.is_control() => {}
                // The dots that lead to a page number would be most of a table of contents.
                '.' if self.text.ends_with(". . . ") => {}
                _ => self.text.push(letter),
            }
        }
        self.last = Some((x + advance * run_x, y + advance * run_y, size));
    }

    fn space(&mut self) {
        if self.text.ends_with(|last: char| !last.is_whitespace()) {
            self.text.push(' ');
        }
    }
}
