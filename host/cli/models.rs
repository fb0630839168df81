//! `reeve models`.

use reeve_engine::admin::{self, ListedModel, ListedProvider};

use crate::exit::{Exit, Fatal, after_printing};
use crate::flags::Sources;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Ask this provider's server which models it has
    provider: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Fatal> {
    let providers = admin::models(arguments.sources.load(None)?, arguments.provider.as_deref())?;
    after_printing(if arguments.json { output::json(&providers) } else { output::text(&describe(&providers)) })?;
    Ok(Exit::Done)
}

fn describe(providers: &[ListedProvider]) -> String {
    let mut rows = vec![["MODEL", "CONTEXT", "$/M IN, OUT", "NOTES"].map(String::from)];
    let (ready, unready): (Vec<_>, Vec<_>) = providers.iter().partition(|provider| provider.problem.is_none());
    for ListedProvider { name: provider, problem, models } in ready.into_iter().chain(unready) {
        // What follows the semicolon is the same advice for each.
        let problem = problem.as_ref().and_then(|problem| problem.split(';').next());
        let problem =
            problem.map(|problem| problem.trim_start_matches(&format!("the provider {provider} ")).to_owned());
        for ListedModel { name, context_window, vision, price, used_as } in models {
            let notes = used_as.iter().copied().chain((!vision).then_some("no images")).chain(problem.as_deref());
            rows.push([
                output::one_line(name),
                context_window.map(|tokens| format!("{}k", tokens / 1000)).unwrap_or_default(),
                price.as_ref().map(|price| format!("{}, {}", price.input.0, price.output.0)).unwrap_or_default(),
                notes.collect::<Vec<_>>().join(", "),
            ]);
        }
        if models.is_empty() {
            let note = problem.unwrap_or(format!("`reeve models {provider}` asks its server"));
            rows.push([format!("{provider}/…"), String::new(), String::new(), note]);
        }
    }
    output::table(rows.into_iter())
}
