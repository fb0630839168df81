//! `/review`.

use reeve_engine::admin::{Reviewed, review_prompt};

use super::{first_word, misused, told};
use crate::chat::{Chat, Outcome};

pub fn review(chat: &mut Chat, arguments: &str) -> Outcome {
    let since = |(base, focus)| (Reviewed::Since(base), focus);
    let (reviewed, focus) = match first_word(arguments) {
        ("--staged", focus) => (Reviewed::Staged, focus),
        ("--base", rest) => since(first_word(rest)),
        (word, focus) if let Some(base) = word.strip_prefix("--base=") => since((base, focus)),
        _ => (Reviewed::Uncommitted, arguments),
    };
    let lacks_base = matches!(reviewed, Reviewed::Since(base) if base.is_empty() || base.starts_with('-'));
    // A flag that came late would otherwise be taken for the focus, and the wrong changes reviewed.
    let has_late_flag = focus.split_whitespace().any(|word| matches!(word, "--staged" | "--base"));
    if lacks_base || has_late_flag || focus.starts_with("--") {
        return Err(misused("review"));
    }
    let prompt = review_prompt(chat.controls.workspace(), reviewed, focus).map_err(told)?;
    let mut turn = chat.turn_for_command(&prompt)?;
    turn.is_read_only = true;
    chat.start_for_command(turn);
    Ok(())
}
