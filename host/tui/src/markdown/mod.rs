//! Markdown as items. Each line of the source is one item, so that more text changes only the last few.

mod highlight;
mod intent;
mod stream;

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::layout::Alignment;
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;

use self::highlight::Highlighter;
use self::intent::{disguised, is_literal, undisguised};
pub use self::stream::{Instalment, Stream};
use crate::look::{ACCENT, DIM, LINK, PLAIN, STRONG};
use crate::text::{Item, Spans, Table, Wrap, span};
use crate::words::t;

/// The rest of a longer block is folded.
const CODE_LINES: usize = 30;
/// Deeper lists and quotes are not indented further.
const MAX_DEPTH: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    pub language: String,
    pub text: String,
}

impl Code {
    pub fn whole(&self) -> Vec<Item> {
        let lines = Highlighter::default().lines(&self.language, &self.text);
        lines.into_iter().map(|line| Item::new(line, Wrap::Verbatim)).collect()
    }
}

#[derive(Default)]
struct Rendered {
    items: Vec<Item>,
    codes: Vec<Code>,
    /// Where the last block begins whose start is certain: in the source, the items and the codes.
    boundary: [usize; 3],
    ends_in_code: bool,
    /// The heading of the table that the source ends in.
    table_heading: Option<Range<usize>>,
}

struct Margin {
    /// Until an item has had it.
    first: Option<Span<'static>>,
    rest: Span<'static>,
}

struct Renderer<'a> {
    source: &'a str,
    highlighter: &'a mut Highlighter,
    codes_before: usize,
    /// A blank line comes before the next block of the top level.
    is_after_block: bool,
    out: Rendered,
    line: Spans,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    /// Each open link's address, and how many spans came before its text.
    links: Vec<(String, usize)>,
    code: Option<Code>,
    table: Table,
    /// Where in the source the last cell ended.
    cell_end: usize,
}

fn render(source: &str, highlighter: &mut Highlighter, codes_before: usize, is_after_block: bool) -> Rendered {
    let source = &disguised(source);
    let (out, line, styles, margins, lists, links, code, table) = Default::default();
    let mut renderer = Renderer {
        source,
        highlighter,
        codes_before,
        is_after_block,
        out,
        line,
        styles,
        margins,
        lists,
        links,
        code,
        table,
        cell_end: 0,
    };
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut depth = 0_usize;
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        if depth == 0 {
            renderer.begin_top_block(range.start);
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        renderer.event(event, range);
    }
    renderer.out
}

