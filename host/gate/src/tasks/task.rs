//! One command in the background, and what keeps it going.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use reeve_policy::Holder;
use reeve_types::{BoxFuture, Denial, text};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::lookout::Lookout;
use super::unread::Unread;
use crate::process::echo::Echo;
use crate::subject::Subject;
use crate::{Exit, Pass, Process, ProcessEvent, Result, lock};

/// What the user and the model are shown of a task that they have not read.
const RECENT_BYTES: usize = 2000;
const LINGERING: &str = "\n[What it started is still running, and is no task: it cannot be read or stopped.]\n";

pub struct Task {
    pub id: u32,
    /// The plugin.
    pub owner: String,
    /// The tool that started it, with the grant of that time.
    pub holder: Arc<Holder>,
    pub subject: Arc<Subject>,
    pub workdir: String,
    pub progress: Arc<Mutex<Progress>>,
    orders: mpsc::UnboundedSender<Order>,
    /// It is polled where it lies, so that dropping the task ends the command there and then.
    work: Arc<Mutex<Option<BoxFuture<'static, ()>>>>,
    driver: AbortHandle,
    runtime: Handle,
    started: Instant,
}

#[derive(Default)]
pub struct Progress {
    pub unread: Unread,
    pub lookout: Lookout,
    /// Of a call that waits for it.
    pub echo: Option<Echo>,
    pub last_output: Option<Instant>,
    pub end: Option<(Exit, Instant)>,
    pub is_end_told: bool,
    pub blocked: Option<(Vec<String>, bool)>,
    pub denials: Vec<Denial>,
    recent: Vec<u8>,
}

/// A task as it is at one moment.
#[derive(Clone, Debug)]
pub struct TaskState {
    pub id: u32,
    pub command: String,
    pub exit: Option<Exit>,
    pub elapsed: Duration,
    /// The last of its output, read or not.
    pub recent: String,
}

enum Order {
    Write(Vec<u8>, bool, oneshot::Sender<Result<()>>),
    Kill,
}

/// However the command ends, what it ran into is put on record.
struct Running {
    process: Option<Process>,
    pass: Option<Pass>,
    progress: Arc<Mutex<Progress>>,
    changes: watch::Sender<()>,
    exit: Exit,
}

impl Task {
    /// `pass` answers for what the command does from now on. `changes` is told of all that it does.
    pub fn start(id: u32, process: Process, pass: Pass, lookout: Lookout, changes: watch::Sender<()>) -> Self {
        let progress = Arc::new(Mutex::new(Progress { lookout, ..Progress::default() }));
        let (owner, (orders, inbox)) = (pass.caller.actor.name.clone(), mpsc::unbounded_channel());
        let holder = pass.caller.holder.clone();
        let ((subject, workdir), started) = (process.origin(), Instant::now() - process.elapsed());
        let running = Running {
            process: Some(process),
            pass: Some(pass),
            progress: progress.clone(),
            changes,
            exit: Exit::Killed,
        };
        let work: BoxFuture<'static, ()> = Box::pin(running.follow(inbox));
        let work = Arc::new(Mutex::new(Some(work)));
        let polled = work.clone();
        let poll = move |context: &mut std::task::Context<'_>| {
            lock(&polled).as_mut().map_or(().into(), |work| work.as_mut().poll(context))
        };
        let driver = tokio::spawn(std::future::poll_fn(poll)).abort_handle();
        Self {
            id,
            owner,
            holder,
            subject,
            workdir,
            progress,
            orders,
            work,
            driver,
            runtime: Handle::current(),
            started,
        }
    }

    pub fn state(&self) -> TaskState {
        let Progress { end, recent, .. } = &*lock(&self.progress);
        let start = recent.len().saturating_sub(RECENT_BYTES);
        // A whole line if there is one. A piece of a word may be a piece of a key, which nothing would recognise.
        let is_break = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"-_./+=".contains(byte);
        let line_end = memchr::memchr(b'\n', recent[start..].trim_ascii_end());
        let cut = line_end.or(recent[start..].iter().position(is_break)).map_or(recent.len(), |end| start + end + 1);
        let start = if start > 0 { cut } else { 0 };
        TaskState {
            id: self.id,
            command: self.subject.target(),
            exit: end.map(|(exit, _)| exit),
            elapsed: end.map_or_else(Instant::now, |(_, time)| time) - self.started,
            recent: text::as_shown(&String::from_utf8_lossy(&recent[start..])),
        }
    }

    pub fn is_running(&self) -> bool {
        lock(&self.progress).end.is_none()
    }

    /// `None` if it has ended.
    pub async fn write(&self, bytes: Vec<u8>, close: bool) -> Option<Result<()>> {
        let (reply, answer) = oneshot::channel();
        self.orders.send(Order::Write(bytes, close, reply)).ok()?;
        answer.await.ok()
    }

    /// Its remaining output is still gathered.
    pub fn kill(&self) {
        let _ = self.orders.send(Order::Kill);
    }

    /// Returns once its processes are gone.
    pub fn end_now(&self) {
        // A session may be dropped on any thread.
        let _entered = self.runtime.enter();
        self.driver.abort();
        lock(&self.work).take();
    }
}

impl Running {
    async fn follow(mut self, mut orders: mpsc::UnboundedReceiver<Order>) {
        while let Some(process) = &mut self.process {
            tokio::select! {
                biased;
                Some(order) = orders.recv() => match order {
                    Order::Kill => process.kill(),
                    Order::Write(bytes, close, reply) => {
                        let _ = reply.send(process.write(&bytes));
                        close.then(|| process.close_stdin());
                    }
                },
                event = process.next() => match event {
                    ProcessEvent::Stdout(bytes) | ProcessEvent::Stderr(bytes) => {
                        lock(&self.progress).hear(&bytes);
                        self.changes.send_replace(());
                    }
                    ProcessEvent::Blocked(what, may_leave) => lock(&self.progress).blocked = Some((what, may_leave)),
                    ProcessEvent::Lingering => lock(&self.progress).hear(LINGERING.as_bytes()),
                    ProcessEvent::Exited(exit) => (self.process, self.exit) = (None, exit),
                },
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process = None;
        let (observed, notes) = self.pass.take().map(|pass| pass.finish(true)).unwrap_or_default();
        let mut progress = lock(&self.progress);
        notes.iter().for_each(|note| progress.hear(format!("\n{note}\n").as_bytes()));
        (progress.end, progress.denials) = (Some((self.exit, Instant::now())), observed.denials);
        drop(progress);
        self.changes.send_replace(());
    }
}

impl Progress {
    fn hear(&mut self, bytes: &[u8]) {
        self.unread.push(bytes);
        self.lookout.push(bytes);
        self.echo.iter_mut().for_each(|echo| echo.push(bytes));
        self.last_output = Some(Instant::now());
        self.recent.extend(bytes);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_BYTES + 1));
    }
}
