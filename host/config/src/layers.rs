//! Merges the sources of settings. Each is checked alone, so that an error can name its source.
//!
//! A later source replaces a value. Rules, folders and the sandbox's lists add up instead, so none can
//! drop a denial.

use std::path::{Path, PathBuf};

use reeve_policy::{Capability, Folder, FolderKind, Ledger, Rule, RuleOrigin, SandboxLists, Scope, Verdict};
use reeve_types::text;
use toml::{Table, Value};

use crate::plugins::USERS_OWN_KEYS;
use crate::secrets::is_literal_secret;
use crate::settings::{KEYS, Settings};
use crate::values::{leaves, parse_key};
use crate::{ConfigError, Environment, Listed, OwnFiles, Trust, Workspace, files, folders};

const TOP_LEVEL_VARIABLES: [&str; 7] =
    ["APPROVAL", "COMPACT_MODEL", "FALLBACK_MODELS", "LANGUAGE", "MODEL", "NUDGE", "REASONING_EFFORT"];

#[derive(Default)]
pub struct Layers {
    workspace: PathBuf,
    merged: Table,
    /// Each as it was merged, with its source.
    pub added: Vec<(String, Table)>,
    /// What is said of each in `warnings`, without its source.
    pub unknown_keys: Vec<String>,
    pub is_model_assigned: bool,
    pub files_with_keys: Vec<PathBuf>,
    pub rules: Vec<Rule>,
    pub folders: Vec<Folder>,
    pub sandbox: SandboxLists,
    pub pins: Vec<Listed>,
    pub warnings: Vec<String>,
}

impl Layers {
    pub fn new(workspace: PathBuf) -> Self {
        Self { workspace, ..Self::default() }
    }

    pub fn add_file(&mut self, path: &Path, text: &str) -> Result<(), ConfigError> {
        let (settings, table) = self.parse(path, text)?;
        if leaves(&table).iter().any(|(path, value)| is_literal_secret(path, value)) {
            self.files_with_keys.push(path.into());
        }
        self.merge(&path.display().to_string(), table);
        self.add_lists(&settings, |value| place(path, text, value))
    }

    /// A repository can always forbid. Once trusted it can do more, but never name a provider or a key.
    pub fn add_workspace(
        &mut self,
        workspace: &Workspace,
        ledger: &Ledger,
        is_trusted_now: bool,
    ) -> Result<Option<Trust>, ConfigError> {
        let (path, lock, own) = (workspace.config_file(), workspace.lock_file(), workspace.own_files());
        let trust = match &own {
            Ok(own) if *own == OwnFiles::default() => return Ok(None),
            _ if is_trusted_now => Trust::Trusted,
            Ok(own) => workspace.trust(ledger, own),
            Err(_) => Trust::Untrusted,
        };
        if trust != Trust::Trusted {
            let state = if trust == Trust::Changed { "has changed since you trusted it" } else { "is not trusted" };
            let denials =
                workspace.text_of(&path).and_then(|text| text.map(|text| self.add_denials(&path, &text)).transpose());
            self.warnings.extend(denials.transpose().map(|denials| match denials {
                Ok(has_hooks) => {
                    let lost = if has_hooks { ", and its hooks do not run" } else { "" };
                    format!(
                        "{} {state}, so only its deny rules count{lost}; read it, then run `reeve trust`",
                        path.display()
                    )
                }
                Err(problem) => {
                    format!("{} {state}, and not all of its deny rules could be read: {problem}", path.display())
                }
            }));
            self.warnings.extend(lock.path().symlink_metadata().ok().map(|_| {
                format!("{} {state}, so it pins nothing; read it, then run `reeve trust`", lock.path().display())
            }));
            return Ok(Some(trust));
        }
        let own = own?;
        self.pins = lock.parse(&own.lock.unwrap_or_default())?;
        let text = own.config.unwrap_or_default();
        let (settings, mut table) = self.parse(&path, &text)?;
        let backend = table.get_mut("sandbox").and_then(|sandbox| sandbox.as_table_mut()?.remove("backend"));
        let mut forbidden = vec![("providers".into(), table.remove("providers")), ("sandbox.backend".into(), backend)];
        forbidden.push(("logs".into(), table.remove("logs")));
        for (plugin, settings) in table.get_mut("plugins").and_then(Value::as_table_mut).into_iter().flatten() {
            let mut remove = |key| settings.as_table_mut()?.remove(key);
            forbidden.extend(USERS_OWN_KEYS.map(|key| (format!("plugins.{plugin}.{key}"), remove(key))));
        }
        let mut remove = |key| table.get_mut("memory")?.as_table_mut()?.remove(key);
        forbidden.extend(crate::memory::USERS_OWN_KEYS.map(|key| (format!("memory.{key}"), remove(key))));
        for (key, value) in forbidden {
            let warning = |_| format!("{}: a workspace cannot set `{key}`, so that has no effect", path.display());
            self.warnings.extend(value.map(warning));
        }
        self.merge(&path.display().to_string(), table);
        self.add_lists(&settings, |value| place(&path, &text, value)).map(|()| Some(trust))
    }

