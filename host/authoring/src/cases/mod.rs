//! A plugin's own tests, each against a temporary workspace and canned HTTP replies.

mod canned;
mod file;
mod hooks;
mod rules;

use std::fs;
use std::path::{Component, Path};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use reeve_engine::admin::{HttpRequest, Rig};
use reeve_engine::{CancellationToken, Config, Overrides};
use reeve_package::Plugin;
use reeve_types::text;
use serde::Serialize;

use self::canned::Network;
use self::file::{Case, Expected, ExpectedCall, File};
use crate::{Error, Result, assets, unusable};

/// How much of a result a fault quotes.
const QUOTED_BYTES: usize = 1000;
const ONE_SUBJECT: &str = "must have either `tool` or `prompt` or `rule` or `hook`";

pub struct Cases {
    plugin: Plugin,
    file: File,
    /// Of the user's configuration only the sandbox's backend and the policies apply, so that a
    /// case does the same on every machine.
    overrides: Overrides,
    /// From the command line, which beat the file's.
    settings: Vec<String>,
}

#[derive(Serialize)]
pub struct Verdict {
    pub name: String,
    /// It passed if there are none.
    pub faults: Vec<String>,
    pub log: Vec<String>,
}

impl Cases {
    pub fn open(component: &Path, cases: &Path, users: &Config, settings: &[String]) -> Result<Self> {
        let wrong = |problem: &dyn std::fmt::Display| Error::Usage(format!("{}: {problem}", cases.display()));
        let plugin =
            Plugin::read(component).map_err(|problem| Error::Usage(format!("{}: {problem}", component.display())))?;
        let text = text::with_lf(&text::decode(&fs::read(cases).map_err(|error| wrong(&error))?));
        let file: File = toml::from_str(&text).map_err(|error| wrong(&error.to_string().trim_end()))?;
        if file.cases.is_empty() {
            return Err(wrong(&"it has no [[case]]"));
        }
        for case @ Case { name, tool, prompt, rule, hook, http, files, expect, .. } in &file.cases {
            let is_inside = |path: &String| {
                Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            };
            let problem: &str = match (tool, prompt) {
                _ if hook.is_some() && (tool.is_some() || prompt.is_some() || rule.is_some()) => ONE_SUBJECT,
                _ if hook.is_none() && case.has_keys_of_a_hook() => {
                    "has `event`, or expects `block`, `arguments` or `context`, and has no `hook`"
                }
                (None, None) if let Some(rule) = rule => &match rules::problem(&plugin.manifest, rule, case) {
                    Some(problem) => problem,
                    None => continue,
                },
                _ if rule.is_some() => ONE_SUBJECT,
                _ if hook.is_none() && case.has_keys_of_a_rule() => {
                    "has `turn`, `call`, `text`, `options` or `expect.nothing`, and no `rule`"
                }
                _ if !files.keys().chain(expect.files.keys()).all(is_inside) => "names a file outside its workspace",
                _ if http.iter().filter_map(|reply| reply.status).any(|status| !(200..600).contains(&status)) => {
                    "has a status that is not from 200 to 599"
                }
                _ if let Some(hook) = hook => &match hooks::problem(&plugin.manifest, hook, case) {
                    Some(problem) => problem,
                    None => continue,
                },
                (Some(tool), None) if !plugin.manifest.has_tool(tool) => {
                    &format!("calls `{tool}`, and there is no such tool")
                }
                (Some(_), None) if expect.calls.is_some() => "expects `calls`, which only a provider makes",
                (None, Some(_)) if expect.is_of_a_tool() => "expects a title, files or state, which only a tool has",
                (None, Some(_)) if http.len() != 1 => "must have one [[case.http]], as it has a prompt",
                (Some(_), None) | (None, Some(_)) => continue,
                _ => ONE_SUBJECT,
            };
            return Err(wrong(&format!("the case `{name}` {problem}")));
        }
        let mut overrides = Overrides::default();
        overrides.is_alone = true;
        overrides.policies = users.policies().iter().map(|policy| policy.file.clone()).collect();
        let backend = users.values(Some("sandbox.backend")).unwrap_or_default();
        overrides.settings.extend(backend.iter().map(|setting| format!("{} = {}", setting.key, setting.value)));
        Ok(Self { plugin, file, overrides, settings: settings.into() })
    }

    /// Each case runs when it is awaited.
    pub fn iter(&self) -> impl Iterator<Item = impl Future<Output = Result<Verdict>>> {
        self.file.cases.iter().map(|case| self.run(case))
    }

