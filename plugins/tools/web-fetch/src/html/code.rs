//! Code, without its highlighting.

use super::markdown::Converter;
use super::tree::{Element, Node, is_block};

/// A longer run of backticks would have to be outdone twice for every block that has one.
const MAX_FENCE: usize = 20;

pub fn block(converter: &mut Converter, pre: &Element) {
    let mut code = String::new();
    gather(converter, pre, &mut code);
    let code = code.trim_start_matches('\n').trim_end();
    if code.is_empty() {
        return;
    }
    let (fence, writer) = (fence(code, 3), &mut converter.writer);
    let language = [pre].into_iter().chain(pre.elements().take(1)).find_map(language);
    writer.literal(&format!("{fence}{}", language.unwrap_or_default()));
    for line in code.lines().chain([&*fence]) {
        writer.end_lines(1);
        writer.literal(line);
    }
}

pub fn span(converter: &mut Converter, element: &Element) {
    let mut code = String::new();
    gather(converter, element, &mut code);
    let (fence, writer) = (fence(&code, 1), &mut converter.writer);
    let padding = if fence.len() > 1 { " " } else { "" };
    let opened = writer.open(&format!("{fence}{padding}"));
    writer.words(&code);
    writer.close(opened, &format!("{padding}{fence}"));
}

fn gather(converter: &Converter, element: &Element, code: &mut String) {
    // Some highlighters make each line a block, and some pages put one listing after another.
    let has_only_listings = element.tag == "pre"
        && element
            .children
            .iter()
            .all(|child| matches!(child, Node::Element(inner) if matches!(&*inner.tag, "code" | "input" | "button")));
    for child in &element.children {
        match child {
            Node::Text(text) => *code += text,
            Node::Element(inner) if inner.tag == "br" => code.push('\n'),
            Node::Element(inner) if inner.tag == "button" || converter.is_dropped(inner) => {}
            Node::Element(inner) => {
                let is_line = has_only_listings || is_block(&inner.tag);
                let end_line = |code: &mut String| code.extend((is_line && !code.ends_with('\n')).then_some('\n'));
                end_line(code);
                gather(converter, inner, code);
                end_line(code);
            }
        }
    }
}

fn fence(code: &str, least: usize) -> String {
    let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat((longest + 1).clamp(least, MAX_FENCE))
}

fn language(element: &Element) -> Option<&str> {
    let mut named =
        element.classes().filter_map(|class| class.strip_prefix("language-").or(class.strip_prefix("lang-")));
    named.find(|name| name.len() <= 20 && !name.contains('`'))
}