    /// Takes every deny rule that can be read, whatever else is wrong with the file.
    /// Gives whether the file has hooks too.
    fn add_denials(&mut self, path: &Path, text: &str) -> Result<bool, ConfigError> {
        let table: Table = text.parse().map_err(|error| files::located(path, text, &error))?;
        let listed = |section: &str| {
            table.get(section).and_then(|section| section.get("deny")?.as_array()).into_iter().flatten()
        };
        let denials = |section: &str| {
            (
                section.into(),
                Table::from_iter([("deny".into(), Value::Array(listed(section).cloned().collect()))]).into(),
            )
        };
        let layer = ["rules", "folders"].into_iter().filter(|section| listed(section).next().is_some()).map(denials);
        self.added.push((path.display().to_string(), layer.collect()));
        for folder in listed("folders").filter_map(Value::as_str) {
            self.deny_folder(folder, &place(path, text, folder));
        }
        let add = |rule: &Value| {
            let rule = rule.as_str().unwrap_or_default();
            self.add_rule(Verdict::Deny, rule, place(path, text, rule))
        };
        listed("rules").map(add).collect::<Vec<_>>().into_iter().collect::<Result<(), _>>()?;
        Ok(table.contains_key("hooks"))
    }

    /// `REEVE_MODEL` and its like, and any other key as `REEVE_SECTION__KEY`.
    pub fn add_variables(&mut self, environment: &Environment) -> Result<(), ConfigError> {
        for (name, value) in environment.iter() {
            if let Some(key) =
                name.strip_prefix("REEVE_").filter(|key| TOP_LEVEL_VARIABLES.contains(key) || key.contains("__"))
            {
                self.assign(name, &self.spell(key), value)?;
            }
        }
        Ok(())
    }

    /// `KEY=VALUE`, where the key is dotted as in TOML.
    pub fn add_flag(&mut self, setting: &str) -> Result<(), ConfigError> {
        let malformed = || ConfigError("-c takes KEY=VALUE, as in -c providers.local.max_retries=2".into());
        let (key, value) = setting.split_once('=').ok_or_else(malformed)?;
        self.assign(&format!("-c {}", key.trim()), &parse_key(key)?, value.trim()).map(drop)
    }

    pub fn settings(&self) -> Result<Settings, ConfigError> {
        let read = Settings::read(&self.merged.to_string());
        read.map(|(settings, _)| settings).map_err(|error| ConfigError(error.message().into()))
    }

    fn merge(&mut self, source: &str, layer: Table) {
        self.added.push((source.into(), layer.clone()));
        merge(&mut self.merged, layer);
    }

    fn parse(&mut self, path: &Path, text: &str) -> Result<(Settings, Table), ConfigError> {
        let located = |error| files::located(path, text, &error);
        let settings = self.check(&path.display().to_string(), text);
        Ok((settings.map_err(located)?, text.parse().map_err(located)?))
    }

    fn add_lists(
        &mut self,
        Settings { rules, folders, sandbox, .. }: &Settings,
        place: impl Fn(&str) -> String,
    ) -> Result<(), ConfigError> {
        for (verdict, list) in
            [(Verdict::Allow, &rules.allow), (Verdict::Ask, &rules.ask), (Verdict::Deny, &rules.deny)]
        {
            list.iter().try_for_each(|rule| self.add_rule(verdict, rule, place(rule)))?;
        }
        for (is_writable, list) in [(true, &folders.write), (false, &folders.read)] {
            for (written, source) in list.iter().map(|written| (written, place(written))) {
                match folders::locate(&self.workspace, Path::new(written)).canonicalize() {
                    Ok(path) if path.is_dir() => {
                        self.folders.push(Folder { path, is_writable, kind: FolderKind::Added, source })
                    }
                    _ => self.warnings.push(format!("{source}: {written} is not a folder, so it was not added")),
                }
            }
        }
        folders.deny.iter().for_each(|folder| self.deny_folder(folder, &place(folder)));
        sandbox.add_to(&mut self.sandbox, &self.workspace, place)
    }

