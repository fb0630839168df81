//! `/mode` and `/plan`: how the model works, which is not what it may do.

use reeve_engine::{Mode, WorkMode};

use super::told;
use crate::chat::{Chat, Outcome, whole_plan};
use crate::picker::{Choice, Picker};
use crate::words::t;

fn meaning(mode: WorkMode) -> String {
    match mode {
        WorkMode::Plan => t!("work.plan"),
        WorkMode::Execute => t!("work.execute"),
        WorkMode::Pair => t!("work.pair"),
        _ => t!("work.default"),
    }
}

pub fn describe(mode: WorkMode) -> String {
    t!("mode.described", mode = mode.as_str(), meaning = meaning(mode))
}

pub fn mode(chat: &mut Chat, name: &str) -> Outcome {
    if name.parse::<Mode>().is_ok() {
        return Err(t!("work.is_approval", name = name));
    }
    if !name.is_empty() {
        return set(chat, name.parse().map_err(|_| t!("work.unknown", name = name))?);
    }
    let (now, mut modes) = (chat.controls.agenda().mode, WorkMode::ALL);
    modes.sort_by_key(|mode| *mode != now);
    if !chat.has_screen() {
        chat.transcript.say(&t!("work.now", mode = describe(now)));
    }
    let choices = modes.map(|mode| Choice::new(mode.as_str(), meaning(mode)));
    chat.pick(Picker::new(t!("work.title"), choices.into()), mode);
    Ok(())
}

fn set(chat: &mut Chat, mode: WorkMode) -> Outcome {
    chat.controls.set_work_mode(mode).map_err(told)?;
    let mut said = vec![t!("work.now", mode = describe(mode))];
    said.extend((mode == WorkMode::Plan).then(|| t!("work.leave_plan")));
    said.extend(chat.session.is_none().then(|| t!("work.next_turn")));
    chat.transcript.say(&said.join("\n"));
    Ok(())
}

pub fn plan(chat: &mut Chat, prompt: &str) -> Outcome {
    let agenda = chat.controls.agenda();
    match prompt {
        "" => set(chat, WorkMode::Plan)?,
        "off" if agenda.mode == WorkMode::Plan => set(chat, WorkMode::Default)?,
        "off" => chat.transcript.say(&t!("work.now", mode = describe(agenda.mode))),
        "show" | "clear" if agenda.plan.is_empty() => chat.transcript.say(&t!("plan.none")),
        "show" => chat.transcript.answer(whole_plan(&agenda.plan)),
        "clear" => {
            chat.controls.clear_plan().map_err(told)?;
            chat.set_plan(Vec::new());
            chat.transcript.say(&t!("plan.cleared"));
        }
        _ if chat.work.is_some() => chat.put_off("plan", prompt),
        _ => {
            let turn = chat.turn_for_command(prompt)?;
            chat.controls.set_work_mode(WorkMode::Plan).map_err(told)?;
            chat.start_for_command(turn);
        }
    }
    Ok(())
}
