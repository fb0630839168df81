//! Builds the tree, supplying the end tags that pages leave out.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

use super::tree::{Element, Node, heading_level, is_block};
use crate::clock::Deadline;

/// Protects the stack. What lies deeper is kept, and loses its structure.
const MAX_DEPTH: usize = 160;
/// Protects memory. Attributes count too.
const MAX_NODES: usize = 900_000;
const TOKENS_BETWEEN_CLOCKS: usize = 2048;
#[rustfmt::skip]
const ATTRIBUTES: [&str; 18] = [
    "alt", "alttext", "aria-hidden", "checked", "class", "colspan", "content", "encoding", "hidden", "href",
    "http-equiv", "id", "name", "role", "rowspan", "src", "start", "type",
];
const VOID: [&str; 14] =
    ["area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "source", "track", "wbr"];
const TABLE_PARTS: [&str; 8] = ["table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"];

enum Token {
    Start { element: Element, is_closed: bool },
    End(String),
    Text(String),
}

/// Also tells whether all of it was read.
pub fn parse(html: &str, deadline: Deadline) -> (Element, bool) {
    let mut tags = TagReader::default();
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| tags.read(event));
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    let (mut builder, mut tokens, mut nodes, mut is_whole) = (Builder::default(), 0, 0, true);
    let mut is_in_code = false;
    while let Some(Ok(token)) = tokenizer.next() {
        match token {
            Token::Start { element, is_closed } => {
                let state = raw_state(&element.tag).filter(|_| !is_closed);
                is_in_code = state.is_some() && !matches!(&*element.tag, "title" | "textarea" | "xmp");
                state.into_iter().for_each(|state| tokenizer.set_state(state));
                nodes += 1 + element.attributes.len();
                builder.start(element, is_closed);
            }
            Token::End(tag) => {
                is_in_code = false;
                builder.end(&tag);
            }
            Token::Text(_) if is_in_code => {}
            Token::Text(text) => {
                nodes += 1;
                builder.current().push(Node::Text(text));
            }
        }
        tokens += 1;
        if nodes > MAX_NODES || (tokens % TOKENS_BETWEEN_CLOCKS == 0 && deadline.has_passed()) {
            is_whole = false;
            break;
        }
    }
    builder.close_from(0);
    (builder.root, is_whole)
}

/// For an element in which `<` begins no tag. No script is run, so `noscript` is not one.
fn raw_state(tag: &str) -> Option<State> {
    match tag {
        "script" => Some(State::ScriptData),
        "title" | "textarea" => Some(State::RcData),
        "style" | "iframe" | "noembed" | "xmp" => Some(State::RawText),
        _ => None,
    }
}

/// Gathers the pieces of a start tag.
#[derive(Default)]
struct TagReader {
    element: Element,
    /// The attribute whose value comes next, if it is wanted.
    attribute: Option<&'static str>,
}

impl TagReader {
    fn read(&mut self, event: CallbackEvent<'_>) -> Option<Token> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        match event {
            CallbackEvent::OpenStartTag { name } => self.element = Element { tag: text(name), ..Element::default() },
            CallbackEvent::AttributeName { name } => {
                let known = ATTRIBUTES.into_iter().find(|known| known.as_bytes() == name);
                let new = known.filter(|name| !self.element.has(name));
                self.element.attributes.extend(new.map(|name| (name, String::new())));
                self.attribute = new.or((name == b"style" && !self.element.has("hidden")).then_some("style"));
            }
            CallbackEvent::AttributeValue { value } => {
                match (self.attribute.take(), self.element.attributes.last_mut()) {
                    (Some("style"), _) if hides(&text(value)) => {
                        self.element.attributes.push(("hidden", String::new()))
                    }
                    (Some(name), Some((last, slot))) if name == *last => *slot = text(value),
                    _ => {}
                }
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                return Some(Token::Start { element: std::mem::take(&mut self.element), is_closed: self_closing });
            }
            CallbackEvent::EndTag { name } => return Some(Token::End(text(name))),
            CallbackEvent::String { value } => return Some(Token::Text(text(value))),
            _ => {}
        }
        None
    }
}

fn hides(style: &str) -> bool {
    let style = style.replace(' ', "").to_ascii_lowercase();
    style.contains("display:none") || style.contains("visibility:hidden")
}

#[derive(Default)]
struct Builder {
    root: Element,
    open: Vec<Element>,
}

impl Builder {
    fn current(&mut self) -> &mut Element {
        self.open.last_mut().unwrap_or(&mut self.root)
    }

    fn start(&mut self, element: Element, is_closed: bool) {
        let tag = element.tag.as_str();
        match tag {
            // Pages misplace these freely, and they say nothing about the text.
            "html" | "head" | "body" => return,
            "li" => self.close(&["li"], &["ul", "ol", "menu", "table"]),
            "dt" | "dd" => self.close(&["dt", "dd"], &["dl", "table"]),
            "td" | "th" => self.close(&["td", "th"], &["table"]),
            "tr" => self.close(&["tr"], &["table"]),
            "thead" | "tbody" | "tfoot" => self.close(&["thead", "tbody", "tfoot", "tr", "caption"], &["table"]),
            "a" | "button" | "option" => self.close(&[tag], &["table"]),
            _ => {}
        }
        if is_block(tag) {
            self.close(&["p"], &["table", "button"]);
        }
        if is_closed || VOID.contains(&tag) || self.open.len() >= MAX_DEPTH {
            self.current().push(Node::Element(element));
        } else {
            self.open.push(element);
        }
    }

    /// A stray end tag does not reach out of its table.
    fn end(&mut self, tag: &str) {
        match tag {
            _ if heading_level(tag).is_some() => self.close(&["h1", "h2", "h3", "h4", "h5", "h6"], &["table"]),
            _ if TABLE_PARTS.contains(&tag) => self.close(&[tag], &["table"]),
            _ => self.close(&[tag], &["table", "td", "th"]),
        }
    }

    /// Closes the innermost of `tags`, unless one of `bounds` is nearer.
    fn close(&mut self, tags: &[&str], bounds: &[&str]) {
        let nearest = self.open.iter().rposition(|open| tags.contains(&&*open.tag) || bounds.contains(&&*open.tag));
        if let Some(depth) = nearest.filter(|depth| tags.contains(&&*self.open[*depth].tag)) {
            self.close_from(depth);
        }
    }

    fn close_from(&mut self, depth: usize) {
        while self.open.len() > depth
            && let Some(element) = self.open.pop()
        {
            self.current().push(Node::Element(element));
        }
    }
}
