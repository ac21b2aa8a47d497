//! `encrypt_string`: gathers texts from a prompt, standard input and the arguments, and writes each as YAML.

use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;

use churten_report::Report;
use churten_value::{Result, map, yaml};

use super::files;
use super::usage::wrong;
use crate::{cli, terminal};

struct Text {
    name: Option<String>,
    data: Vec<u8>,
    source: &'static str,
}

pub fn encrypt(flags: &cli::Strings, report: &Report, seal: &dyn Fn(&[u8]) -> Result<String>) -> Result<String> {
    let texts = gather(flags, report)?;
    let mut written = String::new();
    for (number, Text { name, data, source }) in (1..).zip(&texts) {
        if data.is_empty() {
            return Err(wrong(format!("The plaintext provided from {source} was empty, not encrypting")));
        }
        if texts.len() > 1 {
            let named = name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            report.print_aside(&format!("# Text {number}{named} is from {source}."));
        }
        if let Some(name) = name {
            // A name that is no plain YAML key gets its quotes.
            let entry = yaml::dump(
                &map! { name.as_str() => 0 }.into(),
                &yaml::Style { flow: Some(false), allow_unicode: true, ..Default::default() },
            )?;
            written += entry.trim_end_matches(['0', '\n']);
        }
        written += "!vault |\n";
        written.extend(seal(data)?.lines().map(|line| format!("{:10}{line}\n", "")));
    }
    Ok(written)
}

fn gather(flags: &cli::Strings, report: &Report) -> Result<Vec<Text>> {
    let given: Vec<_> = flags.texts.iter().filter(|text| *text != files::STREAM).collect();
    let reads_input =
        given.len() < flags.texts.len() || flags.stdin_name.is_some() || (given.is_empty() && !flags.prompt);
    let mut texts = Vec::new();
    if flags.prompt && reads_input {
        return Err(wrong("The --prompt option is not supported if also reading input from stdin"));
    } else if flags.prompt {
        let name = terminal::ask("Variable name (enter for no name): ", false)?.filter(|name| !name.is_empty());
        let prompt = if flags.show_input { "String to encrypt:" } else { "String to encrypt (hidden): " };
        let data = terminal::ask(prompt, !flags.show_input)?.unwrap_or_default().into();
        texts.push(Text { name, data, source: "the prompt" });
    } else if reads_input {
        if io::stdin().is_terminal() {
            report.print_aside(
                "Reading plaintext input from stdin. End it with Ctrl-D, twice if its last line has no end.",
            );
        }
        let name = flags.stdin_name.clone().or_else(|| flags.names.get(given.len()).cloned());
        texts.push(Text { name, data: files::read(files::STREAM.as_ref())?, source: "stdin" });
    }
    if !flags.names.is_empty() && flags.names.len() < given.len() {
        report.print_aside("There are fewer names than texts, so the last texts have none.");
    }
    for (index, text) in given.into_iter().enumerate() {
        texts.push(Text {
            name: flags.names.get(index).cloned(),
            data: text.as_bytes().into(),
            source: "the command line args",
        });
    }
    Ok(texts)
}
