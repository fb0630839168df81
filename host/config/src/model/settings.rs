//! The keys under `[providers]`, as written.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use reeve_types::{Dollars, Effort, LongPrice, Price, Thinking};
use serde::Deserialize;
use toml::{Table, Value};

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a table of a provider's settings")]
pub struct ProviderSettings {
    pub preset: Option<String>,
    #[serde(rename = "type")]
    pub plugin: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub token_command: Option<Argv>,
    pub key_header: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub max_retries: Option<u32>,
    pub connect_timeout: Option<Span>,
    pub idle_timeout: Option<Span>,
    pub stream: Option<bool>,
    pub service_tier: Option<String>,
    pub options: Table,
    pub models: BTreeMap<String, ModelSettings>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, expecting = "a table of a model's settings")]
pub struct ModelSettings {
    pub model_id: Option<String>,
    #[serde(rename = "type")]
    pub plugin: Option<String>,
    pub context_window: Option<NonZeroU64>,
    pub max_output_tokens: Option<NonZeroU32>,
    pub price: Option<PriceSettings>,
    pub thinking: Option<ThinkingSetting>,
    pub reasoning_effort: Option<Effort>,
    pub least_effort: Option<Effort>,
    pub effort_as_budget: Option<bool>,
    pub vision: Option<bool>,
    pub max_images: Option<NonZeroUsize>,
    pub parallel_calls: Option<bool>,
    pub edit_tool: Option<String>,
    pub stream: Option<bool>,
    pub service_tier: Option<String>,
    pub options: Table,
}

/// It may be set key by key. A misspelt one would miscount, so that is an error.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { input = 3, output = 15 }")]
pub struct PriceSettings {
    input: Option<Dollars>,
    output: Option<Dollars>,
    cached: Option<Dollars>,
    cache_write: Option<Dollars>,
    long: Option<LongPrice>,
}

impl PriceSettings {
    pub fn whole(self) -> Option<Price> {
        let Self { input, output, cached, cache_write, long } = self;
        Some(Price { input: input?, output: output?, cached, cache_write, long })
    }
}

impl ProviderSettings {
    /// Whether it says that the user means to use the provider, and does more than tune a preset.
    pub fn is_chosen(&self) -> bool {
        [&self.base_url, &self.api_key, &self.preset].iter().any(|setting| setting.is_some())
            || self.token_command.is_some()
            || !self.models.is_empty()
    }

    /// What it says of all its models.
    pub fn for_models(&self) -> ModelSettings {
        let (plugin, service_tier, options) = (self.plugin.clone(), self.service_tier.clone(), self.options.clone());
        ModelSettings { plugin, stream: self.stream, service_tier, options, ..ModelSettings::default() }
    }
}

impl ModelSettings {
    /// With whatever it leaves unsaid taken from `other`.
    pub fn or(self, other: &Self) -> Self {
        let other = other.clone();
        Self {
            model_id: self.model_id.or(other.model_id),
            plugin: self.plugin.or(other.plugin),
            context_window: self.context_window.or(other.context_window),
            max_output_tokens: self.max_output_tokens.or(other.max_output_tokens),
            price: self.price.or(other.price),
            thinking: self.thinking.or(other.thinking),
            reasoning_effort: self.reasoning_effort.or(other.reasoning_effort),
            least_effort: self.least_effort.or(other.least_effort),
            effort_as_budget: self.effort_as_budget.or(other.effort_as_budget),
            vision: self.vision.or(other.vision),
            max_images: self.max_images.or(other.max_images),
            parallel_calls: self.parallel_calls.or(other.parallel_calls),
            edit_tool: self.edit_tool.or(other.edit_tool),
            stream: self.stream.or(other.stream),
            service_tier: self.service_tier.or(other.service_tier),
            options: other.options.into_iter().chain(self.options).collect(),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub struct ThinkingSetting(pub Thinking);

impl TryFrom<Value> for ThinkingSetting {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let thinking = match value {
            Value::Boolean(false) | Value::Integer(0) => Some(Thinking::Off),
            Value::Boolean(true) => Some(Thinking::On),
            Value::Integer(tokens) => tokens.try_into().ok().map(Thinking::Budget),
            _ => None,
        };
        thinking.map(Self).ok_or("thinking must be true, false or a number of tokens")
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub struct Span(pub Duration);

impl TryFrom<Value> for Span {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        const LONGEST: Duration = Duration::from_secs(24 * 3600);
        let span = match value {
            Value::Integer(seconds) => seconds.try_into().ok().map(Duration::from_secs),
            Value::Float(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Value::String(text) => humantime::parse_duration(&text).ok(),
            _ => None,
        };
        let span = span.filter(|span| !span.is_zero() && *span <= LONGEST);
        span.map(Self).ok_or("a timeout must be a number of seconds, or a duration such as \"90s\", up to a day")
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct Argv(pub Vec<String>);

impl TryFrom<Value> for Argv {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let words = value.try_into::<Vec<String>>().ok().filter(|words| !words.is_empty());
        words
            .map(Self)
            .ok_or("token_command must be a list of words, as in [\"pass\", \"show\", \"key\"]; no shell runs it")
    }
}
