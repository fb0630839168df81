//! `reeve session compact`.

use reeve_engine::{Config, Engine, Options, Overrides, SessionChoice, Sessions};

use crate::exit::{Exit, Fatal, print, print_json};
use crate::flags::Sources;
use crate::interrupt::Interrupt;
use crate::{output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// A session's id, a unique start of it, or `latest`
    #[arg(value_name = "SESSION", default_value = "latest")]
    name: String,
    /// What the summary should keep most of
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    focus: String,
    /// The model that writes it, unless compact_model is set [default: the session's]
    #[arg(short, long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(sessions: &Sessions, Arguments { name, focus, model, json, sources }: Arguments) -> Result<Exit, Fatal> {
    let (here, mut overrides) = sources.resolve(Overrides::default())?;
    overrides.model = model;
    let stored = super::find(sessions, &name, &here)?;
    let config = Config::load(&stored.workspace, &overrides).map_err(Fatal::usage)?;
    config.warnings().iter().for_each(|warning| output::warning(warning));
    let mut session =
        Engine::open(config, Options::default())?.session(SessionChoice::Resume(stored.id.to_string()))?;

    let (runtime, interrupt) = (crate::threads::runtime()?, Interrupt::default());
    let compacted = runtime.block_on(async {
        interrupt.on_signals().map_err(Fatal::failed)?;
        let compacted = session.compact(&focus, output::warn_of, interrupt.token()).await;
        crate::run::close(session).await;
        compacted.map_err(Fatal::failed)
    });
    runtime.shutdown_background();
    match (compacted?, interrupt.cause()) {
        (None, Some(cause)) => Ok(cause),
        (compaction, _) if json => print_json(&compaction),
        (Some(compaction), _) => print(&format!("Compacted {}: {}", stored.id, progress::sizes(&compaction))),
        (None, None) => print("Nothing has been said since the last summary."),
    }
}
