//! `@path` in a message attaches that file.

use reeve_engine::Attachment;
use reeve_types::text::decode;

use super::Chat;
use crate::words::t;

/// The model reads a longer file in parts, with its tools.
const TEXT_BYTES: usize = 100 << 10;
const IMAGE_BYTES: u64 = 20 << 20;
const MOST_FILES: usize = 20;
const IMAGE_ENDINGS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];

pub fn is_image(path: &str) -> bool {
    IMAGE_ENDINGS.iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
}

/// A path as a mention, in quotes if it has a space.
pub fn written(path: &str) -> String {
    if path.contains(char::is_whitespace) { format!("@\"{path}\" ") } else { format!("@{path} ") }
}

/// Whether an `@` after this begins a mention, and is not within an address.
pub fn may_follow(before: &str) -> bool {
    !before.ends_with(|last: char| last.is_ascii_alphanumeric() || "._-+/`".contains(last))
}

/// For each mention, the paths that it may mean: a sentence goes on after one.
fn mentions(text: &str) -> impl Iterator<Item = [&str; 3]> {
    text.match_indices('@').filter(|(at, _)| may_follow(&text[..*at])).filter_map(|(at, _)| {
        let rest = &text[at + 1..];
        let path = rest.strip_prefix('"').map_or_else(
            || rest.split_whitespace().next().filter(|word| rest.starts_with(word)),
            |rest| rest.split('"').next(),
        )?;
        Some([
            path,
            path.trim_end_matches(['.', ',', ';', '!', '?', ')', ':']),
            path.split([':', '\'', '，', '。', '？']).next()?,
        ])
    })
}

impl Chat {
    /// The files, and why any could not be attached. What names no file is just text.
    pub(super) fn mentioned(&self, text: &str) -> (Vec<Attachment>, Vec<String>) {
        let (mut attachments, mut problems) = (Vec::<Attachment>::new(), Vec::new());
        for readings in mentions(text) {
            if readings.iter().any(|path| attachments.iter().any(|known| known.name() == *path))
                || attachments.len() == MOST_FILES
            {
                continue;
            }
            let read = |path| {
                Some((
                    path,
                    self.controls.mentioned(path, if is_image(path) { IMAGE_BYTES } else { TEXT_BYTES as u64 })?,
                ))
            };
            let Some((path, file)) = readings.into_iter().find_map(read) else { continue };
            let attachment = file.and_then(|bytes| match decode(&bytes) {
                _ if is_image(path) => Attachment::image(path, bytes.clone()).map_err(|error| error.to_string()),
                text if text.contains('\0') => Err(t!("mention.binary")),
                text => Ok(Attachment::new(path, text)),
            });
            match attachment {
                Ok(attachment) => attachments.push(attachment),
                Err(problem) => problems.push(t!("mention.unattached", path = path, problem = problem)),
            }
        }
        (attachments, problems)
    }
}