    fn add_rule(&mut self, verdict: Verdict, text: &str, source: String) -> Result<(), ConfigError> {
        let capability = Capability::parse_at_home(text, crate::user_home().as_deref());
        let capability = capability.map_err(|error| ConfigError(format!("{source}: {error}")))?;
        self.rules.push(Rule { verdict, capability, origin: RuleOrigin::Config, source });
        Ok(())
    }

    fn deny_folder(&mut self, written: &str, source: &str) {
        let path = folders::locate(&self.workspace, Path::new(written));
        let scope = Scope::beneath(&path.canonicalize().unwrap_or(path));
        let deny =
            |capability| Rule { verdict: Verdict::Deny, capability, origin: RuleOrigin::Config, source: source.into() };
        self.rules.extend([Capability::Read(scope.clone()), Capability::Write(scope)].map(deny));
    }

    /// A variable's name has no case or hyphens, so it takes the spelling of a key that exists.
    fn spell(&self, key: &str) -> Vec<String> {
        let mut table = Some(&self.merged);
        let spell_part = |part: &str| {
            let is_alike = |known: &&String| known.replace(['-', '.'], "_").eq_ignore_ascii_case(part);
            let name =
                table.and_then(|table| table.keys().find(is_alike)).cloned().unwrap_or(part.to_ascii_lowercase());
            table = table.and_then(|table| table.get(&name)?.as_table());
            name
        };
        key.split("__").map(spell_part).collect()
    }

    /// Takes `text` as a TOML value if that suits the key, else as a string, else as a list of that
    /// one. Gives the layer that it made.
    pub fn assign(&mut self, source: &str, path: &[String], text: &str) -> Result<Table, ConfigError> {
        let nest = |value| path.iter().rfold(value, |inner, name| Table::from_iter([(name.clone(), inner)]).into());
        let mut problem = None;
        // Neither a command with its arguments nor an attempt at a list is one item.
        let item = Some(text)
            .filter(|text| !text.contains(['[', ',']) && path.last().is_some_and(|key| !key.ends_with("command")));
        let list = item.map(|item| Value::Array(vec![item.into()]));
        for layer in text.parse::<Value>().into_iter().chain([text.into()]).chain(list).map(nest) {
            let Value::Table(layer) = layer else { break };
            match self.check(source, &layer.to_string()) {
                Ok(settings) => {
                    self.is_model_assigned |= layer.contains_key("model");
                    self.merge(source, layer.clone());
                    return self.add_lists(&settings, |_| source.into()).map(|()| layer);
                }
                Err(error) => problem = problem.or(Some(error)),
            }
        }
        Err(ConfigError(format!("{source}: {}", problem.as_ref().map_or("no key", toml::de::Error::message))))
    }

    fn check(&mut self, source: &str, layer: &str) -> Result<Settings, toml::de::Error> {
        let (settings, unknown) = Settings::read(layer)?;
        for key in unknown {
            let last = key.rsplit('.').next().unwrap_or(&key);
            let advice = match text::nearest(last, KEYS.iter().copied()) {
                Some(known) if known == last => "; it belongs under another heading".into(),
                Some(known) => format!("; did you mean `{known}`?"),
                None if key.contains(".models.") => "; put quotes round a model's name if it has a dot".into(),
                None => String::new(),
            };
            self.warnings.push(format!("{source}: the unknown key `{key}` has no effect{advice}"));
            self.unknown_keys.push(format!("there is no key `{key}`{advice}"));
        }
        Ok(settings)
    }
}

/// Whether the source is a variable or a flag, which gives one key.
pub(crate) fn is_amendment(source: &str) -> bool {
    source.starts_with("-c ") || source.starts_with("REEVE_")
}

pub(crate) fn merge(base: &mut Table, layer: Table) {
    for (key, value) in layer {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(layer)) => merge(inner, layer),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// `FILE:LINE` of a quoted value, or the file alone if the value is written with escapes.
fn place(path: &Path, text: &str, value: &str) -> String {
    let spellings = [format!("\"{value}\""), format!("'{value}'")];
    let has_it =
        |line: &str| !line.trim_start().starts_with('#') && spellings.iter().any(|quoted| line.contains(quoted));
    let line = text.lines().position(has_it).map(|index| format!(":{}", index + 1));
    format!("{}{}", path.display(), line.unwrap_or_default())
}
