//! HTML as Markdown.
//!
//! A standard parser takes quadratic time on deep nesting, and converters built on one recurse without
//! a limit. So a library only tokenises here, and the tree that is built from that is bounded.

mod code;
mod furniture;
mod markdown;
mod parse;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod writer;

use url::Url;

use self::tree::Element;
use crate::clock::Deadline;
use crate::document::{CUT_NOTE, Document};

/// A page with less text than this, and with scripts, is likely to be made by them.
const SHELL_BYTES: usize = 150;
/// Each link repeats it.
const MAX_BASE_BYTES: usize = 2000;

pub fn read(html: &str, url: &Url, deadline: Deadline) -> Document {
    // Writing takes less time than parsing.
    let (root, is_whole) = parse::parse(html, deadline.share(2));
    let base = root.find(&|element| element.tag == "base" && element.has("href")).map(|base| base.attribute("href"));
    let base = base.and_then(|href| url.join(href).ok()).filter(|base| base.as_str().len() <= MAX_BASE_BYTES);
    let base = base.as_ref().unwrap_or(url);

    let mut written = markdown::write(furniture::main_part(&root), url, base, true, deadline);
    if written.text.is_empty() {
        written = markdown::write(&root, url, base, false, deadline);
    }
    let note = if !is_whole || written.is_cut {
        Some(CUT_NOTE.into())
    } else if written.text.len() > SHELL_BYTES {
        None
    } else if let Some(target) = refresh_target(&root, base) {
        Some(format!("The page sends its readers on to {target}"))
    } else {
        let script = root.find(&|element| element.tag == "script");
        script.map(|_| "The page may be made by scripts, which are not run. raw=true shows its source.".into())
    };
    let title = root.find(&|element| element.tag == "title").map(Element::text).unwrap_or_default();
    Document { title: title.chars().take(1000).collect(), text: written.text, note, anchors: written.anchors }
}

fn refresh_target(root: &Element, base: &Url) -> Option<Url> {
    let meta = root.find(&|element| element.attribute("http-equiv").eq_ignore_ascii_case("refresh"))?;
    let target = meta.attribute("content").split_once('=')?.1.trim_matches([' ', '\'', '"']);
    base.join(target).ok().filter(|target| target.as_str().len() <= 500)
}
