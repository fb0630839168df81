//! Another agent, run by a shell command as the user would run it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use anyhow::{Result, ensure};
use reeve_types::text;

use super::{Assignment, Work};
use crate::process;
use crate::spend::Spend;

pub struct OtherAgent {
    pub first: String,
    /// For the later turns of a session.
    pub later: Option<String>,
    pub timeout: Duration,
}

impl OtherAgent {
    /// The rest of the command may hold a key, and so stays out of reports.
    pub fn program(&self) -> String {
        let words = shlex::split(&self.first).unwrap_or_default();
        words.into_iter().find(|word| !word.contains('=')).unwrap_or("sh".into())
    }

    pub async fn work(&self, assignment: &Assignment<'_>) -> Result<Work> {
        let (mut work, session) = (Work::default(), random_uuid());
        for (number, turn) in (1..).zip(&assignment.task.turns) {
            let usage = assignment.folder.join(format!("usage-{number}.json"));
            let mut command = Command::new("sh");
            command.arg("-c").arg(self.later.as_ref().filter(|_| number > 1).unwrap_or(&self.first));
            command.current_dir(assignment.workspace()).env("EVAL_PROMPT", &turn.prompt).env("EVAL_SESSION", &session);
            command.env("EVAL_TURN", number.to_string()).env("EVAL_USAGE", &usage);
            let finished = process::run(command, &turn.prompt, self.timeout).await?;
            assignment.keep_output(number, &finished)?;
            ensure!(!matches!(finished.code(), Some(126 | 127)), "the agent does not start: {}", finished.summary());
            let (spend, fault) = match read_usage(&usage) {
                Ok(spend) => (spend, None),
                Err(error) => (Spend::default(), Some(format!("$EVAL_USAGE cannot be read: {error}"))),
            };
            work.add(number, spend, (finished.code() != Some(0)).then(|| finished.summary()).or(fault));
        }
        Ok(work)
    }
}

fn read_usage(path: &Path) -> Result<Spend> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Spend::default()),
        read => Ok(serde_json::from_str(&text::decode(&read?))?),
    }
}

/// Some agents take no other form of a session's id.
fn random_uuid() -> String {
    let hex = |digits| (0..digits).map(|_| fastrand::digit(16)).collect::<String>();
    format!("{}-{}-4{}-8{}-{}", hex(8), hex(4), hex(3), hex(3), hex(12))
}
