//! The clock that interrupts guests. It sleeps while none is running.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::EngineWeak;

/// How long a guest can keep its thread from other work, or run past a limit.
const TICK: Duration = Duration::from_millis(20);

pub struct Ticker {
    running: Arc<AtomicUsize>,
    thread: Thread,
}

/// Keeps the clock going while it lives.
pub struct Ticking(Arc<AtomicUsize>);

impl Ticker {
    pub fn start(engine: EngineWeak) -> std::io::Result<Self> {
        let running = Arc::new(AtomicUsize::new(0));
        let watched = Arc::downgrade(&running);
        let handle = thread::Builder::new().name("epoch".into()).spawn(move || {
            while let Some(count) = watched.upgrade().map(|running| running.load(Ordering::Acquire)) {
                if count == 0 {
                    thread::park();
                    continue;
                }
                thread::sleep(TICK);
                engine.upgrade().inspect(|engine| engine.increment_epoch());
            }
        })?;
        Ok(Self { running, thread: handle.thread().clone() })
    }

    pub fn run(&self) -> Ticking {
        self.running.fetch_add(1, Ordering::Release);
        self.thread.unpark();
        Ticking(self.running.clone())
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Release);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // The thread ends once it finds the counter gone.
        self.running = Arc::default();
        self.thread.unpark();
    }
}