impl Renderer<'_> {
    fn line_start(&self, offset: usize) -> usize {
        self.source[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    fn begin_top_block(&mut self, start: usize) {
        if self.source[start..].contains('\n') {
            self.out.boundary = [self.line_start(start), self.out.items.len(), self.out.codes.len()];
        }
        self.out.items.extend(std::mem::replace(&mut self.is_after_block, true).then(Item::blank));
    }

    fn event(&mut self, event: Event<'_>, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag, range),
            Event::Text(text) => match &mut self.code {
                Some(code) => code.text += &undisguised(&text),
                None => self.write(&text, PLAIN),
            },
            Event::Code(text) => self.write(&text, ACCENT),
            Event::InlineHtml(tag) if !self.table.cells.is_empty() && tag.starts_with("<br") => self.write(" ", PLAIN),
            Event::Html(text) | Event::InlineHtml(text) => {
                for line in text.split_inclusive('\n') {
                    self.write(line.trim_end_matches('\n'), PLAIN);
                    if line.ends_with('\n') {
                        self.end_line();
                    }
                }
            }
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.end_line();
                self.push(Item::rule());
            }
            Event::TaskListMarker(is_done) => self.write(if is_done { "[x] " } else { "[ ] " }, DIM),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>, range: Range<usize>) {
        match tag {
            Tag::Emphasis | Tag::Strong if is_literal(self.source, &range) => {
                self.write(&self.source[range][..1 + usize::from(tag == Tag::Strong)], PLAIN);
                self.styles.push(PLAIN);
            }
            Tag::Emphasis => self.styles.push(PLAIN.add_modifier(Modifier::ITALIC)),
            Tag::Strong => self.styles.push(STRONG),
            Tag::Strikethrough => self.styles.push(PLAIN.add_modifier(Modifier::CROSSED_OUT)),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.styles.push(LINK.add_modifier(Modifier::UNDERLINED));
                self.links.push((dest_url.into_string(), self.line.len()));
            }
            Tag::TableHead => {
                self.styles.push(STRONG);
                self.table.cells.push(Vec::new());
            }
            Tag::TableRow => self.table.cells.push(Vec::new()),
            Tag::TableCell => {}
            Tag::List(first) => self.lists.push(first),
            block => self.start_block(block, range),
        }
    }

    fn start_block(&mut self, tag: Tag<'_>, range: Range<usize>) {
        self.end_line();
        self.keep_blank_line(range.start);
        match tag {
            Tag::Heading { level, .. } => {
                self.styles.push(if level <= HeadingLevel::H2 { STRONG.patch(ACCENT) } else { STRONG })
            }
            Tag::BlockQuote(_) => self.margins.push(Margin { first: None, rest: span("│ ", DIM) }),
            Tag::Item => {
                let mark = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".into(),
                };
                let rest = span(" ".repeat(mark.chars().count()), PLAIN);
                self.margins.push(Margin { first: Some(span(mark, ACCENT)), rest });
            }
            Tag::CodeBlock(kind) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind { info } else { "" };
                let language = undisguised(info).split([' ', ',', ':', '{']).next().unwrap_or_default().to_lowercase();
                self.code = Some(Code { language, text: String::new() });
            }
            Tag::Table(alignments) => {
                let align = |alignment| match alignment {
                    pulldown_cmark::Alignment::Right => Alignment::Right,
                    pulldown_cmark::Alignment::Center => Alignment::Center,
                    _ => Alignment::Left,
                };
                self.table.alignments = alignments.into_iter().map(align).collect();
                let heading: usize = self.source[range.clone()].split_inclusive('\n').take(2).map(str::len).sum();
                let is_last = matches!(self.source[range.end..].trim(), "" | "|");
                self.out.table_heading = is_last.then(|| self.line_start(range.start)..range.start + heading);
            }
            _ => {}
        }
    }

    /// It goes by the source, since whether a list is loose may show only at its end.
    fn keep_blank_line(&mut self, start: usize) {
        let is_first_in_container = self.margins.last().is_some_and(|margin| margin.first.is_some());
        let before = self.source[..self.line_start(start)].lines().next_back();
        let follows_blank = before.is_some_and(|line| line.trim_matches([' ', '\t', '>']).is_empty());
        let is_nested = !self.margins.is_empty() || !self.lists.is_empty();
        if is_nested
            && follows_blank
            && !is_first_in_container
            && self.out.items.last().is_some_and(|last| *last != self.framed(Item::blank()) && *last != Item::blank())
        {
            self.out.items.push(self.framed(Item::blank()));
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong if is_literal(self.source, &range) => {
                self.styles.pop();
                self.write(&self.source[range][..1 + usize::from(tag == TagEnd::Strong)], PLAIN);
            }
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => drop(self.styles.pop()),
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                let (address, from) = self.links.pop().unwrap_or_default();
                let text: String = self.line.iter().skip(from).map(|span| &*span.content).collect();
                // Where a link leads is always in sight.
                if text != address && !address.is_empty() {
                    self.write(&format!(" ({address})"), DIM);
                }
            }
            // The parser drops the cells that the heading lacks, which a `|` in some code makes.
            TagEnd::TableRow => {
                let surplus =
                    self.source.get(self.cell_end..range.end).unwrap_or_default().trim().trim_end_matches('|');
                let last = self.table.cells.last_mut().and_then(|row| row.last_mut()).filter(|_| !surplus.is_empty());
                last.into_iter()
                    .for_each(|cell| cell.push(span(format!(" {}", undisguised(surplus.trim_end())), PLAIN)));
            }
            TagEnd::TableCell => {
                self.cell_end = range.end;
                let cell = std::mem::take(&mut self.line);
                self.table.cells.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => {
                let table = std::mem::take(&mut self.table);
                self.push(Item::table(table));
            }
            TagEnd::Heading(_) => {
                self.end_line();
                self.styles.pop();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                if self.margins.last().is_some_and(|margin| margin.first.is_some()) {
                    self.push(Item::blank());
                }
                self.margins.pop();
            }
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::CodeBlock => {
                self.out.ends_in_code = self.source[range.end..].trim().is_empty();
                self.code.take().into_iter().for_each(|code| self.code_block(code));
            }
            _ => self.end_line(),
        }
    }

    fn code_block(&mut self, code: Code) {
        let number = self.codes_before + self.out.codes.len() + 1;
        let shown: usize = code.text.split_inclusive('\n').take(CODE_LINES).map(str::len).sum();
        self.push(Item::new(
            [span(format!("╭ {}", format!("{} #{number}", code.language).trim_start()), DIM)],
            Wrap::Clip,
        ));
        for line in self.highlighter.lines(&code.language, &code.text[..shown]) {
            self.push(Item::new(line, Wrap::Letters).marked("  ", PLAIN));
        }
        let end = match code.text[shown..].lines().count() {
            0 => "╰".into(),
            more => format!("╰ {}", t!("reply.folded", n = more, number = number)),
        };
        self.push(Item::words(end, DIM));
        self.out.codes.push(code);
    }

    fn write(&mut self, text: &str, style: Style) {
        let around = self.styles.iter().take(MAX_DEPTH).fold(PLAIN, |all, style| all.patch(*style));
        self.line.push(span(undisguised(text), around.patch(style)));
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            let line = std::mem::take(&mut self.line);
            self.push(Item::new(line, Wrap::Words));
        }
    }

    fn framed(&self, item: Item) -> Item {
        let within = |item: Item, Margin { first, rest }: &Margin| {
            item.within(first.as_ref().unwrap_or(rest).clone(), rest.clone())
        };
        self.margins.iter().take(MAX_DEPTH).rev().fold(item, within)
    }

    fn push(&mut self, item: Item) {
        self.out.items.push(self.framed(item));
        self.margins.iter_mut().for_each(|margin| margin.first = None);
    }
}
