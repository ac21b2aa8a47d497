//! Lookups of what the run itself knows by name: variables, hosts, settings and the environment.

use std::os::unix::ffi::OsStrExt;

use churten_config::{Source, settings};
use churten_jinja::{Marker, undefined_name};
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Result, Str, Value, stray_bytes};

use super::lookup::LookupCall;

pub(super) fn vars(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let read = |name: &Str| {
        let default = query.options.raw("default");
        let is_missing = |value: &Value| {
            query.templar.rules().variables_are_rendered_whole && default.is_some() && Marker::is_undefined(value)
        };
        let value = query.templar.lazy_variable(name)?.filter(|value| !is_missing(value)).or_else(|| default.cloned());
        Ok(value.unwrap_or_else(|| undefined_name(name, format!("No variable named '{name}' was found."))))
    };
    query
        .texts_or(|term| format!("Variable name must be 'str' not '{}'.", term.type_name()))?
        .iter()
        .map(read)
        .collect()
}

pub(super) fn varnames(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let names = query.templar.scope().variable_names();
    let mut found = Vec::new();
    for pattern in query.texts()? {
        let regex = Regex::new(&pattern, Flags::default())
            .map_err(|error| error.context(format!("Unable to use \"{pattern}\" as a search parameter")))?;
        for name in &names {
            if regex.is_match(name)? {
                found.push(name.into());
            }
        }
    }
    Ok(found)
}

pub(super) fn env(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let read = |term: &Str| {
        let name = term
            .split_whitespace()
            .next()
            .ok_or_else(|| Error::failed("The name of an environment variable is empty."))?;
        let value = std::env::var_os(name).map(|value| stray_bytes::decode(value.as_bytes()).into());
        Ok(value.or_else(|| query.options.raw("default").cloned()).unwrap_or_else(|| "".into()))
    };
    query.texts()?.iter().map(read).collect()
}

/// As in Ansible, a pattern that is in error matches no host.
pub(super) fn inventory_hostnames(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let patterns = super::lists::flatten_one_level(&query.terms)?
        .iter()
        .map(churten_jinja::access::text)
        .collect::<Result<Vec<_>>>()?;
    let hosts = (!patterns.is_empty()).then(|| query.templar.scope().hosts_matching(&patterns));
    Ok(hosts.and_then(Result::ok).unwrap_or_default().into_vec())
}

pub(super) fn config(query: LookupCall<'_>) -> Result<Vec<Value>> {
    let options = &query.options;
    let config = &query.templar.runtime().config;
    let prefix = match (options.text("plugin_type")?, options.text("plugin_name")?) {
        (Some(_), Some(plugin)) => format!("{}.", plugin.trim_start_matches("ansible.builtin.")),
        (None, None) => String::new(),
        _ => {
            return Err(Error::failed(
                "Both plugin_type and plugin_name are required, cannot use one without the other.",
            ));
        }
    };
    let on_missing = options.text_or("on_missing", "error")?;
    if !["error", "warn", "skip"].contains(&&*on_missing) {
        return Err(Error::failed(format!(
            "on_missing has the invalid value '{on_missing}'. Use error, warn or skip."
        )));
    }
    // Ansible and its plugins have settings that mean nothing here.
    let is_unknown =
        |term: &&Str| settings::named(&format!("{prefix}{term}")).is_none() && !term.starts_with("CHURTEN_");
    let terms = query.texts_or(|term| format!("Invalid setting identifier {}: it is not a string.", term.repr()))?;
    if let Some(term) = terms.iter().find(is_unknown) {
        return Err(Error::declined(format!("The setting '{prefix}{term}'")));
    }
    let mut values = Vec::new();
    for term in terms {
        let name = format!("{prefix}{term}");
        let Some(key) = settings::named(&name) else {
            match &*on_missing {
                "error" => return Err(Error::failed(format!("No config definition exists for '{name}'."))),
                "warn" => query.templar.warn(format!("Skipping {term}: there is no such setting.")),
                _ => {}
            }
            continue;
        };
        let mut found = None;
        for variable in key.setting.vars {
            found = query.templar.variable(variable)?.map(|value| (value, format!("var: {variable}"))).or(found);
        }
        let (value, origin) = found.unwrap_or_else(|| (config.get(key), origin(config.source(key))));
        values.push(if options.flag_or("show_origin", false)? { vec![value, origin.into()].into() } else { value });
    }
    Ok(values)
}

fn origin(source: &Source) -> String {
    match source {
        Source::Default => "default".into(),
        Source::Environment(name) => format!("env: {name}"),
        Source::File(origin) => origin.file.display().to_string(),
        Source::CommandLine => "cli".into(),
    }
}
