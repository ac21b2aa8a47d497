//! The user's own facts: files and programs named `*.fact`, which give JSON or INI.

use std::fmt::Display;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use churten_value::{Map, Value, json, map};

use crate::module_utils::{ModuleCall, ModuleError, ModuleResult, text};

pub(crate) fn gather(call: &ModuleCall<'_>, folder: &Path) -> ModuleResult {
    let mut names: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| text(entry.file_name())).collect();
    names.retain(|name| name.ends_with(".fact") && !name.starts_with('.'));
    names.sort();
    let mut facts = Map::new();
    for name in names {
        let path = folder.join(&name);
        let fact = content(call, &path)?.and_then(|content| {
            let content = content.trim_start_matches('\u{feff}');
            json::parse(content)
                .or_else(|_| ini(content, path.display()).map(Value::from))
                .inspect_err(|message| call.warn(message))
        });
        facts.insert(name.replace(".fact", ""), fact.unwrap_or_else(Value::from));
    }
    Ok(map! { "local" => facts })
}

/// The inner error takes the fact's place, and does not fail the task.
fn content(call: &ModuleCall<'_>, path: &Path) -> ModuleResult<Result<String, String>> {
    let shown = path.display();
    let content = match path.metadata() {
        Err(error) => Err(format!("Could not stat fact ({shown}): {error}")),
        Ok(about) if about.permissions().mode() & 0o100 == 0 => {
            Ok(String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).trim().into())
        }
        Ok(_) => match call.program(path).run() {
            Ok(ran) if ran.succeeded() => Ok(ran.stdout),
            Ok(ran) => Err(format!("Failure executing fact script ({shown}), rc: {}, err: {}", ran.rc, ran.stderr)),
            Err(ModuleError::Failed(result)) => Err(format!(
                "Could not execute fact script ({shown}): {}",
                result.get_str("_ansible_cause").unwrap_or_default()
            )),
            Err(stop) => return Err(stop),
        },
    };
    Ok(content.inspect_err(|message| call.warn(message)))
}

type Options = Vec<(String, String)>;

/// INI as Python's `configparser` reads it: names in lower case, continued values, defaults and `%(name)s`.
/// The error takes the fact's place, and playbooks test how it starts.
fn ini(content: &str, file: impl Display) -> Result<Map, String> {
    let failed = |formats, cause| format!("error loading facts as {formats} - please check content: {file} ({cause})");
    resolved(sections(content).map_err(|cause| failed("JSON or ini", cause))?).map_err(|cause| failed("ini", cause))
}

fn sections(content: &str) -> Result<Vec<(&str, Options)>, String> {
    let mut sections: Vec<(&str, Options)> = Vec::new();
    let mut option_indent = None;
    for (line, number) in content.lines().zip(1..) {
        let body = line.trim();
        let indent = line.len() - line.trim_start().len();
        let open = sections.last_mut().map(|(_, options)| options);
        if body.starts_with(['#', ';']) {
            continue;
        }
        if body.is_empty() || option_indent.is_some_and(|first| indent > first) {
            open.and_then(|options| options.last_mut())
                .into_iter()
                .for_each(|(_, value)| *value += &format!("\n{body}"));
        } else if let Some((name, _)) = body.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            if name != "DEFAULT" && sections.iter().any(|(known, _)| *known == name) {
                return Err(format!("line {number} repeats the section '{name}'"));
            }
            sections.push((name, Options::new()));
            option_indent = None;
        } else {
            let options = open.ok_or(format!("line {number} is outside any section"))?;
            let (name, value) = body.split_once(['=', ':']).ok_or(format!("line {number} is not 'name = value'"))?;
            let name = name.trim().to_lowercase();
            if options.iter().any(|(known, _)| *known == name) {
                return Err(format!("line {number} repeats '{name}'"));
            }
            options.push((name, value.trim().into()));
            option_indent = Some(indent);
        }
    }
    Ok(sections)
}

fn resolved(sections: Vec<(&str, Options)>) -> Result<Map, String> {
    let (defaults, sections): (Vec<_>, Vec<_>) = sections.into_iter().partition(|(name, _)| *name == "DEFAULT");
    let fill = |(section, own): (&str, Options)| {
        let all: Options = defaults.iter().flat_map(|(_, options)| options).cloned().chain(own).collect();
        let values = all.iter().map(|(name, value)| Ok((name, substitute(value.trim_end(), &all, 0)?)));
        Ok((section.to_owned(), values.collect::<Result<Map, String>>()?))
    };
    sections.into_iter().map(fill).collect()
}

fn substitute(value: &str, options: &Options, depth: u8) -> Result<String, String> {
    let mut done = String::new();
    let mut rest = value;
    while let Some((before, after)) = rest.split_once('%') {
        done += before;
        if let Some(after) = after.strip_prefix('%') {
            done.push('%');
            rest = after;
            continue;
        }
        let reference = after.strip_prefix('(').and_then(|after| after.split_once(")s"));
        let (name, after) = reference.ok_or(format!("a '%' in '{value}' has to be written '%%'"))?;
        let other = options.iter().rfind(|(known, _)| *known == name.to_lowercase());
        let other = other.filter(|_| depth < 10 && done.len() < 1 << 20).ok_or(format!("'%({name})s' has no value"))?;
        done += &substitute(other.1.trim_end(), options, depth + 1)?;
        rest = after;
    }
    Ok(done + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ini_has_defaults_continuations_and_references() {
        let facts =
            ini("[DEFAULT]\r\nTop=/srv\r\n\r\n[App]\r\n; note\r\npath: %(top)s/a\r\n\tb\r\nload = 5%%", "f").unwrap();
        assert_eq!(Value::from(facts).repr(), "{'App': {'top': '/srv', 'path': '/srv/a\\nb', 'load': '5%'}}");
        assert_eq!(sections("[a]\nb=1\nB=2").unwrap_err(), "line 3 repeats 'b'");
        assert_eq!(
            ini("[a]\nb=%(b)s", "f").unwrap_err(),
            "error loading facts as ini - please check content: f ('%(b)s' has no value)"
        );
    }
}
