//! Forking, archiving and deleting the present session.

use reeve_engine::admin::{self, Speaker, moment};
use reeve_engine::{SessionChoice, SessionId, Sessions};
use reeve_types::text::one_line;

use super::{misused, told};
use crate::chat::{Chat, Outcome};
use crate::composer::Draft;
use crate::picker::{Choice, Picker};
use crate::words::t;

const PROMPT_CHARACTERS: usize = 70;

fn stored(chat: &Chat) -> Result<(Sessions, SessionId), String> {
    match () {
        () if chat.launch.options.ephemeral => Err(t!("session.not_stored")),
        () if chat.controls.totals().turns == 0 => Err(t!("session.empty")),
        () => Ok((Sessions::open().map_err(told)?, chat.controls.id().clone())),
    }
}

pub fn fork(chat: &mut Chat, title: &str) -> Outcome {
    let (sessions, id) = stored(chat)?;
    let copy = sessions.fork(&id, None).map_err(told)?;
    chat.switch_session(SessionChoice::Resume(copy.id.to_string()))?;
    if title.is_empty() { Ok(()) } else { super::session::rename(chat, title) }
}

pub fn backtrack(chat: &mut Chat, number: &str) -> Outcome {
    let (sessions, id) = stored(chat)?;
    let mut prompts = admin::remarks(&sessions, &id).map_err(told)?;
    prompts.retain(|remark| remark.kind == Speaker::User);
    prompts.dedup_by_key(|remark| remark.turn);
    if number.is_empty() {
        let choice = |prompt: &admin::Remark| {
            let label = format!("{} {}", prompt.turn, one_line(&prompt.text, PROMPT_CHARACTERS));
            Choice::new(label, moment(prompt.time)).worth(prompt.turn.to_string())
        };
        let picker = Picker::new(t!("session.backtrack"), prompts.iter().rev().map(choice).collect());
        chat.pick(picker, |chat, number| super::run(chat, "backtrack", number));
        return Ok(());
    }
    let turn: u32 = number.parse().map_err(|_| misused("backtrack"))?;
    let prompt =
        prompts.iter().find(|prompt| prompt.turn == turn).ok_or_else(|| t!("session.no_turn", n = prompts.len()))?;
    chat.switch_session(match turn {
        1 => SessionChoice::New,
        _ => SessionChoice::Resume(sessions.fork(&id, Some(turn)).map_err(told)?.id.to_string()),
    })?;
    chat.transcript.say(&t!("session.backtracked", n = turn, id = id));
    if chat.has_screen() {
        chat.composer.restore(&Draft::of(&crate::composer::clean(&prompt.text)));
    }
    Ok(())
}

pub fn archive(chat: &mut Chat, _: &str) -> Outcome {
    let (sessions, id) = stored(chat)?;
    sessions.set_archived(&id, true).map_err(told)?;
    chat.switch_session(SessionChoice::New)?;
    chat.transcript.say(&t!("session.archived", id = id));
    Ok(())
}

pub fn delete(chat: &mut Chat, confirmation: &str) -> Outcome {
    let (_, id) = stored(chat)?;
    match confirmation {
        "--yes" => {}
        "" if chat.has_screen() => {
            let choices = vec![
                Choice::new(t!("session.keep"), "").worth(""),
                Choice::new(t!("session.delete"), "").worth("--yes"),
            ];
            chat.pick(Picker::new(t!("session.delete_title"), choices), |chat, answer| {
                if answer.is_empty() { Ok(()) } else { super::run(chat, "delete", answer) }
            });
            return Ok(());
        }
        "" => return Err(t!("session.delete_how")),
        _ => return Err(misused("delete")),
    }
    let left = chat.controls.clone();
    chat.leave_session(SessionChoice::New)?;
    chat.spawn_blocking(
        move || left.delete(),
        move |chat, deleted| deleted.map(|()| chat.transcript.say(&t!("session.deleted", id = id))).map_err(told),
    );
    Ok(())
}
