//! From a model's name to all that is known of it.

mod access;
mod keys;
mod names;
pub(crate) mod presets;
mod secret;
pub(crate) mod settings;

use std::collections::BTreeMap;
use std::num::NonZero;

use reeve_types::{Effort, Profile, Thinking};

pub use self::access::{Access, Credential};
pub(crate) use self::access::{check_alone, header_name, secret};
pub(crate) use self::keys::secrets_in;
pub use self::names::Wanted;
use self::presets::{Preset, Role};
pub use self::secret::Secret;
use self::settings::{ModelSettings, ProviderSettings};
use crate::{Config, ConfigError};

const DEFAULT_PLUGIN: &str = "openai-chat";
const DEFAULT_MAX_RETRIES: u32 = 4;
/// Above this many, Anthropic takes only smaller ones.
const DEFAULT_MAX_IMAGES: usize = 20;
/// The catalogue's prices are those of these tiers.
const PLAIN_TIERS: [&str; 5] = ["auto", "default", "on_demand", "standard", "standard_only"];

#[derive(Clone, Debug)]
pub struct Model {
    pub profile: Profile,
    pub access: Access,
    /// Those of the profile's options that the user wrote.
    pub own_options: serde_json::Value,
}

/// The user's settings over those of a preset. It has at least one of the two.
#[derive(Clone, Copy)]
struct Provider<'a> {
    name: &'a str,
    own: Option<&'a ProviderSettings>,
    preset: Option<&'static Preset>,
}

impl<'a> Provider<'a> {
    fn get<T>(self, setting: impl Fn(&'a ProviderSettings) -> Option<T>) -> Option<T> {
        self.own.and_then(&setting).or_else(|| setting(&self.preset?.provider))
    }

    fn own_settings_of(self, name: &str) -> ModelSettings {
        self.own.map(|own| layer(ModelSettings::default(), &own.models, name).or(&own.for_models())).unwrap_or_default()
    }

    fn settings_of(self, name: &str) -> ModelSettings {
        let mut settings = self.own_settings_of(name);
        let usual_id =
            || self.preset.and_then(|preset| preset.models.get(name)?.model_id.clone()).unwrap_or(name.into());
        let id = undated(settings.model_id.get_or_insert_with(usual_id)).to_owned();
        let own_price = settings.price.clone();
        if let Some(preset) = self.preset {
            settings = layer(settings, &preset.models, &id).or(&preset.provider.for_models());
        }
        let is_plain = settings.service_tier.as_deref().is_none_or(|tier| PLAIN_TIERS.contains(&tier));
        let price = if is_plain { settings.price.clone() } else { own_price };
        let speaks_it = |maker: &&Preset| maker.role == Role::Maker && maker.provider.plugin == settings.plugin;
        if let Some(maker) = presets::all().iter().find(speaks_it) {
            settings = layer(settings, &maker.models, &id);
        }
        ModelSettings { price, ..settings }
    }
}

fn layer(settings: ModelSettings, models: &BTreeMap<String, ModelSettings>, name: &str) -> ModelSettings {
    presets::entries(models, name).into_iter().fold(settings, ModelSettings::or)
}

/// A snapshot's name ends in a date, with or without hyphens.
fn undated(id: &str) -> &str {
    let is_date =
        |date: &str| date.chars().filter(char::is_ascii_digit).count() == 8 && !date.contains(char::is_alphabetic);
    id.rsplit_once("-20").filter(|(name, _)| is_date(&id[name.len()..])).map_or(id, |(name, _)| name)
}

impl Config {
    /// `name` is `PROVIDER/MODEL`, or a bare name that only one provider has.
    #[doc(hidden)]
    pub fn model(&self, name: &str) -> Result<Model, ConfigError> {
        let (provider, model) = self.locate(name)?;
        let own_options = serde_json::to_value(provider.own_settings_of(model).options).unwrap_or_default();
        Ok(Model { profile: self.describe(provider, model)?, access: self.access_to(provider)?, own_options })
    }

