//! What a person is shown of a plugin before they trust it.

mod warnings;

use reeve_config::Ledgers;
use reeve_package::{HookManifest, Manifest, Need, Origin, Plugin, RuleManifest, ToolManifest};
use reeve_policy::{Capability, Feature};
use reeve_types::{HookEvent, Matcher, text};
use serde::Serialize;
use serde_json::Value;

use self::warnings::{dangers, displaced_rules, hiding};
use super::source::{is_remote, shown};
use super::suggestions::Suggestion;
use super::{Fetched, Plugins};
use crate::Error;
use crate::admin::SkillReport;
use crate::plugins::{self, Prepared, Stock, Stocked};

#[derive(Serialize)]
pub struct Summary {
    pub name: String,
    pub version: String,
    pub digest: String,
    /// `builtin`, `installed`, `pinned`, `system` or `file`.
    pub origin: &'static str,
    pub source: Option<String>,
    /// Any of `tool`, `provider`, `nudge`, `output` and `hook`.
    pub kinds: Vec<&'static str>,
    pub status: Status,
    /// Why it cannot be loaded, each with the fix.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Granted,
    NotGranted,
    Disabled,
    Unusable,
}

#[derive(Serialize)]
pub struct PluginReport {
    #[serde(flatten)]
    pub summary: Summary,
    pub description: String,
    pub tools: Vec<ToolReport>,
    pub rules: Vec<RuleReport>,
    pub hooks: Vec<HookReport>,
    /// Programs outside WebAssembly, which a grant does not start.
    pub suggestions: Vec<Suggestion>,
    /// These two are text that steers the model.
    pub instructions: Option<String>,
    pub skills: Vec<SkillReport>,
    pub needs: Vec<NeedReport>,
    pub settings: Vec<SettingReport>,
    pub secrets: Vec<SecretReport>,
    /// What its needs add up to.
    pub warnings: Vec<String>,
    /// Its needs have all their settings, and nothing else stands in the way of a grant.
    #[serde(skip)]
    pub is_grantable: bool,
}

#[derive(Serialize)]
pub struct ToolReport {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Serialize)]
pub struct RuleReport {
    /// `nudge` or `output`.
    pub kind: &'static str,
    pub name: String,
    pub description: String,
    /// Whether it applies without being configured.
    pub enabled: bool,
}

#[derive(Serialize)]
pub struct HookReport {
    pub name: String,
    pub description: String,
    pub event: HookEvent,
    pub matcher: Matcher,
}

#[derive(Serialize)]
pub struct NeedReport {
    /// A tool, a hook or a rule. `None` is the plugin as a provider.
    pub tool: Option<String>,
    pub capability: Capability,
    /// In Reeve's words, where `reason` is in the plugin's.
    pub meaning: String,
    pub reason: String,
    pub optional: bool,
}

#[derive(Serialize)]
pub struct SettingReport {
    pub name: String,
    pub description: String,
    pub value: Option<Value>,
}

#[derive(Serialize)]
pub struct SecretReport {
    pub name: String,
    pub description: String,
    pub is_set: bool,
}

