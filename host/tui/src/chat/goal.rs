//! The goal, in words.

use reeve_engine::{Goal, GoalStatus};
use reeve_types::text::one_line;

use super::Chat;
use crate::words::t;

const OBJECTIVE_CHARACTERS: usize = 200;

/// Where it stands, and what the user can do about that.
pub fn goal_news(goal: &Goal) -> String {
    let objective = one_line(&goal.objective.replace('\n', " "), OBJECTIVE_CHARACTERS);
    let key = match goal.status {
        GoalStatus::Active if goal.continuations > 0 => "goal.goes_on",
        GoalStatus::Active => "goal.is_active",
        GoalStatus::Complete => "goal.is_complete",
        GoalStatus::Blocked => "goal.is_blocked",
        GoalStatus::Exhausted => "goal.is_exhausted",
        _ => "goal.is_paused",
    };
    t!(key, objective = objective, n = goal.continuations, most = Goal::MAX_CONTINUATIONS)
}

impl Chat {
    /// A turn also announces what a command has changed, and that is not told twice.
    pub fn note_goal(&mut self, goal: &Goal) {
        let news = goal_news(goal);
        if self.goal_news.as_ref() != Some(&news) {
            self.transcript.note(&news);
            self.goal_news = Some(news);
        }
    }

    /// What a session that is opened was left with.
    pub(super) fn take_up_agenda(&mut self) {
        let agenda = self.controls.agenda();
        self.goal_news = None;
        agenda.goal.iter().filter(|goal| goal.status != GoalStatus::Complete).for_each(|goal| {
            // It is not being continued now, however often it was.
            let mut goal = goal.clone();
            goal.continuations = 0;
            self.note_goal(&goal);
        });
        self.set_plan(agenda.plan);
    }
}
