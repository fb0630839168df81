//! `goal`.

use reeve_plugin::plan::{self, Goal, GoalStatus};
use reeve_plugin::{Arguments, Output, Result};

#[derive(Arguments)]
pub struct Request {
    action: Action,
    /// For set: what must be true at the end.
    objective: Option<String>,
    /// For set, if the user gave one.
    token_budget: Option<u64>,
}

#[derive(Arguments)]
enum Action {
    Get,
    Set,
    Complete,
    Blocked,
}

pub fn goal(Request { action, objective, token_budget }: Request) -> Result<Output> {
    let goal = match action {
        Action::Get => plan::current_goal()?,
        Action::Set => Some(plan::start_goal(&objective.unwrap_or_default(), token_budget.filter(|most| *most > 0))?),
        Action::Complete => Some(plan::end_goal(true)?),
        Action::Blocked => Some(plan::end_goal(false)?),
    };
    let Some(Goal { objective, status, token_budget, tokens_used, continuations, .. }) = goal else {
        return Ok(Output::new("No goal", "There is no goal."));
    };
    let status = match status {
        GoalStatus::Active => "active",
        GoalStatus::Complete => "complete",
        GoalStatus::Blocked => "blocked",
        GoalStatus::Exhausted => "out of budget",
        GoalStatus::Paused | GoalStatus::Other(_) => "paused",
    };
    let budget = token_budget.map(|most| format!(" of {most}")).unwrap_or_default();
    Ok(Output::new(
        format!("Goal {status}: {objective}"),
        format!(
            "The goal is {status}: {objective}\nUsed: {tokens_used}{budget} tokens, {continuations} continuations."
        ),
    ))
}
