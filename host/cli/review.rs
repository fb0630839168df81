//! `reeve review`.

use reeve_engine::Mode;
use reeve_engine::admin::{Reviewed, review_prompt};

use crate::exit::{Exit, Fatal};
use crate::run;

#[derive(clap::Args)]
#[group(id = "review")]
#[command(mut_arg("task", |task| task.value_name("FOCUS").help("What to look at most closely")))]
#[command(mut_arg("prompt", |prompt| prompt.hide(true)))]
pub struct Arguments {
    /// Review all that differs from this branch or commit [default: the uncommitted changes]
    #[arg(long, value_name = "REVISION")]
    base: Option<String>,
    /// Review the staged changes alone
    #[arg(long, conflicts_with = "base")]
    staged: bool,
    #[command(flatten)]
    run: run::Arguments,
}

pub fn run(Arguments { base, staged, run: mut arguments }: Arguments) -> Result<Exit, Fatal> {
    if arguments.work.options("run").permissions.mode > Some(Mode::ReadOnly) {
        return Err(Fatal::usage(
            "a review changes nothing; to have the findings fixed, go on with `reeve run --continue`",
        ));
    }
    let reviewed = match &base {
        Some(base) => Reviewed::Since(base),
        None if staged => Reviewed::Staged,
        None => Reviewed::Uncommitted,
    };
    let focus = arguments.task.take().or(arguments.prompt.take()).unwrap_or_default();
    let (workspace, _) = arguments.work.sources.resolve(Default::default())?;
    arguments.task = Some(review_prompt(&workspace.canonicalize().unwrap_or(workspace), reviewed, &focus)?);
    arguments.is_read_only = true;
    run::run(arguments)
}
