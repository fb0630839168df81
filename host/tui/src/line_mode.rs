//! The chat without a screen: a line in, plain text out. Each line waits for the one before.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::sync::mpsc::{self, Receiver, Sender};

use reeve_engine::{Config, Error};
use reeve_types::text::decode;
use rustix::termios::{QueueSelector, tcflush};

use crate::chat::{Chat, Manner};
use crate::composer::clean;
use crate::message::{Input, Message, Post};
use crate::text::Item;
use crate::transcript::Kind;
use crate::words::t;
use crate::{Ending, Launch};

/// More than any model's context, and an end to a line that has none.
const MAX_LINE_BYTES: u64 = 8 << 20;
/// Wide enough that only the reader wraps.
const WIDTH: usize = 1 << 14;

pub fn run(launch: Launch, config: Config, post: Post, messages: &Receiver<Message>) -> Result<Ending, Error> {
    // Piped lines were written before any question, and so answer none.
    let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal();
    let mut chat = Chat::open(launch, config, post.clone(), Manner::Lines { is_attended })?;
    let (want_line, mut is_reading, mut is_answer) = (start_reading(post), false, false);
    let ending = loop {
        if print(&mut chat).is_err() {
            break Ending::PipeClosed;
        }
        if let Some(ending) = chat.ending {
            break ending;
        }
        let question = chat.card().map(|card| card.as_lines());
        if !is_reading && (question.is_some() || chat.is_settled()) {
            is_answer = question.is_some();
            if is_attended {
                question.iter().for_each(|_| _ = tcflush(io::stdin(), QueueSelector::IFlush));
                let _ = write!(io::stderr(), "{}> ", question.iter().flatten().map(plain).collect::<String>());
            }
            is_reading = want_line.send(()).is_ok();
        }
        match messages.recv() {
            Ok(Message::Input(Input::Line(Some(line)))) => {
                is_reading = false;
                match chat.card() {
                    Some(card) if is_answer => card.answer_line(&line),
                    _ if is_answer => {}
                    _ => {
                        // After any chips that commands have left.
                        chat.composer.editor.insert(&clean(&line));
                        let draft = chat.composer.take();
                        chat.submit(draft);
                    }
                }
            }
            Ok(Message::Input(_)) | Err(_) => break if chat.has_failed { Ending::Failed } else { Ending::Quit },
            Ok(message) => chat.handle(message),
        }
    };
    chat.stop_and_wait(messages);
    let _ = print(&mut chat);
    chat.close(messages);
    Ok(ending)
}

/// Reads a line each time that it is asked to.
fn start_reading(post: Post) -> Sender<()> {
    let (want_line, wishes) = mpsc::channel();
    std::thread::spawn(move || {
        for () in wishes {
            let mut bytes = Vec::new();
            let read = io::stdin().lock().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut bytes);
            // Its rest would pass for another line, and could run as a command.
            if bytes.len() as u64 > MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
                return post.then(|chat| {
                    chat.transcript.error(&t!("screen.long_line", mib = MAX_LINE_BYTES >> 20));
                    chat.ending = Some(Ending::Failed);
                });
            }
            let line =
                read.is_ok_and(|length| length > 0).then(|| decode(&bytes).trim_end_matches(['\r', '\n']).into());
            post.send(Message::Input(Input::Line(line)));
        }
    });
    want_line
}

fn plain(item: &Item) -> String {
    let rows = item.verbatim().map_or_else(|| item.rows(WIDTH), |row| vec![row]);
    rows.iter().map(|row| row.to_string() + "\n").collect()
}

/// Replies and what commands give go to standard output, and all else beside it.
fn print(chat: &mut Chat) -> io::Result<()> {
    while let Some((entry, index)) = chat.transcript.next_unprinted() {
        let text = plain(&entry.items()[index]);
        match entry.kind {
            Kind::Reply | Kind::Answer => io::stdout().write_all(text.as_bytes())?,
            _ => drop(io::stderr().write_all(text.as_bytes())),
        }
    }
    Ok(())
}
