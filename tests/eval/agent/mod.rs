//! Whoever does the tasks.

mod command;
mod providers;
mod reeve;
mod scripted;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::command::OtherAgent;
pub use self::providers::Providers;
pub use self::reeve::Reeve;
use crate::process::Finished;
use crate::spend::Spend;
use crate::task::Task;
use crate::toolchain::Toolchain;

pub enum Agent {
    Scripted(Reeve),
    Model { reeve: Reeve, model: String },
    Other(OtherAgent),
}

/// One task, and where it is done.
pub struct Assignment<'a> {
    pub task: &'a Task,
    pub toolchain: Option<&'a Toolchain>,
    /// Holds the workspace, and beside it whatever else the attempt leaves.
    pub folder: &'a Path,
}

#[derive(Default)]
pub struct Work {
    pub spend: Spend,
    /// What went wrong on the way. The judge alone says whether the task is done.
    pub troubles: Vec<String>,
}

impl Agent {
    pub fn name(&self) -> String {
        match self {
            Self::Scripted(_) => "Reeve with the scripted model".into(),
            Self::Model { model, .. } => format!("Reeve with {model}"),
            Self::Other(other) => format!("the command `{}`", other.program()),
        }
    }

    pub fn is_scripted(&self) -> bool {
        matches!(self, Self::Scripted(_))
    }

    /// Fails if the agent cannot work at all, which says nothing of how good it is.
    pub async fn work(&self, assignment: &Assignment<'_>) -> Result<Work> {
        match self {
            Self::Scripted(reeve) => scripted::work(reeve, assignment).await,
            Self::Model { reeve, model } => reeve.work(assignment, &["--model", model]).await,
            Self::Other(other) => other.work(assignment).await,
        }
    }
}

impl Assignment<'_> {
    pub fn workspace(&self) -> PathBuf {
        self.folder.join("work")
    }

    fn keep_output(&self, turn: usize, finished: &Finished) -> Result<()> {
        Ok(fs::write(self.folder.join(format!("turn-{turn}.log")), finished.transcript())?)
    }
}

impl Work {
    /// Turns count from 1.
    fn add(&mut self, turn: usize, spend: Spend, trouble: Option<String>) {
        self.spend = if turn == 1 { spend } else { self.spend.then(spend) };
        self.troubles.extend(trouble.map(|trouble| format!("turn {turn}: {trouble}")));
    }
}
