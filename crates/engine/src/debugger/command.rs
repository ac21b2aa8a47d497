//! Parses a line that was typed in the debugger.

use churten_value::{Error, Result};

pub(super) const NAMES: [&str; 8] = ["continue", "del", "explain", "help", "pprint", "quit", "redo", "update_task"];

pub(super) const HELP: &str = "\
p EXPRESSION                     Print any Jinja expression. The `p` may be left out.
                                 Beside the variables, it has task, task_vars, host and result.
explain NAME                     Show each place that sets a variable, from the strongest.
task.args['NAME'] = EXPRESSION   Change an argument for this host's redo.
del task.args['NAME']            Remove an argument.
task_vars['NAME'] = EXPRESSION   Set a variable for this host's redo.
u, update_task                   Render the arguments again, as the playbook has them.
r, redo                          Run the task again.
c, continue                      Go on with the result as it is.
q, quit                          End the run.";

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Command<'a> {
    Nothing,
    Help,
    Print(&'a str),
    Explain(&'a str),
    SetArgument { name: &'a str, expression: &'a str },
    RemoveArgument(&'a str),
    SetVariable { name: &'a str, expression: &'a str },
    UpdateTask,
    Redo,
    Continue,
    Quit,
}

impl<'a> Command<'a> {
    pub fn parse(line: &'a str) -> Result<Self> {
        let line = line.trim();
        let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
        Ok(match (word, rest.trim()) {
            ("", "") => Self::Nothing,
            ("h" | "help" | "?", _) => Self::Help,
            ("u" | "update_task", "") => Self::UpdateTask,
            ("r" | "redo", "") => Self::Redo,
            ("c" | "continue", "") => Self::Continue,
            ("q" | "quit" | "EOF", "") => Self::Quit,
            ("p" | "pprint" | "print", "") => return Err(Error::failed(format!("'{word}' needs an expression."))),
            ("p" | "pprint" | "print", expression) => Self::Print(expression),
            ("explain", name) if !name.is_empty() && name.chars().all(is_in_name) => Self::Explain(name),
            ("explain", _) => return Err(Error::failed("'explain' needs the name of a whole variable.")),
            ("del", target) => match entry_of("task.args", target.trim_matches(['(', ')', ' '])) {
                Some((name, "")) => Self::RemoveArgument(name),
                _ => return Err(Error::failed("'del' removes only an argument: del task.args['NAME'].")),
            },
            _ => {
                if let Some((name, expression)) = assignment_to("task.args", line) {
                    Self::SetArgument { name, expression }
                } else if let Some((name, expression)) = assignment_to("task_vars", line) {
                    Self::SetVariable { name, expression }
                } else {
                    Self::Print(line)
                }
            }
        })
    }
}

pub(super) fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The name in `OWNER['NAME']` or `OWNER.NAME`, and what follows it.
fn entry_of<'a>(owner: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let rest = text.strip_prefix(owner)?;
    if let Some(rest) = rest.strip_prefix('.') {
        return Some(rest.split_at(rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len())));
    }
    let (quoted, rest) = rest.strip_prefix('[')?.split_once(']')?;
    Some((text_of_literal(quoted.trim())?, rest))
}

fn assignment_to<'a>(owner: &str, line: &'a str) -> Option<(&'a str, &'a str)> {
    let (name, rest) = entry_of(owner, line)?;
    let expression = rest.trim_start().strip_prefix('=')?;
    if name.is_empty() || expression.starts_with('=') { None } else { Some((name, expression.trim())) }
}

/// What stands between the quotes, if the whole expression is one string.
pub(super) fn text_of_literal(expression: &str) -> Option<&str> {
    ['\'', '"'].into_iter().find_map(|quote| {
        let text = expression.strip_prefix(quote)?.strip_suffix(quote)?;
        if text.contains(quote) { None } else { Some(text) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_mean_what_they_mean_in_ansible() {
        for (line, expected) in [
            (" r ", Command::Redo),
            ("r | length", Command::Print("r | length")),
            ("p task.args", Command::Print("task.args")),
            ("print(a + 1)", Command::Print("(a + 1)")),
            ("(a + 1) * 2", Command::Print("(a + 1) * 2")),
            ("task.args['name']='a = b'", Command::SetArgument { name: "name", expression: "'a = b'" }),
            ("task.args.name == 1", Command::Print("task.args.name == 1")),
            ("task_vars[\"é\"] = [1]", Command::SetVariable { name: "é", expression: "[1]" }),
            ("del(task.args['_raw_params'])", Command::RemoveArgument("_raw_params")),
            ("del task.args.mode", Command::RemoveArgument("mode")),
        ] {
            assert_eq!(Command::parse(line).unwrap(), expected);
        }
        for line in ["p", "explain", "explain a.b", "del a", "del task.args['a']['b']"] {
            assert!(Command::parse(line).is_err(), "{line}");
        }
    }
}
