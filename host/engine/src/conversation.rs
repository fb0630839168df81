//! The conversation that a log adds up to.
//!
//! It changes only through [`Conversation::apply`], live and on a resume alike, which is why a
//! resumed session sends the very bytes that it would have sent had it gone on.

use std::collections::{BTreeMap, HashSet};

use reeve_types::{Content, Entry, Image, Message, ReplyPart, Section, Segment, ToolCall, ToolResult};

use crate::briefing::{FAREWELLS, INSTRUCTIONS_SECTION, PROMPT_SECTION};

#[derive(Default)]
pub struct Conversation {
    /// Messages only grow while this stays the same.
    revision: u64,
    segment: Segment,
    messages: Vec<Message>,
    /// Those of the messages, each with how many replies came before it.
    images: Vec<(usize, Image)>,
    replies: usize,
    has_image_in_prompt: bool,
    /// The last turn's answer was bound by one.
    pub had_schema: bool,
    /// Where the messages are that the segment's context and its updates made.
    briefings: Vec<usize>,
    /// The latest text of each section.
    told: BTreeMap<String, String>,
    call_ids: HashSet<String>,
    unanswered: Vec<ToolCall>,
    /// Held back while a call lacks its result, which must come first.
    notices: Vec<String>,
    /// The calls of the last reply that began an effect.
    begun: HashSet<String>,
}

impl Conversation {
    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Segment(segment) => self.begin_segment(segment),
            Entry::Update { sections } => {
                self.briefings.push(self.messages.len());
                self.messages
                    .push(user(format!("This replaces what you were told earlier:\n\n{}", Section::join(&sections))));
                self.note(&sections);
            }
            Entry::Notice { text } | Entry::Undo { notice: text, .. } => {
                self.notices.extend(Some(text).filter(|text| !text.is_empty()))
            }
            Entry::StaleReasoning {} => self.drop_reasoning(),
            Entry::User { content } => {
                self.has_image_in_prompt = content.iter().any(|part| matches!(part, Content::Image(_)));
                self.push(Message::User(content));
            }
            Entry::Assistant(reply) => {
                self.replies += 1;
                self.unanswered = reply.calls().cloned().collect();
                self.call_ids.extend(reply.calls().map(|call| call.id.clone()));
                self.begun.clear();
                // Servers refuse an assistant message with neither text nor calls.
                if !self.unanswered.is_empty() || !reply.text().trim().is_empty() {
                    self.messages.push(Message::Assistant(reply));
                }
            }
            Entry::ToolResult { result, .. } => {
                self.unanswered.retain(|call| call.id != result.call_id);
                self.push(Message::ToolResult(result));
            }
            Entry::Intent { call_id, .. } => drop(self.begun.insert(call_id)),
            Entry::TurnStart { has_schema, .. } => self.had_schema = has_schema,
            Entry::Session { .. }
            | Entry::Title { .. }
            | Entry::Agenda(_)
            | Entry::Output { .. }
            | Entry::Outcome { .. }
            | Entry::TurnEnd { .. } => {}
        }
        if self.unanswered.is_empty() {
            self.messages.extend(self.notices.drain(..).map(|text| user(format!("<notice>{text}</notice>"))));
        }
    }

    pub fn is_new(&self) -> bool {
        self.revision == 0
    }

    pub fn segment(&self) -> (u64, &Segment) {
        (self.revision, &self.segment)
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn images(&self) -> &[(usize, Image)] {
        &self.images
    }

    /// Whether it has images, and none is what the user is now asking about.
    pub fn can_do_without_images(&self) -> bool {
        !self.images.is_empty() && !self.has_image_in_prompt
    }

    pub fn has_reasoning_of(&self, model: &str) -> bool {
        self.messages.iter().any(|message| {
            matches!(message, Message::Assistant(reply) if reply.model == model && reply.parts.iter().any(ReplyPart::is_private))
        })
    }

    /// What must be logged for the model to know `current`. News is appended, which keeps the
    /// provider's cache; only a tool that the segment lacks calls for a new one.
    pub fn catch_up(&self, mut current: Segment) -> Option<Entry> {
        // Instructions hold until others are given.
        let has_instructions = current.system.iter().any(|section| section.name == INSTRUCTIONS_SECTION);
        if let Some(text) = self.told.get(INSTRUCTIONS_SECTION).filter(|_| !has_instructions) {
            current.system.push(Section { name: INSTRUCTIONS_SECTION.into(), text: text.clone() });
        }
        if self.is_new() || current.tools.iter().any(|tool| !self.segment.tools.contains(tool)) {
            return Some(Entry::Segment(current));
        }
        for (name, farewell) in FAREWELLS {
            if self.told.contains_key(name) && current.context.iter().all(|section| section.name != name) {
                current.context.push(Section { name: name.into(), text: farewell.into() });
            }
        }
        let is_news =
            |section: &Section| section.name != PROMPT_SECTION && self.told.get(&section.name) != Some(&section.text);
        let sections: Vec<Section> = current.system.into_iter().chain(current.context).filter(is_news).collect();
        (!sections.is_empty()).then_some(Entry::Update { sections })
    }

    /// A result for each call that a crash left without one. None is run again.
    pub fn missing_results(&self) -> Vec<Entry> {
        let result = |call: &ToolCall| {
            let text = if self.begun.contains(&call.id) {
                "The call was interrupted after it began, and its outcome is unknown. Check what it did before you repeat it."
            } else {
                "The call was interrupted before it changed anything."
            };
            let content = vec![Content::Text(text.into())];
            let result = ToolResult { call_id: call.id.clone(), name: call.name.clone(), content, is_error: true };
            Entry::ToolResult { result, title: format!("{}: interrupted", call.name), seen: BTreeMap::new() }
        };
        self.unanswered.iter().map(result).collect()
    }

    /// Results are matched to calls by id, and some servers give none, or the same one each time.
    pub fn make_ids_unique(&self, parts: &mut [ReplyPart]) {
        let mut taken = HashSet::new();
        for part in parts {
            let ReplyPart::ToolCall(call) = part else { continue };
            while call.id.is_empty() || self.call_ids.contains(&call.id) || !taken.insert(call.id.clone()) {
                // The one form that every API takes.
                call.id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
            }
        }
    }

    fn push(&mut self, message: Message) {
        self.images.extend(message.images().map(|image| (self.replies, image.clone())));
        self.messages.push(message);
    }

    fn drop_reasoning(&mut self) {
        for message in &mut self.messages {
            if let Message::Assistant(reply) = message {
                reply.parts.retain(|part| !part.is_private());
            }
        }
        self.revision += 1;
    }

    fn begin_segment(&mut self, segment: Segment) {
        for outdated in self.briefings.drain(..).rev() {
            self.messages.remove(outdated);
        }
        self.messages.insert(0, user(Section::join(&segment.context)));
        self.briefings.push(0);
        self.told.clear();
        self.note(&segment.system);
        self.note(&segment.context);
        self.segment = segment;
        self.revision += 1;
    }

    fn note(&mut self, sections: &[Section]) {
        self.told.extend(sections.iter().map(|section| (section.name.clone(), section.text.clone())));
    }
}

fn user(text: String) -> Message {
    Message::User(vec![Content::Text(text)])
}
