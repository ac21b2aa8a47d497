//! Errors and warnings as text: the message, its place with the source lines, and what to do.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use churten_value::{Error, Level, Notice, Origin};
use churten_vault::{is_encrypted, secrets};

const LINES_BEFORE: usize = 2;
/// Of a line of source with its number.
const WIDTH: usize = 120;

pub(crate) fn notice(notice: &Notice) -> String {
    let label = match notice.level {
        Level::Info => "NOTICE",
        Level::Warning => "WARNING",
        Level::Deprecation => "DEPRECATION WARNING",
    };
    labelled(label, &section(&notice.message, notice.origin.as_ref(), None))
}

/// Each cause that points somewhere else gets a section of its own, under the whole message.
pub(crate) fn error(error: &Error) -> String {
    let mut causes: Vec<(String, Option<&Origin>, Option<&str>)> = Vec::new();
    for link in error.chain() {
        match causes.last_mut() {
            Some((message, origin, help)) if origin.zip(link.origin()).is_none_or(|(outer, inner)| outer == inner) => {
                *message = format!("{}: {}", message.trim_end_matches(['.', ':', ' ']), link.message());
                *origin = origin.or(link.origin());
                *help = link.help().or(*help);
            }
            _ => causes.push((link.message().to_owned(), link.origin(), link.help())),
        }
    }
    let sections: Vec<_> = causes.iter().map(|(message, origin, help)| section(message, *origin, *help)).collect();
    match &sections[..] {
        [only] => labelled("ERROR", only),
        _ => labelled("ERROR", &format!("{error}\n\n{}", sections.join("\n\n<<< caused by >>>\n\n"))),
    }
}

fn labelled(label: &str, text: &str) -> String {
    let text = text.trim();
    format!("[{label}]: {text}{}", if text.contains('\n') { "\n\n" } else { "\n" })
}

fn section(message: &str, origin: Option<&Origin>, help: Option<&str>) -> String {
    let mut text = message.to_owned();
    if let Some(origin) = origin {
        text += &format!("\nOrigin: {origin}");
        text.extend(excerpt(origin).map(|lines| format!("\n\n{lines}")));
    }
    if let Some(help) = help {
        text.extend([if text.contains('\n') || help.contains('\n') { "\n\n" } else { " " }, help]);
    }
    text
}

/// The line and those before it, with a mark under the column. Nothing of a vaulted file is shown.
fn excerpt(origin: &Origin) -> Option<String> {
    let last = origin.line as usize;
    fs::metadata(&origin.file).ok().filter(|status| status.is_file() && last > 0)?;
    let width = last.to_string().len();
    let mut shown = Vec::new();
    let mut lines = BufReader::new(File::open(&origin.file).ok()?).split(b'\n');
    for number in 1..=last {
        let line = lines.next()?.ok().filter(|line| number > 1 || !is_encrypted(line))?;
        if number + LINES_BEFORE >= last {
            // Masked before it is cut, or half a secret could show.
            let line = secrets::mask(&String::from_utf8_lossy(&line)).replace('\t', " ");
            let line = line.trim_start_matches('\u{feff}').trim_end();
            let mut numbered = format!("{number:width$} {line}").trim_end().to_owned();
            if numbered.chars().count() > WIDTH {
                numbered = numbered.chars().take(WIDTH - 3).chain("...".chars()).collect();
            }
            shown.push(numbered);
        }
    }
    match origin.column as usize {
        0 => {
            shown.push(format!("{:width$} {}", "", "^".repeat(shown.last()?.chars().count().saturating_sub(width + 1))))
        }
        column if width + 1 + column <= WIDTH - 3 => {
            shown.push(format!("{:width$} {:>column$} column {column}", "", "^"))
        }
        _ => {}
    }
    Some(shown.join("\n"))
}
