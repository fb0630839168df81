//! The status line.

use reeve_engine::admin::dollars;
use reeve_engine::{Goal, GoalStatus, Mode, WorkMode};

use super::Chat;
use crate::look::{ACCENT, BAD, DIM, NOTABLE, PLAIN, STRONG};
use crate::text::{Row, Spans, clipped, span, wrap};
use crate::transcript::Kind;
use crate::words::{self, t};

const SEPARATOR: &str = " · ";
/// The share of the context from which it is shown as a warning.
const CROWDED_PERCENT: u64 = 80;

impl Chat {
    /// The work mode, the goal and the tasks, where there is anything to say of them.
    fn undertakings(&self) -> Spans {
        let (agenda, running) = (self.controls.agenda(), self.tasks.running);
        let mode = (agenda.mode != WorkMode::Default).then(|| t!("status.work", mode = agenda.mode.as_str()));
        let goal = agenda.goal.filter(|goal| goal.status == GoalStatus::Active);
        let goal = goal.map(|goal| t!("status.goal", n = goal.continuations, most = Goal::MAX_CONTINUATIONS));
        let tasks = (running > 0).then(|| t!("status.tasks", n = running));
        let agents = (self.live.agents > 0).then(|| t!("status.agents", n = self.live.agents));
        [mode, goal, tasks, agents].into_iter().flatten().map(|text| span(text, STRONG)).collect()
    }

    /// On as many rows as it takes.
    pub(super) fn status(&self, width: usize) -> Vec<Row> {
        if self.quits_until.is_some() {
            let warning =
                t!(if self.tasks.running > 0 { "status.quit_tasks" } else { "status.quit" }, n = self.tasks.running);
            return vec![clipped([span(format!("  {warning}"), NOTABLE)], width)];
        }
        let (totals, mode) = (self.controls.totals(), self.controls.authority().mode);
        let spent = totals.session();
        let percent = self.model.window.map(|window| totals.context.saturating_mul(100) / window.max(1));
        let context = percent.map_or_else(|| words::count(totals.context), |percent| format!("{percent}%"));
        let mut parts = vec![
            span(
                self.model.name.clone() + &self.model.effort.map(|effort| format!(" {effort}")).unwrap_or_default(),
                ACCENT,
            ),
            span(mode.to_string(), if mode == Mode::Allow { NOTABLE } else { DIM }),
        ];
        parts.extend(self.undertakings());
        parts.extend(
            self.sandbox.map(|name| if name == "none" { span(t!("status.no_sandbox"), BAD) } else { span(name, DIM) }),
        );
        parts.push(span(
            t!("status.context", used = context),
            if percent >= Some(CROWDED_PERCENT) { NOTABLE } else { DIM },
        ));
        parts.push(span(format!("↑{} ↓{}", words::count(spent.usage.input), words::count(spent.usage.output)), DIM));
        parts.extend(spent.cost.map(|cost| span(dollars(cost), DIM)));
        for (kind, key) in [(Kind::Reasoning, "status.reasoning"), (Kind::Call, "status.output")] {
            parts.extend(self.transcript.is_unfolded(kind).then(|| span(t!(key), DIM)));
        }

        let mut rows: Vec<(Spans, usize)> = Vec::new();
        for part in parts {
            let needed = wrap::width(&part.content) + wrap::width(SEPARATOR);
            match rows.last_mut().filter(|(_, used)| used + needed <= width) {
                Some((row, used)) => {
                    row.extend([span(SEPARATOR, DIM), part]);
                    *used += needed;
                }
                None => rows.push((vec![span("  ", PLAIN), part], needed - 1)),
            }
        }
        rows.into_iter().map(|(row, _)| clipped(row, width)).collect()
    }
}
