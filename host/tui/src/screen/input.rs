//! Reads the keyboard on a thread of its own, and tells a paste from typing.

use std::io;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use rustix::process::{Signal, getpid, kill_process};

use crate::Ending;
use crate::composer::{control, letter};
use crate::message::{Input, Message, Post};

/// What follows within this time came in the same write.
const AT_ONCE: Duration = Duration::from_micros(500);
/// No finger follows Enter or Tab so soon, but the next line of a paste does.
const PASTE_GAP: Duration = Duration::from_millis(15);
const WHEEL_ROWS: isize = 3;
/// How long the rest of the terminal's answer about its background may take.
const ANSWER_GAP: Duration = Duration::from_millis(100);

/// A way to say that the reader has stopped, and one to have it go on.
type Pause = (Sender<()>, Receiver<()>);

pub struct Keyboard(Sender<Pause>);

impl Keyboard {
    pub fn start(post: Post) -> Self {
        let (pause, pauses) = mpsc::channel::<Pause>();
        std::thread::spawn(move || {
            while let Ok(inputs) = read() {
                inputs.into_iter().for_each(|input| post.send(Message::Input(input)));
                for (stopped, go_on) in pauses.try_iter() {
                    drop(stopped);
                    let _ = go_on.recv();
                }
            }
            post.send(Message::End(Ending::HungUp));
        });
        Self(pause)
    }

    /// No key is read until the result is dropped.
    pub fn pause(&self) -> Sender<()> {
        let ((stopped, has_stopped), (guard, go_on)) = (mpsc::channel(), mpsc::channel());
        let _ = self.0.send((stopped, go_on));
        // Besides a key, only this signal wakes the reader.
        let _ = kill_process(getpid(), Signal::WINCH);
        let _ = has_stopped.recv_timeout(Duration::from_secs(1));
        guard
    }
}

/// The character that a key would be in a paste.
fn pasted(key: KeyEvent) -> Option<char> {
    match key.code {
        KeyCode::Enter if key.modifiers.is_empty() => Some('\r'),
        KeyCode::Tab if key.modifiers.is_empty() => Some('\t'),
        _ if control(key) == Some('j') => Some('\n'),
        _ => letter(key),
    }
}

/// Waits for input, and gives all that came together.
fn read() -> io::Result<Vec<Input>> {
    let (mut inputs, mut burst, mut has_break) = (Vec::new(), Vec::new(), false);
    loop {
        let other = match event::read()? {
            Event::Key(key) if key.kind == KeyEventKind::Release => None,
            Event::Key(key) if let Some(letter) = pasted(key) => {
                has_break |= letter.is_control();
                burst.push((key, letter));
                None
            }
            Event::Key(key) if key == KeyEvent::new(KeyCode::Char(']'), KeyModifiers::ALT) => background()?,
            Event::Key(key) => Some(Input::Key(key, Instant::now())),
            Event::Paste(text) => Some(Input::Paste(text)),
            Event::Resize(..) => Some(Input::Resize),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => Some(Input::Wheel(-WHEEL_ROWS)),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => Some(Input::Wheel(WHEEL_ROWS)),
            _ => None,
        };
        if other.is_some() || !event::poll(if has_break { PASTE_GAP } else { AT_ONCE })? {
            inputs.extend(keys_or_paste(&burst).into_iter().chain(other));
            return Ok(inputs);
        }
    }
}

/// A terminal without bracketed paste sends a paste as keys, among them Enter with text after it.
fn keys_or_paste(burst: &[(KeyEvent, char)]) -> Vec<Input> {
    let text: String = burst.iter().map(|key| key.1).collect();
    let inner = text.trim_end_matches(['\r', '\n', '\t']);
    let has_lines = inner.contains('\r') || (inner.contains('\n') && text.contains('\t'));
    if has_lines || (inner.contains('\t') && !inner.starts_with(['/', '@'])) {
        return vec![Input::Paste(text)];
    }
    burst.iter().map(|key| Input::Key(key.0, Instant::now())).collect()
}

/// The rest of `ESC ] 11;rgb:R/G/B`, which the parser takes for keys.
fn background() -> io::Result<Option<Input>> {
    let mut answer = String::new();
    while event::poll(ANSWER_GAP)? {
        match event::read()? {
            Event::Key(key) if let Some(letter) = letter(key) => answer.push(letter),
            Event::Key(_) => break,
            _ => {}
        }
    }
    let channel = |hex: &str| u8::from_str_radix(hex.get(..2)?, 16).ok().map(u32::from);
    let channels: Option<Vec<u32>> =
        answer.strip_prefix("11;rgb").and_then(|rest| rest.split_once(':')?.1.split('/').map(channel).collect());
    Ok(match channels.as_deref() {
        Some([red, green, blue, ..]) => Some(Input::Background { is_light: 3 * red + 6 * green + blue > 1280 }),
        _ => None,
    })
}
