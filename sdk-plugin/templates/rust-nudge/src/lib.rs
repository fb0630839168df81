use reeve_plugin::rules::Turn;
use reeve_plugin::{Arguments, Result};

#[derive(Arguments)]
struct Options {
    /// What a command that runs the tests contains. The default is `test`.
    command: Option<String>,
}

/// Gives the model evidence that it has stopped too early, or `None` if all is well.
fn my_plugin(turn: &Turn, options: Options) -> Result<Option<String>> {
    if !turn.can_run || !turn.answer.to_lowercase().contains("tests pass") {
        return Ok(None);
    }
    let mark = options.command.unwrap_or("test".into());
    let mut commands = turn.calls.iter().flat_map(|call| &call.commands);
    let problem = match commands.rfind(|run| run.text.contains(&mark)) {
        None => "you ran none. Run them".into(),
        Some(run) if run.exit_code == Some(0) => return Ok(None),
        Some(run) => format!("`{}` did not succeed. Fix that", run.text),
    };
    let evidence = format!("You say that the tests pass, but {problem}, or correct your answer.");
    Ok(Some(evidence))
}

reeve_plugin::export_nudge_rules!(my_plugin);
