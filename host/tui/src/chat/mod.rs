//! The state of a chat, apart from how it is drawn.

mod agents;
mod closing;
mod compaction;
mod completion;
mod distilling;
mod events;
mod goal;
mod keys;
mod mentions;
mod orders;
mod plan;
mod recap;
mod sessions;
mod shell;
mod status;
mod tasks;
mod turns;
mod view;

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use reeve_engine::admin::{Chore, Controls, Theme};
use reeve_engine::{Config, Error, Session, Step};

pub use self::agents::agent_state;
use self::closing::Closing;
use self::completion::Completion;
use self::distilling::Distilling;
pub use self::distilling::revision_news;
use self::events::Live;
pub use self::goal::goal_news;
use self::orders::Order;
pub use self::plan::whole_plan;
pub use self::recap::as_text;
use self::sessions::{Choices, Model};
use self::tasks::Tasks;
pub use self::tasks::task_label;
pub use self::turns::Work;
use crate::cards::{Card, Focus};
use crate::composer::{Composer, Draft, History};
use crate::markdown::Code;
use crate::message::{Message, Post};
use crate::picker::Picker;
use crate::transcript::{Kind, Transcript};
use crate::words::t;
use crate::{Ending, Launch, typesetter};

/// A stopped turn ends well within this. The log is whole whether or not it has.
const WIND_DOWN: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    Inline,
    Full,
    Lines { is_attended: bool },
}

/// What only the screen can do.
pub enum Errand {
    Follow,
    Clear,
    Theme(Theme),
    Write(String),
    Suspend,
    Edit,
}

/// A command's error, for the user.
pub type Outcome = Result<(), String>;
type OnPick = Box<dyn FnOnce(&mut Chat, &str) -> Outcome>;

pub struct Chat {
    pub launch: Launch,
    pub manner: Manner,
    /// `None` while a turn has it.
    pub session: Option<Session>,
    pub controls: Controls,
    pub choices: Choices,
    pub model: Model,
    pub sandbox: Option<&'static str>,
    pub work: Option<Work>,
    pub queue: VecDeque<Draft>,
    pub composer: Composer,
    pub transcript: Transcript,
    /// By their numbers, less one.
    pub codes: Vec<Code>,
    pub picker: Option<(Picker, OnPick)>,
    pub errands: Vec<Errand>,
    pub ending: Option<Ending>,
    pub has_failed: bool,
    /// The last that the user was told of the goal.
    pub goal_news: Option<String>,
    /// As the events so far have it.
    plan: Vec<Step>,
    tasks: Tasks,
    distilling: Distilling,
    closing: Closing,
    order: Option<Order>,
    live: Live,
    cards: VecDeque<Card>,
    focus: Focus,
    completion: Completion,
    /// Until when a second Ctrl-C quits.
    quits_until: Option<Instant>,
    /// How much work on other threads has yet to report.
    jobs: usize,
    post: Post,
    /// Through the typesetter, for all that must keep its place among a turn's events.
    in_order: Post,
}

impl Chat {
    pub fn open(mut launch: Launch, config: Config, post: Post, manner: Manner) -> Result<Self, Error> {
        let (in_order, settings) = (typesetter::start(post.clone()), config.chat());
        sessions::attend(&mut launch.options, &in_order, manner);
        let session = sessions::open(&launch, config, launch.session.clone(), None)?;
        session.check(&launch.first)?;
        let controls = session.controls();
        launch.first.mode.take().into_iter().try_for_each(|mode| controls.set_work_mode(mode))?;
        let history =
            History::new(controls.history(), !launch.options.ephemeral && !matches!(manner, Manner::Lines { .. }));
        let mut chat = Self {
            model: Model::of(&session),
            composer: Composer::new(history),
            session: Some(session),
            choices: Choices::default(),
            sandbox: None,
            work: None,
            queue: VecDeque::new(),
            transcript: Transcript::default(),
            codes: Vec::new(),
            picker: None,
            errands: Vec::new(),
            ending: None,
            has_failed: false,
            goal_news: None,
            plan: Vec::new(),
            tasks: Tasks::watch(&controls, post.clone()),
            distilling: Distilling::default(),
            closing: Closing::default(),
            order: None,
            live: Live::default(),
            cards: VecDeque::new(),
            focus: Focus::default(),
            completion: Completion::default(),
            quits_until: None,
            jobs: 0,
            launch,
            manner,
            controls,
            post,
            in_order,
        };
        chat.transcript.set_unfolded(Kind::Reply, !settings.markdown || !chat.has_screen());
        chat.transcript.set_unfolded(Kind::Reasoning, settings.show_reasoning);
        chat.greet();
        chat.distill(Chore::AtStart);
        chat.send_first();
        Ok(chat)
    }

