//! The figures side by side, judged, and as Markdown.

use std::fmt::{self, Display, Formatter};

use crate::targets::{Measured, ROWS, Target, number};
use crate::verdict;

/// Reeve comes first, here and in each line.
pub struct Table {
    pub agents: Vec<String>,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub name: &'static str,
    pub figures: Vec<f64>,
    target: Target,
}

impl Table {
    pub fn new(agents: Vec<String>, measured: &[Measured]) -> Self {
        let lines = ROWS.iter().filter_map(|row| {
            let figures = measured.iter().map(row.figure).collect::<Option<_>>()?;
            Some(Line { name: row.name, figures, target: row.target })
        });
        Self { agents, lines: lines.collect() }
    }

    pub fn all_hold(&self) -> bool {
        self.lines.iter().all(|line| line.holds() != Some(false))
    }
}

impl Line {
    /// Of Reeve's figure to the best other's, where less is better and that is not zero.
    pub fn ratio(&self) -> Option<f64> {
        let best = self.figures[1..].iter().copied().reduce(f64::min)?;
        (best > 0.0 && !matches!(self.target, Target::None)).then(|| self.figures[0] / best)
    }

    fn holds(&self) -> Option<bool> {
        match self.target {
            Target::Relative { ratio, .. } => Some(self.ratio().is_some_and(|measured| measured <= ratio)),
            Target::AtMost(limit) => Some(self.figures[0] <= limit),
            Target::None => None,
        }
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "| | {} | Reeve to the best other | Target | |", self.agents.join(" | "))?;
        writeln!(out, "|---|{}---|", "--:|".repeat(self.agents.len() + 2))?;
        for line in &self.lines {
            let figures = Vec::from_iter(line.figures.iter().copied().map(number)).join(" | ");
            let ratio = line.ratio().map(|ratio| format!("{ratio:.3}")).unwrap_or_default();
            let target = match line.target {
                Target::Relative { ratio, .. } => format!("{ratio:.3}"),
                Target::AtMost(limit) => format!("at most {}", number(limit)),
                Target::None => String::new(),
            };
            writeln!(out, "| {} | {figures} | {ratio} | {target} | {} |", line.name, line.holds().map_or("", verdict))?;
        }
        Ok(())
    }
}
