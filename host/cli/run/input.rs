//! The prompt and its attachments.

use std::io::{self, IsTerminal};
use std::path::Path;

use reeve_engine::Turn;

use super::Arguments;
use crate::exit::Fatal;
use crate::work::{STDIN, read};

fn prompt(arguments: &Arguments) -> &str {
    // A recording's replies do not depend on it.
    let unsaid = if arguments.work.replay.is_some() { "Replay the recording." } else { STDIN };
    arguments.task.as_deref().or(arguments.prompt.as_deref()).unwrap_or(unsaid)
}

fn claims_on_stdin(arguments: &Arguments) -> usize {
    usize::from(prompt(arguments) == STDIN) + arguments.work.claims_on_stdin()
}

/// Finds what is wrong with the arguments alone, before anything is opened or waited for.
pub fn check(arguments: &Arguments) -> Result<(), Fatal> {
    if claims_on_stdin(arguments) > 1 {
        return Err(Fatal::usage("standard input can be read only once; with `-f -`, give the prompt as an argument"));
    }
    if arguments.task.is_none()
        && arguments.prompt.is_none()
        && arguments.work.replay.is_none()
        && io::stdin().is_terminal()
    {
        return Err(Fatal::usage("there is no prompt; give one, as in: reeve run \"Explain this project\""));
    }
    Ok(())
}

pub fn turn(arguments: &Arguments) -> Result<Turn, Fatal> {
    let prompt = match prompt(arguments) {
        STDIN => read(Path::new(STDIN))?.1,
        given => given.into(),
    };
    if prompt.trim().is_empty() {
        return Err(Fatal::usage("the prompt is empty; give it as an argument or on standard input"));
    }
    let mut turn = arguments.work.turn(&prompt)?;
    turn.fail_on_denied = arguments.fail_on_denied;
    Ok(turn)
}

/// Whether data is waiting on a standard input that nothing asked for. It never blocks.
pub fn has_unread_stdin(arguments: &Arguments) -> bool {
    let stdin = io::stdin();
    claims_on_stdin(arguments) == 0
        && !stdin.is_terminal()
        && rustix::io::ioctl_fionread(&stdin).is_ok_and(|bytes| bytes > 0)
}
