//! `/help`.

use super::{COMMANDS, find};
use crate::chat::{Chat, Outcome};
use crate::look::{ACCENT, PLAIN, STRONG};
use crate::text::{Item, Wrap, lines};
use crate::words::t;

const KEYS: [(&str, &str); 14] = [
    ("Enter", "keys.send"),
    ("Shift+Enter, Ctrl+J", "keys.newline"),
    ("Tab", "keys.queue"),
    ("Alt+↑", "keys.unqueue"),
    ("Esc", "keys.stop"),
    ("↑ ↓, Ctrl+R", "keys.history"),
    ("@", "keys.mention"),
    ("!, !!", "keys.shell"),
    ("Ctrl+G", "keys.editor"),
    ("Ctrl+V", "keys.image"),
    ("Ctrl+T", "keys.reasoning"),
    ("Ctrl+O", "keys.output"),
    ("PgUp, PgDn", "keys.scroll"),
    ("Ctrl+C", "keys.quit"),
];

pub fn help(chat: &mut Chat, name: &str) -> Outcome {
    let mut items = Vec::new();
    if name.is_empty() {
        let commands = COMMANDS.iter().map(|command| [format!("/{}", command.name), command.summary()]);
        items.extend([Item::words(t!("help.commands"), STRONG), Item::columns([ACCENT, PLAIN], commands)]);
        if chat.has_screen() {
            let keys = Item::columns([ACCENT, PLAIN], KEYS.map(|(keys, meaning)| [keys.into(), t!(meaning)]));
            items.extend([Item::blank(), Item::words(t!("help.keys"), STRONG), keys]);
        }
    } else {
        let command = find(name.trim_start_matches('/'))?;
        items.push(Item::words(command.usage(), STRONG.patch(ACCENT)));
        items.extend(lines(&t!(&format!("commands.{}.help", command.name)), PLAIN, Wrap::Words));
    }
    chat.transcript.answer(items);
    Ok(())
}
