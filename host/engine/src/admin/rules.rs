//! The nudge and output rules, for people to read.

use reeve_policy::Grant;
use serde::Serialize;
use serde_json::Value;

use crate::plugins::{self, Prepared, Roster};
use crate::rulebook::{Rule, Rulebook};
use crate::{Config, Error, Permissions, engine};

#[derive(Serialize)]
pub struct ListedRule {
    /// `nudge` or `output`.
    pub kind: &'static str,
    pub name: String,
    pub enabled: bool,
    /// Where it is defined.
    pub source: String,
    pub plugin: String,
    /// The plugin's rule that does the work.
    pub rule: String,
    pub description: String,
    pub options: Value,
}

/// In the order in which they apply, and any warnings. With `is_built_in`, as they are with no configuration.
pub fn rules(config: &Config, is_built_in: bool) -> Result<(Vec<ListedRule>, Vec<String>), Error> {
    let (authority, runtime) = (engine::authority(config, &Permissions::default())?, engine::runtime(config)?);
    let components = if is_built_in {
        let load = |plugin| (Prepared::new(config, plugin).into_component(&runtime), Grant::default());
        plugins::built_in()?.into_iter().map(load).collect()
    } else {
        Roster::assemble((config, config.ledgers(), &authority), &[], &runtime, &Roster::default())?.components
    };
    let Rulebook { nudges, outputs, warnings } = Rulebook::new(&components, Some(config).filter(|_| !is_built_in));
    let list = |kind, rule: Rule| {
        let is_let = || rule.holder.needs.iter().any(|need| authority.lets_rule(&rule.holder, need));
        ListedRule {
            kind,
            enabled: rule.is_enabled && (is_built_in || is_let()),
            plugin: rule.component.manifest().name.clone(),
            options: rule.options.parse().unwrap_or_default(),
            name: rule.name,
            source: rule.source,
            rule: rule.manifest.name,
            description: rule.manifest.description,
        }
    };
    let nudges = nudges.into_iter().map(|rule| list("nudge", rule));
    Ok((nudges.chain(outputs.into_iter().map(|rule| list("output", rule))).collect(), warnings))
}
