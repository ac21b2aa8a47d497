//! Text as it may stand in XML or HTML.

use crate::console::displayable;

/// Masked and printable, too.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in displayable(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML has no way to write these two.
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// For text between tags, where a quote stands for itself.
pub(crate) fn element_text(text: &str) -> String {
    escape(text).replace("&quot;", "\"")
}

/// A parser would turn an attribute's line ends and tabs into spaces.
pub(crate) fn attribute(text: &str) -> String {
    escape(text).replace('\n', "&#10;").replace('\t', "&#9;")
}
