//! Seeing and changing what plugins are granted.

use std::path::{Path, PathBuf};

use reeve_config::{Config, Permissions};
use reeve_package::Plugin;
use reeve_policy::{Authority, Capability, Feature, Grant, Mode};
use serde::Serialize;

use crate::{Error, plugins};

#[derive(Serialize)]
pub struct PluginGrant {
    pub plugin: String,
    pub digest: String,
    pub builtin: bool,
    pub enabled: bool,
    pub capabilities: Vec<Capability>,
    pub except: Vec<Capability>,
    pub source: String,
    pub needs: Vec<NeedReport>,
    pub tools: Vec<ToolReport>,
}

#[derive(Serialize)]
pub struct NeedReport {
    /// `None` is the plugin as a provider.
    pub tool: Option<String>,
    pub capability: Capability,
    pub reason: String,
    pub optional: bool,
}

#[derive(Serialize)]
pub struct ToolReport {
    pub name: String,
    /// In a mode that may write.
    pub offered: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The grants of one workspace, or those that hold for all.
pub struct Grants<'a> {
    config: &'a Config,
    workspace: Option<&'a str>,
    authority: Authority,
}

impl<'a> Grants<'a> {
    pub fn new(config: &'a Config, is_global: bool) -> Result<Self, Error> {
        let authority = Authority { mode: Mode::Auto, ..config.authority(&Permissions::default())? };
        Ok(Self { config, workspace: (!is_global).then_some(&config.workspace().key), authority })
    }

    pub fn list(&self, files: &[PathBuf]) -> Result<Vec<PluginGrant>, Error> {
        Ok(plugins::load(files)?.iter().map(|plugin| self.current(plugin)).collect())
    }

    pub fn show(&self, name: &str) -> Result<PluginGrant, Error> {
        find(name).map(|plugin| self.current(&plugin))
    }

    /// With no capabilities, grants all that the plugin needs.
    pub fn grant(&self, name: &str, capabilities: &[String]) -> Result<PluginGrant, Error> {
        let plugin = find(name)?;
        let capabilities = parse(&plugin, capabilities)?;
        // A stranger's plugin starts from nothing, so that it has just what is named.
        let start = if plugin.id().digest.is_some() {
            Grant::default()
        } else {
            plugins::grant(self.config, &plugin, self.workspace).0
        };
        self.change(&plugin, start, false, |grant| match &capabilities[..] {
            [] => *grant = Grant::of(plugin.manifest.needs().cloned()),
            named => grant.add(named),
        })
    }

    /// With no capabilities, turns the plugin off.
    pub fn revoke(&self, name: &str, capabilities: &[String]) -> Result<PluginGrant, Error> {
        let plugin = find(name)?;
        let capabilities = parse(&plugin, capabilities)?;
        self.change(
            &plugin,
            plugins::grant(self.config, &plugin, self.workspace).0,
            true,
            |grant| match &capabilities[..] {
                [] => *grant = Grant::default(),
                named => grant.remove(named),
            },
        )
    }

    /// A global revocation also `reaches_all` the workspaces that have a record of their own.
    fn change(
        &self,
        plugin: &Plugin,
        start: Grant,
        reaches_all: bool,
        change: impl Fn(&mut Grant),
    ) -> Result<PluginGrant, Error> {
        let (id, file) = (plugin.id(), self.config.home().ledger());
        self.config.home().create();
        let grant = file.update(|ledger| {
            let others = if reaches_all && self.workspace.is_none() { ledger.workspaces_of(&id) } else { Vec::new() };
            let mut change_in = |workspace| {
                let mut grant = ledger.record(&id, workspace).map_or_else(|| start.clone(), |record| record.grant());
                change(&mut grant);
                ledger.set_grant(&id, workspace, grant.clone());
                grant
            };
            others.iter().for_each(|other| drop(change_in(Some(other))));
            change_in(self.workspace)
        })?;
        Ok(self.report(
            plugin,
            grant,
            format!("{}, for {}", file.path().display(), self.workspace.unwrap_or("all workspaces")),
        ))
    }

    fn current(&self, plugin: &Plugin) -> PluginGrant {
        let (grant, source) = plugins::grant(self.config, plugin, self.workspace);
        self.report(plugin, grant, source)
    }

    fn report(&self, plugin: &Plugin, grant: Grant, source: String) -> PluginGrant {
        let (mut needs, mut tools) = (Vec::new(), Vec::new());
        let unlisted = plugins::check_admitted(self.config, plugin).err();
        for tool in &plugin.manifest.tools {
            let refusal = self.authority.offers(&plugin.holder(tool, &grant), &tool.essentials()).err();
            let reason = unlisted.clone().or(refusal.map(|refusal| refusal.reason));
            tools.push(ToolReport { name: tool.name.clone(), offered: reason.is_none(), reason });
            needs.extend(tool.needs.iter().cloned().map(|need| NeedReport {
                tool: Some(tool.name.clone()),
                capability: need.capability,
                reason: need.reason,
                optional: need.optional,
            }));
        }
        needs.extend(plugin.manifest.provider.iter().map(|_| NeedReport {
            tool: None,
            capability: Capability::Use(Feature::Provider),
            reason: "to translate for a model, and so to see and steer everything".into(),
            optional: false,
        }));
        let Grant { is_enabled: enabled, capabilities, except } = grant;
        let (name, digest, builtin) =
            (plugin.manifest.name.clone(), format!("sha256:{}", plugin.digest), plugin.id().digest.is_none());
        PluginGrant { plugin: name, digest, builtin, enabled, capabilities, except, source, needs, tools }
    }
}

/// A built-in by its own name or a tool's, or else a component's file.
pub(super) fn find(name: &str) -> Result<Plugin, Error> {
    let mut all = plugins::load(&[])?;
    let is_named =
        |plugin: &Plugin| plugin.manifest.name == name || plugin.manifest.tools.iter().any(|tool| tool.name == name);
    if let Some(index) = all.iter().position(is_named) {
        return Ok(all.swap_remove(index));
    }
    let file = Path::new(name);
    if file.is_file() {
        return plugins::read(file).map_err(|problem| plugins::unloadable(file, &problem));
    }
    let known: Vec<&str> = all.iter().map(|plugin| plugin.manifest.name.as_str()).collect();
    Err(Error::Setup(format!("there is no plugin `{name}`; give a component's file, or one of {}", known.join(", "))))
}

fn parse(plugin: &Plugin, texts: &[String]) -> Result<Vec<Capability>, Error> {
    let needs = Grant::of(plugin.manifest.needs().cloned()).capabilities;
    let parse = |text: &String| match Capability::parse_at_home(text, reeve_config::user_home().as_deref()) {
        Ok(capability) if needs.iter().any(|need| need.overlaps(&capability)) => Ok(capability),
        Ok(capability) => {
            let needs: Vec<String> = needs.iter().map(ToString::to_string).collect();
            Err(format!("{} has no need of {capability}; it needs {}", plugin.manifest.name, needs.join(", ")))
        }
        Err(error) => Err(error.to_string()),
    };
    texts.iter().map(parse).collect::<Result<_, _>>().map_err(Error::Setup)
}