    async fn run(&self, case: &Case) -> Result<Verdict> {
        let workspace = tempfile::tempdir().map_err(unusable(&std::env::temp_dir()))?;
        let mut verdict = Verdict { name: case.name.clone(), faults: Vec::new(), log: Vec::new() };
        if let Err(error) = furnish(workspace.path(), case) {
            return Ok(Verdict { faults: vec![error.to_string()], ..verdict });
        }
        let network = Arc::new(Mutex::new(Network { unused: case.http.clone(), faults: Vec::new() }));
        let answering = network.clone();
        let canned =
            move |request: &HttpRequest| answering.lock().unwrap_or_else(PoisonError::into_inner).answer(request);
        let rig = Rig::for_test(self.config(workspace.path(), case)?, self.plugin.clone(), Arc::new(canned))?;
        rig.prepare().await?;

        if let Some(rule) = &case.rule {
            return Ok(Verdict { faults: rules::faults(&rig, rule, case).await, ..verdict });
        }
        if case.prompt.is_some() {
            return Ok(Verdict { faults: translate(&rig, case).await, ..verdict });
        }
        case.state.iter().try_for_each(|(key, value)| rig.set_state(key, value.as_bytes()))?;
        let (faults, log) = match case.hook.as_ref().and_then(|name| hooks::named(&self.plugin.manifest, name)) {
            Some(hook) => hooks::faults(&rig, hook, case).await,
            None => call(&rig, case).await?,
        };

        let Expected { files, state, .. } = &case.expect;
        verdict.faults.extend(std::mem::take(&mut *network.lock().unwrap_or_else(PoisonError::into_inner)).finish());
        verdict.faults.extend(faults);
        for (path, expected) in files {
            let content = fs::read(workspace.path().join(path)).ok();
            verdict.faults.extend(differs(path, content.as_deref().map(String::from_utf8_lossy).as_deref(), expected));
        }
        for (key, expected) in state {
            let value = rig.state(key)?;
            verdict.faults.extend(differs(
                &format!("the state's {key}"),
                value.as_deref().map(String::from_utf8_lossy).as_deref(),
                expected,
            ));
        }
        Ok(Verdict { log, ..verdict })
    }

    /// A secret that the file does not give is `test-secret-NAME`.
    fn config(&self, workspace: &Path, case: &Case) -> Result<Config> {
        let (name, mut overrides) = (&self.plugin.manifest.name, self.overrides.clone());
        // For a provider, whose requests go nowhere.
        overrides.settings.push(format!("providers.test = {{ type = '{name}', base_url = 'http://test.invalid' }}"));
        let secrets = self.plugin.manifest.secrets.keys();
        overrides
            .settings
            .extend(secrets.map(|secret| format!("plugins.{name}.secrets.{secret} = 'test-secret-{secret}'")));
        let tables = [&self.file.settings, &case.settings].map(|table| toml::Value::Table(table.clone()));
        overrides.settings.extend(tables.map(|table| format!("plugins.{name} = {table}")));
        overrides.settings.extend_from_slice(&self.settings);
        Config::load(workspace, &overrides).map_err(|error| Error::Usage(error.to_string()))
    }
}

fn furnish(workspace: &Path, case: &Case) -> Result<()> {
    case.files.iter().try_for_each(|(path, content)| assets::write(&workspace.join(path), content.bytes()))?;
    case.setup.iter().try_for_each(|line| {
        crate::languages::run(Command::new("sh").args(["-c", line]).current_dir(workspace), "its setup failed")
    })
}

/// Gives the faults, and the tool's log.
async fn call(rig: &Rig, Case { tool, arguments, expect, .. }: &Case) -> Result<(Vec<String>, Vec<String>)> {
    let (tool, arguments) = (tool.as_deref().unwrap_or_default(), serde_json::Value::from(arguments.clone()));
    let called = rig.call(tool, &arguments.to_string(), Arc::new(drop), CancellationToken::new()).await?;
    let mut faults = expect.faults_in(&called.text, called.is_error);
    faults.extend(expect.title.iter().filter_map(|title| differs("the title", Some(&called.title), title)));
    Ok((faults, called.log))
}

async fn translate(rig: &Rig, Case { prompt, http, expect, .. }: &Case) -> Vec<String> {
    let reply = http[0].reply();
    let translated = match rig.translate(prompt.as_deref().unwrap_or_default(), &reply).await {
        Ok(translated) => translated,
        Err(fault) => return expect.faults_in(&fault, true),
    };
    let mut faults = http[0].faults_in(&translated.headers, &translated.body);
    faults.extend(differs("the request's path", Some(&translated.path), &http[0].url));
    faults.extend(expect.faults_in(translated.error.as_ref().unwrap_or(&translated.text), translated.error.is_some()));
    let call = |call: reeve_types::ToolCall| ExpectedCall {
        arguments: serde_json::from_str(&call.arguments).unwrap_or_default(),
        name: call.name,
    };
    let calls: Vec<ExpectedCall> = translated.calls.into_iter().map(call).collect();
    if expect.calls.as_ref().is_some_and(|expected| *expected != calls) {
        faults.push(format!("the calls are {}", serde_json::json!(calls)));
    }
    faults
}

impl Expected {
    fn faults_in(&self, text: &str, is_error: bool) -> Vec<String> {
        if is_error != self.error {
            return vec![format!("it {}, with {}", if is_error { "failed" } else { "did not fail" }, quoted(text))];
        }
        let exact = self.text.iter().filter_map(|expected| differs("the text", Some(text), expected));
        exact.chain(self.contains.iter().filter_map(|part| lacks("the text", text, part))).collect()
    }
}

fn differs(what: &str, actual: Option<&str>, expected: &str) -> Option<String> {
    (actual != Some(expected))
        .then(|| format!("{what} is {}, and not {}", actual.map_or("missing".into(), quoted), quoted(expected)))
}

fn lacks(what: &str, actual: &str, part: &str) -> Option<String> {
    (!actual.contains(part)).then(|| format!("{what} lacks {}; it is {}", quoted(part), quoted(actual)))
}

fn quoted(text: &str) -> String {
    format!("{:?}", text::head_and_tail(text, QUOTED_BYTES))
}
