//! Values from an INI or Java properties file, read as Python's `configparser` reads it.

use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Map, Result, Str, Value, check_size};
use foldhash::HashMap;

use super::lookup::LookupCall;
use super::options::Options;

pub(super) const OPTIONS: &[&str] = &[
    "type",
    "file",
    "section",
    "re",
    "encoding",
    "default",
    "case_sensitive",
    "allow_no_value",
    "allow_none",
    "interpolation",
];

const PROPERTIES: &str = "java_properties";

/// The options that Ansible takes only from keyword arguments.
struct Dialect {
    case_sensitive: bool,
    allow_no_value: bool,
    interpolation: bool,
}

pub(super) fn run(mut query: LookupCall<'_>) -> Result<Vec<Value>> {
    let dialect = Dialect {
        case_sensitive: query.options.raw("case_sensitive").is_some_and(Value::is_truthy),
        allow_no_value: query.options.flag_or("allow_no_value", query.options.flag_or("allow_none", false)?)?,
        interpolation: query.options.flag_or("interpolation", true)?,
    };
    let mut values = Vec::new();
    for term in query.texts()? {
        let key = take_options(&term, &mut query.options)?;
        let entries = dialect.section(&query)?;
        let value = |raw: &Value| raw.as_str().map(|text| dialect.expand(text, &entries, 0)).transpose();
        if query.options.flag_or("re", false)? {
            let pattern = Regex::new(&key, Flags::default())?;
            for (name, raw) in &entries {
                if pattern.match_start(&name.to_text())?.is_some() {
                    values.push(value(raw)?.into());
                }
            }
        } else if let Some(raw) = entries.get(&*dialect.key(&key)) {
            values.extend(value(raw)?.map(Value::from));
        } else if query.options.raw("default").is_some() {
            values.extend(query.default_items()?);
        } else {
            values.push("".into());
        }
    }
    Ok(values)
}

/// The key that a term starts with. A word with `=` starts an option, whose value runs on to the next such word.
fn take_options(term: &Str, options: &mut Options) -> Result<String> {
    if !term.contains('=') && !term.trim().contains(' ') {
        return Ok(term.to_string());
    }
    let words: Vec<&str> = term.split_whitespace().collect();
    let mut key = None;
    for phrase in words.chunk_by(|_, next| !next.contains('=')).map(|words| words.join(" ")) {
        match phrase.split_once('=') {
            Some((name, value)) => options.set(name, value)?,
            None => key = Some(phrase),
        }
    }
    key.ok_or_else(|| {
        Error::failed(format!("No key to look up was provided as first term within string inline options: {term}"))
    })
}

impl Dialect {
    fn key(&self, name: &str) -> String {
        if self.case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }

    /// The entries of the section that is asked for, over those of `[DEFAULT]`.
    fn section(&self, query: &LookupCall<'_>) -> Result<Map> {
        let file = query.options.text_or("file", "ansible.ini")?;
        let (first, wanted) = match &*query.options.text_or("type", "ini")? {
            "ini" => (None, query.options.text_or("section", "global")?),
            "properties" => (Some(PROPERTIES), PROPERTIES.into()),
            other => return Err(Error::failed(format!("The type must be ini or properties, not '{other}'."))),
        };
        let text = query.read(&file, &query.options.text_or("encoding", "utf-8")?)?;
        let sections = self.parse(&text, first).map_err(|error| error.context(format!("Cannot read '{file}'")))?;
        let mut entries = sections.get("DEFAULT").cloned().unwrap_or_default();
        if wanted != "DEFAULT" {
            entries.update(
                sections.get(&*wanted).ok_or_else(|| Error::failed(format!("No section '{wanted}' in '{file}'.")))?,
            );
        }
        Ok(entries)
    }

    fn parse<'a>(&self, text: &'a str, mut section: Option<&'a str>) -> Result<HashMap<&'a str, Map>> {
        let mut sections: HashMap<&str, Map> = section.map(|name| (name, Map::new())).into_iter().collect();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let mut lines = lines.filter(|(_, line)| !line.trim_start().starts_with(['#', ';'])).peekable();
        while let Some((number, raw)) = lines.next() {
            let fail = |problem: &str| Error::failed(format!("line {number} {problem}."));
            let line = raw.trim();
            if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                if sections.contains_key(name) && name != "DEFAULT" {
                    return Err(fail("repeats a section"));
                }
                sections.entry(name).or_default();
                section = Some(name);
            } else if !line.is_empty() {
                let entries =
                    sections.entry(section.ok_or_else(|| fail("comes before the first [section]"))?).or_default();
                let more = std::iter::from_fn(|| {
                    lines.next_if(|(_, next)| next.trim().is_empty() || indent(next) > indent(raw))
                });
                let more: String = more.flat_map(|(_, line)| ["\n", line.trim()]).collect();
                let (key, value) = match line.split_once(['=', ':']) {
                    Some((key, value)) if !key.is_empty() => (key, format!("{}{more}", value.trim()).trim_end().into()),
                    None if self.allow_no_value && more.trim().is_empty() => (line, Value::None),
                    _ => return Err(fail("is no `key = value`")),
                };
                if entries.insert(self.key(key.trim_end()), value).is_some() {
                    return Err(fail("is a duplicate option"));
                }
            }
        }
        Ok(sections)
    }

    /// Fills in `%(key)s` and `%%`.
    fn expand(&self, text: &str, entries: &Map, depth: usize) -> Result<String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('%').filter(|_| self.interpolation) {
            expanded += before;
            if let Some(after) = after.strip_prefix('%') {
                expanded.push('%');
                rest = after;
                continue;
            }
            let reference = after.strip_prefix('(').and_then(|after| after.split_once(")s")).filter(|_| depth < 10);
            let Some((value, after)) =
                reference.and_then(|(name, after)| Some((entries.get_str(&self.key(name))?, after)))
            else {
                let help = "Write %% for a percent sign, or pass interpolation=false.";
                return Err(Error::failed(
                    "A value has a '%' that does not name another key, or keys name each other.",
                )
                .with_help(help));
            };
            expanded += &self.expand(value, entries, depth + 1)?;
            check_size(expanded.len())?;
            rest = after;
        }
        Ok(expanded + rest)
    }
}
