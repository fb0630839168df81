//! What goes with the next message, and what waits to be sent.

use std::io::Read;

use reeve_engine::Attachment;

use super::{misused, told, unquoted};
use crate::chat::{Chat, Errand, Outcome};
use crate::clipboard;
use crate::composer::{Chip, Content};
use crate::look::{DIM, PLAIN};
use crate::text::Item;
use crate::words::t;

/// An end to a file that has none. A real one is scaled down anyway.
const IMAGE_BYTES: u64 = 64 << 20;

pub fn mention(chat: &mut Chat, path: &str) -> Outcome {
    let path = unquoted(path.trim_start_matches('@'));
    chat.composer.editor.insert(&if path.contains(' ') { format!("@\"{path}\" ") } else { format!("@{path}") });
    Ok(())
}

pub fn image(chat: &mut Chat, path: &str) -> Outcome {
    let attach = |chat: &mut Chat, attachment: Result<Attachment, String>| {
        let attachment = attachment?;
        let name = attachment.name().rsplit('/').next().unwrap_or_default();
        chat.composer.attach(Chip { label: t!("chip.image", name = name), content: Content::Attachment(attachment) });
        Ok(())
    };
    if path.is_empty() {
        let read = async {
            let bytes = clipboard::image().await.ok_or_else(|| t!("image.no_clipboard"))?;
            tokio::task::block_in_place(|| Attachment::image("clipboard", bytes).map_err(told))
        };
        chat.spawn(read, attach);
        return Ok(());
    }
    let name = unquoted(path);
    let from_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let (file, mut bytes) = (from_home.unwrap_or(chat.controls.workspace().join(&name)), Vec::new());
    if !file.is_file() {
        return Err(t!("image.missing", path = file.display()));
    }
    let read = std::fs::File::open(&file).and_then(|file| file.take(IMAGE_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| format!("{}: {error}", file.display()))?;
    attach(chat, Attachment::image(name, bytes).map_err(told))
}

pub fn detach(chat: &mut Chat, number: &str) -> Outcome {
    let number = (!matches!(number, "" | "all")).then(|| number.parse()).transpose().map_err(|_| misused("detach"))?;
    match &chat.composer.detach(number)[..] {
        [] => return Err(t!("chip.none")),
        labels => chat.transcript.say(&t!("chip.detached", labels = labels.join(", "))),
    }
    Ok(())
}

pub fn editor(chat: &mut Chat, _: &str) -> Outcome {
    chat.errands.push(Errand::Edit);
    Ok(())
}

pub fn queue(chat: &mut Chat, what: &str) -> Outcome {
    match what {
        "" => {}
        "clear" => chat.queue.clear(),
        "edit" => _ = chat.take_back_messages(),
        number => {
            let index = number
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1))
                .ok_or_else(|| misused("queue"))?;
            chat.queue.remove(index).ok_or_else(|| t!("queue.missing", number = number))?;
        }
    }
    let rows = chat.queue.iter().zip(1..).map(|(draft, number)| [format!("{number}."), draft.shown()]);
    let list =
        if chat.queue.is_empty() { Item::words(t!("queue.empty"), PLAIN) } else { Item::columns([DIM, PLAIN], rows) };
    chat.transcript.answer(vec![list]);
    Ok(())
}
