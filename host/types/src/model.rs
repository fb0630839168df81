//! What is known of a model, apart from how to reach it.

use serde::{Deserialize, Serialize};

use crate::Usage;

/// Recordings hold this, so a later field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// `PROVIDER/MODEL`.
    pub name: String,
    /// What the provider calls it.
    pub id: String,
    /// The plugin that speaks its protocol.
    pub plugin: String,
    pub max_retries: u32,
    pub context_window: Option<u64>,
    pub max_output_tokens: Option<u32>,
    pub stream: bool,
    pub thinking: Thinking,
    pub reasoning_effort: Option<Effort>,
    pub vision: bool,
    pub max_images: usize,
    pub parallel_calls: Option<bool>,
    /// Of the tools that edit files, the one that it is best with.
    #[serde(default)]
    pub edit_tool: Option<String>,
    pub service_tier: Option<String>,
    pub price: Option<Price>,
    /// For the plugin, as a JSON object.
    pub options: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Thinking {
    Unset,
    Off,
    On,
    Budget(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    pub const NAMES: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// For a model that takes a number of tokens instead. Each is within every such model's range.
    pub fn as_budget(self) -> Thinking {
        match self {
            Self::None => Thinking::Off,
            Self::Minimal => Thinking::Budget(1024),
            Self::Low => Thinking::Budget(2048),
            Self::Medium => Thinking::Budget(8192),
            Self::High => Thinking::Budget(16_384),
            Self::Xhigh | Self::Max => Thinking::Budget(24_576),
        }
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub input: Dollars,
    pub output: Dollars,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cached: Option<Dollars>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Dollars>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub long: Option<LongPrice>,
}

/// A request of over `above` tokens costs `input` times as much for all input, and `output` times for output.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LongPrice {
    above: u64,
    input: Dollars,
    output: Dollars,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        (amount.is_finite() && amount >= 0.0).then_some(Self(amount)).ok_or("a price must be a number from 0 up")
    }
}

impl Price {
    /// Of one request, `cache_written` of whose input tokens went into the cache.
    pub fn cost(&self, usage: Usage, cache_written: u64) -> f64 {
        let fresh = usage.input.saturating_sub(usage.cached).saturating_sub(cache_written);
        let input = [(fresh, None), (usage.cached, self.cached), (cache_written, self.cache_write)];
        let input: f64 = input.iter().map(|(tokens, price)| *tokens as f64 * price.unwrap_or(self.input).0).sum();
        let factors = self.long.filter(|long| usage.input > long.above).map(|long| [long.input.0, long.output.0]);
        let [input_factor, output_factor] = factors.unwrap_or([1.0; 2]);
        (input * input_factor + usage.output as f64 * self.output.0 * output_factor) / 1e6
    }
}
