//! The built-in nudge rules.

mod chinese;
mod english;
mod promise;
mod unverified;

use reeve_plugin::Result;
use reeve_plugin::rules::Turn;

use crate::promise::promise;
use crate::unverified::unverified_write;

/// In these modes the model is meant to stop with work ahead of it.
fn may_stop_early(turn: &Turn) -> bool {
    matches!(turn.mode.as_str(), "plan" | "pair")
}

fn plan_open(turn: &Turn, (): ()) -> Result<Option<String>> {
    Ok((!turn.open_steps.is_empty() && !may_stop_early(turn)).then(|| {
        format!(
            "The plan still has open steps: {}.\nDo them, or update the plan and say why they are left.",
            turn.open_steps.join("; ")
        )
    }))
}

reeve_plugin::export_nudge_rules!(unverified_write, plan_open, promise);
