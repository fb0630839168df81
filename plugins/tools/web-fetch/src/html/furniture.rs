//! Tells a page's content from the menus and banners around it. In doubt, it is content.

use super::tree::Element;

const ROLES: [&str; 7] = ["navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar"];
/// Sites that have no `nav` or `footer` elements name them in a class or an id.
#[rustfmt::skip]
const NAMES: [&str; 13] = [
    "advertisement", "breadcrumb", "breadcrumbs", "cookie-banner", "cookie-consent", "footer", "nav", "navbar",
    "navfooter", "navheader", "sidebar", "site-footer", "site-header",
];
/// What documentation puts beside its headings and its code.
const ORNAMENTS: [&str; 6] = ["headerlink", "lineno", "linenos", "line-numbers-rows", "mw-editsection", "skip-link"];
/// What documentation calls an aside that is meant to be read with the text.
#[rustfmt::skip]
const NOTES: [&str; 11] = [
    "admonition", "callout", "caution", "danger", "footnote", "important", "note", "notice", "sidenote", "tip",
    "warning",
];

/// The part that is marked as the main one, if it holds a fair share of the text.
pub fn main_part(root: &Element) -> &Element {
    let main = root.find(&|element| is_main(element) && !is_unseen(element) && element.text_bytes > 0);
    main.filter(|main| main.text_bytes >= content_bytes(root, root.text_bytes) / 4).unwrap_or(root)
}

fn content_bytes(element: &Element, total: usize) -> usize {
    let dropped = |child: &Element| match is_unseen(child) || is_furniture(child, false, total) {
        true => child.text_bytes,
        false => child.text_bytes - content_bytes(child, total),
    };
    element.text_bytes - element.elements().map(dropped).sum::<usize>()
}

fn is_main(element: &Element) -> bool {
    element.tag == "main" || element.attribute("role") == "main"
}

/// Within one, a header or an aside belongs to the text.
pub fn is_content(element: &Element) -> bool {
    is_main(element) || matches!(&*element.tag, "article" | "section") || is_note(element)
}

fn is_note(element: &Element) -> bool {
    let words = |name| element.attribute(name).split(|letter: char| !letter.is_ascii_alphabetic());
    let is_known = |word: &str| NOTES.iter().any(|note| word.trim_end_matches('s').eq_ignore_ascii_case(note));
    element.tag == "aside" && words("class").chain(words("role")).any(is_known)
}

pub fn is_never_text(element: &Element) -> bool {
    matches!(&*element.tag, "title" | "svg" | "template" | "select" | "datalist" | "canvas" | "audio" | "video" | "rp")
}

/// A tab or a fold that is shut is only a click away, and so counts as seen.
pub fn is_unseen(element: &Element) -> bool {
    let is_hidden = element.has("hidden") || element.attribute("aria-hidden") == "true";
    let is_shut = element.attribute("role") == "tabpanel" || element.attribute("hidden") == "until-found";
    (is_hidden && !is_shut) || element.classes().any(|class| ORNAMENTS.contains(&class))
}

/// `total` is the size of all the text. What holds most of it is content, whatever it is called.
pub fn is_furniture(element: &Element, is_in_content: bool, total: usize) -> bool {
    let is_named = || element.classes().chain([element.attribute("id")]).any(|name| NAMES.contains(&name));
    match &*element.tag {
        "nav" | "dialog" => true,
        _ if ROLES.contains(&element.attribute("role")) => true,
        _ if is_in_content || element.text_bytes > total / 2 => false,
        "header" => element.find(&|inner| inner.tag == "h1").is_none(),
        "footer" | "aside" => !is_note(element),
        "div" | "ul" | "ol" | "table" => is_named(),
        _ => false,
    }
}
