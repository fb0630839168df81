//! As much of a long text as one result holds.

/// A minified line would fill a page by itself.
const MAX_LINE_BYTES: usize = 2000;

pub struct Page {
    pub text: String,
    /// The number of its last line, from 1.
    pub last: usize,
    pub total: usize,
}

/// The lines from number `first` that fit in `budget` bytes.
pub fn of(whole: &str, first: usize, budget: usize) -> Page {
    let mut page = Page { text: String::new(), last: first - 1, total: whole.lines().count() };
    for line in whole.split_terminator('\n').skip(first - 1) {
        let kept = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
        if page.text.len() + kept.len() > budget {
            break;
        }
        // Some model servers reject a NUL even when it is escaped.
        page.text += &kept.replace('\0', "\u{fffd}");
        if kept.len() < line.len() {
            page.text += &format!("[…{} bytes…]", line.len() - kept.len());
        }
        page.text.push('\n');
        page.last += 1;
    }
    page
}
