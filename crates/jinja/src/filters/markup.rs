//! Filters for HTML, XML and URLs.

use churten_value::regex::{Flags, Regex};
use churten_value::{Error, Result, Value, json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::filter::Filter;
use crate::Depth::{Deep, Lazy};
use crate::markup::{Markup, escape_html};
use crate::methods::markup::{escaped, strip_tags};
use crate::{Arg, Args, access, methods};

pub(super) static FILTERS: &[Filter] = &[
    Filter::new("escape", Lazy, |_, input, args| args.none().and_then(|()| escaped(&input)).map(Markup::value)),
    Filter::new("e", Lazy, |_, input, args| args.none().and_then(|()| escaped(&input)).map(Markup::value)),
    Filter::new("forceescape", Deep, |_, input, args| {
        args.none().map(|()| Markup::value(escape_html(&input.to_text())))
    }),
    Filter::new("safe", Deep, |_, input, args| args.none().map(|()| Markup::value(input.to_text()))),
    Filter::new("striptags", Deep, |_, input, args| args.none().and_then(|()| strip_tags(&input.to_text()))),
    Filter::new("tojson", Deep, |_, input, args| to_json(&input, args)),
    Filter::new("urlencode", Deep, |_, input, args| args.none().and_then(|()| url_encode(&input))),
    Filter::new("urlize", Lazy, |_, input, args| match Markup::of(&input) {
        Some(text) => link_urls(&html_escape::decode_html_entities(text.as_str()), args),
        None => link_urls(&access::text(&input)?, args),
    }),
    Filter::new("xmlattr", Lazy, |_, input, args| xml_attributes(input, args)),
];

fn to_json(input: &Value, args: Args) -> Result<Value> {
    let [indent] = args.bind(["indent"])?;
    let indent = indent.optional(|indent| indent.size_or(0))?.map(|indent| indent.min(1000));
    let text = json::to_string(
        input,
        &json::Style { indent, sort_keys: true, sort_numbers_by_value: true, ..json::Style::default() },
    )?;
    Ok(Markup::value(
        text.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026").replace('\'', "\\u0027"),
    ))
}

fn url_encode(input: &Value) -> Result<Value> {
    const QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
    const PATH: &AsciiSet = &QUERY.remove(b'/');
    churten_value::stray_bytes::refuse_in(input)?;
    let quote = |value: &Value| utf8_percent_encode(&value.to_text(), QUERY).to_string().replace("%20", "+");
    let pair = |pair: &Value| match pair.as_list().map(|pair| &pair[..]) {
        Some([key, value]) => Ok(format!("{}={}", quote(key), quote(value))),
        _ => Err(Error::failed(format!("{} is not a pair of a name and a value.", pair.repr()))),
    };
    match input {
        Value::Map(_) => url_encode(&methods::call(input, "items", Args::default())?),
        Value::List(pairs) | Value::Tuple(pairs) => {
            Ok(pairs.iter().map(pair).collect::<Result<Vec<_>>>()?.join("&").into())
        }
        other => Ok(utf8_percent_encode(&other.to_text(), PATH).to_string().into()),
    }
}

fn xml_attributes(input: Value, args: Args) -> Result<Value> {
    let [leading_space] = args.bind(["autospace"])?;
    let mut text = String::new();
    for (key, value) in Arg::input(input).map()?.iter().filter(|(_, value)| !value.is_none()) {
        if key.to_text().contains(|c: char| c.is_ascii_whitespace() || "/>=".contains(c)) {
            return Err(Error::failed(format!("Invalid character in attribute name: {}", key.repr())));
        }
        text += &format!(" {}=\"{}\"", escape_html(&key.to_text()), escaped(value)?);
    }
    Ok(if leading_space.flag_or(true)? { &text } else { text.trim_start() }.into())
}

fn link_urls(text: &str, args: Args) -> Result<Value> {
    let [limit, no_follow, target, rel, schemes] =
        args.bind(["trim_url_limit", "nofollow", "target", "rel", "extra_schemes"])?;
    let limit = limit.size_or(usize::MAX)?;
    let rel = rel.text_or("")?;
    let schemes = schemes.optional(Arg::items)?.unwrap_or_default();
    let mut relations: Vec<&str> =
        rel.split_whitespace().chain(["noopener"]).chain(no_follow.flag_or(false)?.then_some("nofollow")).collect();
    relations.sort_unstable();
    relations.dedup();
    let mut attributes = format!(" rel=\"{}\"", escape_html(&relations.join(" ")));
    if let Some(target) = target.given() {
        attributes += &format!(" target=\"{}\"", escape_html(&target.to_text()));
    }
    let web = Regex::new(
        r"(?i)(?:https?://(?:\d+(?:\.\d+){3}|\[[\da-f:]+\])|(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,}|xn--\w+)|(?:[\w%-]{2,}\.)+(?:com|net|int|edu|gov|org|info|mil))(?::\d+)?(?:[/?#]\S*)?",
        Flags::default(),
    )?;
    let mail = Regex::new(r"(?:mailto:)?[^\s@:]+@\w[\w.-]*\.\w+", Flags::default())?;
    let mut linked = String::new();
    for word in text.split_inclusive(char::is_whitespace) {
        let opened = word.trim_start_matches(['(', '<']);
        let core = opened
            .trim_end_matches(|c: char| c.is_whitespace() || ".,>".contains(c) || c == ')' && !opened.contains('('));
        let shown = escape_html(core);
        linked += &escape_html(&word[..word.len() - opened.len()]);
        linked +=
            &if web.match_whole(core)?.is_some() || schemes.iter().any(|scheme| core.starts_with(&*scheme.to_text())) {
                let label = if shown.chars().count() > limit {
                    shown.chars().take(limit).chain("...".chars()).collect()
                } else {
                    shown.clone()
                };
                let scheme = if core.contains("://") || web.match_whole(core)?.is_none() { "" } else { "https://" };
                format!("<a href=\"{scheme}{shown}\"{attributes}>{label}</a>")
            } else if mail.match_whole(core)?.is_some() {
                format!("<a href=\"mailto:{0}\">{0}</a>", shown.trim_start_matches("mailto:"))
            } else {
                shown
            };
        linked += &escape_html(&opened[core.len()..]);
    }
    Ok(linked.into())
}