impl Plugins<'_> {
    pub fn list(&self) -> Result<Vec<Summary>, Error> {
        let (ledgers, mut stock) = (self.ledgers()?, Stock::open(self.config)?);
        let mut all: Vec<Summary> =
            plugins::built_in()?.into_iter().map(|plugin| self.report(&ledgers, plugin, None).summary).collect();
        for stocked in std::mem::take(&mut stock.all) {
            all.push(match stock.load(&stocked) {
                Ok(plugin) => self.report(&ledgers, plugin, Some(&stocked)).summary,
                Err(problem) => {
                    let (listed, origin, status) = (stocked.listed, origin(stocked.origin), Status::Unusable);
                    let (digest, source) = (listed.digest.labelled(), Some(shown(&listed.source)));
                    Summary {
                        name: listed.name,
                        version: listed.version,
                        digest,
                        origin,
                        source,
                        kinds: Vec::new(),
                        status,
                        problems: vec![problem],
                    }
                }
            });
        }
        Ok(all)
    }

    pub fn inspect(&self, name: &str) -> Result<PluginReport, Error> {
        if !is_remote(name) {
            return self.describe(self.find(name)?);
        }
        self.preview(&self.look_at(name, None)?)
    }

    pub fn preview(&self, fetched: &Fetched) -> Result<PluginReport, Error> {
        let mut plugin = fetched.plugin.clone();
        plugin.origin = Origin::Installed;
        let mut report = self.report(&self.ledgers()?, plugin, None);
        report.summary.source = Some(shown(&fetched.source));
        let supplied = Stock::open(self.config)?.named(fetched.name()).filter(|other| other.origin == Origin::Supplied);
        report.warnings.extend(supplied.map(|other| hiding(&other.listed)));
        Ok(report)
    }

    pub(in crate::admin) fn describe(&self, plugin: Plugin) -> Result<PluginReport, Error> {
        let stocked =
            Stock::open(self.config)?.named(&plugin.manifest.name).filter(|stocked| stocked.origin == plugin.origin);
        Ok(self.report(&self.ledgers()?, plugin, stocked.as_ref()))
    }

    fn report(&self, ledgers: &Ledgers, plugin: Plugin, stocked: Option<&Stocked>) -> PluginReport {
        let prepared = Prepared::new(self.config, plugin);
        let Prepared { plugin: plugin @ Plugin { manifest, .. }, configured, credentials, .. } = &prepared;
        let forbidden = plugins::check_admitted(self.config, &plugin.id()).err();
        let problems: Vec<String> = forbidden.iter().chain(prepared.problems()).cloned().collect();
        let status = match plugins::grant(ledgers, plugin, Some(&self.config.workspace().key)).0.is_enabled {
            _ if stocked.is_some_and(|stocked| stocked.listed.disabled) => Status::Disabled,
            _ if !problems.is_empty() => Status::Unusable,
            true => Status::Granted,
            false => Status::NotGranted,
        };
        let tool = |ToolManifest { name, description, parameters, .. }: &ToolManifest| ToolReport {
            name: name.clone(),
            description: description.clone(),
            parameters: parameters.parse().unwrap_or_default(),
        };
        let hook = |HookManifest { name, description, event, matcher, .. }: &HookManifest| HookReport {
            name: name.clone(),
            description: description.clone(),
            event: *event,
            matcher: matcher.clone(),
        };
        let settings = manifest.settings.iter().map(|(name, setting)| SettingReport {
            name: name.clone(),
            description: setting.description.clone(),
            value: configured.values.get(name).cloned(),
        });
        let secrets = manifest.secrets.iter().map(|(name, secret)| SecretReport {
            name: name.clone(),
            description: secret.description.clone(),
            is_set: credentials.iter().any(|credential| credential.name == *name),
        });
        let mut warnings = dangers(manifest);
        warnings.extend(stocked.and_then(|stocked| stocked.hides.as_ref()).map(hiding));
        let replaced = self.config.plugin_replaces(&manifest.name).join(", ");
        warnings.extend((!replaced.is_empty()).then(|| format!("it stands in for the built-in {replaced}")));
        if plugin.origin != Origin::BuiltIn {
            warnings.extend(displaced_rules(manifest));
        }
        warnings.extend(configured.warnings.iter().cloned());
        PluginReport {
            summary: Summary {
                name: manifest.name.clone(),
                version: manifest.version.clone(),
                digest: plugin.digest.labelled(),
                origin: origin(plugin.origin),
                source: stocked.map(|stocked| shown(&stocked.listed.source)),
                kinds: manifest.exports(),
                status,
                problems,
            },
            description: manifest.description.clone(),
            tools: manifest.tools.iter().map(tool).collect(),
            rules: RuleReport::all_of(manifest),
            hooks: manifest.hooks.iter().map(hook).collect(),
            suggestions: Suggestion::all_of(manifest),
            instructions: Some(manifest.instructions.trim().to_owned()).filter(|text| !text.is_empty()),
            skills: manifest.bundled_skills.iter().map(SkillReport::of).collect(),
            needs: NeedReport::all_of(manifest),
            settings: settings.collect(),
            secrets: secrets.collect(),
            warnings,
            is_grantable: forbidden.is_none() && configured.problems.is_empty(),
        }
    }
}

impl PluginReport {
    /// A plugin must not be able to push its needs off the screen with words.
    pub const QUOTED_CHARACTERS: usize = 200;

    /// A plugin's words on one line, after a space, or nothing. The quotes keep them from passing for Reeve's.
    pub fn quoted(words: &str) -> String {
        let flat = text::one_line(&words.split_whitespace().collect::<Vec<_>>().join(" "), Self::QUOTED_CHARACTERS);
        if flat.is_empty() { flat } else { format!(" \"{}\"", text::spelled_out(&flat).replace('"', "'")) }
    }
}

impl RuleReport {
    fn all_of(manifest: &Manifest) -> Vec<Self> {
        let report = |kind, RuleManifest { name, description, enabled, .. }: &RuleManifest| Self {
            kind,
            name: name.clone(),
            description: description.clone(),
            enabled: *enabled != Some(false),
        };
        let nudges = manifest.nudge_rules.iter().map(|rule| report("nudge", rule));
        nudges.chain(manifest.output_rules.iter().map(|rule| report("output", rule))).collect()
    }
}

impl NeedReport {
    pub(in crate::admin) fn all_of(manifest: &Manifest) -> Vec<Self> {
        let report = |tool: Option<&String>, capability: &Capability, reason: &str, optional| Self {
            tool: tool.cloned(),
            meaning: capability.in_words(),
            capability: capability.clone(),
            reason: reason.into(),
            optional,
        };
        let needs = manifest.needers().flat_map(|(name, needs)| needs.iter().map(move |need| (name, need)));
        let needs = needs
            .map(|(tool, Need { capability, reason, optional, .. })| report(Some(tool), capability, reason, *optional));
        needs
            .chain(manifest.provider.iter().map(|_| report(None, &Capability::Use(Feature::Provider), "", false)))
            .collect()
    }
}

fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::BuiltIn => "builtin",
        Origin::Installed => "installed",
        Origin::Pinned => "pinned",
        Origin::Supplied => "system",
        Origin::Loose => "file",
    }
}
