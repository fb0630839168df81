//! From a model's name to all that is needed to reach it.

use std::fmt;

use url::Url;

use crate::settings::ProviderSettings;
use crate::{Config, ConfigError};

const DEFAULT_PLUGIN: &str = "openai-chat";
const DEFAULT_MAX_RETRIES: u32 = 4;
/// A shorter key is a placeholder such as `ollama`, and hunting for it would mangle other text.
const MIN_REAL_KEY_BYTES: usize = 8;
/// A shorter key, such as `lm-studio`, could be part of a path by chance.
const MIN_UNMISTAKABLE_KEY_BYTES: usize = 16;

#[derive(Clone, Debug)]
pub struct Model {
    /// `PROVIDER/MODEL`.
    pub name: String,
    pub provider: String,
    /// What the provider calls it.
    pub id: String,
    /// The plugin that speaks the provider's protocol.
    pub plugin: String,
    pub base_url: Url,
    pub key: Option<Secret>,
    pub max_retries: u32,
    pub max_output_tokens: Option<u32>,
    pub context_window: Option<u64>,
}

/// A key, which cannot be printed by accident.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn redact(&self, text: &str) -> String {
        if self.0.len() >= MIN_REAL_KEY_BYTES { text.replace(&self.0, "[key]") } else { text.into() }
    }

    pub(crate) fn is_within(&self, value: &str) -> bool {
        match self.0.len() {
            ..MIN_REAL_KEY_BYTES => false,
            MIN_REAL_KEY_BYTES..MIN_UNMISTAKABLE_KEY_BYTES => value.split([' ', '=']).any(|word| word == self.0),
            _ => value.contains(&self.0),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("[key]")
    }
}

impl Config {
    /// The model to use. A resumed session keeps its `previous` one, unless a flag or a variable
    /// chooses another or its provider is gone.
    #[doc(hidden)]
    pub fn model(&self, previous: Option<&str>) -> Result<Model, ConfigError> {
        let is_configured =
            |name: &&str| name.split_once('/').is_some_and(|parts| self.settings.providers.contains_key(parts.0));
        let name = match (previous.filter(is_configured), &self.settings.model) {
            (Some(previous), _) if !self.is_model_chosen => previous.to_owned(),
            (_, Some(name)) => self.expand("model", name)?,
            (_, None) => return Err(self.no_model()),
        };
        let Some((provider, id)) = name.split_once('/').filter(|(provider, id)| !provider.is_empty() && !id.is_empty())
        else {
            let provider = self.settings.providers.keys().next().map_or("local", String::as_str);
            return Err(ConfigError(format!(
                "the model `{name}` must be written PROVIDER/MODEL, as in {provider}/{name}"
            )));
        };
        let settings = self.settings.providers.get(provider).ok_or_else(|| self.no_provider(provider))?;
        let details = settings.models.get(id).copied().unwrap_or_default();
        Ok(Model {
            provider: provider.into(),
            id: id.into(),
            plugin: settings.plugin.as_deref().unwrap_or(DEFAULT_PLUGIN).into(),
            base_url: self.base_url(provider, settings)?,
            key: self.key(provider, settings)?,
            max_retries: settings.max_retries.unwrap_or(DEFAULT_MAX_RETRIES),
            max_output_tokens: details.max_output_tokens,
            context_window: details.context_window,
            name,
        })
    }

    fn base_url(&self, provider: &str, settings: &ProviderSettings) -> Result<Url, ConfigError> {
        let key = format!("providers.{provider}.base_url");
        let text = self.expand(&key, settings.base_url.as_deref().unwrap_or_default())?;
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.ok_or_else(|| ConfigError(format!("{key} must be the server's URL, such as \"http://127.0.0.1:8080/v1\"")))
    }

    pub(crate) fn key(&self, provider: &str, settings: &ProviderSettings) -> Result<Option<Secret>, ConfigError> {
        let setting = format!("providers.{provider}.api_key");
        let key = self.expand(&setting, settings.api_key.as_deref().unwrap_or_default())?;
        if !key.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            return Err(ConfigError(format!(
                "{setting} has a line break or another character that no key has; copy it again"
            )));
        }
        Ok((!key.is_empty()).then_some(Secret(key)))
    }

    fn expand(&self, key: &str, template: &str) -> Result<String, ConfigError> {
        self.environment.expand(template).map(|text| text.trim().into()).map_err(|name| {
            let env_file = self.home.env_file();
            ConfigError(format!("{key} needs the variable {name}; export it, or set it in {}", env_file.display()))
        })
    }

    fn no_model(&self) -> ConfigError {
        let file = self.file.display();
        ConfigError(match self.settings.providers.keys().next() {
            Some(provider) => format!(
                "no model is chosen; pass -m {provider}/MODEL, or begin {file} with model = \"{provider}/MODEL\""
            ),
            None => format!(
                "no model is configured. Put these three lines in {file}:\n\n  model = \"main/MODEL\"\n{}",
                provider_lines("main")
            ),
        })
    }

    fn no_provider(&self, provider: &str) -> ConfigError {
        let known: Vec<&str> = self.settings.providers.keys().map(String::as_str).collect();
        let file = self.file.display();
        ConfigError(if known.is_empty() {
            format!(
                "no provider named `{provider}` is configured. Put these lines in {file}:\n\n{}",
                provider_lines(provider)
            )
        } else {
            format!(
                "no provider named `{provider}` is configured; use one of {}, or add it to {file}",
                known.join(", ")
            )
        })
    }
}

fn provider_lines(name: &str) -> String {
    format!(
        "  providers.{name}.base_url = \"https://api.openai.com/v1\"\n  providers.{name}.api_key = \"${{OPENAI_API_KEY}}\"\n\n\
         Any server with OpenAI's chat API will do. For one on this machine, use its address\n\
         (such as http://127.0.0.1:8080/v1) and leave out the key."
    )
}
