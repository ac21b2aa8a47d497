//! Reads names and values from the lines of a system file.

/// Splits lines of `name SEPARATOR value`, trimming both.
pub(crate) fn pairs(text: &str, separator: char) -> impl DoubleEndedIterator<Item = (&str, &str)> {
    text.lines().filter_map(move |line| line.split_once(separator)).map(|(name, value)| (name.trim(), value.trim()))
}

/// The first value of a name among [`pairs`].
pub(crate) fn field<'a>(text: &'a str, separator: char, name: &str) -> Option<&'a str> {
    pairs(text, separator).find(|(key, _)| *key == name).map(|(_, value)| value)
}
