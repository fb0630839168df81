//! A reply that is still arriving: what of it is final, and what may yet change.

use reeve_types::text::for_terminal;

use super::{Code, Highlighter, render};
use crate::look::PLAIN;
use crate::text::{Item, Wrap, lines};

/// An unfinished line may have a blank one before it, and can change the one before that, as by joining a table.
const UNSETTLED_ITEMS: usize = 3;
/// A longer block is ended by force, so that the work on a reply stays in proportion to it.
const MAX_BLOCK_BYTES: usize = 8 << 10;

/// Each list is given as rendered, and as the source has it.
#[derive(Default)]
pub struct Instalment {
    pub settled: [Vec<Item>; 2],
    /// In place of the last instalment's.
    pub tail: [Vec<Item>; 2],
    pub codes: Vec<Code>,
}

#[derive(Default)]
pub struct Stream {
    /// From an escape to the end of its line, which is when it can be removed whole.
    unclean: String,
    /// From the start of the last block.
    pending: String,
    /// How many of its items are settled.
    settled: usize,
    is_after_block: bool,
    /// The source that is not settled.
    plain: String,
    ends_in_code: bool,
    codes: usize,
    highlighter: Highlighter,
}

impl Stream {
    pub fn push(&mut self, text: &str) {
        self.unclean += text;
        let line = self.unclean.rfind('\n').map_or(0, |end| end + 1);
        let escape = self.unclean[line..].find('\x1b').filter(|_| self.unclean.len() - line < MAX_BLOCK_BYTES);
        self.take_in(escape.map_or(self.unclean.len(), |escape| line + escape));
    }

    /// Whether [`Stream::advance`] can wait for more: a folded block shows nothing new.
    pub fn is_in_long_code(&self) -> bool {
        self.ends_in_code && self.pending.len() > MAX_BLOCK_BYTES
    }

    pub fn advance(&mut self) -> Instalment {
        let mut next = Instalment::default();
        let mut rendered = render(&self.pending, &mut self.highlighter, self.codes, self.is_after_block);
        let [offset, items, codes] = rendered.boundary;
        if self.pending.len() - offset > MAX_BLOCK_BYTES && !rendered.ends_in_code {
            let heading = rendered.table_heading.filter(|heading| heading.len() < MAX_BLOCK_BYTES / 8);
            let heading = heading.map(|heading| self.pending[heading].to_owned());
            let rest = self.pending.split_off(offset + cut(&self.pending[offset..]));
            self.settle_all(&mut next);
            // Without an item to belong to, which is not shown, indented lines would be code.
            let parent = (heading.is_none() && rest.starts_with([' ', '\t'])).then(|| "- # …\n".to_owned());
            (self.settled, self.is_after_block) = (self.settled + parent.iter().len(), heading.is_some());
            self.pending = heading.or(parent).unwrap_or_default() + &rest;
            next.tail[0] = render(&self.pending, &mut self.highlighter, self.codes, self.is_after_block).items;
            next.tail[0].drain(..self.settled.min(next.tail[0].len()));
        } else {
            let settled = rendered
                .items
                .len()
                .saturating_sub(self.unsettled_items(rendered.ends_in_code))
                .max(items)
                .max(self.settled);
            next.tail[0] = rendered.items.split_off(settled.min(rendered.items.len()));
            next.settled[0] = rendered.items.into_iter().skip(self.settled).collect();
            next.codes = rendered.codes.drain(..codes).collect();
            self.pending.drain(..offset);
            (self.settled, self.codes) = (settled - items, self.codes + codes);
            self.is_after_block |= items > 0;
            self.ends_in_code = rendered.ends_in_code;
        }

        let line = self.plain.rfind('\n').map_or(0, |end| end + 1);
        let end = if self.plain.len() - line > MAX_BLOCK_BYTES { line + cut(&self.plain[line..]) } else { line };
        next.settled[1] = lines(self.plain.drain(..end).as_str(), PLAIN, Wrap::Verbatim);
        next.tail[1] = lines(&self.plain, PLAIN, Wrap::Letters);
        next
    }

    /// Ends the reply. The next one's blocks of code are numbered on.
    pub fn finish(&mut self) -> Instalment {
        self.take_in(self.unclean.len());
        let mut last = Instalment::default();
        self.settle_all(&mut last);
        last.settled[1] = lines(&self.plain, PLAIN, Wrap::Verbatim);
        *self = Self { codes: self.codes, ..Self::default() };
        last
    }

    /// A line of prose that is well under way changes none before it.
    fn unsettled_items(&self, ends_in_code: bool) -> usize {
        let mut lines = self.pending.rsplit('\n');
        let is_prose = lines.clone().take(2).all(|line| !line.contains('|'))
            && lines.next().is_some_and(|last| last.chars().filter(|letter| letter.is_alphabetic()).count() > 1);
        if is_prose && !ends_in_code { 1 } else { UNSETTLED_ITEMS }
    }

    fn take_in(&mut self, length: usize) {
        let clean = for_terminal(self.unclean.drain(..length).as_str());
        self.pending += &clean;
        self.plain += &clean;
    }

