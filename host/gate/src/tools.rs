//! What one tool may know of the others.

use std::sync::Arc;

use reeve_policy::Feature;
use reeve_types::ToolSpec;
use serde_json::{Map, Value};

use crate::{Error, Gate, Pass, Result, lock};

impl Gate {
    /// Each with whether it is deferred.
    pub fn set_tools(&self, tools: Arc<[(ToolSpec, bool)]>) {
        *lock(&self.tools) = tools;
    }
}

impl Pass {
    pub async fn tools(&mut self) -> Result<Arc<[(ToolSpec, bool)]>> {
        self.use_feature(Feature::Tools, "read").await.map(|()| lock(&self.gate.tools).clone())
    }

    /// Only the model's own words are passed on, or this capability would be worth all the others.
    pub async fn hand_over(&mut self, name: String, arguments: &str) -> Result<()> {
        self.use_feature(Feature::Tools, "passed on").await?;
        let given: Map<String, Value> = serde_json::from_str(&self.arguments).unwrap_or_default();
        let as_object = |value: &Value| match value {
            Value::String(text) => serde_json::from_str::<Map<String, Value>>(text).ok(),
            other => other.as_object().cloned(),
        };
        let is_given =
            |wanted: &Map<_, _>| wanted.is_empty() || given.values().filter_map(as_object).any(|own| own == *wanted);
        let arguments =
            as_object(&arguments.into()).filter(is_given).filter(|_| given.values().any(|value| *value == name));
        let arguments =
            arguments.ok_or_else(|| Error::invalid("Only a call that the model has spelled out can be passed on."))?;
        self.observed.handed_over = Some((name, Value::Object(arguments).to_string()));
        Ok(())
    }
}
