//! Tests of text: patterns, versions and URLs.

use churten_jinja::Depth::{Deep, Lazy};
use churten_jinja::ops::{self, Comparison};
use churten_jinja::predicates::is;
use churten_jinja::{Arg, Args, access};
use churten_value::{Error, Result, Value};

use super::test::Test;
use crate::filters::patterns::{compile, text_or_empty};
use crate::url::Url;
use crate::version;

pub(super) const TESTS: &[Test] = &[
    Test::new("match", Lazy, |_, input, args| matches(&input, args, Some("match"))),
    Test::new("search", Lazy, |_, input, args| matches(&input, args, Some("search"))),
    Test::new("regex", Lazy, |_, input, args| matches(&input, args, None)),
    Test::new("version", Deep, |_, input, args| compare(&input, args)),
    Test::new("version_compare", Deep, |_, input, args| compare(&input, args)),
    Test::new("uri", Deep, |_, input, args| Ok(uri(&input, args)?.is_some().into())),
    Test::new("url", Deep, |_, input, args| {
        Ok(uri(&input, args)?.is_some_and(|url| !url.authority.is_empty() || url.scheme == "file").into())
    }),
    Test::new("urn", Deep, |_, input, args| {
        is(args, uri(&input, Args::default())?.is_some_and(|url| url.scheme == "urn"))
    }),
];

fn matches(input: &Value, mut args: Args, way: Option<&str>) -> Result<Value> {
    let regex = compile(&text_or_empty(&args.shift("pattern"))?, &args.shift("ignorecase"), &args.shift("multiline"))?;
    let way = way.map_or_else(|| args.shift("match_type").text_or("search"), |way| Ok(way.into()))?;
    let text = access::text(input)?;
    let found = match &*way {
        "search" => regex.is_match(&text)?,
        "match" => regex.match_start(&text)?.is_some(),
        "fullmatch" => regex.match_whole(&text)?.is_some(),
        _ => return Err(Error::failed("Invalid match_type specified. Expected one of: search, match, fullmatch.")),
    };
    is(args, found)
}

fn compare(input: &Value, args: Args) -> Result<Value> {
    let [other, operator, strict, scheme] = args.bind(["version", "operator", "strict", "version_type"])?;
    let other = other.required()?;
    if strict.given().is_some() && scheme.given().is_some() {
        return Err(Error::failed("Cannot specify both 'strict' and 'version_type'"));
    } else if !input.is_truthy() {
        return Err(Error::failed("Input version value cannot be empty"));
    } else if !other.is_truthy() {
        return Err(Error::failed("Version parameter to compare against cannot be empty"));
    }
    let comparison = match &*operator.text_or("eq")? {
        "==" | "=" | "eq" => Comparison::Equal,
        "!=" | "<>" | "ne" => Comparison::NotEqual,
        "<" | "lt" => Comparison::Less,
        "<=" | "le" => Comparison::LessOrEqual,
        ">" | "gt" => Comparison::Greater,
        ">=" | "ge" => Comparison::GreaterOrEqual,
        other => {
            return Err(Error::failed(format!(
                "Invalid operator type ({other}). Must be one of ==, !=, <, <=, >, >=, eq, ne, lt, le, gt, ge"
            )));
        }
    };
    let usual = if strict.flag_or(false)? { "strict" } else { "loose" };
    let scheme = scheme.optional(Arg::text)?.filter(|scheme| !scheme.is_empty());
    let order = version::compare(scheme.as_deref().unwrap_or(usual), &input.to_text(), &other.to_text());
    Ok(comparison.accepts(order.map_err(|error| error.context("Version comparison failed"))?).into())
}

/// The input's parts, if it has one of the schemes that are asked for.
fn uri(input: &Value, args: Args) -> Result<Option<Url>> {
    let [schemes] = args.bind(["schemes"])?;
    let text = if input.is_truthy() { input.as_str() } else { Some("") };
    let Some(url) = text.and_then(|text| Url::split(text).ok()) else { return Ok(None) };
    let allowed = !schemes.flag_or(false)? || ops::contains(&schemes.required()?, &url.scheme.as_str().into())?;
    Ok(allowed.then_some(url))
}
