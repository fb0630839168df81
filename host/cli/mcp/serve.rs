//! `reeve mcp serve`.

use std::path::PathBuf;
use std::sync::Arc;

use reeve_engine::{Engine, Event, Options};

use crate::exit::{Exit, Fatal};
use crate::flags::{Authority, Sources};
use crate::{output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// Store nothing but the audit trail, so that no change can be undone
    #[arg(long)]
    ephemeral: bool,
    /// Load one more component, with all that its manifest needs
    #[arg(long = "plugin", value_name = "FILE", help_heading = "Authority")]
    plugins: Vec<PathBuf>,
    #[command(flatten)]
    authority: Authority,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(Arguments { ephemeral, plugins, authority, sources }: Arguments) -> Result<Exit, Fatal> {
    let mut options = Options::default();
    (options.permissions, options.plugins, options.ephemeral) = (authority.permissions(), plugins, ephemeral);
    (options.origin, options.reports_activity) = (Some("mcp".into()), true);
    let workbench = Arc::new(Engine::open(sources.load(None)?, options)?.workbench()?);
    workbench.take_warnings().iter().for_each(|warning| output::warning(warning));

    crate::threads::serve(async |stop| {
        let served = reeve_serve::mcp::serve(workbench.clone(), report, stop).await;
        match workbench.close().await {
            Ok(true) if !ephemeral => {
                let undo = format!(
                    "`reeve session show {0}` lists the calls, and `reeve session undo {0} --turns N` takes back the edits of the last N",
                    workbench.id()
                );
                output::note(anstyle::Style::new(), "files may have changed: ", &undo);
            }
            Ok(_) => {}
            Err(error) => output::warning(&error.to_string()),
        }
        workbench.take_warnings().iter().for_each(|warning| output::warning(warning));
        served
    })
}

fn report(event: Event) {
    match event {
        Event::Denied(denial) => output::note(output::NOTABLE, "refused: ", &progress::refusal(&denial)),
        other => output::warn_of(other),
    }
}
