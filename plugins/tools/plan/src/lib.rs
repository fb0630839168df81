//! `update_plan` and `goal`.

mod goal;

use reeve_plugin::plan::{self, Step, StepStatus};
use reeve_plugin::{Arguments, Output, Result};

use crate::goal::goal;

#[derive(Arguments)]
struct Update {
    #[argument(alias = "steps", alias = "todos")]
    plan: Vec<Item>,
}

#[derive(Arguments)]
struct Item {
    #[argument(alias = "text", alias = "content", alias = "title")]
    step: String,
    status: Status,
}

#[derive(Arguments)]
enum Status {
    Pending,
    InProgress,
    Completed,
}

fn update_plan(Update { plan }: Update) -> Result<Output> {
    let step = |Item { step: text, status }| {
        let status = match status {
            Status::Pending => StepStatus::Pending,
            Status::InProgress => StepStatus::InProgress,
            Status::Completed => StepStatus::Completed,
        };
        Step { text, status, extra: None }
    };
    let steps: Vec<Step> = plan.into_iter().map(step).collect();
    plan::set_steps(&steps)?;
    let done = steps.iter().filter(|step| step.status == StepStatus::Completed).count();
    let now = steps.iter().find(|step| step.status == StepStatus::InProgress);
    let now = now.map(|step| format!("; now: {}", step.text)).unwrap_or_default();
    Ok(match steps.len() {
        0 => Output::new("Cleared the plan", "The plan is cleared."),
        all => Output::new(format!("Plan: {done} of {all} done{now}"), format!("{done} of {all} steps are completed.")),
    })
}

reeve_plugin::export_tools!(update_plan, goal);
