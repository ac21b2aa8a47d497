//! Filters that quote, split and comment text, and take URLs apart.

use churten_jinja::Depth::Deep;
use churten_jinja::{Arg, Args, methods};
use churten_value::{Error, Result, Value, check_size, map, shell};

use super::filter::Filter;
use crate::url::Url;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("quote", Deep, |_, input, args| {
        args.none().map(|()| shell::quote(&if input.is_none() { "".into() } else { input.to_text() }).into())
    }),
    Filter::new("split", Deep, |_, input, args| methods::text::call(&Arg::input(input).text()?, "split", args)),
    Filter::new("comment", Deep, |_, input, args| comment(&Arg::input(input).text()?, args)),
    Filter::new("urldecode", Deep, |_, input, args| {
        let text = Arg::input(input).text()?.replace('+', " ");
        args.none().map(|()| percent_encoding::percent_decode_str(&text).decode_utf8_lossy().into())
    }),
    Filter::new("urlsplit", Deep, |_, input, args| url_parts(&Arg::input(input).text()?, args)),
];

/// Ansible passes over keyword arguments that it does not know.
fn comment(text: &str, mut args: Args) -> Result<Value> {
    let [beginning, decoration, end] = match &*args.shift("style").text_or("plain")? {
        "plain" => ["", "# ", ""],
        "erlang" => ["", "% ", ""],
        "c" => ["", "// ", ""],
        "cblock" => ["/*", " * ", " */"],
        "xml" => ["<!--", " - ", "-->"],
        other => {
            return Err(Error::failed(format!("Invalid style '{other}'."))
                .with_help("Available styles: plain, erlang, c, cblock, xml"));
        }
    };
    let count = |arg: Arg| {
        let count = arg
            .given()
            .and_then(Value::as_str)
            .and_then(|text| text.trim().parse().ok())
            .map_or_else(|| arg.size_or(1), Ok)?;
        churten_value::check_items(count).map(|()| count)
    };
    let above = count(args.take("prefix_count"))?;
    let below = count(args.take("postfix_count"))?;
    let mut option = |name, default: &str| match args.take(name) {
        Arg { value: Some(Value::None), .. } => Ok("".into()),
        given => given.text_or(default),
    };
    let newline = option("newline", "\n")?;
    let decoration = option("decoration", decoration)?;
    let beginning = option("beginning", beginning)?;
    let end = option("end", end)?;
    let bare = decoration.trim_end();
    let prefix = option("prefix", bare)?;
    let postfix = option("postfix", bare)?;
    let body =
        format!("{decoration}{}", methods::text::replace(text, &newline, &format!("{newline}{decoration}"), -1)?);
    let body = body.replace(&format!("{decoration}{newline}"), &format!("{bare}{newline}"));

    let mut lines: Vec<&str> = Vec::new();
    if !beginning.is_empty() {
        lines.push(&beginning);
    }
    lines.extend(std::iter::repeat_n(
        if prefix == newline { "" } else { &*prefix },
        if prefix.is_empty() { 0 } else { above },
    ));
    lines.push(&body);
    lines.extend(std::iter::repeat_n(&*postfix, below));
    if !end.is_empty() {
        lines.push(&end);
    }
    check_size(lines.iter().map(|line| line.len() + newline.len()).sum())?;
    Ok(lines.join(&newline).into())
}

fn url_parts(text: &str, args: Args) -> Result<Value> {
    let [wanted, _] = args.bind(["query", "alias"])?;
    let url = Url::split(text)?;
    let (username, password) = url.login();
    let parts = map! {
        "fragment" => &*url.fragment, "hostname" => url.host(), "netloc" => &*url.authority, "password" => password,
        "path" => &*url.path, "port" => url.port()?.map(i64::from), "query" => &*url.query, "scheme" => &*url.scheme,
        "username" => username,
    };
    match &*wanted.text_or("")? {
        "" => Ok(parts.into()),
        name => {
            parts.get(name).cloned().ok_or_else(|| Error::failed(format!("urlsplit: unknown URL component: {name}")))
        }
    }
}
