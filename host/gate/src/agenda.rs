//! The session's mode, plan and goal.

use std::sync::atomic::Ordering;

use reeve_policy::Feature;
use reeve_store::StoreError;
use reeve_types::{Agenda, Entry, Goal, GoalStatus, Step, StepStatus, WorkMode, text};

use crate::{Error, ErrorKind, Gate, Pass, Result, lock};

/// These keep a plan and a goal readable, and bound what they add to a request.
const MAX_STEPS: usize = 50;
const STEP_CHARACTERS: usize = 300;
const MAX_OBJECTIVE_BYTES: usize = 8 << 10;

impl Gate {
    pub fn agenda(&self) -> Agenda {
        lock(&self.agenda).clone()
    }

    pub fn work_mode(&self) -> WorkMode {
        lock(&self.agenda).mode
    }

    /// In memory alone.
    pub fn change_agenda<T>(&self, change: impl FnOnce(&mut Agenda) -> T) -> T {
        change(&mut lock(&self.agenda))
    }

    pub fn save_agenda(&self) -> std::result::Result<(), StoreError> {
        let agenda = lock(&self.agenda);
        self.log.append(&[Entry::Agenda(agenda.clone())]).map(drop)
    }

    pub fn set_work_mode(&self, mode: WorkMode) -> std::result::Result<(), String> {
        if mode == WorkMode::Plan || self.work_mode() == WorkMode::Plan {
            self.audit_own(format!("mode:{}", mode.as_str()), &self.workspace, "set")?;
        }
        let before = self.change_agenda(|agenda| std::mem::replace(&mut agenda.mode, mode));
        if mode == WorkMode::Plan && before != mode {
            self.stop_commands();
        }
        Ok(())
    }

    /// In place of any other.
    pub fn start_goal(&self, objective: &str, token_budget: Option<u64>) -> Result<Goal> {
        if !(1..=MAX_OBJECTIVE_BYTES).contains(&objective.trim().len()) {
            return Err(Error::invalid(format!("A goal needs an objective, of at most {MAX_OBJECTIVE_BYTES} bytes.")));
        }
        let mut goal = Goal::default();
        (goal.objective, goal.token_budget) = (text::for_terminal(objective.trim()), token_budget);
        Ok(self.change_agenda(|agenda| agenda.goal.insert(goal).clone()))
    }
}

impl Pass {
    pub async fn agenda(&mut self) -> Result<Agenda> {
        self.use_feature(Feature::Plan, "read").await.map(|()| self.gate.agenda())
    }

    pub async fn set_plan(&mut self, mut steps: Vec<Step>) -> Result<()> {
        self.use_feature(Feature::Plan, "changed").await?;
        steps.iter_mut().for_each(|step| step.text = text::one_line(&step.text.replace('\n', " "), STEP_CHARACTERS));
        if steps.len() > MAX_STEPS || steps.iter().any(|step| step.text.is_empty()) {
            return Err(Error::invalid(format!("A plan has at most {MAX_STEPS} steps, each with a text.")));
        }
        if steps.iter().filter(|step| step.status == StepStatus::InProgress).count() > 1 {
            return Err(Error::invalid("Only one step can be in progress. Mark the others pending or completed."));
        }
        self.gate.change_agenda(|agenda| agenda.plan = steps);
        Ok(())
    }

    pub async fn start_goal(&mut self, objective: &str, token_budget: Option<u64>) -> Result<Goal> {
        self.use_feature(Feature::Plan, "changed").await?;
        // Otherwise a new goal would be a way round the old one's budget and continuations.
        let is_open =
            self.gate.agenda().goal.is_some_and(|goal| matches!(goal.status, GoalStatus::Active | GoalStatus::Paused));
        if is_open || self.gate.has_ended_goal.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Denied, "There is a goal already, which only the user can replace."));
        }
        self.gate.start_goal(objective, token_budget)
    }

    pub async fn end_goal(&mut self, is_complete: bool) -> Result<Goal> {
        self.use_feature(Feature::Plan, "changed").await?;
        self.gate.change_agenda(|agenda| {
            let goal =
                agenda.goal.as_mut().filter(|goal| !matches!(goal.status, GoalStatus::Paused | GoalStatus::Complete));
            let goal = goal.ok_or_else(|| Error::invalid("There is no active goal."))?;
            goal.status = if is_complete { GoalStatus::Complete } else { GoalStatus::Blocked };
            self.gate.has_ended_goal.store(true, Ordering::Relaxed);
            Ok(goal.clone())
        })
    }
}
