//! `/config` and `/markdown`.

use reeve_engine::Config;
use reeve_engine::admin::{ConfigFile, Setting};

use super::{misused, told};
use crate::chat::{Chat, Errand, Outcome};
use crate::look::{DIM, PLAIN};
use crate::text::Item;
use crate::transcript::Kind;
use crate::words::{self, t};

pub fn config(chat: &mut Chat, arguments: &str) -> Outcome {
    let (key, value) = arguments.split_once([' ', '=']).unwrap_or((arguments, ""));
    let value = value.trim_start_matches([' ', '=']);
    if !value.is_empty() {
        let file = ConfigFile::locate(chat.launch.overrides.config_file.as_deref()).map_err(told)?;
        file.set(key, value).map_err(told)?;
    }
    let config = chat.launch.load().map_err(told)?;
    let settings = config.values(Some(key).filter(|key| !key.is_empty())).map_err(told)?;
    if settings.is_empty() {
        Config::check_key(key).map_err(told)?;
        chat.transcript.say(&t!("config.unset", key = key));
        return Ok(());
    }
    let row = |Setting { key, value, source }| [format!("{key} = {value}"), words::with_tilde(source.as_ref())];
    chat.transcript.answer(vec![Item::columns([PLAIN, DIM], settings.into_iter().map(row))]);
    match key {
        _ if value.is_empty() => {}
        "language" => words::set_language(config.language()),
        "chat.theme" => chat.errands.push(Errand::Theme(config.chat().theme)),
        _ if key.starts_with("chat.") => chat.transcript.note(&t!("config.next_start")),
        _ => chat.transcript.note(&t!("config.next_session")),
    }
    Ok(())
}

pub fn markdown(chat: &mut Chat, switch: &str) -> Outcome {
    let was_rendered = !chat.transcript.is_unfolded(Kind::Reply);
    let is_rendered = match switch {
        "" => !was_rendered,
        "on" => true,
        "off" => false,
        _ => return Err(misused("markdown")),
    };
    if is_rendered != was_rendered {
        chat.toggle(Kind::Reply);
    }
    chat.transcript.say(&if is_rendered { t!("reply.rendered") } else { t!("reply.source") });
    Ok(())
}
