//! Explains a syntax error when its line shows one of the mistakes that playbook authors make most.

/// What is probably wrong with the line, and how to mend it.
pub(super) fn explain(line: &str) -> Option<(&'static str, &'static str)> {
    let entry = line.trim().trim_start_matches("- ").trim_start();
    let is_key = |key: &str| !key.starts_with(['"', '\'', '{']);
    let value = entry.split_once(": ").filter(|(key, _)| is_key(key)).map_or(entry, |(_, value)| value.trim_start());
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''));
    if line.contains('\t') {
        Some(("Tabs are usually invalid in YAML.", "Indent with spaces."))
    } else if value.starts_with("{{") {
        let help = "Quote a value that starts with a template, as in: \"{{ name }}\"";
        Some(("This may be an issue with missing quotes around a template block.", help))
    } else if quote.is_some_and(|quote| !value.ends_with(quote) || value.matches(quote).count() != 2) {
        let help = "Wrap the whole value in the other kind of quote, as in: '\"ok\" in result'";
        Some(("Values starting with a quote must end with the same quote.", help))
    } else if !value.starts_with(['"', '\'', '{', '['])
        && value != entry
        && (value.contains(": ") || value.ends_with(':'))
    {
        Some(("Colons in unquoted values must be followed by a non-space character.", "Quote the whole value."))
    } else {
        None
    }
}
