//! What each element becomes. Text is not escaped: its reader is a model, which must be able to quote it.

use url::{Position, Url};

use super::tree::{Element, Node, heading_level, is_block};
use super::writer::Writer;
use super::{code, furniture, table};
use crate::clock::Deadline;

/// A link around more than this is a card, whose blocks are worth keeping.
const LINK_TEXT_BYTES: usize = 200;
const MAX_URL_BYTES: usize = 2000;
const ELEMENTS_BETWEEN_CLOCKS: usize = 512;

pub struct Written {
    pub text: String,
    pub anchors: Vec<(String, usize)>,
    pub is_cut: bool,
}

pub struct Converter<'a> {
    pub writer: Writer,
    url: &'a Url,
    base: &'a Url,
    /// The size of all the text, if furniture is to be dropped.
    tidying: Option<usize>,
    is_in_content: bool,
    deadline: Deadline,
    elements: usize,
    is_late: bool,
}

pub fn write(root: &Element, url: &Url, base: &Url, is_tidied: bool, deadline: Deadline) -> Written {
    let mut converter = Converter {
        writer: Writer::default(),
        url,
        base,
        tidying: is_tidied.then_some(root.text_bytes),
        is_in_content: furniture::is_content(root),
        deadline,
        elements: 0,
        is_late: false,
    };
    converter.children(root);
    let is_cut = converter.has_stopped();
    Written { text: converter.writer.text, anchors: converter.writer.anchors, is_cut }
}