    pub fn has_screen(&self) -> bool {
        !matches!(self.manner, Manner::Lines { .. })
    }

    /// Nothing is under way that will have more to show.
    pub fn is_settled(&self) -> bool {
        self.work.is_none() && self.jobs == 0
    }

    pub fn handle(&mut self, message: Message) {
        match message {
            Message::Event(event) => self.event(event),
            Message::Reply(instalment) => self.instalment(*instalment),
            Message::Card(card) => {
                self.live.note_card(&card);
                self.cards.push_back(card);
            }
            Message::Then(next) => next(self),
            Message::End(ending) => self.ending = Some(ending),
            Message::Input(_) => {}
        }
    }

    /// The one that waits for the user, if any does.
    pub fn card(&mut self) -> Option<&mut Card> {
        while self.cards.pop_front_if(|card| !card.is_open()).is_some() {
            self.composer.editor.insert(&String::from_iter(self.focus.reset()));
        }
        self.cards.front_mut()
    }

    /// Does `work` elsewhere, so that the keys stay alive.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        work: impl Future<Output = T> + Send + 'static,
        then: impl FnOnce(&mut Self, T) -> Outcome + Send + 'static,
    ) {
        let post = self.post.clone();
        self.jobs += 1;
        tokio::spawn(async move {
            let result = tokio::spawn(work).await;
            post.then(|chat| {
                chat.jobs -= 1;
                let outcome = result.map_err(|error| error.to_string()).and_then(|result| then(chat, result));
                chat.report(outcome);
            });
        });
    }

    pub fn spawn_blocking<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
        then: impl FnOnce(&mut Self, T) -> Outcome + Send + 'static,
    ) {
        self.spawn(tokio::task::spawn_blocking(work), |chat, result| {
            then(chat, result.map_err(|error| error.to_string())?)
        });
    }

    pub fn report(&mut self, outcome: Outcome) {
        if let Err(problem) = outcome {
            self.transcript.error(&problem);
            self.has_failed = true;
        }
        if self.work.is_none() {
            self.controls.take_warnings().iter().for_each(|warning| self.transcript.warn(warning));
        }
    }

    /// Without a screen, the choices are listed.
    pub fn pick(&mut self, picker: Picker, on_pick: impl FnOnce(&mut Self, &str) -> Outcome + 'static) {
        if self.has_screen() {
            self.picker = Some((picker, Box::new(on_pick)));
        } else {
            let rows = picker.choices().iter().map(|choice| [choice.label.clone(), choice.detail.clone()]);
            self.transcript.answer(vec![crate::text::Item::columns([crate::look::PLAIN; 2], rows)]);
        }
    }

    pub fn stop_and_wait(&mut self, messages: &Receiver<Message>) {
        let deadline = Instant::now() + WIND_DOWN;
        self.ending.get_or_insert(Ending::Quit);
        self.stop();
        while self.work.is_some()
            && let Ok(message) = messages.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            self.handle(message);
        }
    }

    /// Says which tasks it has stopped, and how to resume. The terminal must be as it was found.
    pub fn close(mut self, messages: &Receiver<Message>) {
        use std::io::Write;

        self.stop_and_wait(messages);
        let mut farewell = self.stop_tasks(None);
        farewell.extend(self.distill_on_exit(messages));
        farewell.extend(self.close_on_exit(messages));
        farewell.extend(self.how_to_resume().filter(|_| self.manner != (Manner::Lines { is_attended: false })));
        if !farewell.is_empty() {
            let _ = writeln!(std::io::stderr(), "\n{}", reeve_types::text::for_terminal(&farewell.join("\n")));
        }
    }

    fn how_to_resume(&self) -> Option<String> {
        let workspace = self.controls.workspace();
        let is_here = std::env::current_dir().is_ok_and(|here| reeve_engine::default_workspace(&here) == workspace);
        let place = format!(" -w {}", shlex::try_quote(&workspace.to_string_lossy()).unwrap_or_default());
        let command = format!("reeve --resume {}{}", self.controls.id(), if is_here { "" } else { &place });
        (self.controls.totals().turns > 0 && !self.launch.options.ephemeral)
            .then(|| t!("session.resume_with", command = command))
    }
}