    fn settle_all(&mut self, next: &mut Instalment) {
        let rendered = render(&self.pending, &mut self.highlighter, self.codes, self.is_after_block);
        let count = rendered.items.len();
        next.settled[0] = rendered.items.into_iter().skip(self.settled).collect();
        (self.settled, self.codes) = (self.settled.saturating_sub(count), self.codes + rendered.codes.len());
        next.codes = rendered.codes;
    }
}

/// Where to end a long block: before a whole line that is not indented, else any line, else a word.
fn cut(block: &str) -> usize {
    let line_starts = || block.rmatch_indices('\n').map(|(end, _)| end + 1).filter(|start| *start > block.len() / 2);
    let is_outermost = |start: &usize| block[*start..].starts_with(|first: char| !first.is_whitespace());
    let word_start = || block.rfind(' ').map(|space| space + 1).filter(|start| *start > block.len() / 2);
    line_starts().find(is_outermost).or(line_starts().next()).or_else(word_start).unwrap_or(block.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::rows;

    const REPLY: &str = "# Title\n\nSome *text* with `code`,\na [link](https://a.example) and Vec<T>.\nMore.\nAnd more.\n\n\
        1. one\n   - inner\n   - inner too\n\n     ```\n     x\n     ```\n2. two\n\n10. three\n\n> quoted\n>\n> - [x] done\n\n\
        Before\n| a | 名 |\n|--:|---|\n| 1 | 2 |\n| 3 | 4 |\n\nSetext\n---\n\n***\n\n[ref]: https://b.example\n\n```\nlet a;\n\nlet b;\n```\n\x1b[2JEnd.";

    fn streamed(text: &str, mut piece: impl FnMut() -> usize) -> ([Vec<String>; 2], Vec<Code>) {
        let (mut stream, mut all, mut rest) = (Stream::default(), Vec::new(), text);
        while !rest.is_empty() {
            let (now, later) = rest.split_at(rest.ceil_char_boundary(piece()));
            stream.push(now);
            all.push(stream.advance());
            rest = later;
        }
        all.push(stream.finish());
        let shown = |form: usize| {
            rows(all.iter().flat_map(|next| &next.settled[form]), 60)
                .iter()
                .map(|row| row.to_string().trim_end().into())
                .collect()
        };
        ([shown(0), shown(1)], all.iter().flat_map(|next| next.codes.clone()).collect())
    }

    #[test]
    fn a_reply_looks_the_same_wherever_it_is_cut() {
        let (whole, mut random) = (streamed(REPLY, || REPLY.len()), fastrand::Rng::with_seed(7));
        let expected = "Title\n\nSome text with code,\na link (https://a.example) and Vec<T>.\nMore.\nAnd more.\n\n\
            1. one\n   • inner\n   • inner too\n\n     ╭ #1\n       x\n     ╰\n2. two\n\n3. three\n\n│ quoted\n│\n│ • [x] done\n\n\
            Before\n\na │ 名\n──┼───\n1 │ 2\n3 │ 4\n\nSetext\n\n────────────────────────────────────────\n\n[ref]: https://b.example\n\n\
            ╭ #2\n  let a;\n\n  let b;\n╰\n\nEnd.";
        assert_eq!(whole.0[0].join("\n"), expected);
        assert_eq!(streamed(REPLY, || 1), whole);
        (0..50).for_each(|_| assert_eq!(streamed(REPLY, || random.usize(1..30)), whole));
    }

    #[test]
    fn what_the_parser_would_drop_is_shown() {
        let text = "- [ERROR]: timeout\n\n> [a]: b\n\n| x | y |\n|-|-|\n| 1 | a | b |\n| 2 |\n\n`d[i]: 1`";
        let expected =
            ["• [ERROR]: timeout", "", "│ [a]: b", "", "x │ y", "──┼──────", "1 │ a | b", "2 │", "", "d[i]: 1"];
        assert_eq!(streamed(text, || 1).0[0], expected);
        assert_eq!(streamed("**注意：**这是**“重点”**吧。**好**", || 1).0[0], ["注意：这是“重点”吧。好"]);
        for literal in ["src/__init__.py and __main__.py", "**/*.rs and src/**/x", "2*3*4"] {
            assert_eq!(streamed(literal, || 1).0[0], [literal]);
        }
    }

    #[test]
    fn no_word_of_an_endless_block_is_lost_or_repeated() {
        for (start, before, after) in [
            ("", "", " "),
            ("", "", "\n"),
            ("", "- ", "\n"),
            ("", "> ", "\n"),
            ("- a\n", "  - ", "\n"),
            ("- a\n", "    - ", "\n"),
            ("|a|\n|-|\n", "|", "|\n"),
        ] {
            let words: Vec<String> = (0..4000).map(|number| format!("w{number}")).collect();
            let text =
                start.to_owned() + &words.iter().map(|word| format!("{before}{word}{after}")).collect::<String>();
            let ([rendered, _], _) = streamed(&text, || 1501);
            let shown = rendered.iter().flat_map(|row| row.split([' ', '|'])).filter(|word| word.starts_with('w'));
            assert!(!rendered.concat().contains(['╭', '…']), "{before:?}");
            assert!(shown.eq(&words), "{before:?}");
        }
    }
}