impl Converter<'_> {
    pub fn has_stopped(&self) -> bool {
        self.is_late || self.writer.is_full()
    }

    pub fn is_dropped(&self, element: &Element) -> bool {
        let is_clutter =
            |total| furniture::is_unseen(element) || furniture::is_furniture(element, self.is_in_content, total);
        furniture::is_never_text(element) || self.tidying.is_some_and(is_clutter)
    }

    pub fn children(&mut self, parent: &Element) {
        let mut number = parent.attribute("start").parse::<u32>().unwrap_or(1);
        for child in &parent.children {
            match child {
                _ if self.has_stopped() => return,
                Node::Text(text) => self.writer.words(text),
                Node::Element(element) if self.is_dropped(element) => {}
                Node::Element(element) if element.tag == "button" && !is_title_of_a_fold(element, parent) => {}
                Node::Element(item) if item.tag == "li" && parent.tag == "ol" => {
                    self.item(item, &format!("{number}. "));
                    number = number.saturating_add(1);
                }
                Node::Element(element) => self.element(element),
            }
        }
    }

    /// On one line, whatever is in it.
    pub fn flat(&mut self, element: &Element) {
        let was_flat = std::mem::replace(&mut self.writer.is_flat, true);
        self.children(element);
        self.writer.is_flat = was_flat;
    }

    fn element(&mut self, element: &Element) {
        self.elements += 1;
        self.is_late |= self.elements.is_multiple_of(ELEMENTS_BETWEEN_CLOCKS) && self.deadline.has_passed();
        let tag = element.tag.as_str();
        let line_ends = match tag {
            "li" => return self.item(element, "- "),
            "ul" | "ol" | "menu" if self.writer.is_indented() => 1,
            "div" | "dt" | "dd" | "tr" | "td" | "th" | "tbody" | "summary" => 1,
            _ if is_block(tag) => 2,
            _ => 0,
        };
        if line_ends > 0 {
            self.writer.end_lines(line_ends);
        }
        self.writer.anchor(element.attribute(if tag == "a" && !element.has("id") { "name" } else { "id" }));
        let was_in_content = self.is_in_content;
        self.is_in_content |= furniture::is_content(element);
        self.inside(element);
        self.is_in_content = was_in_content;
        if line_ends > 0 {
            self.writer.end_lines(line_ends);
        }
    }

    fn inside(&mut self, element: &Element) {
        let is_flat = self.writer.is_flat;
        match element.tag.as_str() {
            tag if let Some(level) = heading_level(tag).filter(|_| !is_flat) => {
                self.marked(element, &format!("{} ", "#".repeat(level)), "");
            }
            "a" => self.link(element),
            "img" => self.image(element),
            "br" => self.writer.line_break(),
            "hr" if !is_flat => self.writer.literal("* * *"),
            "pre" | "xmp" if !is_flat => code::block(self, element),
            "code" if element.find(&|inner| inner.tag == "a" && inner.has("href")).is_some() => self.children(element),
            "pre" | "code" | "kbd" | "samp" | "tt" if is_flat || !element.has_blocks => code::span(self, element),
            "b" | "strong" if !element.has_blocks => self.marked(element, "**", "**"),
            "i" | "em" if !element.has_blocks => self.marked(element, "*", "*"),
            "s" | "del" | "strike" if !element.has_blocks => self.marked(element, "~~", "~~"),
            "sup" if !element.has_blocks => self.marked(element, "^", ""),
            "blockquote" if !is_flat => self.indented(element, "> ", "> "),
            "table" if !is_flat && table::is_data(element) => table::write(self, element),
            "input" if element.attribute("type") == "checkbox" && self.writer.is_indented() => {
                self.writer.literal(if element.has("checked") { "[x]" } else { "[ ]" });
            }
            "math" => self.formula(element),
            _ => self.children(element),
        }
    }

    fn marked(&mut self, element: &Element, before: &str, after: &str) {
        let opened = self.writer.open(before);
        self.flat(element);
        self.writer.close(opened, after);
    }

    fn item(&mut self, item: &Element, bullet: &str) {
        self.writer.end_lines(1);
        self.writer.anchor(item.attribute("id"));
        self.indented(item, bullet, &" ".repeat(bullet.len()));
        self.writer.end_lines(1);
    }

    fn indented(&mut self, element: &Element, first: &str, rest: &str) {
        if self.writer.is_flat {
            return self.children(element);
        }
        self.writer.indent(first, rest);
        self.children(element);
        self.writer.outdent();
    }

    fn link(&mut self, link: &Element) {
        let href = link.attribute("href").trim();
        let is_permalink = || link.text_bytes < 5 && matches!(link.text().trim(), "#" | "¶" | "§" | "🔗");
        match self.resolve(href) {
            _ if href.contains('#') && is_permalink() => {}
            None => self.children(link),
            // A heading that links to itself is only a heading.
            Some(url) if url.starts_with('#') && self.writer.is_at_heading() => self.children(link),
            Some(url) if link.has_blocks && link.text_bytes > LINK_TEXT_BYTES => {
                self.children(link);
                self.writer.space();
                self.writer.literal(&format!("<{url}>"));
            }
            Some(url) => self.marked(link, "[", &format!("]({url})")),
        }
    }

    /// One with no description is an ornament, as far as anybody can tell.
    fn image(&mut self, image: &Element) {
        let opened = self.writer.open("![");
        self.writer.words(image.attribute("alt").trim());
        let source = self.resolve(image.attribute("src")).map(|url| format!("({url})"));
        self.writer.close(opened, &format!("]{}", source.unwrap_or_default()));
    }

    fn formula(&mut self, math: &Element) {
        let tex = math.find(&|inner| inner.attribute("encoding") == "application/x-tex").map(Element::text);
        match tex.as_deref().unwrap_or(math.attribute("alttext")).trim() {
            "" => self.children(math),
            tex => self.writer.words(&format!("${tex}$")),
        }
    }

    /// A place in the same page is left as its fragment, which is much shorter.
    fn resolve(&self, reference: &str) -> Option<String> {
        if reference.is_empty() || reference == "#" || reference.len() > MAX_URL_BYTES {
            return None;
        }
        let url = self.base.join(reference).ok().filter(|url| !matches!(url.scheme(), "javascript" | "data"))?;
        let is_here = url.fragment().is_some() && url[..Position::AfterQuery] == self.url[..Position::AfterQuery];
        let text = if is_here { &url[Position::AfterQuery..] } else { url.as_str() };
        let is_balanced = text.matches('(').count() == text.matches(')').count();
        Some(if is_balanced { text.into() } else { text.replace('(', "%28").replace(')', "%29") })
    }
}

fn is_title_of_a_fold(button: &Element, parent: &Element) -> bool {
    heading_level(&parent.tag).is_some() && button.text_bytes == parent.text_bytes
}
