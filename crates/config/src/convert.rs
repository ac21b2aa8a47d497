//! Turns a setting's text into a value of its type.

use std::path::Path;

use churten_value::pairs::unquote;
use churten_value::{Str, Value, literal, path};

use crate::definition::Kind;

/// `None` if the text is no value of that kind. A relative path starts at `base`, or else at the working folder.
pub(crate) fn convert(kind: Kind, text: &str, base: Option<&Path>) -> Option<Value> {
    // Settings are the user's own text, so they may hold templates.
    let trusted = |text: &str| Value::Str(Str::from(text).with_trust(true));
    let located = |text: &str| trusted(&locate(text, base));
    Some(match kind {
        Kind::Text => trusted(text),
        Kind::Flag => Value::from(text).to_flag()?.into(),
        Kind::Integer => {
            let whole = literal::float(text).filter(|number| number.fract() == 0.0 && number.abs() < 1e18)?;
            Value::Int(whole as i128)
        }
        Kind::Float => literal::float(text)?.into(),
        Kind::List => text.split(',').map(|word| trusted(unquote(word.trim()))).collect(),
        Kind::Path => located(text),
        Kind::PathList => text.split(',').map(str::trim).map(located).collect(),
        Kind::SearchPath => text.split(':').map(located).collect(),
    })
}

fn locate(text: &str, base: Option<&Path>) -> String {
    let expanded = if text.contains("{{CWD}}") {
        path::expand(&text.replace("{{CWD}}", &path::absolute(Path::new(".")).to_string_lossy()))
    } else {
        path::expand(text)
    };
    path::absolute(&base.unwrap_or(Path::new(".")).join(expanded)).to_string_lossy().into_owned()
}
