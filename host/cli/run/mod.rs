//! `reeve run`.

mod arguments;
mod input;
mod last_message;

use std::io;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use reeve_engine::{Engine, Event, Limit, Mode, Session, Status, Turn, TurnResult, Usage};

pub use self::arguments::Arguments;
use self::last_message::LastMessage;
use crate::approval::{self, Message, Relay};
use crate::exit::{Exit, Fatal, after_printing};
use crate::interrupt::Interrupt;
use crate::output;
use crate::progress::{self, Progress};
use crate::terminal::Terminal;

/// Beyond what the engine gives its hooks and servers.
const CLOSE_PATIENCE: Duration = Duration::from_secs(20);

pub fn run(arguments: Arguments) -> Result<Exit, Fatal> {
    input::check(&arguments)?;
    let last_message = arguments.output_last_message.as_deref().map(LastMessage::prepare).transpose()?;
    let config = arguments.work.sources.load(Some(arguments.work.overrides()))?;
    let turn = input::turn(&arguments, &config)?;
    let (mut options, channel) = (arguments.work.options("run"), mpsc::channel());
    let terminal = Terminal::open(options.permissions.mode == Some(Mode::Ask));
    options.approver = terminal.as_ref().map(|_| Arc::new(Relay(channel.0.clone())) as _);
    let session = Engine::open(config, options)?.session(arguments.work.session())?;
    session.check(&turn)?;

    let warn_of_stdin = || output::warning("standard input has data that is not read; to attach it, add `-f -`");
    let warned_early = input::has_unread_stdin(&arguments).then(warn_of_stdin).is_some();
    let interrupt = Interrupt::default();
    // It still answers signals at the end, and an interrupted compile or search is not worth waiting for.
    let runtime = ManuallyDrop::new(crate::threads::runtime()?);
    let (session, result, streamed) =
        work(&runtime, session, turn, channel, Screen { terminal, is_json: arguments.is_json() }, &interrupt)
            .map_err(|error| Fatal::failed(format!("the turn could not be run: {error}")))?;
    // A slow producer may have written only since.
    if !warned_early && input::has_unread_stdin(&arguments) {
        warn_of_stdin();
    }

    let is_printed = !arguments.is_json() && !result.text.trim().is_empty();
    let printed = if is_printed { output::text(&result.text) } else { streamed };
    if let Some(cost) = result.cost.filter(|_| !arguments.is_json() && result.usage.input > 0) {
        let Usage { input, cached, output, .. } = result.usage;
        output::note(
            anstyle::Style::new(),
            "cost: ",
            &format!("${cost:.4}, for {input} tokens in ({cached} cached) and {output} out"),
        );
    }
    let exit = conclude(&result, &arguments, interrupt.cause());
    let written = last_message.map(|file| file.write(&result.text)).transpose();
    runtime.block_on(close(session));
    written?;
    after_printing(printed).map(|()| exit)
}

/// After the answer, which need not wait for it.
pub async fn close(session: Session) {
    let late = |_| vec![format!("the session took over {} seconds to close", CLOSE_PATIENCE.as_secs())];
    let warnings = tokio::time::timeout(CLOSE_PATIENCE, session.close()).await.unwrap_or_else(late);
    warnings.iter().for_each(|warning| output::warning(warning));
}

/// Runs the turn on other threads and reports on this one, so that a slow reader holds nothing up.
fn work(
    runtime: &tokio::runtime::Runtime,
    mut session: Session,
    turn: Turn,
    (sender, messages): (Sender<Message>, Receiver<Message>),
    screen: Screen,
    interrupt: &Interrupt,
) -> io::Result<(Session, TurnResult, io::Result<()>)> {
    let entered = runtime.enter();
    interrupt.on_signals()?;
    let (cancel, events) = (interrupt.token(), sender.clone());
    let task = runtime.spawn(async move {
        let result = session.run(turn, |event| drop(events.send(Message::Event(event))), cancel).await;
        (session, result)
    });
    // However the turn ends, the screen must hear of it.
    let task = runtime.spawn(async move { (task.await, sender.send(Message::End)).0 });

    let streamed = screen.show(messages, interrupt).inspect_err(|_| interrupt.fire(Exit::PipeClosed));
    drop(entered);
    let (session, result) = runtime.block_on(task)??;
    interrupt.exit_on_next_signal();
    Ok((session, result, streamed))
}

struct Screen {
    terminal: Option<Terminal>,
    is_json: bool,
}

impl Screen {
    fn show(&self, messages: Receiver<Message>, interrupt: &Interrupt) -> io::Result<()> {
        let mut progress = (!self.is_json).then(Progress::new);
        if self.is_json {
            interrupt.on_closed_stdout()?;
        }
        for message in messages {
            match (message, &mut progress) {
                (Message::End, _) => break,
                (Message::Event(event), Some(progress)) => progress.show(&event),
                (Message::Event(event), None) => {
                    if let Event::Warning { message, .. } = &event {
                        output::warning(message);
                    }
                    output::json(&event)?;
                }
                (Message::Question(question, reply), progress) => {
                    let Some(terminal) = &self.terminal else { continue };
                    let ask = || approval::ask(terminal, &question, reply);
                    if let Some(progress) = progress { progress.without_spinner(ask) } else { ask() }
                }
            }
        }
        Ok(())
    }
}

/// Says on stderr why a turn gave no whole answer.
fn conclude(result: &TurnResult, arguments: &Arguments, interrupted_by: Option<Exit>) -> Exit {
    let stopped = |why: &str| {
        let resume = format!("; to go on, run again with --resume {}", result.session);
        output::note(
            output::NOTABLE,
            "stopped: ",
            &format!("{why}{}", if arguments.work.is_resumable() { &resume } else { "" }),
        );
    };
    // In text mode these have been shown already.
    for denial in
        result.denials.iter().filter(|_| arguments.is_json() && matches!(result.status, Status::Limit | Status::Denied))
    {
        output::note(output::NOTABLE, "refused: ", &progress::refusal(denial));
    }
    match (result.status, interrupted_by) {
        (Status::Denied, _) => {
            output::error("something was refused, and --fail-on-denied is set");
            Exit::Denied
        }
        (Status::Done, _) => Exit::Done,
        (Status::VerifyFailed, _) => {
            stopped("--verify still fails");
            Exit::VerifyFailed
        }
        (Status::SchemaFailed, _) => {
            stopped("the answer does not satisfy --output-schema");
            Exit::SchemaFailed
        }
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
                Some(Limit::Steps) => format!("--max-steps {} was reached", arguments.work.max_steps),
                Some(Limit::Time) => "--timeout or the deadline was reached".into(),
                Some(Limit::Loop) => "the model kept making the same calls".into(),
                Some(Limit::Goal) => "the goal's tokens or continuations are used up".into(),
                Some(Limit::Tokens) => "--max-tokens was reached".into(),
                Some(Limit::Cost) => "--max-cost was reached".into(),
                Some(Limit::Length) => "the reply reached the model's length limit".into(),
                _ => "the model ended without an answer".into(),
            });
            Exit::Limit
        }
        _ => Exit::Failed,
    }
}
