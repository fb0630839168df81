//! Which models there are.

use std::time::Duration;

use reeve_config::{Config, Credential, Wanted};
use reeve_types::{Price, Profile};
use serde::Serialize;

use crate::model::providers::can_chat;
use crate::{Engine, Error, Options};

/// Somebody is waiting, and a server that is near answers at once.
const PROBE_TIME: Duration = Duration::from_secs(3);

#[derive(Serialize)]
pub struct ListedModel {
    /// `PROVIDER/MODEL`.
    pub name: String,
    pub context_window: Option<u64>,
    pub vision: bool,
    pub price: Option<Price>,
    /// The settings that choose it: `model`, `fallback_models`, `compact_model`.
    pub used_as: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct ListedProvider {
    pub name: String,
    /// What it lacks, such as a key.
    pub problem: Option<String>,
    pub models: Vec<ListedModel>,
}

/// Those that are configured or built in, or those that one provider's server says it has.
pub fn models(config: Config, provider: Option<&str>) -> Result<Vec<ListedProvider>, Error> {
    let engine = open(config)?;
    let config = engine.config();
    let roles = [
        ("model", Vec::from_iter(config.wanted(None).transpose())),
        ("fallback_models", config.fallbacks()),
        ("compact_model", Vec::from_iter(config.compact_model())),
    ];
    let name_of = |wanted| match wanted {
        Ok(Wanted::Model(name)) => config.profile(&name).ok().map(|profile| profile.name),
        _ => None,
    };
    let used: Vec<(&str, String)> = roles
        .into_iter()
        .flat_map(|(role, all)| all.into_iter().filter_map(name_of).map(move |name| (role, name)))
        .collect();
    let describe = |provider: &str, mut names: Vec<String>| {
        names.sort_unstable();
        names.dedup();
        let model = |Profile { name, context_window, vision, price, .. }| {
            let used_as = used.iter().filter(|(_, own)| *own == name).map(|(role, _)| *role).collect();
            ListedModel { name, context_window, vision, price, used_as }
        };
        ListedProvider {
            name: provider.into(),
            problem: config.access(provider).err().map(|problem| problem.to_string()),
            models: names
                .iter()
                .filter_map(|name| config.profile(&format!("{provider}/{name}")).ok())
                .map(model)
                .collect(),
        }
    };
    if let Some(provider) = provider {
        let unlisted =
            || Error::Setup(format!("the server of {provider} keeps no list of models, or its base_url is wrong"));
        return Ok(vec![describe(provider, engine.providers(None).list(provider)?.ok_or_else(unlisted)?)]);
    }
    let known = |(provider, listed): (&str, Vec<&str>)| {
        let in_use = used.iter().filter_map(|(_, name)| name.strip_prefix(provider)?.strip_prefix('/'));
        describe(provider, listed.into_iter().chain(in_use).map(String::from).collect())
    };
    Ok(config.known_models().into_iter().map(known).collect())
}

/// The model that a run would use, and why, if there is one.
pub fn usable_model(config: Config) -> Result<(String, String), Error> {
    let engine = open(config)?;
    let (link, why) = match engine.config().wanted(None)? {
        Some(Wanted::Model(name)) => return Ok((engine.config().profile(&name)?.name, "you chose it".into())),
        Some(wanted) => (engine.providers(None).link(&wanted)?, "its server has it".into()),
        None => engine.providers(None).guess()?,
    };
    Ok((link.profile.name, why))
}

/// As `PROVIDER/MODEL`: those that its server has and that can chat. None if it keeps no list.
pub fn served_models(config: Config, provider: &str) -> Result<Vec<String>, Error> {
    let engine = open(config)?;
    let names = engine.providers(None).list_within(provider, PROBE_TIME)?.unwrap_or_default();
    let models = names.iter().filter(|name| can_chat(name)).map(|name| format!("{provider}/{name}"));
    Ok(models.filter(|model| engine.config().permits_model(model)).collect())
}

/// A provider for somebody who has chosen no model.
pub struct Offer {
    pub provider: String,
    pub readiness: Readiness,
    /// As `PROVIDER/MODEL`, the usual one first.
    pub models: Vec<String>,
    pub advice: Option<&'static str>,
}

#[derive(PartialEq)]
pub enum Readiness {
    /// The variable or setting that has its key.
    HasKey(String),
    /// Its server answers at this address.
    IsRunning(String),
    /// The variable that is to hold its key.
    NeedsKey(String),
}

/// The providers that the policy permits. Those that need no key are asked for their models, and
/// left out if they have none.
pub fn offers(config: Config) -> Result<Vec<Offer>, Error> {
    let engine = open(config)?;
    let config = engine.config();
    let offer = |(provider, listed): (&str, Vec<&str>)| {
        let (usual, mut names) = (config.usual_model(provider), Vec::from_iter(listed.into_iter().map(String::from)));
        let readiness = match config.access(provider) {
            Err(_) => Readiness::NeedsKey(config.key_variable_at_vendor(provider)?.into()),
            Ok(access) if matches!(access.credential, Credential::None) || names.is_empty() => {
                let served = engine.providers(None).list_within(provider, PROBE_TIME).ok()?;
                names = served.unwrap_or(names);
                names.retain(|name| can_chat(name));
                Readiness::IsRunning(access.base_url.origin().ascii_serialization())
            }
            Ok(access) => Readiness::HasKey(access.key_source),
        };
        let mut models: Vec<String> = names.iter().map(|name| format!("{provider}/{name}")).collect();
        models.retain(|model| config.permits_model(model));
        models.sort_by_key(|model| Some(model) != usual.as_ref());
        (!models.is_empty()).then(|| Offer {
            provider: provider.into(),
            readiness,
            models,
            advice: config.advice_on(provider),
        })
    };
    Ok(std::thread::scope(|scope| {
        let probes: Vec<_> = config.known_models().into_iter().map(|known| scope.spawn(|| offer(known))).collect();
        probes.into_iter().filter_map(|probe| probe.join().ok()?).collect()
    }))
}

/// For looking only: no session is stored.
pub(super) fn open(config: Config) -> Result<Engine, Error> {
    Engine::open(config, Options { ephemeral: true, ..Options::default() })
}
