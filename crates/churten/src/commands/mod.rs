//! The commands other than `playbook` and `adhoc`.

pub mod check;
pub mod config;
pub mod explain;
pub mod hand_over;
pub mod inventory;
pub mod link;
pub mod manual;
pub mod pull;
pub mod vault;

use std::io::{self, Write};

use churten_report::Report;
use churten_value::{Error, Map, Origin, Result, Value, json, map};
use churten_vault::secrets;

/// Writes data to standard output as it is, with nothing masked. A reader that has left is no failure.
fn write_out(data: &[u8]) -> Result<()> {
    match io::stdout().write_all(data).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("Could not write the output: {error}.")))
        }
        _ => Ok(()),
    }
}

fn print_json(report: &Report, document: Map) -> Result<()> {
    let style = json::Style { indent: Some(2), ensure_ascii: false, ..json::Style::default() };
    report.print_document(&json::to_string(&secrets::mask_value(&document.into()), &style)?);
    Ok(())
}

fn origin_as_json(origin: Option<&Origin>) -> Value {
    origin.map(|origin| map! { "file" => &*origin.file, "line" => origin.line, "column" => origin.column }).into()
}
