//! A page's elements. The parser bounds their depth, so recursion over them is safe.

pub enum Node {
    Text(String),
    Element(Element),
}

#[derive(Default)]
pub struct Element {
    pub tag: String,
    /// Only those that bear on the text.
    pub attributes: Vec<(&'static str, String)>,
    pub children: Vec<Node>,
    /// Of all the text within it, apart from white space around each piece.
    pub text_bytes: usize,
    pub has_blocks: bool,
}

impl Element {
    pub fn push(&mut self, node: Node) {
        match &node {
            Node::Text(text) => self.text_bytes += text.trim_ascii().len(),
            Node::Element(child) => {
                self.text_bytes += child.text_bytes;
                self.has_blocks |= child.has_blocks || is_block(&child.tag);
            }
        }
        // Most have one child, and the first growth would make room for four.
        if self.children.is_empty() {
            self.children.reserve_exact(1);
        }
        self.children.push(node);
    }

    pub fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|(own, _)| *own == name)
    }

    /// Empty if there is none.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(own, _)| *own == name).map_or("", |(_, value)| value)
    }

    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.attribute("class").split_ascii_whitespace()
    }

    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.children.iter().filter_map(|node| if let Node::Element(element) = node { Some(element) } else { None })
    }

    /// The first within it. Drawings have titles and links of their own, and are skipped.
    pub fn find(&self, is_it: &dyn Fn(&Element) -> bool) -> Option<&Element> {
        let mut children = self.elements().filter(|child| child.tag != "svg");
        children.find_map(|child| if is_it(child) { Some(child) } else { child.find(is_it) })
    }

    pub fn text(&self) -> String {
        let piece = |node: &Node| match node {
            Node::Text(text) => text.clone(),
            Node::Element(child) => child.text(),
        };
        self.children.iter().map(piece).collect()
    }
}

pub fn heading_level(tag: &str) -> Option<usize> {
    if let [b'h', level @ b'1'..=b'6'] = tag.as_bytes() { Some(usize::from(level - b'0')) } else { None }
}

#[rustfmt::skip]
pub fn is_block(tag: &str) -> bool {
    heading_level(tag).is_some() || matches!(
        tag,
        "address" | "article" | "aside" | "blockquote" | "caption" | "center" | "dd" | "details" | "dialog" | "div"
        | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "header" | "hgroup" | "hr"
        | "legend" | "li" | "main" | "menu" | "nav" | "ol" | "p" | "pre" | "section" | "summary" | "table" | "tbody"
        | "td" | "tfoot" | "th" | "thead" | "tr" | "ul" | "xmp"
    )
}
