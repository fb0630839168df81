//! The `reeve` command's logs. Not a stable interface.
//!
//! The engine only emits `tracing` events, so a program that embeds it gets them in its own subscriber. Above the debug
//! level they hold no prompt, reply, argument or result.

mod events;
mod files;
mod record;

use std::io::{self, Write};
use std::panic::PanicHookInfo;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use reeve_config::{Config, LogLevel};
use reeve_gate::{Keyring, Wire, lock};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id};
use tracing::subscriber::Interest;
use tracing::{Event, Metadata};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

pub(crate) use self::events::{note, note_call, note_request, note_result, note_warning};
use self::files::LogFiles;
pub(crate) use self::files::paths;
use self::record::Fields;
pub(crate) use self::record::is_debug;

/// What `REEVE_DEBUG` asks for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Debugging {
    #[default]
    Off,
    /// For a front end that draws on the terminal.
    InFile,
    AlsoOnStderr,
}

#[derive(Default)]
struct Logger {
    debugging: Debugging,
    /// From when the first engine opens that stores its sessions.
    files: OnceLock<(LevelFilter, LogFiles)>,
    configured_keys: Keyring,
    /// They learn more keys, from commands and for MCP servers.
    wires: Mutex<Vec<Weak<Wire>>>,
}

/// Takes the whole process's events and panics. No file is touched until there is something to write.
pub fn install(debugging: Debugging) {
    let logger = Logger { debugging, ..Logger::default() };
    if tracing::subscriber::set_global_default(Registry::default().with(logger)).is_ok() {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            note_panic(panic);
            report(panic);
        }));
    }
}

/// For a front end that keeps some panics from the earlier hook.
pub fn note_panic(panic: &PanicHookInfo<'_>) {
    let place = panic.location().map(ToString::to_string);
    // A message that was put together at run time may quote any text.
    tracing::error!(place, cause = panic.payload().downcast_ref::<&str>(), "panicked");
    tracing::debug!(text = panic.payload_as_str(), "the panic said");
}

/// Has the logs go to this configuration's home.
pub(crate) fn keep_for(config: &Config) {
    with_logger(|logger| {
        let level = match config.logs().level {
            _ if logger.debugging != Debugging::Off => LevelFilter::DEBUG,
            LogLevel::Off => return,
            LogLevel::Error => LevelFilter::ERROR,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Debug => LevelFilter::DEBUG,
        };
        config.keys().into_iter().for_each(|key| logger.configured_keys.add(key));
        logger.files.get_or_init(|| (level, LogFiles::new(config.home().logs(), config.logs())));
    });
    config.warnings().iter().for_each(|text| note_warning(text));
}

/// For as long as the wire lives, its keys are masked in every record.
pub(crate) fn mask_keys_of(wire: &Arc<Wire>) {
    with_logger(|logger| {
        let mut wires = lock(&logger.wires);
        wires.retain(|wire| wire.strong_count() > 0);
        wires.push(Arc::downgrade(wire));
    });
}

fn with_logger(work: impl Fn(&Logger)) {
    tracing::dispatcher::get_default(|subscriber| subscriber.downcast_ref().map(&work));
}

impl Logger {
    fn level(&self) -> LevelFilter {
        match self.debugging {
            Debugging::AlsoOnStderr => LevelFilter::DEBUG,
            _ => self.files.get().map_or(LevelFilter::OFF, |(level, _)| *level),
        }
    }

    fn fields(&self, visit: &dyn Fn(&mut dyn tracing::field::Visit)) -> Fields {
        let wires: Vec<Arc<Wire>> = lock(&self.wires).iter().filter_map(Weak::upgrade).collect();
        Fields::read(visit, &|text| {
            wires.iter().fold(self.configured_keys.redact(text), |text, wire| wire.keyring.redact(&text))
        })
    }
}

impl Layer<Registry> for Logger {
    /// Reeve's own only: those of the HTTP libraries can hold a key.
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if metadata.target().starts_with("reeve") { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, Registry>) -> bool {
        *metadata.level() <= self.level() && metadata.target().starts_with("reeve")
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::DEBUG)
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let Some(span) = context.span(id) else { return };
        let outer = span.parent().and_then(|parent| parent.extensions().get::<Fields>().cloned());
        span.extensions_mut().insert(outer.unwrap_or_default().with(self.fields(&|reader| attributes.record(reader))));
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, Registry>) {
        let span = context.event_span(event).and_then(|span| span.extensions().get::<Fields>().cloned());
        let own = self.fields(&|reader| event.record(reader));
        let line = record::line(*event.metadata().level(), &span.unwrap_or_default(), &own);
        // A record is never worth failing for.
        if let Some((_, files)) = self.files.get() {
            let _ = files.append(&line);
        }
        if self.debugging == Debugging::AlsoOnStderr {
            let _ = io::stderr().write_all(line.as_bytes());
        }
    }
}
