//! `[hooks.NAME]`.

mod seal;

use std::collections::BTreeMap;
use std::path::Path;

use reeve_policy::Capability;
use reeve_types::{HookCommand, HookEvent, Matcher, text};
use serde::Deserialize;
use toml::{Table, Value};

pub use self::seal::{HookSeal, HookSealer, HookTrust};
use crate::layers::{is_amendment, merge};
use crate::model::settings::Span;
use crate::secrets::{is_literal_secret, is_secret_setting};
use crate::{Config, ConfigError, SYSTEM_FOLDER, Secret, environment, program};

/// Each may start a program at every call.
const MAX_HOOKS: usize = 100;
const MAX_NAME_BYTES: usize = 64;
/// Each flag or variable gives one key, so together they are one source.
const COMMAND_LINE: &str = "the command line";

/// A misspelt key here could drop the sandbox, so it is an error and not a warning.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with an event and a command, under [hooks.NAME]")]
pub struct HookSettings {
    description: String,
    event: Option<HookEvent>,
    matcher: Matcher,
    command: Words,
    timeout: Option<Span>,
    env: BTreeMap<String, String>,
    capabilities: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "Value")]
struct Words(Vec<String>);

impl TryFrom<Value> for Words {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let problem = "a hook's command must be a list of words, as in [\"python3\", \"check.py\"]; no shell runs it";
        value.try_into().map(Self).or(Err(problem))
    }
}

/// Who has defined a command. Those of an event run in this order, so the weightiest has the last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HookOwner {
    Plugin,
    Workspace,
    User,
    Administrator,
}

#[derive(Clone)]
pub struct CommandHook {
    pub name: String,
    /// Where it is defined.
    pub source: String,
    pub owner: HookOwner,
    pub definition: HookCommand,
}

/// A command's variables, expanded.
#[derive(Default)]
pub struct HookVariables {
    pub all: Vec<(String, String)>,
    /// Those of the values that must not be shown.
    pub secrets: Vec<Secret>,
}

impl CommandHook {
    /// No shell is there to expand `~/`.
    pub fn argv(&self) -> Vec<String> {
        let at_home = |rest: &str| Some(format!("{}/{rest}", crate::user_home()?.to_str()?));
        let expand = |word: &String| word.strip_prefix("~/").and_then(at_home).unwrap_or(word.clone());
        self.definition.command.iter().map(expand).collect()
    }

    /// As written, with the user's own secrets masked. Nothing of a stranger's is hidden from whoever is to trust it.
    pub fn shown_variables(&self) -> BTreeMap<String, String> {
        let show = |(name, template): (&String, &String)| {
            let is_secret = self.owner >= HookOwner::User && is_literal_secret(&[name], &template.as_str().into());
            (name.clone(), if is_secret { Secret::MASK } else { template }.into())
        };
        self.definition.env.iter().map(show).collect()
    }

    pub fn capabilities(&self) -> Result<Option<Vec<Capability>>, String> {
        self.definition.capabilities.as_deref().map(program::capabilities).transpose()
    }
}

#[doc(hidden)]
impl Config {
    /// In the order in which they run, and with warnings. Each is taken whole from one source.
    pub fn hooks(&self) -> Result<(Vec<CommandHook>, Vec<String>), ConfigError> {
        if self.settings.hooks.len() > MAX_HOOKS {
            return Err(ConfigError(format!("there may be at most {MAX_HOOKS} hooks; join some into one script")));
        }
        let (mut tables, mut warnings) = (BTreeMap::<&String, (Table, &str, HookOwner)>::new(), Vec::new());
        for (source, layer) in &self.layers {
            let source = if is_amendment(source) { COMMAND_LINE } else { source };
            for (name, entry) in layer.get("hooks").and_then(Value::as_table).into_iter().flatten() {
                let (owner, entry) = (self.owner_of(source), entry.as_table().cloned().unwrap_or_default());
                match tables.get_mut(name) {
                    Some((_, earlier, _)) if owner == HookOwner::Workspace => warnings
                        .push(format!("{source}: hooks.{name} has no effect, as {earlier} has a hook of that name")),
                    Some((table, earlier, _)) if *earlier == source => merge(table, entry),
                    _ => drop(tables.insert(name, (entry, source, owner))),
                }
            }
        }
        let define = |(name, (table, source, owner)): (&String, (Table, &str, HookOwner))| {
            let wrong = |problem| ConfigError(format!("{source}: hooks.{}: {problem}", text::one_line(name, 100)));
            let definition = definition(name, table).map_err(wrong)?;
            let hook = CommandHook { name: name.clone(), source: source.into(), owner, definition };
            hook.capabilities().map_err(wrong).map(|_| hook)
        };
        let mut hooks = tables.into_iter().map(define).collect::<Result<Vec<_>, _>>()?;
        hooks.sort_by_key(|hook| hook.owner);
        Ok((hooks, warnings))
    }

    /// A hook that a stranger has defined is given none of Reeve's own keys.
    pub fn hook_variables(&self, hook: &CommandHook) -> Result<HookVariables, ConfigError> {
        let mut variables = HookVariables::default();
        for (name, template) in &hook.definition.env {
            let value = self.expand(&format!("its env.{name}"), template)?;
            let is_key = |variable| self.key_variables().any(|key| key == variable);
            if hook.owner < HookOwner::User
                && (environment::names(template).any(is_key) || self.keys().iter().any(|key| key.is_within(&value)))
            {
                return Err(ConfigError(format!(
                    "its env.{name} would hold one of Reeve's own keys, which only a hook in your own configuration may"
                )));
            }
            if environment::names(template).chain([name.as_str()]).any(|name| is_secret_setting(name, &value)) {
                variables.secrets.extend(Secret::new(value.clone()));
            }
            variables.all.push((name.clone(), value));
        }
        Ok(variables)
    }

    fn owner_of(&self, source: &str) -> HookOwner {
        match Path::new(source) {
            file if self.trust.is_some() && file == self.workspace.config_file() => HookOwner::Workspace,
            file if file.starts_with(SYSTEM_FOLDER) => HookOwner::Administrator,
            _ => HookOwner::User,
        }
    }
}

fn definition(name: &str, table: Table) -> Result<HookCommand, String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || name.starts_with('-') || !name.bytes().all(is_plain) {
        return Err(format!("its name must be up to {MAX_NAME_BYTES} letters, digits, `_` and `-`"));
    }
    let HookSettings { description, event, matcher, command: Words(command), timeout, env, capabilities } =
        table.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?;
    let event = event.filter(|_| !command.is_empty());
    let event = event.ok_or("it needs both an `event` and a `command`, in the same place")?;
    let timeout = timeout.map(|span| span.0.as_secs_f64());
    let definition = HookCommand { description, event, matcher, command, timeout, env, capabilities };
    definition.check().map(|()| definition)
}
