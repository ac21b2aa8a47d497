//! Shows a value as Python writes it, with a line for each entry of one that is long.

use churten_value::Value;
use churten_vault::secrets;

const WIDTH: usize = 80;

pub(super) fn pretty(value: &Value) -> String {
    // A secret is masked before its quotes and line ends are escaped.
    indented(&secrets::mask_value(value), 0)
}

fn indented(value: &Value, depth: usize) -> String {
    let one_line = value.repr();
    if 2 * depth + one_line.chars().count() <= WIDTH {
        return one_line;
    }
    let (opening, entries, closing): (_, Vec<String>, _) = match value {
        Value::List(items) => ('[', items.iter().map(|item| indented(item, depth + 1)).collect(), ']'),
        Value::Map(entries) => {
            let entry = |(key, item): (&Value, &Value)| format!("{}: {}", key.repr(), indented(item, depth + 1));
            ('{', entries.iter().map(entry).collect(), '}')
        }
        _ => return one_line,
    };
    let margin = "  ".repeat(depth);
    let lines: String = entries.iter().map(|entry| format!("{margin}  {entry},\n")).collect();
    format!("{opening}\n{lines}{margin}{closing}")
}
