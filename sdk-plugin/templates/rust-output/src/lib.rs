use reeve_plugin::rules::Call;
use reeve_plugin::{Arguments, Result};

#[derive(Arguments)]
struct Options {
    /// The words that mark a line to drop. The default is DEBUG and TRACE.
    levels: Option<Vec<String>>,
}

/// Gives the text for the model, or `None` to leave it. Reeve stores the whole.
fn my_plugin(call: &Call, text: &str, options: Options) -> Result<Option<String>> {
    // The log may be what explains a failure.
    if call.is_error || call.commands.iter().any(|run| run.exit_code != Some(0)) {
        return Ok(None);
    }
    let usual = || vec!["DEBUG".into(), "TRACE".into()];
    let levels = options.levels.unwrap_or_else(usual);
    let is_noise = |line: &&str| {
        let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.any(|word| levels.iter().any(|level| level == word))
    };
    let (dropped, mut kept): (Vec<_>, Vec<_>) = text.lines().partition(is_noise);
    let note = format!("[Log lines left out: {}]", dropped.len());
    kept.push(&note);
    Ok((!dropped.is_empty()).then(|| kept.join("\n")))
}

reeve_plugin::export_output_rules!(my_plugin);
