//! A variable's definitions as `churten explain` and the debugger show them.

use churten_value::{Origin, Value, json};
use churten_vault::secrets;

use super::definitions::Definition;

/// A value as it is written is cut at this many characters.
const WIDTH: usize = 100;

/// A line for each definition, of which the strongest comes first.
pub fn describe_definitions(definitions: &[Definition], is_merged: bool) -> String {
    let mut text = String::new();
    for (index, Definition { level, origin, written }) in definitions.iter().enumerate() {
        let verb = if index == 0 {
            "set by"
        } else if is_merged {
            "merges"
        } else {
            "beats "
        };
        let place = origin.as_ref().map(|origin| format!(" ({})", describe_position(origin))).unwrap_or_default();
        let whole = written.as_ref().map_or("vaulted".into(), describe_value);
        let cut: String = whole.chars().take(WIDTH).collect();
        let ellipsis = if cut == whole { "" } else { "..." };
        text += &format!("  {verb} {level}{place}: {cut}{ellipsis}\n");
    }
    text
}

/// On one line, with secrets masked.
pub fn describe_value(value: &Value) -> String {
    let value = secrets::mask_value(value);
    let style = json::Style { ensure_ascii: false, ..json::Style::default() };
    json::to_string(&value, &style).unwrap_or_else(|_| value.repr())
}

/// A file and line, with the file named from the working folder if it is under that.
pub fn describe_position(origin: &Origin) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    Origin::new(origin.file.strip_prefix(here).unwrap_or(&origin.file), origin.line, 0).to_string()
}
