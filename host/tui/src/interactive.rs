//! The loop of a chat on a terminal. It sleeps until something happens.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use reeve_engine::{Config, Error};
use rustix::process::{Signal, kill_current_process_group};

use crate::chat::{Chat, Errand, Manner};
use crate::composer::clean;
use crate::message::{Input, Message, Post};
use crate::screen::Screen;
use crate::{Ending, Launch, external, setup, unusable};

/// The least time between two frames that no key asked for.
const FRAME: Duration = Duration::from_millis(16);
/// The most time spent on a turn's news before keys get their turn.
const SLICE: Duration = Duration::from_millis(2);

pub fn run(mut launch: Launch, mut config: Config, post: Post, messages: &Receiver<Message>) -> Result<Ending, Error> {
    let mut screen = Screen::open(config.chat().theme, post.clone()).map_err(unusable)?;
    if setup::is_needed(&launch, &config) {
        match setup::run(&mut launch, &mut screen, messages)? {
            Some(ending) => return Ok(ending),
            None => config = launch.load()?,
        }
    }
    let is_full = launch.alt_screen.unwrap_or(config.chat().alt_screen);
    let mut chat = Chat::open(launch, config, post, if is_full { Manner::Full } else { Manner::Inline })?;
    if is_full {
        screen.fill().map_err(unusable)?;
    }
    let ending = Session { chat: &mut chat, screen: &mut screen, messages, backlog: VecDeque::new() }.run();
    drop(screen);
    chat.close(messages);
    Ok(ending.unwrap_or(Ending::HungUp))
}

struct Session<'a> {
    chat: &'a mut Chat,
    screen: &'a mut Screen,
    messages: &'a Receiver<Message>,
    /// News that keys have overtaken.
    backlog: VecDeque<Message>,
}

impl Session<'_> {
    fn run(&mut self) -> io::Result<Ending> {
        let mut is_behind = self.draw()?;
        let (mut drawn, mut is_stale) = (Instant::now(), false);
        loop {
            let frame = is_stale.then_some(drawn + FRAME);
            let first = match frame.into_iter().chain(self.chat.deadline()).min() {
                _ if is_behind || !self.backlog.is_empty() => None,
                Some(deadline) => self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok(),
                None => self.messages.recv().ok(),
            };
            let mut is_urgent = first.is_none();
            for message in first.into_iter().chain(self.messages.try_iter()) {
                match message {
                    Message::Input(input) => {
                        self.input(input)?;
                        is_urgent = true;
                    }
                    Message::End(ending) => self.chat.ending = Some(ending),
                    news => self.backlog.push_back(news),
                }
            }
            self.chat.tick();
            let started = Instant::now();
            while started.elapsed() < SLICE
                && let Some(news) = self.backlog.pop_front()
            {
                self.chat.handle(news);
            }
            self.run_errands()?;
            if let Some(ending) = self.chat.ending {
                return self.wind_down().map(|()| ending);
            }
            is_stale = !is_urgent && drawn.elapsed() < FRAME;
            if !is_stale {
                (is_behind, drawn) = (self.draw()?, Instant::now());
            }
        }
    }

    fn draw(&mut self) -> io::Result<bool> {
        // A resize is known here before its signal has gone round.
        self.screen.measure();
        let view = self.chat.view(self.screen.width, self.screen.height);
        self.screen.draw(&mut self.chat.transcript, view)
    }

    fn input(&mut self, input: Input) -> io::Result<()> {
        match input {
            Input::Wheel(rows) => self.scroll(rows),
            Input::Key(key, _) if key.code.is_page_up() && !self.chat.is_picking() => self.scroll(-self.screen.page()),
            Input::Key(key, _) if key.code.is_page_down() && !self.chat.is_picking() => self.scroll(self.screen.page()),
            Input::Key(key, at) => self.chat.key(key, at),
            Input::Paste(text) => self.chat.paste(&text),
            Input::Background { is_light } => self.screen.set_background(is_light),
            Input::Resize | Input::Line(_) => {}
        }
        self.run_errands()
    }

    fn scroll(&mut self, rows: isize) {
        if !self.chat.scroll_card(rows) {
            self.screen.scroll(&self.chat.transcript, rows);
        }
    }

    fn run_errands(&mut self) -> io::Result<()> {
        for errand in std::mem::take(&mut self.chat.errands) {
            match errand {
                Errand::Follow => self.screen.follow(),
                Errand::Clear => self.screen.clear()?,
                Errand::Theme(theme) => self.screen.set_theme(theme),
                Errand::Write(sequence) => crate::screen::write(&sequence)?,
                Errand::Suspend => drop(self.screen.lend(|| kill_current_process_group(Signal::TSTP))?),
                Errand::Edit => self.edit()?,
            }
        }
        Ok(())
    }

    fn edit(&mut self) -> io::Result<()> {
        let draft = self.chat.composer.take();
        match self.screen.lend(|| external::edit(&draft.as_text()))? {
            Ok(text) => {
                self.chat.composer.editor.set(clean(&text).trim_end());
                draft.chips().filter(|chip| !chip.is_paste()).for_each(|chip| self.chat.composer.attach(chip.clone()));
            }
            Err(problem) => {
                self.chat.composer.restore(&draft);
                self.chat.transcript.error(&problem);
            }
        }
        // Ctrl-C in the editor was not meant for the chat.
        for message in self.messages.try_iter() {
            match message {
                Message::End(Ending::Interrupted) | Message::Input(_) => {}
                other => self.backlog.push_back(other),
            }
        }
        Ok(())
    }

    /// What a stopped turn had produced is still shown.
    fn wind_down(&mut self) -> io::Result<()> {
        self.backlog.drain(..).for_each(|news| self.chat.handle(news));
        self.chat.stop_and_wait(self.messages);
        while self.draw()? {}
        Ok(())
    }
}
