//! Reads what `-e` is given: `name=value` words, YAML or JSON, or `@FILE`.

use std::path::Path;

use churten_config::Config;
use churten_inventory::overlay;
use churten_value::{Error, ErrorKind, Map, Result, Str, Value, pairs, path};
use churten_vault::Loader;

/// A later one wins.
pub fn read(given: &[String], config: &Config, loader: &Loader) -> Result<Map> {
    let mut given = given.iter().filter(|text| !text.is_empty());
    given.try_fold(Map::new(), |known, text| Ok(overlay(config, &known, &one(text, loader)?)))
}

fn one(text: &str, loader: &Loader) -> Result<Map> {
    let wrong = |message: String| Error::new(ErrorKind::Options, message);
    let value = if let Some(file) = text.strip_prefix('@') {
        loader.load(Path::new(&path::expand(file)))?
    } else if text.starts_with(['/', '.']) {
        return Err(wrong(format!("Please prepend extra_vars filename '{text}' with '@'")));
    } else if text.starts_with(['[', '{']) {
        loader.parse(text, Path::new("<CLI option '-e'>"), true)?
    } else {
        pairs::parse(&Str::from(text).with_trust(true), false)?.into()
    };
    match value {
        Value::Map(variables) => Ok(variables),
        _ => Err(wrong(format!("Invalid extra vars data supplied. '{text}' could not be made into a dictionary"))),
    }
}
