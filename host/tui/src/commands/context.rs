//! `/context`, `/compact` and `/init`.

use reeve_engine::Event;
use reeve_engine::admin::{INIT_PROMPT, Part};
use reeve_types::text::one_line;

use super::told;
use crate::chat::{Chat, Outcome};
use crate::look::{DIM, NOTABLE, PLAIN};
use crate::message::Message;
use crate::text::Item;
use crate::words::{self, t};

const NAME_CHARACTERS: usize = 60;
const PARTS: [&str; 20] = [
    "context.parts.prompt",
    "context.parts.instructions",
    "context.parts.tools",
    "context.parts.environment",
    "context.parts.authority",
    "context.parts.deferred_tools",
    "context.parts.mode",
    "context.parts.goal",
    "context.parts.rules",
    "context.parts.memory",
    "context.parts.skills",
    "context.parts.loaded_skills",
    "context.parts.plugin_instructions",
    "context.parts.mcp_servers",
    "context.parts.resident",
    "context.parts.summary",
    "context.parts.additions",
    "context.parts.messages",
    "context.parts.replies",
    "context.parts.results",
];
const ADVICE: [&str; 4] =
    ["context.advice.rules", "context.advice.memory", "context.advice.skills", "context.advice.resident"];

pub fn compact(chat: &mut Chat, focus: &str) -> Outcome {
    chat.compact(focus)
}

pub fn init(chat: &mut Chat, wishes: &str) -> Outcome {
    let turn = chat.turn_for_command(format!("{INIT_PROMPT}\n{wishes}").trim_end())?;
    chat.start_for_command(turn);
    Ok(())
}

pub fn context(chat: &mut Chat, _: &str) -> Outcome {
    let (events, received) = std::sync::mpsc::channel::<Event>();
    let manifest = chat.idle_session()?.manifest(move |event| drop(events.send(event))).map_err(told)?;
    let all = || manifest.parts.iter().chain([&manifest.resident]).chain(&manifest.conversation);
    let row = |name: String, part: &Part| {
        let over = part.soft_limit.filter(|_| part.advice.is_some()).map(|bytes| t!("context.over", kib = bytes >> 10));
        [
            name,
            t!("context.bytes", n = format!("{:7}", part.bytes)),
            t!("context.tokens", n = format!("{:6}", part.tokens)),
            over.unwrap_or_default(),
        ]
    };
    let rows = |part: &Part| {
        // All the rest would not fit a screen.
        let files = part
            .parts
            .iter()
            .filter(|_| part.name == "rules")
            .map(|file| row(format!("  {}", one_line(&file.name, NAME_CHARACTERS)), file));
        Vec::from_iter([row(worded(&PARTS, part).unwrap_or(part.name.clone()), part)].into_iter().chain(files))
    };
    let used = words::count(manifest.tokens);
    let outlook = match manifest.window.zip(manifest.threshold) {
        Some((window, threshold)) => {
            t!("context.of_window", used = used, window = words::count(window), threshold = words::count(threshold))
        }
        None => t!("context.no_window", used = used),
    };
    let advice = all().filter_map(|part| {
        part.advice.map(|advice| Item::words(worded(&ADVICE, part).unwrap_or(advice.into()), NOTABLE))
    });
    let items = [
        Item::columns([PLAIN, DIM, DIM, NOTABLE], all().filter(|part| part.tokens > 0).flat_map(rows)),
        Item::words(outlook, PLAIN),
    ];
    chat.transcript.answer(items.into_iter().chain(advice).collect());
    received.into_iter().for_each(|event| chat.handle(Message::Event(event)));
    Ok(())
}

/// `None` for a part that only the engine has words for.
fn worded(keys: &[&str], part: &Part) -> Option<String> {
    keys.iter().find(|key| key.rsplit('.').next() == Some(&part.name)).map(|key| t!(key))
}
