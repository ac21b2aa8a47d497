//! Explains a syntax error when its line shows one of the mistakes that playbook authors make most.

/// As [`explain`], for a line of the text. A key with the wrong kind of space after it fails only on the next line.
pub(super) fn explain_at(text: &str, number: usize) -> Option<(&'static str, &'static str)> {
    let near: Vec<&str> = text.lines().take(number).skip(number.saturating_sub(2)).collect();
    if near.iter().any(|line| line.contains(":\u{a0}") || line.trim_start_matches([' ', '-']).starts_with('\u{a0}')) {
        return Some((
            "A no-break space (U+00A0) is on this line or the one before it.",
            "Replace it with an ordinary space.",
        ));
    }
    explain(near.last().filter(|_| text.lines().nth(number.saturating_sub(1)).is_some())?)
}

/// What is probably wrong with the line, and how to mend it.
pub(super) fn explain(line: &str) -> Option<(&'static str, &'static str)> {
    let entry = line.trim().trim_start_matches("- ").trim_start();
    let is_key = |key: &str| !key.starts_with(['"', '\'', '{']);
    let value = entry.split_once(": ").filter(|(key, _)| is_key(key)).map_or(entry, |(_, value)| value.trim_start());
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''));
    if line.contains('\t') {
        Some(("Tabs are usually invalid in YAML.", "Indent with spaces."))
    } else if entry.starts_with("```") {
        Some(("A Markdown code fence is no part of YAML.", "Remove the lines that start with ```."))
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
