//! Filters that search and rewrite text with Python's regular expressions.

use churten_jinja::Depth::Lazy;
use churten_jinja::{Arg, Args, access};
use churten_value::regex::{self, Flags, Match, Regex};
use churten_value::{Error, Result, Value};

use super::filter::Filter;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("regex_replace", Lazy, |_, input, args| replace(&access::text(&input)?, args)),
    Filter::new("regex_search", Lazy, |_, input, args| search(&access::text(&input)?, args)),
    Filter::new("regex_findall", Lazy, |_, input, args| find_all(&access::text(&input)?, args)),
    Filter::new("regex_escape", Lazy, |_, input, args| escape(&access::text(&input)?, args)),
];

pub(crate) fn compile(pattern: &str, ignore_case: &Arg, multiline: &Arg) -> Result<Regex> {
    Regex::new(
        pattern,
        Flags { ignore_case: ignore_case.flag_or(false)?, multiline: multiline.flag_or(false)?, ..Flags::default() },
    )
}

/// The text of an argument that may be left out, but not be `None`.
pub(crate) fn text_or_empty(arg: &Arg) -> Result<churten_value::Str> {
    if arg.value.is_some() { arg.text() } else { Ok("".into()) }
}

fn replace(text: &str, args: Args) -> Result<Value> {
    let [pattern, replacement, ignore_case, multiline, count, wanted] =
        args.bind(["pattern", "replacement", "ignorecase", "multiline", "count", "mandatory_count"])?;
    let pattern = text_or_empty(&pattern)?;
    let regex = compile(&pattern, &ignore_case, &multiline)?;
    let (changed, made) = match usize::try_from(count.int_or(0)?) {
        Ok(count) => regex.replace(text, &text_or_empty(&replacement)?, count)?,
        Err(_) => (text.to_owned(), 0),
    };
    match wanted.int_or(0)? {
        wanted if wanted == 0 || wanted == made as i64 => Ok(changed.into()),
        wanted => {
            Err(Error::failed(format!("'{pattern}' should match {wanted} times, but matches {made} times in '{text}'")))
        }
    }
}

/// Ansible passes over keyword arguments other than the two flags.
fn search(text: &str, mut args: Args) -> Result<Value> {
    let regex = compile(&args.shift("regex").text()?, &args.take("ignorecase"), &args.take("multiline"))?;
    let group = |reference: &Value| {
        let unknown =
            || Error::failed(format!(r"Unknown argument {}: a group is written \1 or \g<name>.", reference.repr()));
        let name = reference.as_str().and_then(|text| text.strip_prefix('\\')).ok_or_else(unknown)?;
        match name.strip_prefix("g<").and_then(|name| name.rsplit_once('>')) {
            Some((name, _)) => Ok(regex.group_index(name)),
            None => name
                .split(|c: char| !c.is_ascii_digit())
                .next()
                .and_then(|digits| digits.parse().ok())
                .map(Some)
                .ok_or_else(unknown),
        }
    };
    let groups = args.positional.iter().map(group).collect::<Result<Vec<Option<usize>>>>()?;
    let Some(found) = regex.search(text)? else { return Ok(Value::None) };
    if groups.is_empty() {
        return Ok(found.as_str().into());
    }
    let read = |group: Option<usize>| {
        group.filter(|index| *index <= regex.group_count()).map(|index| Value::from(found.group(index)))
    };
    groups.into_iter().map(|group| read(group).ok_or_else(|| Error::failed("no such group"))).collect()
}

fn find_all(text: &str, args: Args) -> Result<Value> {
    let [pattern, multiline, ignore_case] = args.bind(["regex", "multiline", "ignorecase"])?;
    let regex = compile(&pattern.text()?, &ignore_case, &multiline)?;
    let groups = |found: &Match<'_>| match regex.group_count() {
        only @ (0 | 1) => found.group(only).unwrap_or_default().into(),
        count => access::tuple((1..=count).map(|index| found.group(index).unwrap_or_default())),
    };
    Ok(regex.find_all(text)?.iter().map(groups).collect())
}

fn escape(text: &str, args: Args) -> Result<Value> {
    let [dialect] = args.bind(["re_type"])?;
    let special = match &*dialect.text_or("python")? {
        "python" => return Ok(regex::escape(text).into()),
        "posix_basic" => r"\^$.*[]",
        "posix_extended" => r"\^$.*[]+?|(){}",
        other => return Err(Error::failed(format!("Invalid regex type ({other})"))),
    };
    Ok(text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect::<String>().into())
}
