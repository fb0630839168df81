//! The cases of nudge and output rules.

use reeve_engine::admin::Rig;
use reeve_package::{Manifest, RuleManifest};
use reeve_runtime::{ObservedCall, ObservedTurn};
use reeve_types::{RanCommand, WorkMode};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::file::Case;
use super::quoted;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    #[serde(default)]
    answer: String,
    #[serde(default)]
    calls: Vec<Call>,
    #[serde(default)]
    open_steps: Vec<String>,
    #[serde(default)]
    mode: WorkMode,
    can_run: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    name: String,
    #[serde(default)]
    arguments: Map<String, Value>,
    #[serde(default)]
    is_error: bool,
    #[serde(default)]
    changed_files: Vec<String>,
    #[serde(default)]
    commands: Vec<Command>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Command {
    text: String,
    exit_code: Option<i32>,
}

/// What is wrong with a case of this rule, as the end of a sentence.
pub fn problem(manifest: &Manifest, rule: &str, case: &Case) -> Option<String> {
    let Case { turn, call, text, arguments, files, state, setup, http, expect, .. } = case;
    let is_in = |rules: &[RuleManifest]| rules.iter().any(|known| known.name == rule);
    let (is_nudge, is_output) = (is_in(&manifest.nudge_rules), is_in(&manifest.output_rules));
    let has_effects = !(files.is_empty() && state.is_empty() && setup.is_empty() && http.is_empty());
    let problem = match (turn, call, text) {
        _ if !is_nudge && !is_output => &format!("tries `{rule}`, and there is no such rule"),
        _ if !arguments.is_empty() => "has `arguments`, and a rule takes `options`",
        _ if has_effects || expect.is_of_a_tool() || expect.calls.is_some() => {
            "has or expects files, state, setup, requests, calls or a title, and a rule has none"
        }
        _ if expect.nothing && (expect.error || expect.text.is_some() || !expect.contains.is_empty()) => {
            "expects both `nothing` and something"
        }
        (Some(_), None, None) if is_nudge => return None,
        (None, Some(_), Some(_)) if is_output => return None,
        _ if is_nudge => "must have `turn`, and no `call` or `text`, as it is of a nudge rule",
        _ => "must have `call` and `text`, and no `turn`, as it is of an output rule",
    };
    Some(problem.into())
}

pub async fn faults(rig: &Rig, rule: &str, Case { options, turn, call, text, expect, .. }: &Case) -> Vec<String> {
    let options = Value::Object(options.clone()).to_string();
    let given = match (turn, call.as_ref().zip(text.as_ref())) {
        (Some(turn), _) => rig.nudge(rule, &options, &turn.observed()).await,
        (_, Some((call, text))) => rig.shorten(rule, &options, &call.observed(), text).await,
        (None, None) => Ok(None),
    };
    match given {
        Err(fault) => expect.faults_in(&fault, true),
        Ok(None) if expect.nothing => Vec::new(),
        Ok(None) => vec!["it gave nothing; if it should, add `expect.nothing = true`, or else check its needs".into()],
        Ok(Some(text)) if expect.nothing => vec![format!("it gave {}, and not nothing", quoted(&text))],
        Ok(Some(text)) => expect.faults_in(&text, false),
    }
}

impl Turn {
    fn observed(&self) -> ObservedTurn {
        ObservedTurn {
            answer: self.answer.clone(),
            calls: self.calls.iter().map(Call::observed).collect(),
            open_steps: self.open_steps.clone(),
            mode: self.mode,
            can_run: self.can_run.unwrap_or(true),
        }
    }
}

impl Call {
    fn observed(&self) -> ObservedCall {
        let ran = |Command { text, exit_code }: &Command| RanCommand { text: text.clone(), exit_code: *exit_code };
        ObservedCall {
            name: self.name.clone(),
            arguments: Value::Object(self.arguments.clone()).to_string(),
            is_error: self.is_error,
            changed_files: self.changed_files.clone(),
            commands: self.commands.iter().map(ran).collect(),
        }
    }
}
