//! `reeve run`.

mod arguments;
mod input;
mod interrupt;
mod last_message;
mod progress;

use std::io;
use std::sync::mpsc::{self, Receiver};

use reeve_engine::{Config, Engine, Event, Limit, Session, Status, Turn, TurnResult};

pub use self::arguments::Arguments;
use self::interrupt::Interrupt;
use self::last_message::LastMessage;
use self::progress::Progress;
use crate::exit::{Exit, Fatal, after_printing};
use crate::output;

/// As many as there can be calls at once.
const MAX_WORKER_THREADS: usize = 8;

pub fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    input::check(&arguments)?;
    let last_message = arguments.output_last_message.as_deref().map(LastMessage::prepare).transpose()?;
    let config = Config::load(&arguments.overrides()).map_err(Fatal::usage)?;
    config.warnings().iter().for_each(|warning| output::warning(warning));
    let turn = input::turn(&arguments)?;
    let session = Engine::open(config, arguments.options()?)?.session(arguments.session())?;

    let warn_of_stdin = || output::warning("standard input has data that is not read; to attach it, add `-f -`");
    let warned_early = input::has_unread_stdin(&arguments).then(warn_of_stdin).is_some();
    let interrupt = Interrupt::default();
    let (result, streamed) = work(session, turn, &interrupt, arguments.is_json())
        .map_err(|error| Fatal::failed(format!("the turn could not be run: {error}")))?;
    // A slow producer may have written only since.
    if !warned_early && input::has_unread_stdin(&arguments) {
        warn_of_stdin();
    }

    let is_printed = !arguments.is_json() && !result.text.trim().is_empty();
    let printed = if is_printed { output::text(&result.text) } else { streamed };
    let exit = conclude(&result, &arguments, interrupt.cause());
    last_message.map(|file| file.write(&result.text)).transpose()?;
    after_printing(printed).map(|()| exit)
}

/// Runs the turn on other threads and reports on this one, so that a slow reader holds nothing up.
fn work(
    mut session: Session,
    turn: Turn,
    interrupt: &Interrupt,
    is_json: bool,
) -> io::Result<(TurnResult, io::Result<()>)> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKER_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let entered = runtime.enter();
    interrupt.on_signals()?;
    let (sender, events) = mpsc::channel();
    let cancel = interrupt.token();
    let task = runtime.spawn(async move { session.run(turn, |event| drop(sender.send(event)), cancel).await });

    let streamed = if is_json {
        stream_json(events, interrupt)
    } else {
        let mut progress = Progress::new();
        events.iter().for_each(|event| progress.show(&event));
        Ok(())
    };
    drop(entered);
    let result = runtime.block_on(task).map_err(io::Error::other)?;
    // The runtime still answers signals, and an interrupted compile or search is not worth waiting for.
    interrupt.exit_on_next_signal();
    std::mem::forget(runtime);
    Ok((result, streamed))
}

fn stream_json(events: Receiver<Event>, interrupt: &Interrupt) -> io::Result<()> {
    let print = |event: Event| {
        if let Event::Warning { message } = &event {
            output::warning(message);
        }
        output::json(&event)
    };
    let streamed = interrupt.on_closed_stdout().and_then(|()| events.iter().try_for_each(print));
    streamed.inspect_err(|_| interrupt.fire(Exit::PipeClosed))
}

/// Says on stderr why a turn gave no whole answer.
fn conclude(result: &TurnResult, arguments: &Arguments, interrupted_by: Option<Exit>) -> Exit {
    let stopped = |why: &str| {
        let resume = format!("; to go on, run again with --resume {}", result.session);
        output::note(
            output::NOTABLE,
            "stopped: ",
            &format!("{why}{}", if arguments.is_resumable() { &resume } else { "" }),
        );
    };
    match (result.status, interrupted_by) {
        (Status::Done, _) => Exit::Done,
        (Status::Failed, _) => {
            result.error.iter().for_each(|error| output::error(&error.message));
            Exit::Failed
        }
        (Status::Interrupted, Some(Exit::PipeClosed)) => Exit::PipeClosed,
        (Status::Interrupted, cause) => {
            stopped("interrupted");
            cause.unwrap_or(Exit::Interrupted)
        }
        (Status::Limit, _) => {
            stopped(&match result.limit {
                Some(Limit::Steps) => format!("--max-steps {} was reached", arguments.max_steps),
                Some(Limit::Time) => "--timeout was reached".into(),
                Some(Limit::Length) => "the reply reached the model's length limit".into(),
                _ => "the model ended without an answer".into(),
            });
            Exit::Limit
        }
    }
}
