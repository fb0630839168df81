//! A session as plain text, for a person or a model to judge.

use reeve_types::text::spelled_out;

use super::{Detail, ModelCall, Span, State, ToolUse, Trace, Turn};
use crate::counted;

const LABEL: &str = "## [";

pub struct TranscriptOptions {
    pub with_reasoning: bool,
    /// The most characters of a tool's result. Nothing else is ever cut.
    pub max_observation: Option<usize>,
}

/// A sub-agent's work is in its own transcript, and here only what it has reported.
pub fn transcript(trace: &Trace, options: &TranscriptOptions) -> String {
    let mut page = Page(String::new());
    page.block(&format!("session {}", trace.session.id), &trace.session.title);
    let own_path = trace.session.agent.as_ref().map(|agent| &agent.path);
    let (mut turns, mut begun, mut open) = (trace.turns.iter(), None::<u32>, None::<&Turn>);
    for span in trace.spans.iter().filter(|span| span.agent.as_ref() == own_path) {
        let is_between_turns =
            span.turn.is_none() && matches!(span.detail, Detail::Undo { .. } | Detail::Context { .. });
        if span.turn > begun || is_between_turns {
            open.take().into_iter().for_each(|turn| page.end(turn));
        }
        if span.turn > begun {
            begun = span.turn;
            open = turns.find(|turn| Some(turn.number) == span.turn);
            open.into_iter().for_each(|turn| page.block(&format!("turn {}", turn.number), ""));
        }
        page.span(span, options);
    }
    open.into_iter().for_each(|turn| page.end(turn));
    page.0.pop();
    page.0
}

struct Page(String);

impl Page {
    fn span(&mut self, span: &Span, options: &TranscriptOptions) {
        let verdict = if span.state == State::Ok { "passed" } else { "failed" };
        match &span.detail {
            Detail::Prompt { text, images } => self.block(&format!("user{}", with_images(*images)), text),
            Detail::Model(ModelCall { model, error: Some(error), .. }) => {
                self.block(&format!("failed request to {model}"), error);
            }
            Detail::Model(ModelCall { text, reasoning, .. }) => {
                let parts = [("reasoning", reasoning, options.with_reasoning), ("assistant", text, true)];
                let shown = parts.into_iter().filter(|(_, text, is_wanted)| *is_wanted && !text.is_empty());
                shown.for_each(|(label, text, _)| self.block(label, text));
            }
            Detail::Tool(ToolUse { name, arguments, result, images, .. }) => {
                self.block(&format!("tool call: {name}"), arguments);
                if let Some(result) = result {
                    let label = if span.state == State::Ok { "tool result" } else { "tool error" };
                    let text = options.max_observation.and_then(|most| shortened(result, most));
                    self.block(&format!("{label}: {name}{}", with_images(*images)), text.as_ref().unwrap_or(result));
                }
            }
            Detail::Refusal { capability, by, .. } => self.block(&format!("refused by {by}"), capability),
            Detail::Nudge { rule, text, .. } => self.block(&format!("nudge: {rule}"), text),
            Detail::Check { check, text, .. } => self.block(&format!("{check} {verdict}"), text),
            Detail::Notice { text } | Detail::Undo { text } => self.block("notice", text),
            Detail::Context { text, .. } => self.block(&format!("context: {}", span.title), text),
            _ => {}
        }
    }

    fn end(&mut self, turn: &Turn) {
        let error = turn.error.as_ref().map_or("", |error| &error.message);
        self.block(&format!("end of turn {}: {}", turn.number, turn.ending()), error);
    }

    /// No text can pass for a label, or act on a terminal.
    fn block(&mut self, label: &str, text: &str) {
        self.line(&format!("{LABEL}{label}]"));
        for line in text.lines() {
            let bare = line.trim_start_matches(|letter: char| letter == '\\' || letter.is_whitespace());
            self.0.extend(bare.starts_with(LABEL).then_some('\\'));
            self.line(line);
        }
        self.0.push('\n');
    }

    fn line(&mut self, line: &str) {
        self.0.push_str(&spelled_out(line).replace('\n', "\\n"));
        self.0.push('\n');
    }
}

fn with_images(count: usize) -> String {
    if count == 0 { String::new() } else { format!(", with {}", counted(count, "image")) }
}

/// Its start and its end, if it has more than `most` characters.
fn shortened(text: &str, most: usize) -> Option<String> {
    let omitted = text.chars().count().checked_sub(most).filter(|omitted| *omitted > 0)?;
    let at = |characters| text.char_indices().nth(characters).map_or(text.len(), |(byte, _)| byte);
    let (head, tail) = (&text[..at(most.div_ceil(2))], &text[at(most.div_ceil(2) + omitted)..]);
    let marker = format!("[… {} omitted …]", counted(omitted, "character"));
    Some([head, &marker, tail].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}
