//! `/goal`.

use reeve_engine::{Goal, GoalStatus, WorkMode};

use super::{facts, first_word, misused, told};
use crate::chat::{Chat, Outcome, goal_news};
use crate::words::t;

/// The model has the objective from its briefing.
const RESUMING_PROMPT: &str = "Go on with the goal.";

pub fn goal(chat: &mut Chat, arguments: &str) -> Outcome {
    match (arguments, chat.controls.agenda().goal) {
        ("", None) => chat.transcript.say(&t!("goal.none")),
        ("", Some(goal)) => return show(chat, &goal),
        ("pause" | "resume" | "clear", None) => return Err(t!("goal.none")),
        ("clear", Some(_)) => {
            chat.controls.clear_goal().map_err(told)?;
            chat.goal_news = None;
            chat.transcript.say(&t!("goal.cleared"));
        }
        ("pause", Some(goal)) if goal.status == GoalStatus::Active => set_active(chat, false)?,
        ("pause", Some(goal)) => chat.transcript.say(&goal_news(&goal)),
        ("resume", Some(goal)) if goal.status == GoalStatus::Complete => return Err(t!("goal.is_over")),
        // A turn that is under way takes it up after its answer.
        ("resume", Some(_)) if chat.work.as_ref().is_some_and(|work| work.can_be_steered()) => set_active(chat, true)?,
        _ if chat.work.is_some() => parse(arguments).map(|_| chat.put_off("goal", arguments))?,
        ("resume", Some(_)) => {
            let turn = chat.turn_for_command(RESUMING_PROMPT)?;
            chat.controls.set_goal_active(true).map_err(told)?;
            pursue(chat, turn);
        }
        _ => {
            let (objective, budget) = parse(arguments)?;
            let turn = chat.turn_for_command(objective)?;
            chat.controls.start_goal(objective, budget).map_err(told)?;
            pursue(chat, turn);
        }
    }
    Ok(())
}

/// The objective, and any budget.
fn parse(arguments: &str) -> Result<(&str, Option<u64>), String> {
    let (budget, objective) = match first_word(arguments) {
        ("--budget", rest) => first_word(rest),
        (word, rest) if let Some(budget) = word.strip_prefix("--budget=") => (budget, rest),
        (word, _) if word.starts_with("--") => return Err(misused("goal")),
        _ => return Ok((arguments, None)),
    };
    if objective.is_empty() {
        return Err(misused("goal"));
    }
    Ok((objective, Some(tokens(budget).ok_or_else(|| t!("goal.bad_budget", text = budget))?)))
}

fn tokens(text: &str) -> Option<u64> {
    let scaled = |(signs, unit)| Some((text.strip_suffix::<[char; 2]>(signs)?, unit));
    let (digits, unit) =
        [(['k', 'K'], 1000), (['m', 'M'], 1_000_000)].into_iter().find_map(scaled).unwrap_or((text, 1));
    digits.parse::<u64>().ok()?.checked_mul(unit).filter(|tokens| *tokens > 0)
}

fn set_active(chat: &mut Chat, is_active: bool) -> Outcome {
    chat.controls.set_goal_active(is_active).map_err(told)?;
    chat.goal_news = chat.controls.agenda().goal.as_ref().map(goal_news);
    chat.goal_news.iter().for_each(|news| chat.transcript.say(news));
    Ok(())
}

fn pursue(chat: &mut Chat, turn: reeve_engine::Turn) {
    // Read before the turn can change it.
    let agenda = chat.controls.agenda();
    chat.start_for_command(turn);
    chat.goal_news = None;
    agenda.goal.iter().for_each(|goal| chat.note_goal(goal));
    if matches!(agenda.mode, WorkMode::Plan | WorkMode::Pair) {
        chat.transcript.warn(&t!("goal.not_pursued", mode = agenda.mode.as_str()));
    }
}

pub fn state(goal: &Goal) -> String {
    match goal.status {
        GoalStatus::Active => t!("goal.active"),
        GoalStatus::Complete => t!("goal.complete"),
        GoalStatus::Blocked => t!("goal.blocked"),
        GoalStatus::Exhausted => t!("goal.exhausted"),
        _ => t!("goal.paused"),
    }
}

fn show(chat: &mut Chat, goal: &Goal) -> Outcome {
    let of = |used: u64, most: u64| t!("goal.of", used = used, most = most);
    let rows = [
        ("facts.goal", goal.objective.clone()),
        ("goal.state", state(goal)),
        ("goal.continuations", of(goal.continuations.into(), Goal::MAX_CONTINUATIONS.into())),
        ("goal.tokens", goal.token_budget.map_or(goal.tokens_used.to_string(), |most| of(goal.tokens_used, most))),
    ];
    facts(chat, rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_is_a_positive_count_that_fits() {
        assert_eq!(["7", "50k", "2M"].map(tokens), [7, 50_000, 2_000_000].map(Some));
        assert_eq!(["", "k", "0", "-1", "1.5k", "18446744073709551615k", "五"].map(tokens), [None; 7]);
    }
}
