//! The session's plan and goal, with the `plan` capability.
//!
//! ```no_run
//! use reeve_plugin::plan::{self, StepStatus};
//!
//! # fn example() -> reeve_plugin::Result<()> {
//! let is_done = plan::steps()?.iter().all(|step| step.status == StepStatus::Completed);
//! # Ok(())
//! # }
//! ```

pub use crate::bindings::tool::reeve::plugin::plan::{
    Goal, GoalStatus, Step, StepStatus, current_goal, end_goal, set_steps, start_goal, steps,
};
