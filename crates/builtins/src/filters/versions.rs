//! Sorting of version numbers.

use churten_jinja::Depth::Deep;
use churten_jinja::{Arg, Args, access};
use churten_value::{Error, Result, Str, Value};

use super::filter::Filter;
use crate::version::{self, Part, runs};

pub(super) const FILTERS: &[Filter] =
    &[Filter::new("community.general.version_sort", Deep, |_, input, args| sort(&input, args))];

/// The parts of a version and then its end, each behind the rank that the style gives to its kind.
fn key<'a>(version: &'a str, style: &str) -> Vec<(u8, Part<'a>)> {
    let (word, end, number) = match style {
        "pre_release" => (0, 1, 2),
        "post_release" => (1, 0, 2),
        _ => (2, 0, 1),
    };
    let parts: Vec<&str> = match style {
        "loose" => {
            version.split('.').flat_map(|piece| runs(piece, |c| (c.is_ascii_digit(), c.is_ascii_lowercase()))).collect()
        }
        "natural" => runs(version, |c| c.is_ascii_digit()).collect(),
        _ => runs(version, |c| (c.is_ascii_digit(), c.is_alphabetic()))
            .filter(|run| run.starts_with(char::is_alphanumeric))
            .collect(),
    };
    let ranked =
        parts.into_iter().map(Part::of).map(|part| (if matches!(part, Part::Word(_)) { word } else { number }, part));
    ranked.chain([(end, Part::Word(""))]).collect()
}

fn sort(input: &Value, args: Args) -> Result<Value> {
    const STYLES: [&str; 5] = ["loose", "natural", "pre_release", "post_release", "numbers_first"];
    let [reverse, style] = args.bind(["reverse", "style"])?;
    let reverse = reverse.flag_or(false)?;
    let style = style.text_or("loose")?;
    if !STYLES.contains(&&*style) {
        return Err(Error::failed(format!("style must be one of {}, got '{style}'", STYLES.join(", "))));
    } else if input.as_str().is_some() {
        return Err(Error::failed("Input must be a list of strings, got str"));
    }
    let mut versions =
        access::iterate(input)?.iter().map(|item| Arg::input(item.clone()).text()).collect::<Result<Vec<Str>>>()?;
    versions.sort_by(
        |a, b| if reverse { key(b, &style).cmp(&key(a, &style)) } else { key(a, &style).cmp(&key(b, &style)) },
    );
    if style == "loose" {
        versions.windows(2).try_for_each(|pair| version::loose(&pair[0], &pair[1]).map(drop))?;
    }
    Ok(versions.into())
}