    /// The same, for a model that need not be reachable.
    #[doc(hidden)]
    pub fn profile(&self, name: &str) -> Result<Profile, ConfigError> {
        self.locate(name).and_then(|(provider, model)| self.describe(provider, model))
    }

    /// What a provider's own server needs, for the user to know.
    #[doc(hidden)]
    pub fn advice_on(&self, provider: &str) -> Option<&'static str> {
        self.provider(provider)?.preset?.advice.as_deref()
    }

    fn provider<'a>(&'a self, name: &'a str) -> Option<Provider<'a>> {
        // An alias must not lead past the user's own settings for the preset.
        let is_own = self.settings.providers.contains_key(name);
        let name = presets::named(name).filter(|_| !is_own).map_or(name, |preset| &preset.name);
        let own = self.settings.providers.get(name);
        let preset = presets::named(own.and_then(|own| own.preset.as_deref()).unwrap_or(name));
        (own.is_some() || preset.is_some()).then_some(Provider { name, own, preset })
    }

    fn describe(&self, provider: Provider<'_>, model: &str) -> Result<Profile, ConfigError> {
        let settings = provider.settings_of(model);
        let partial =
            || ConfigError(format!("providers.{}.models.{model:?}.price needs both input and output", provider.name));
        let price = settings.price.map(|price| price.whole().ok_or_else(partial)).transpose()?;
        let effort = self.chosen_effort.or(settings.reasoning_effort).or(self.settings.reasoning_effort);
        let effort = effort.and(effort.max(settings.least_effort));
        let (thinking, reasoning_effort) = match (settings.thinking.map_or(Thinking::Unset, |set| set.0), effort) {
            (Thinking::Off, _) if settings.least_effort.is_some() => (Thinking::On, settings.least_effort),
            (Thinking::Off, _) | (Thinking::Budget(_), Some(Effort::None)) => (Thinking::Off, None),
            (budget @ Thinking::Budget(_), _) => (budget, None),
            (thinking, effort) if settings.effort_as_budget == Some(true) => (
                effort.or((thinking == Thinking::On).then_some(Effort::Medium)).map_or(thinking, Effort::as_budget),
                None,
            ),
            as_set => as_set,
        };
        Ok(Profile {
            name: format!("{}/{model}", provider.name),
            id: settings.model_id.unwrap_or_default(),
            plugin: settings.plugin.unwrap_or(DEFAULT_PLUGIN.into()),
            max_retries: provider.get(|settings| settings.max_retries).unwrap_or(DEFAULT_MAX_RETRIES),
            context_window: settings.context_window.map(NonZero::get),
            max_output_tokens: settings.max_output_tokens.map(NonZero::get),
            stream: settings.stream.unwrap_or(true),
            thinking,
            reasoning_effort,
            vision: settings.vision.unwrap_or(true),
            max_images: settings.max_images.map_or(DEFAULT_MAX_IMAGES, NonZero::get),
            parallel_calls: settings.parallel_calls,
            edit_tool: settings.edit_tool,
            service_tier: settings.service_tier,
            price,
            options: serde_json::to_string(&settings.options).unwrap_or("{}".into()),
        })
    }

    pub(crate) fn expand(&self, key: &str, template: &str) -> Result<String, ConfigError> {
        self.expand_whole(key, template).map(|text| text.trim().into())
    }

    /// With any spaces at its ends.
    pub(crate) fn expand_whole(&self, key: &str, template: &str) -> Result<String, ConfigError> {
        self.environment.expand(template).map_err(|name| self.unset(key, name))
    }

    fn unset(&self, what: &str, variable: &str) -> ConfigError {
        let env_file = self.home.env_file();
        ConfigError(format!("{what} needs the variable {variable}; export it, or set it in {}", env_file.display()))
    }
}
