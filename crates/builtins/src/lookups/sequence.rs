//! Numbers from a start to an end, formatted as text.

use churten_jinja::format;
use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Result, Value, check_items, check_size, pairs};

use super::lookup::LookupCall;
use super::options::Options;

pub(super) const OPTIONS: &[&str] = &["start", "end", "stride", "format", "count"];

pub(super) fn run(query: LookupCall<'_>) -> Result<Vec<Value>> {
    // `start-end/stride:format`, whose groups are in the order of `OPTIONS`.
    let short = Regex::new(r"(?i)(?:(0?x?[\da-f]+)-)?(0?x?[\da-f]+)(?:/(0?x?[\da-f]+))?(?::(.+))?$", Flags::default())?;
    let mut terms = query.texts()?;
    if terms.is_empty() && !query.options.given.is_empty() && !query.templar.rules().sequence_needs_a_term {
        terms.push("".into());
    }
    let mut items = Vec::new();
    for term in &terms {
        let mut options = query.options.clone();
        if let Some(found) = short.match_start(term)? {
            for (group, name) in (1..=4).zip(OPTIONS) {
                found.group(group).map_or(Ok(()), |text| options.set(name, text))?;
            }
        } else {
            let unrecognized = "unrecognized arguments to with_sequence";
            let rest = options.set_all(pairs::parse(term, false)?).map_err(|error| error.context(unrecognized))?;
            if let Some(words) = rest {
                return Err(Error::failed(format!("{unrecognized}: {words}")));
            }
        }
        items.extend(generate(&query, &options)?);
    }
    Ok(items)
}

fn generate(query: &LookupCall<'_>, options: &Options) -> Result<Vec<Value>> {
    let number = |name| Ok::<_, Error>(options.int(name)?.map(i128::from));
    let start = number("start")?.unwrap_or(1);
    let mut stride = number("stride")?.unwrap_or(1);
    let end = match (number("count")?, number("end")?) {
        (None, None) => return Err(Error::failed("must specify count or end in with_sequence")),
        (Some(_), Some(_)) => return Err(Error::failed("can't specify both count and end in with_sequence")),
        (Some(0), None) => return Ok(Vec::new()),
        // Ansible's end for a count, which overshoots when the stride is negative.
        (Some(count), None) => start + count * stride - 1,
        (None, Some(end)) => {
            // An empty range comes out of a template as 1 to 0 or 0 to -1, and must not become two items.
            if end < start && options.raw("stride").is_none() && !matches!((start, end), (1, 0) | (0, -1)) {
                query.templar.warn(format!(
                    "The sequence from {start} to {end} counts down. Ansible would refuse it: add stride=-1."
                ));
                stride = -1;
            }
            end
        }
    };
    let pattern = options.text_or("format", "%d")?;
    if stride == 0 {
        return Ok(Vec::new());
    } else if stride > 0 && end < start {
        return Err(Error::failed("to count backwards make stride negative"));
    } else if stride < 0 && end > start {
        return Err(Error::failed("to count forward don't make stride negative"));
    } else if pattern.matches('%').count() != 1 {
        return Err(Error::failed(format!("bad formatting string: {pattern}")));
    }
    let count = usize::try_from((end - start) / stride + 1).unwrap_or(usize::MAX);
    check_items(count)?;
    check_size(format::percent(&pattern, &Value::Int(start))?.len().saturating_mul(count))?;
    (0..count)
        .map(|index| format::percent(&pattern, &Value::Int(start + index as i128 * stride)).map(Value::from))
        .collect()
}
