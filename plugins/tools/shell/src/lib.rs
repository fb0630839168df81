//! `shell_exec` and `task`.

mod capture;
mod exec;
mod report;
mod task;

use crate::exec::shell_exec;
use crate::task::task;

reeve_plugin::export_tools!(shell_exec, task);
