//! The JSON and YAML that `config` prints.

use churten_value::{Result, Value, json, yaml};

use crate::cli::DataFormat;

pub(super) fn data(value: &Value, format: DataFormat) -> Result<String> {
    match format {
        DataFormat::Json => {
            json::to_string(value, &json::Style { indent: Some(4), sort_keys: true, ..json::Style::default() })
        }
        DataFormat::Yaml => {
            yaml::dump(value, &yaml::Style { flow: Some(false), sort_keys: true, ..yaml::Style::default() })
        }
    }
}
