//! Puts one set of variables over another.

use churten_config::{Config, settings};
use churten_value::{Map, Value};

/// One set of variables over another, as `hash_behaviour` says.
pub fn overlay(config: &Config, low: &Map, high: &Map) -> Map {
    let mut result = low.clone();
    result.update(high);
    if !low.is_empty() && config.text(settings::DEFAULT_HASH_BEHAVIOUR) == Some("merge") {
        for (name, value) in high {
            if let (Some(Value::Map(low)), Value::Map(high)) = (low.get(name), value) {
                result.insert(name, overlay(config, low, high));
            }
        }
    }
    result
}
